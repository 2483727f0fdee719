import { appendFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CHANNELS, USERS } from '../../src/practice/directory.js';
import { RateLimits } from '../../src/practice/rate-limits.js';
import { startPractice } from '../../src/practice/server.js';
import { scratch } from '../support/paths.js';
import { button, menu, plain, practiceWithClient, section } from './support.js';

const channel = CHANNELS.public;
const many = <T>(count: number, make: (index: number) => T) => Array.from({ length: count }, (_, index) => make(index));
const actions = (...elements: object[]) => [{ type: 'actions', elements }];

test.each<[string, number, (size: number) => object[]]>([
  ['blocks', 50, (size) => many(size, () => ({ type: 'divider' }))],
  ['section text', 3000, (size) => [section('x'.repeat(size))]],
  ['fields', 10, (size) => [{ type: 'section', fields: many(size, () => plain('x')) }]],
  ['header text', 150, (size) => [{ type: 'header', text: plain('x'.repeat(size)) }]],
  ['context elements', 10, (size) => [{ type: 'context', elements: many(size, () => plain('x')) }]],
  ['buttons', 25, (size) => actions(...many(size, (index) => button(`b${index}`)))],
  ['button label', 75, (size) => actions(button('b', 'x'.repeat(size)))],
  ['button value', 2000, (size) => actions({ ...button('b'), value: 'x'.repeat(size) })],
  ['options', 100, (size) => actions(menu('m', many(size, String)))],
  ['option value', 75, (size) => actions(menu('m', ['x'.repeat(size)]))],
  ['uses of one action_id', 1, (size) => actions(...many(size, () => button('b')))],
  ['thousands of characters', 13, (size) => many(size, () => section('x'.repeat(1000)))],
])('%s: %d are taken, and one more is refused', async (_, most, make) => {
  const { client, driver } = await practiceWithClient();
  await client.chat.postMessage({ channel, text: 'x', blocks: make(most) as any });
  await expect(client.chat.postMessage({ channel, text: 'x', blocks: make(most + 1) as any })).rejects.toThrow(
    /blocks/,
  );
  expect(driver.messages()).toHaveLength(1);
});

test('posting needs the token, a joined channel and the parent of a thread', async () => {
  const { client, driver } = await practiceWithClient();
  const post = (args: object) => client.chat.postMessage({ channel, text: 'x', ...args });
  await expect(post({ token: 'xoxb-other' })).rejects.toThrow('invalid_auth');
  await expect(post({ channel: 'C0NOWHERE' })).rejects.toThrow('channel_not_found');
  await expect(post({ channel: CHANNELS.unjoined })).rejects.toThrow('not_in_channel');
  await client.conversations.join({ channel: CHANNELS.unjoined });
  await post({ channel: CHANNELS.unjoined });
  const reply = driver.post('reply', { thread: driver.post('root').ts });
  await expect(post({ thread_ts: reply.ts })).rejects.toThrow('invalid_thread_ts');
  await expect(client.chat.update({ channel, ts: reply.ts, text: 'x' })).rejects.toThrow('cant_update_message');
});

test('replies come in short pages with the parent on each, and metadata only on request', async () => {
  const { client, driver } = await practiceWithClient({ pageSize: 2 });
  const metadata = { event_type: 'post', event_payload: { key: 'k1' } };
  const { ts } = (await client.chat.postMessage({ channel, text: 'root', metadata })) as { ts: string };
  for (const text of 'abc') driver.post(text, { thread: ts });
  const pages = [];
  for await (const page of client.paginate('conversations.replies', { channel, ts, limit: 1000 })) {
    pages.push((page as any).messages.map((message: any) => message.text));
  }
  expect(pages).toEqual([
    ['root', 'a', 'b'],
    ['root', 'c'],
  ]);
  await client.chat.postMessage({ channel, text: 'dotted', metadata: { ...metadata, event_type: 'a.b' } });
  const read = async (all: boolean) =>
    (await client.conversations.history({ channel, include_all_metadata: all })).messages!.map((each) => each.metadata);
  expect(await read(true)).toEqual([undefined, metadata]);
  expect(await read(false)).toEqual([undefined, { event_type: 'post' }]);
});

test('an upload is private, and can be shown only once it is ready and only in a new message', async () => {
  const { client, driver, practice } = await practiceWithClient({ fileProcessingMs: 3_600_000 });
  const bytes = Buffer.from([137, 80, 78, 71, 13, 10, 0, 255]);
  const upload = async () =>
    ((await client.filesUploadV2({ file: bytes, filename: 'a.png' })) as any).files[0].files[0];
  const image = (id: string) => ({
    channel,
    text: 'x',
    blocks: [{ type: 'image', alt_text: 'a', slack_file: { id } }],
  });
  const early = await upload();
  expect((await client.files.info({ file: early.id })).file!.mimetype).toBe('');
  await expect(client.chat.postMessage(image(early.id))).rejects.toThrow('invalid_blocks');
  await expect(client.chat.postMessage(image('F0MADEUP'))).rejects.toThrow('invalid_blocks');

  practice.settings.fileProcessingMs = 0;
  const file = await upload();
  const { ts } = await client.chat.postMessage(image(file.id));
  expect((await driver.filesOf(driver.messages()[0]))[0].bytes).toEqual(bytes);
  await expect(client.chat.update({ ...image((await upload()).id), ts: ts! })).rejects.toThrow('invalid_blocks');

  const download = await fetch(file.url_private, { headers: { authorization: `Bearer ${practice.botToken}` } });
  expect(Buffer.from(await download.arrayBuffer())).toEqual(bytes);
  expect(await (await fetch(file.url_private)).text()).toContain('Sign in');
});

