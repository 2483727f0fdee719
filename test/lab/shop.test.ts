import { afterAll, afterEach, beforeAll, expect, it, vi } from 'vitest';
import { obey } from '../../lab/commands.js';
import { Shop } from '../../lab/shop.js';
import { TABLE_NAMES } from '../../src/engine/tables.js';
import { recorded, type Started, startRecorder } from '../recorder/support.js';
import { scratch } from '../support/paths.js';
import { GIVEAWAY, THIS_MACHINE } from './support.js';

let on: Started;
let shop: Shop;

beforeAll(async () => {
  on = await startRecorder(scratch());
  shop = await Shop.open(on.url);
});
afterEach(() => obey(shop, 'mend'));
afterAll(async () => {
  await shop?.close();
  await on.stop();
});

const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 60_000, interval: 500 });
const rowsOf = async (table: any, service: string) =>
  (await recorded(on.dir, table)).filter((row) => row.service === service);
const highest = async (service: string, metric: string) =>
  Math.max(...(await rowsOf('metrics', service)).filter(({ name }) => name === metric).map(({ value }) => value));
const latestCpu = async (service: string) =>
  (await rowsOf('metrics', service)).findLast(({ name }) => name === 'process.cpu.utilization').value;
const logOf = async (service: string) => (await rowsOf('logs', service)).map(({ message }) => message).join('\n');

it('traces an order through its services', async () => {
  await eventually(async () => {
    const spans = await recorded(on.dir, 'spans');
    const booking = spans.find(({ operation }) => operation === 'GET /book');
    const served = spans.filter(({ trace_id, kind }) => trace_id === booking?.trace_id && kind === 'server');
    expect(served.map(({ service }) => service).sort()).toEqual(
      'cart checkout gateway inventory payments shipping'.split(' '),
    );
  });
});

it('a leak fills the heap, a hog holds the event loop, and a delay lies between caller and callee', async () => {
  for (const line of ['break gateway leak', 'break payments cpu', 'break inventory delay']) await obey(shop, line);
  await eventually(async () => {
    expect(await highest('gateway', 'v8js.memory.heap.used')).toBeGreaterThan(40e6);
    // On a busy machine even a hog gets little, so it is compared with a service that does the same work.
    expect(await latestCpu('payments')).toBeGreaterThan(3 * (await latestCpu('shipping')));
    const calls = new Map((await rowsOf('spans', 'catalog')).map((span) => [span.span_id, span.duration_ms]));
    const waits = (await rowsOf('spans', 'inventory')).map((span) => calls.get(span.parent_id) - span.duration_ms);
    expect(waits.filter((ms) => ms > 190).length).toBeGreaterThan(3);
  });
});

it('an early return leaves pages incomplete', async () => {
  const since = Date.now();
  await obey(shop, 'Break CART early return');
  await eventually(() => expect(shop.customers.experience(since).incomplete).toBeGreaterThan(0));
});

it('a bad deploy throws in its new version, and comes between two harmless ones', async () => {
  await obey(shop, 'break catalog bad-deploy');
  const deploys = await recorded(on.dir, 'deployments');
  expect(deploys.map(({ service }) => service === 'catalog')).toEqual([false, true, false]);
  await eventually(async () => {
    const thrown = (await rowsOf('logs', 'catalog')).find(({ message }) => message.includes('TypeError'));
    expect(thrown).toMatchObject({ version: deploys[1].version, message: expect.stringContaining('(/app/shop.cjs:') });
  });
});

it('a service in a crash loop dies and is started again', async () => {
  await obey(shop, 'break shipping crash-loop');
  await eventually(async () => expect(await logOf('shipping')).toMatch(/SyntaxError[\s\S]*is ready/));
});

it('none of that put a fault’s name, or anything of this machine, in the telemetry', async () => {
  const everything = JSON.stringify(await Promise.all(TABLE_NAMES.map((table) => recorded(on.dir, table))));
  expect(everything).toContain('service.version');
  expect(GIVEAWAY.exec(everything)?.[0]).toBeUndefined();
  expect(THIS_MACHINE.filter((text) => everything.includes(text))).toEqual([]);
});

it.each([
  ['break', 'Name a service. Try gateway, catalog'],
  ['break cart', 'Name a fault. Try cpu, leak'],
  ['break till cpu', 'There is no service "till"'],
  ['break gateway delay', 'Delay another service'],
  ['smash cart', 'Type help'],
])('refuses "%s"', async (line, message) => {
  await expect(obey(shop, line)).rejects.toThrow(message);
});
