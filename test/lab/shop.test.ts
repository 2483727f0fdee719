import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { telemetrySettings } from '../../lab/cluster.js';
import { Operator } from '../../lab/commands.js';
import { describeMissing } from '../../lab/faults.js';
import { findInstalled } from '../../lab/installed.js';
import { Shop } from '../../lab/shop.js';
import { TABLE_NAMES } from '../../src/engine/tables.js';
import { recorded, type Started, startRecorder } from '../recorder/support.js';
import { scratch } from '../support/paths.js';
import { GIVEAWAY, THIS_MACHINE } from './support.js';

const installed = findInstalled();
const missing = describeMissing(installed);
if (missing.length > 0) console.warn(`Skipping the tests of the whole shop. ${missing.join(' ')}`);

const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 90_000, interval: 1000 });

it('no SDK is left to ask a cloud who it is', () => {
  const settings = telemetrySettings('http://127.0.0.1:1', 'orders', { id: 'a', host: 'b', version: 'c' });
  expect(settings.OTEL_NODE_RESOURCE_DETECTORS).toBe('env');
});

it('with no server installed it still takes orders, and says which faults that costs', async () => {
  const on = await startRecorder(scratch());
  onTestFinished(on.stop);
  const shop = await Shop.open(on.url, {});
  onTestFinished(() => shop.close());
  const checkout = () => fetch(`http://127.0.0.1:${shop.ports.storefront}/checkout/7`, { method: 'POST' });
  // A few cards are declined.
  await eventually(async () => expect(await (await checkout()).json()).toEqual({ order: 7 }));
  await expect(new Operator(shop).obey('break table lock')).rejects.toThrow('table-lock needs PostgreSQL');
  expect(describeMissing({})).toContain(
    'Redis is not installed, so these faults are off: cache-down, backlog. See docs/lab.md.',
  );
});

describe.skipIf(missing.length > 0)('the whole shop', () => {
  let on: Started;
  let shop: Shop;
  let operator: Operator;

  beforeAll(async () => {
    on = await startRecorder(scratch());
    shop = await Shop.open(on.url, installed);
    operator = new Operator(shop);
  });
  afterEach(() => operator.obey('mend'));
  afterAll(async () => {
    await shop?.close();
    await on.stop();
  });

  const rowsOf = async (table: any, service: string) =>
    (await recorded(on.dir, table)).filter((row) => row.service === service);
  const logOf = async (service: string) => (await rowsOf('logs', service)).map(({ message }) => message).join('\n');

  it('an order passes nginx, five services, both databases, Redis, the card processor and the mailer', async () => {
    await eventually(async () => {
      const spans = await recorded(on.dir, 'spans');
      const orders = new Set(spans.filter(({ kind }) => kind === 'producer').map(({ trace_id }) => trace_id));
      const steps = spans.filter(({ trace_id }) => orders.has(trace_id));
      expect([...new Set(steps.map(({ service }) => service))].sort().join(' ')).toBe(
        'catalog orders payments pricing storefront',
      );
      const attributes = steps.map((span) => span.attributes).join();
      for (const peer of ['pg-products.internal', 'pg-sales.internal', 'redis', 'api.cards.example'])
        expect(attributes).toContain(`"${peer}"`);
      expect(await logOf('mailer')).toContain('sent the receipt');
      expect(await logOf('nginx')).toMatch(/"POST \/checkout\/\d+ HTTP\/1.1" 200/);
    });
  });

  it('a locked table and a dead cache show in their real errors', async () => {
    for (const line of ['break table-lock', 'Break CACHE down']) await operator.obey(line);
    await eventually(async () => {
      expect(await logOf('pg-sales.internal')).toContain('still waiting for RowExclusiveLock');
      expect(await logOf('catalog')).toContain(`ECONNREFUSED 127.0.0.1:${shop.ports.redis}`);
    });
  });

  it('a delay holds answers back and loses none, even where the callee hangs up', async () => {
    await operator.obey('break network-delay');
    const charge = async () => {
      const began = performance.now();
      await (await fetch(`http://127.0.0.1:${shop.ports.payments}/charges`, { method: 'POST' })).json();
      return performance.now() - began;
    };
    await eventually(async () => expect(await charge()).toBeGreaterThan(300));
    expect(Math.min(...(await Promise.all(Array.from({ length: 20 }, charge))))).toBeGreaterThan(300);
  });

  it('a bad deploy throws in its new version, and mending rolls it back', async () => {
    await operator.obey('break bad-deploy');
    await expect(operator.obey('deploy catalog')).rejects.toThrow('catalog already has the fault bad-deploy');
    await eventually(async () => {
      const thrown = (await rowsOf('logs', 'catalog')).find(({ message }) => message.includes('TypeError'));
      expect(thrown).toMatchObject({
        version: '1.1.0',
        message: expect.stringContaining('applyDiscount (/app/shop.cjs:'),
      });
    });
    await operator.obey('mend');
    expect((await rowsOf('deployments', 'catalog')).map(({ version }) => version)).toEqual(['1.1.0', '1.0.0']);
  });

  it('a service that crashes leaves its last words, and is started again', async () => {
    await operator.obey('break crash-loop');
    await operator.obey('mend');
    await eventually(async () => expect(await logOf('payments')).toMatch(/SyntaxError[\s\S]*listening/));
  });

  it('none of that put a fault’s name, or anything of this machine, in the telemetry', async () => {
    const everything = JSON.stringify(await Promise.all(TABLE_NAMES.map((table) => recorded(on.dir, table))));
    expect(everything).toContain('service.version');
    expect(GIVEAWAY.exec(everything)?.[0]).toBeUndefined();
    expect(THIS_MACHINE.filter((text) => everything.includes(text))).toEqual([]);
  });

  it.each([
    ['break', 'Name a fault. Try bad-deploy, table-lock'],
    ['deploy till', 'There is no service "till"'],
    ['smash cart', 'Type help'],
  ])('refuses "%s"', async (line, message) => {
    await expect(operator.obey(line)).rejects.toThrow(message);
  });
});
