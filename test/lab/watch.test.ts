import { expect, it, onTestFinished, vi } from 'vitest';
import { FAULTS } from '../../lab/faults.js';
import { findInstalled } from '../../lab/installed.js';
import { Shop } from '../../lab/shop.js';
import { USERS } from '../../src/practice/directory.js';
import { serveHere } from '../support/bot.js';

/** Some forty seconds' worth, from which the bot learns what is normal. */
const NORMAL_VISITS = 130;

it('goes from a fault to a thread that names the service, with nobody typing', { timeout: 300_000 }, async () => {
  const { slack, url, stop } = await serveHere();
  onTestFinished(stop);
  const shop = await Shop.open(url, findInstalled());
  onTestFinished(() => shop.close());
  await slack.command('/faultline watch');
  await slack.waitForMessage('Watching');
  await vi.waitUntil(() => shop.customers.experience(0).visits >= NORMAL_VISITS, 100_000);
  await FAULTS['bad-replica'].inject(shop);

  // Other threads are not counted: a busy machine slows the shop in earnest, and one about that would be right.
  await slack.waitForMessage(({ text }) => text.startsWith('Outage: pricing'), { timeoutMs: 180_000 });
  expect(slack.messages().filter(({ user }) => user !== USERS.bot)).toEqual([]);
});
