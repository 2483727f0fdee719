import { afterAll, beforeAll, expect, test } from 'vitest';
import { CHANNELS, USERS } from '../../src/practice/directory.js';
import { textOf } from '../../src/practice/driver.js';
import { ask, type Served, serveHere } from '../support/bot.js';
import { javaTrace } from '../support/exceptions.js';

let served: Served;
const elsewhere = { channel: CHANNELS.private };

beforeAll(async () => {
  served = await serveHere();
  const lines = [600_000, 0].map((ago) =>
    JSON.stringify({ time: Date.now() - ago, level: 'error', service: 'vault', message: javaTrace('zanzibar') }),
  );
  const thread = served.slack.upload({ 'breach.jsonl': lines.join('\n') }, '@faultline').ts;
  await served.slack.waitForMessage(/is ready/, { thread });
});
afterAll(() => served.stop());

const said = async (command: string, as = elsewhere) => textOf(await ask(served.slack, command, as));

test('an incident follows its channel into private, with its replays and links elsewhere, and back', async () => {
  const { slack } = served;
  expect(await said('exceptions')).toContain('zanzibar');
  const replay = await ask(slack, 'replay breach 1x', elsewhere);
  const linked = slack.post('@faultline link breach', elsewhere);
  await slack.waitForMessage(({ fileIds }) => fileIds, { thread: linked.ts });

  slack.changeChannel(CHANNELS.public, { kind: 'private' });
  expect(await said('list')).not.toContain('breach');
  expect(await said('rank breach')).toContain('There is no incident called');
  expect(await said('exceptions')).not.toContain('zanzibar');
  for (const { ts: thread } of [replay, linked]) {
    const after = slack.post('@faultline sql select message from logs', { ...elsewhere, thread }).ts;
    const answer = await slack.waitForMessage(/Query result|no longer be seen/, { thread, after });
    expect(answer.text).toContain('can no longer be seen here');
  }
  await slack.waitFor(() => textOf(slack.current(replay)).includes('Could not be played'));
  expect(textOf(await ask(slack, 'list breach'))).toMatch(/• breach .*only in this channel/);

  slack.changeChannel(CHANNELS.public, { kind: 'public' });
  await served.stop();
  served = await serveHere({ data: served.data });
  expect(await said('list breach')).toContain('• breach');
});

test('that holds when the bot has been removed from the channel, and while Slack does not answer', async () => {
  const { slack } = served;
  slack.changeChannel(CHANNELS.public, { kind: 'private', members: [USERS.onCall] });
  expect(await said('list')).not.toContain('breach');
  slack.fail('users.conversations', 500);
  expect(await said('list')).not.toContain('breach');
});
