import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createEmulator } from 'emulate';
import sharp from 'sharp';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { sentence } from '../../src/bot/blocks.js';
import { Delivery } from '../../src/bot/delivery.js';
import { slackClient } from '../../src/bot/slack-client.js';
import { CHANNELS } from '../../src/practice/directory.js';
import { textOf } from '../../src/practice/driver.js';
import { type PracticeOptions, startPractice } from '../../src/practice/server.js';
import { Outbox } from '../../src/store/outbox.js';
import { openStore, type Store } from '../../src/store/store.js';
import { dataFolder, testLog } from '../support/bot.js';
import { ROOT } from '../support/paths.js';
import { freePort } from '../support/servers.js';

const dataDir = dataFolder();
const picture = { path: join(dataDir, 'chart'), name: 'chart.png', title: 'A chart', altText: 'cart is slow' };
const file = { path: join(dataDir, 'table'), name: 'table.csv', title: 'A table' };
let store: Store;
let outbox: Outbox;
let workspaces = 0;

beforeAll(async () => {
  store = await openStore({ dataDir, onError() {} });
  outbox = new Outbox(store.db);
  writeFileSync(
    picture.path,
    await sharp({ create: { width: 8, height: 8, channels: 3, background: 'red' } })
      .png()
      .toBuffer(),
  );
  writeFileSync(file.path, 'a,b\n1,2\n');
});
afterAll(() => store.close());

function deliverTo(server: { botToken: string; apiUrl: string; close(): Promise<void> }, paced = false) {
  const workspace = `T${++workspaces}`;
  const client = slackClient({ botToken: server.botToken, apiUrl: server.apiUrl }, testLog);
  const delivery = new Delivery({ workspace, outbox, slack: client, log: testLog }, paced);
  onTestFinished(() => delivery.stop().then(() => server.close()));
  return { workspace, client };
}

async function practiceChannel(options: PracticeOptions = { rateLimits: false }) {
  const practice = await startPractice({ ackDeadlineMs: 60_000, ...options });
  const { workspace } = deliverTo(practice, options.rateLimits);
  return { slack: practice.driver, place: { workspace, channel: CHANNELS.public } };
}

test('lost replies, 429s and 500s at every stage lose and double nothing', async () => {
  const { slack, place } = await practiceChannel({ rateLimits: false, pageSize: 1 });
  for (const fault of ['lost-reply', 500, 429, 'lost-reply'] as const) slack.fail('chat.postMessage', fault);
  slack.fail('files.completeUploadExternal', 'lost-reply', 2);
  slack.fail('chat.update', 500);
  const under = await outbox.post(place, { text: 'root' });
  await outbox.post({ ...place, under }, { text: 'one' });
  await outbox.post({ ...place, under }, { text: 'two', picture, files: [file] });
  await outbox.post({ ...place, under }, { text: 'three' });
  await outbox.edit(under, { text: 'root, edited' });
  await slack.waitForMessage('three');
  const root = await slack.waitForMessage('root, edited');
  expect(slack.messages()).toHaveLength(1);
  const replies = slack
    .replies(root)
    .map(async (reply) => [reply.text, ...(await slack.filesOf(reply)).map(({ name }) => name)]);
  expect(await Promise.all(replies)).toEqual([['one'], ['two', 'chart.png'], ['', 'table.csv'], ['three']]);
});

test('a chart that Slack will not take is told in words', async () => {
  const { slack, place } = await practiceChannel();
  slack.fail('files.getUploadURLExternal', { error: 'missing_scope' });
  await outbox.post(place, { text: 'finding', picture });
  expect(textOf(await slack.waitForMessage('finding'))).toContain('The chart could not be shown. cart is slow');
});

test('a chart that is never ready is told in words and attached, and its thread goes on', async () => {
  const { slack, place } = await practiceChannel({ rateLimits: false, fileProcessingMs: 3_600_000 });
  const under = await outbox.post(place, { text: 'root' });
  await outbox.post({ ...place, under }, { text: 'finding', picture });
  await outbox.post({ ...place, under }, { text: 'next' });
  await slack.waitForMessage('next');
  const [finding, attached, next, ...more] = slack.replies(slack.messages()[0]);
  expect(textOf(finding)).toContain('The chart could not be shown. cart is slow');
  expect([next.text, more]).toEqual(['next', []]);
  expect(await slack.filesOf(attached)).toMatchObject([{ bytes: readFileSync(picture.path) }]);
});

test('a lost reply doubles nothing where Slack withholds metadata', async () => {
  const { slack, place } = await practiceChannel({ rateLimits: false, readableMetadata: false });
  slack.fail('chat.postMessage', 'lost-reply', 2);
  for (const text of ['same', 'same', 'last']) await outbox.post(place, sentence(text));
  await slack.waitForMessage('last');
  expect(slack.messages().map(({ text }) => text)).toEqual(['same', 'same', 'last']);
});

