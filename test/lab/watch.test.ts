import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, it, onTestFailed, vi } from 'vitest';
import { obey } from '../../lab/commands.js';
import { Shop } from '../../lab/shop.js';
import { USERS } from '../../src/practice/directory.js';
import { textOf } from '../../src/practice/driver.js';
import { captureRecording } from '../../src/recorder/capture.js';
import { type Served, serveHere } from '../support/bot.js';

/** Only on request: a busy machine slows the shop in earnest, and a thread is then right. */
const HEALTHY_MS = Number(process.env.LAB_HEALTHY_MINUTES ?? 0) * 60_000;
/** About half a minute's, from which the bot learns what is normal. */
const NORMAL_VISITS = 180;
/** A folder to keep the recording of a failed test in, for `faultline rank`. */
const KEEP = process.env.LAB_KEEP;

let served: Served;
let shop: Shop;
let opened: number;

beforeAll(async () => {
  served = await serveHere();
  shop = await Shop.open(served.url);
  opened = Date.now();
  await served.slack.command('/faultline watch');
  await served.slack.waitForMessage('Watching');
});
afterAll(async () => {
  await shop?.close();
  await served?.stop();
});

// The channel's first message says that the bot is watching. Any other is the root of a thread.
const watching = () => textOf(served.slack.messages()[0]);
const threads = () => served.slack.messages().slice(1);

function keepOnFailure(name: string) {
  onTestFailed(async () => {
    if (KEEP) await captureRecording({ server: served.url }, [opened, Date.now()], `${KEEP}/${name}`, { baseline: 0 });
  }, 60_000);
}

it.runIf(HEALTHY_MS > 0)(
  'opens no thread while the shop is healthy, though a sender pauses',
  { timeout: HEALTHY_MS + 180_000 },
  async () => {
    keepOnFailure('healthy');
    await sleep(HEALTHY_MS * 0.4);
    expect(watching()).not.toContain('inventory');
    await obey(shop, 'pause inventory');
    // That the bot reports the missing data also shows that it is awake.
    const noticed = served.slack.waitFor(() => watching().includes('inventory'), 'word of missing data', 120_000);
    await Promise.all([noticed, sleep(HEALTHY_MS * 0.3)]);
    await obey(shop, 'mend');
    await sleep(HEALTHY_MS * 0.3);

    const { visits, failed, incomplete } = shop.customers.experience(opened);
    expect(visits).toBeGreaterThan(HEALTHY_MS / 1000);
    expect({ failed, incomplete }).toEqual({ failed: 0, incomplete: 0 });
    expect(threads().map(textOf)).toEqual([]);
  },
);

it('goes from a fault to one thread that names the service, with nobody typing', { timeout: 300_000 }, async () => {
  keepOnFailure('fault');
  await vi.waitUntil(() => shop.customers.experience(opened).visits >= NORMAL_VISITS, 100_000);
  await obey(shop, 'break payments exception');

  await served.slack.waitForMessage(({ text }) => text.startsWith('Outage: payments.'), { timeoutMs: 180_000 });
  expect(threads()).toHaveLength(1);
  expect(served.slack.messages().filter(({ user }) => user !== USERS.bot)).toEqual([]);
});
