/** Whatever Slack was told that we have takes effect, and takes effect once. */
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { CHANNELS } from '../../src/practice/directory.js';
import { textOf } from '../../src/practice/driver.js';
import type { As } from '../../src/practice/people.js';
import { ask, type Served, serveHere } from '../support/bot.js';

let served: Served;

beforeAll(async () => {
  served = await serveHere();
});
afterAll(() => served.stop());

test.each(['button', 'mention', 'reaction'])('a %s works on a root message whose reply Slack lost', async (how) => {
  const { slack } = served;
  const after = slack.post('').ts;
  slack.fail('chat.postMessage', 'lost-reply');
  await slack.command('/faultline replay dove 1x');
  const root = await slack.waitForMessage('Faster', { after });
  if (how === 'button') await slack.click(root, 'Pause');
  else if (how === 'mention') slack.post('@faultline pause', { thread: root.ts });
  else slack.react(root, 'mag');
  const effect = how === 'reaction' ? 'The answer is in the thread' : 'Paused';
  await slack.waitFor(() => textOf(slack.current(root)).includes(effect), effect, 30_000);
  expect(slack.ephemerals()).toEqual([]);
  await settled();
});

/** Until nothing is left to do but the steps of replays. */
async function settled() {
  const busy = `select 1 from tasks where name <> 'step' union select 1 from outbox where state = 'waiting'`;
  await vi.waitFor(async () => {
    expect(readdirSync(join(served.data, 'inbox', served.bot.workspace))).toEqual([]);
    expect(await served.bot.db.query(busy)).toEqual([]);
  }, 60_000);
}

async function imported(name: string, as: As = {}) {
  const file = { [`${name}.log`]: '2026-03-02T10:00:00Z ERROR no\n2026-03-02T10:09:00Z ERROR no' };
  const thread = served.slack.upload(file, '@faultline --service cart', as).ts;
  return served.slack.waitForMessage(`\`${name}\` is ready`, { thread });
}

test.each([
  ['the same channel', 'here', CHANNELS.public],
  ['another channel', 'there', CHANNELS.private],
])('an old button leaves alone a later incident of that name in %s', async (_, name, channel) => {
  const { slack } = served;
  const receipt = await imported(name, { channel });
  const stale = await ask(slack, `delete ${name}`, { channel });
  slack.post(`@faultline delete ${name}`, { channel, thread: receipt.thread_ts });
  await slack.click(await slack.waitForMessage('Delete for good', { thread: receipt.thread_ts }), 'Delete for good');
  await slack.waitForMessage(`deleted \`${name}\``);
  await imported(name);
  for (const [message, button] of [
    [stale, 'Delete for good'],
    [receipt, 'Replay'],
  ] as const) {
    const after = slack.post('').ts;
    await slack.click(message, button);
    expect(textOf(await slack.waitForMessage((each) => each.visibleTo, { after, channel }))).toContain(
      'That incident has been deleted',
    );
  }
  expect(textOf(await ask(slack, `list ${name}`))).toContain(`• ${name} (`);
});

test('a double click on delete or the picker takes effect once, and one on Faster twice', async () => {
  const { slack } = served;
  await imported('twice');
  const [question, picker] = [await ask(slack, 'delete twice'), await ask(slack, 'replay 1x')];
  const before = slack.messages().length;
  await Promise.all([1, 2].map(() => slack.click(question, 'Delete for good')));
  await settled();
  await Promise.all([1, 2].map(() => slack.click(picker, 'The guided incident')));
  await settled();
  const posted = slack.messages().slice(before);
  expect(posted.map(({ text }) => text.split(/[ :]/)[0])).toEqual(['Deleted', 'Replay']);
  await Promise.all([1, 2].map(() => slack.click(posted[1], 'Faster')));
  await slack.waitFor(() => textOf(slack.current(posted[1])).includes('at 4×'));
  await slack.click(posted[1], 'Stop');
});

test('a double click buys one hint, and :mag: on, off and on reveals once', async () => {
  const { slack, bot } = served;
  const as = { channel: CHANNELS.private };
  const root = await ask(slack, 'game guided', as);
  for (const text of ['pause', 'seek 90s']) slack.post(`@faultline ${text}`, { ...as, thread: root.ts });
  const hasHints = `select 1 from replays where mode = 'game' and status = 'paused' and (progress ->> 'cursor')::float8 = cursor
    and json_array_length(progress -> 'hints') > 1`;
  await vi.waitUntil(() => bot.db.first(hasHints), 60_000);
  await slack.waitFor(() => textOf(slack.current(root)).includes('Hint'));
  await Promise.all([1, 2].map(() => slack.click(root, 'hint')));
  await settled();
  expect(await bot.db.query('select hints from players')).toEqual([{ hints: 1 }]);
  for (const on of [true, false, true]) slack.react(root, 'mag', { on });
  await slack.waitForMessage('The culprit was', { thread: root.ts });
  await settled();
  expect(slack.replies(root).filter(({ text }) => text.includes('The culprit was'))).toHaveLength(1);
});

test('deleting an incident in mid-replay closes its thread, and names no path', async () => {
  const { slack } = served;
  await imported('doomed');
  const root = await ask(slack, 'replay doomed 1x');
  await slack.waitFor(() => textOf(slack.current(root)).includes('Playing'));
  await slack.click(await ask(slack, 'delete doomed'), 'Delete for good');
  await slack.waitFor(() => slack.current(root).text === 'This incident has been deleted.');
  await settled();
  expect(JSON.stringify(slack.calls)).not.toContain(served.data);
});