test('people have zones, and channels say whether they are private', async () => {
  const { client, driver } = await practiceWithClient();
  expect((await client.users.info({ user: USERS.owner })).user).toMatchObject({ tz: 'Asia/Tokyo', tz_offset: 32_400 });
  expect((await client.conversations.info({ channel: CHANNELS.private })).channel!.is_private).toBe(true);
  expect((await client.conversations.info({ channel })).channel!.is_private).toBe(false);
  expect(() => driver.post('hi', { channel: CHANNELS.private, user: USERS.support })).toThrow('channel_not_found');
});

test('a lost reply still posts; other faults do not', async () => {
  const { client, driver } = await practiceWithClient();
  for (const fault of [429, 500, { error: 'is_archived' }, 'lost-reply'] as const) {
    driver.fail('chat.postMessage', fault);
    await expect(client.chat.postMessage({ channel, text: String(fault) })).rejects.toThrow();
  }
  expect(driver.messages().map((message) => message.text)).toEqual(['lost-reply']);
  expect(driver.calls.map((call) => call.outcome)).toEqual([
    'ratelimited',
    'server-error',
    'is_archived',
    'lost-reply',
  ]);
});

test('a burst of posts meets 429 with Retry-After while limits are on', async () => {
  const { client, practice } = await practiceWithClient({ rateLimits: true });
  const burst = () => Promise.allSettled(many(40, () => client.chat.postMessage({ channel, text: 'x' })));
  expect(await burst()).toContainEqual({ status: 'rejected', reason: expect.objectContaining({ retryAfter: 1 }) });
  practice.settings.rateLimits = false;
  expect((await burst()).filter((result) => result.status === 'rejected')).toEqual([]);
});

test('posting refills at one a second, for each channel apart', () => {
  const limits = new RateLimits();
  const take = (where: string, now: number) => limits.take('chat.postMessage', 'posting', where, now);
  expect(many(6, () => take('a', 0))).toEqual([0, 0, 0, 0, 0, 1]);
  expect([take('b', 0), take('a', 999), take('a', 1000), take('a', 1000)]).toEqual([0, 1, 0, 1]);
});

test('messages, edits, reactions and files outlive a process that died mid-write', async () => {
  const dataDir = scratch();
  const first = await practiceWithClient({ dataDir });
  const { ts } = await first.client.chat.postMessage({ channel, text: 'before' });
  await first.client.chat.update({ channel, ts: ts!, text: 'after' });
  await first.client.chat.postEphemeral({ channel, user: USERS.onCall, text: 'fleeting' });
  first.driver.react(first.driver.upload({ 'a.txt': 'hello' }, 'look', { thread: ts }), 'eyes');
  appendFileSync(join(dataDir, 'messages.jsonl'), '{"message":{"chan');

  (await practiceWithClient({ dataDir })).driver.post('later', { thread: ts });
  const { driver } = await practiceWithClient({ dataDir });
  const [root] = driver.messages();
  expect(root.text).toBe('after');
  expect(driver.replies(root)).toMatchObject([{ text: 'look', reactions: [{ name: 'eyes' }] }, { text: 'later' }]);
  expect(String((await driver.filesOf(driver.replies(root)[0]))[0].bytes)).toBe('hello');
  expect(driver.ephemerals()).toEqual([]);
});

test('threads that are idle for two weeks go with their files, apart from the latest twenty', async () => {
  const dataDir = scratch();
  const now = Date.now();
  const clock = vi.spyOn(Date, 'now').mockReturnValue(now - 15 * 86_400_000);
  onTestFinished(() => clock.mockRestore());
  const { driver: before } = await practiceWithClient({ dataDir });
  const revived = before.upload({ 'kept.txt': 'a' }, 'revived');
  before.upload({ 'gone.txt': 'b' }, 'a reply', { thread: before.post('forgotten').ts });
  const others = Array.from({ length: 19 }, (_, index) => before.post(`old ${index}`).text);
  clock.mockRestore();
  before.post('still going', { thread: revived.ts });
  const unsent = before.addFile('unsent.txt', Buffer.from('c'));

  const { driver } = await practiceWithClient({ dataDir });
  expect(driver.messages().map(({ text }) => text)).toEqual(['revived', ...others]);
  expect(readdirSync(join(dataDir, 'files')).sort()).toEqual([...revived.fileIds!, unsent.id].sort());
  expect(readFileSync(join(dataDir, 'messages.jsonl'), 'utf8')).not.toMatch(/forgotten|a reply|gone\.txt/);
});

test('a history in a newer format is refused by name', async () => {
  const dataDir = scratch();
  writeFileSync(join(dataDir, 'messages.jsonl'), '{"format":2}\n');
  await expect(startPractice({ dataDir })).rejects.toThrow(/messages\.jsonl is in format 2/);
});
