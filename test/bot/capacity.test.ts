import { afterAll, beforeAll, expect, test } from 'vitest';
import { CHANNELS } from '../../src/practice/directory.js';
import { textOf } from '../../src/practice/driver.js';
import type { Message } from '../../src/practice/model.js';
import { ask, type Served, serveHere } from '../support/bot.js';

let served: Served;

const shows = (root: Message, pattern: RegExp) =>
  served.slack.waitFor(() => pattern.test(textOf(served.slack.current(root))), `${pattern}`);

beforeAll(async () => {
  served = await serveHere({ capacity: 1 });
});
afterAll(() => served.stop());

test('past capacity each replay is told its place, channels take turns, and an idle one expires', async () => {
  const { slack } = served;
  const first = await ask(slack, 'replay guided 0.1x');
  const second = await ask(slack, 'replay guided 0.1x');
  expect(textOf(second)).toContain('Number 1 in the queue');
  const elsewhere = await ask(slack, 'replay guided 0.1x', { channel: CHANNELS.private });
  expect(textOf(elsewhere)).toContain('Number 1 in the queue');
  await shows(second, /Number 2 in the queue/);
  await shows(first, /Playing/);

  await slack.click(first, 'Pause');
  await shows(elsewhere, /Playing/);
  await shows(second, /Number 1 in the queue/);
  await slack.click(first, 'Resume');
  await shows(first, /in the queue/);
  await slack.click(first, 'Pause');
  await shows(first, /Paused/);
  expect(slack.replies(second)).toEqual([]);
  await slack.click(elsewhere, 'Stop');
  await shows(second, /Playing/);

  await served.bot.db.query(`update replays set touched_at = now() - interval '25 hours' where status <> 'playing'`);
  await served.stop();
  served = await serveHere({ data: served.data, capacity: 1 });
  await shows(first, /Stopped/);
  await served.slack.waitForMessage('without a move', { thread: first.ts });
  expect(await served.bot.db.query(`select from outbox where message::text like '%without a move%'`)).toHaveLength(1);
  await shows(second, /Playing/);
});
