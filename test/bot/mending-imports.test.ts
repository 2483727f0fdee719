import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { flagsTypedIn } from '../../src/ingest/typed-flags.js';
import { textOf } from '../../src/practice/driver.js';
import { type Served, serveHere } from '../support/bot.js';

let served: Served;

beforeAll(async () => {
  served = await serveHere();
});
afterAll(() => served.stop());

const logOf = (service: string) => JSON.stringify({ time: '2026-03-02T10:00:00Z', service, message: 'up' });

/** Each call is one message in one thread, and gives the bot's receipt or refusal. */
function newThread() {
  let thread: string | undefined;
  return async (text: string, files: Record<string, string | Buffer> = {}, answer = /is ready|imported nothing/) => {
    const { ts } = served.slack.upload(files, `@faultline ${text}`, { thread });
    thread ??= ts;
    return textOf(await served.slack.waitForMessage(answer, { thread, after: ts }));
  };
}

const DAMAGED = gzipSync(logOf('bank').repeat(50)).subarray(0, 40);

test.each([
  ['under its own name', '', { 'bank.jsonl.gz': gzipSync(logOf('bank')) }, '3 services: bank, cart and web'],
  ['under another name', '', { 'again.jsonl': logOf('bank') }, '3 services: bank, cart and web'],
  ['by leaving it out', 'import --without bank.jsonl.gz', {}, '2 services: cart and web'],
])('a damaged file is mended %s, and the other two are kept', async (_, text, mended, services) => {
  const say = newThread();
  const first = await say('', { 'cart.jsonl': logOf('cart'), 'bank.jsonl.gz': DAMAGED, 'web.jsonl': logOf('web') });
  expect(first).toMatch(/imported nothing. bank.jsonl.gz.*other files are kept/s);
  const receipt = await say(text, mended);
  expect(receipt).toContain(services);
  expect(receipt).toContain('Replaced or left out: the earlier bank.jsonl.gz');
});

test('flags add up over messages, a slip is forgotten, and --time keeps its time of day', async () => {
  const say = newThread();
  expect(await say('--title Night of the leak', { 'app.log': '10:05:00 ERROR no\n10:06:00 ERROR no' })).toContain(
    '--time',
  );
  expect(await say('import --servce cart')).toContain('unknown option');
  expect(await say('import --time 2026-12-30 --tz UTC')).toContain('--service');
  expect(await say('import --service cart')).toMatch(/`night-of-the-leak` is ready.*from 2026-12-30T10:05:00.000Z/s);
  const undated = await newThread()('--service cart --tz UTC --time 2026-12-30 10:00 thanks!', {
    'heap.json': '{"used": 5}',
  });
  expect(undated).toContain('from 2026-12-30T10:00:00.000Z');
});

test('after a corrected import, the thread answers from the corrected one', async () => {
  const say = newThread();
  await say('--service wrong', { 'shop.log': '2026-03-02T10:00:00Z ERROR no' });
  expect(await say('import --service right')).toContain('This thread now answers from shop-2');
  expect(await say('sql select service from logs', {}, /Query result/)).toMatch(/right.*`shop-2`/s);
});

test.each(['logs from last night', 'why is checkout slow?', 'summarize'])(
  'files under "%s" are imported',
  async (text) => {
    expect(await newThread()(text, { 'checkout.jsonl': logOf('checkout') })).toContain('1 service: checkout');
  },
);

test('a screenshot under a command leaves it a command', async () => {
  const after = served.slack.upload({ 'shot.png': 'x' }, '@faultline help').ts;
  expect((await served.slack.waitForMessage(Boolean, { after })).text).toBe('What faultline can do');
});

test.each([
  ['here you go —tz UTC --time=2026-12-30 10:00 +01:00', ['--tz', 'UTC'], ['--time', '2026-12-30 10:00 +01:00']],
  ['`--service cart` please', ['--service', 'cart']],
  [
    "--title Tuesday's outage --service “order api” from last night",
    ['--title', "Tuesday's outage"],
    ['--service', 'order api'],
  ],
  ["--no-merge --rename 'a b=c'", ['--no-merge'], ['--rename', 'a b=c']],
])('the flags of %s', (text, ...flags) => expect(flagsTypedIn(text)).toEqual(flags));

test('a word that may or may not belong to a flag is asked about', () => {
  expect(() => flagsTypedIn('--service order api')).toThrow('whether "api" is part of --service');
});