test.each([
  ['team_added_to_org', 'chat.postMessage'],
  ['org_login_required', 'files.getUploadURLExternal'],
  ['org_login_required', 'conversations.join'],
  ['external_channel_migrating', 'chat.update'],
])('%s from %s passes, and loses nothing', async (error, method) => {
  const { slack, place } = await practiceChannel();
  slack.fail(method, { error });
  const here = { ...place, channel: CHANNELS.unjoined };
  const under = await outbox.post(here, { text: 'root' });
  await outbox.post({ ...here, under }, { text: 'chart', picture });
  expect(await slack.filesOf(await slack.waitForMessage('chart'))).toHaveLength(1);
  await outbox.edit(under, { text: 'root, edited' });
  await slack.waitForMessage('root, edited');
  expect(slack.calls).toContainEqual(expect.objectContaining({ method, outcome: error }));
});

test('a burst keeps within Slack’s limits without being told to', async () => {
  const { slack, place } = await practiceChannel({ rateLimits: true });
  for (let count = 1; count <= 7; count++) await outbox.post(place, { text: `message ${count}` });
  await slack.waitForMessage('message 7');
  expect(slack.calls.map(({ outcome }) => outcome)).toEqual(Array(7).fill('ok'));
});

test('threads that fall behind Slack’s limits are folded and keep every word', async () => {
  const { slack, place } = await practiceChannel({ rateLimits: true });
  const lines = Array.from({ length: 20 }, (_, index) => `beat ${index}.`);
  await store.db.transaction(async () => {
    for (const thread of ['one', 'other']) {
      const under = await outbox.post(place, { text: thread });
      for (const line of lines) await outbox.post({ ...place, under }, { ...sentence(line), picture, foldable: true });
      await outbox.post({ ...place, under }, { text: 'verdict', picture });
    }
  });
  for (const thread of ['one', 'other']) {
    const root = await slack.waitForMessage(thread);
    expect(await slack.filesOf(await slack.waitForMessage('verdict', { thread: root.ts }))).toHaveLength(1);
    expect(JSON.stringify(slack.replies(root).map(({ blocks }) => blocks)).match(/beat \d+\./g)).toEqual(lines);
    expect(slack.replies(root).length).toBeLessThan(15);
  }
  expect(slack.calls.filter(({ outcome }) => outcome !== 'ok')).toEqual([]);
});

test('the emulate package takes our posts, edits and uploads with only the manifest’s scopes', async () => {
  const scopes = parse(readFileSync(join(ROOT, 'slack-manifest.yaml'), 'utf8')).oauth_config.scopes.bot;
  const botToken = 'xoxb-emulated';
  const seed = {
    slack: {
      strict_scopes: true,
      users: [{ name: 'faultline' }],
      tokens: [{ token: botToken, user: 'faultline', scopes }],
    },
  };
  const port = await freePort();
  const emulator = await createEmulator({ service: 'slack', port, baseUrl: `http://127.0.0.1:${port}`, seed });
  const { workspace, client } = deliverTo({ botToken, apiUrl: `${emulator.url}/api/`, close: () => emulator.close() });
  const channel = (await client.conversations.list()).channels![0].id!;

  const under = await outbox.post({ workspace, channel }, { text: 'root', reaction: 'mag' });
  await outbox.post({ workspace, channel, under }, { text: 'chart', picture, files: [file] }, 'emulated');
  const settled = () =>
    vi.waitFor(async () => {
      expect(
        await store.db.query(`select key from outbox where workspace = $1 and shown_version < version`, [workspace]),
      ).toEqual([]);
    }, 30_000);
  await settled();
  await outbox.edit(under, { text: 'root, edited' });
  // As after a crash between Slack's answer and our record of it.
  await store.db.query(`update outbox set state = 'waiting', shown_version = 0 where key like 'emulated%'`);
  await settled();

  const { messages } = await client.conversations.replies({ channel, ts: (await outbox.status(under))!.ts! });
  const [root, chart, shared, ...more] = messages as any[];
  expect([root.text, root.reactions[0].name, chart.text, more]).toEqual(['root, edited', 'mag', 'chart', []]);
  for (const [id, path] of [
    [chart.blocks.at(-1).slack_file.id, picture.path],
    [shared.files[0].id, file.path],
  ]) {
    const url = (await client.files.info({ file: id })).file!.url_private!;
    const download = await fetch(url, { headers: { authorization: `Bearer ${botToken}` } });
    expect(Buffer.from(await download.arrayBuffer())).toEqual(readFileSync(path));
  }
});
