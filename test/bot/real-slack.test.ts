/** Ways in which real workspaces differ from the simplest one. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { download } from '../../src/bot/download.js';
import { CHANNELS, directChannel, USERS } from '../../src/practice/directory.js';
import { textOf } from '../../src/practice/driver.js';
import type { PracticeSettings } from '../../src/practice/settings.js';
import { ask, type Served, serveHere } from '../support/bot.js';
import { scratch } from '../support/paths.js';

const LOG = '2026-03-02T10:00:00Z ERROR payment declined\n2026-03-02T10:00:05Z INFO retrying\n';
let served: Served;
let slack: Served['slack'];

beforeAll(async () => {
  served = await serveHere();
  ({ slack } = served);
});
afterAll(() => served.stop());
afterEach(() => void vi.unstubAllGlobals());

function behave(settings: Partial<PracticeSettings>) {
  const before = { ...served.practice.settings };
  Object.assign(served.practice.settings, settings);
  onTestFinished(() => void Object.assign(served.practice.settings, before));
}

test('on Enterprise Grid, members whose team is given as another can click, mention and use their role', async () => {
  behave({ grid: true });
  const picker = await ask(slack, 'rank');
  await slack.click(picker, 'The guided incident');
  expect(textOf(await slack.waitForMessage(/./, { after: picker.ts }))).toContain("the engine's verdict");
  for (const [user, answer] of [
    [USERS.lead, 'Give a window'],
    [USERS.support, 'only for full members'],
  ]) {
    const asked = slack.post('@faultline capture soon', { user });
    expect(textOf(await slack.waitForMessage(/./, { after: asked.ts, visibleTo: user }))).toContain(answer);
  }
});

test('a file that arrives as a stub, and whose address redirects, is imported', async () => {
  behave({ slackConnect: true });
  const shared = slack.upload({ 'connect.log': LOG }, '@faultline --service cart');
  await slack.waitForMessage('connect is ready', { thread: shared.ts });
});

test('a download that is a sign-in page imports nothing, and says why', async () => {
  behave({ downloads: false });
  const shared = slack.upload({ 'locked.log': LOG }, '@faultline --service cart');
  await slack.waitForMessage(/did not give me locked\.log.*files:read/, { after: shared.ts });
  expect(textOf(await ask(slack, 'list locked'))).toContain('No incidents');
  expect(readdirSync(join(served.data, 'uploads'))).toEqual([]);
});

test.each([
  ['https://files-origin.slack.com/f', ['token', 'token'], true],
  ['https://slack-files.com/signed', ['token', 'none'], true],
  ['https://slack.com.elsewhere.example/f', ['token'], false],
  ['http://files-origin.slack.com/f', ['token'], false],
  ['https://files.slack.com/first', Array(6).fill('token'), false],
])('a redirect to %s is sent %j', async (location, expected, arrives) => {
  const first = 'https://files.slack.com/first';
  const sent: string[] = [];
  vi.stubGlobal('fetch', async (url: URL, { headers }: any) => {
    sent.push(headers?.authorization === 'Bearer xoxb-1' ? 'token' : 'none');
    return String(url) === first ? new Response(null, { status: 302, headers: { location } }) : new Response('lines');
  });
  const path = join(scratch(), 'file');
  const client: any = { token: 'xoxb-1', slackApiUrl: 'https://slack.com/api/' };
  const outcome = download({ slack: client }, { id: 'F1', name: 'a.log', size: 5, url: first }, path);
  if (arrives) expect(await outcome.then(() => readFileSync(path, 'utf8'))).toBe('lines');
  else await expect(outcome).rejects.toThrow('did not give me a.log');
  expect([sent, existsSync(path)]).toEqual([expected, arrives]);
});

test('private answers appear where the person is: in the channel, unless they wrote in a thread', async () => {
  const root = await ask(slack, 'game lark');
  await slack.waitFor(() => JSON.stringify(slack.current(root)).includes('"hint"'), 'the hint button');
  const reply = slack.post('my money is on the database', { thread: root.ts });
  await slack.click(root, 'hint', { user: USERS.lead });
  expect((await slack.waitForMessage(/./, { after: reply.ts, visibleTo: USERS.lead })).thread_ts).toBeUndefined();
  slack.post('@faultline hint', { thread: root.ts, user: USERS.owner });
  expect((await slack.waitForMessage(/./, { after: reply.ts, visibleTo: USERS.owner })).thread_ts).toBe(root.ts);

  const asked = slack.post('@faultline sql guided select servce from spans');
  expect((await slack.waitForMessage('no column called', { after: asked.ts })).thread_ts).toBeUndefined();
});

test.each([
  [CHANNELS.private, '@faultline '],
  [directChannel(USERS.onCall), ''],
])('in %s, an edit is carried out if it asks something new', async (channel, mention) => {
  const asked = slack.post(`${mention}lsit guided`, { channel });
  await slack.waitForMessage('"lsit"', { channel });
  slack.duplicateNextEvent();
  slack.edit(asked, `${mention}list guided`);
  await slack.waitForMessage('1 incident with', { channel });
  slack.edit(asked, `${mention}list guided`);
  slack.edit(asked, `${mention}list zebra`);
  await slack.waitForMessage('No incidents with', { channel });
  expect(slack.ephemerals().filter((each) => each.channel === channel)).toHaveLength(3);
});
