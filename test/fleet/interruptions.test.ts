/** What gets in the way of a running bot, one thing at a time. */
import { spawn } from 'node:child_process';
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startWorkers } from '../../src/jobs/workers.js';
import { CHANNELS, USERS } from '../../src/practice/directory.js';
import { textOf } from '../../src/practice/driver.js';
import { openStore } from '../../src/store/store.js';
import { ask, serveHere } from '../support/bot.js';
import { ROOT, scratch } from '../support/paths.js';
import { end, hasRedis, printed, startRedis } from '../support/servers.js';

const PATIENCE = { timeout: 90_000, interval: 100 };

/** A worker whose whole process stands still in its first step, lock renewals included, until its input is closed. */
const BLOCKING_WORKER = `
  import { readFileSync, writeSync } from 'node:fs';
  import { Queues } from './dist/jobs/queues.js';
  import processJob from './dist/jobs/sandbox.js';
  const queues = await Queues.open({ redisUrl: process.argv[1] }, { warn: ({ err }) => console.log(String(err)) });
  queues.worker('replay', (job) => {
    writeSync(1, 'blocked\\n');
    readFileSync(0);
    return processJob(job);
  });`;

async function serveOnRedis(options = {}) {
  const redis = await startRedis();
  onTestFinished(redis.stop);
  const served = await serveHere(options, { redisUrl: redis.url });
  onTestFinished(served.stop);
  return { ...served, redis };
}

test.runIf(hasRedis())('a step that blocks its worker past the lock is done by another, and counts once', async () => {
  const { slack, bot, redis } = await serveOnRedis({ worker: false });
  const blocker = spawn(process.execPath, ['--input-type=module', '-e', BLOCKING_WORKER, redis.url], { cwd: ROOT });
  onTestFinished(async () => void (await end(blocker, 'SIGKILL')));
  const blocked = printed(blocker, /blocked/);
  const disturbed = await ask(slack, 'replay guided 60x');
  await blocked;
  await startWorkers(bot.queues, 1);
  const calm = await ask(slack, 'replay guided 60x');
  await slack.waitFor(() => /Playing|Finished/.test(textOf(slack.current(disturbed))));
  blocker.stdin.end();
  await printed(blocker, /Missing (lock|key)/);
  for (const root of [calm, disturbed]) await slack.waitFor(() => textOf(slack.current(root)).includes('Finished'));
  const busy = `select 1 from tasks union select 1 from outbox where state = 'waiting'`;
  await vi.waitFor(async () => expect(await bot.db.query(busy)).toEqual([]), PATIENCE);
  expect(slack.replies(calm).length).toBeGreaterThan(2);
  expect(slack.replies(disturbed).map(textOf)).toEqual(slack.replies(calm).map(textOf));
});

test.runIf(hasRedis())(
  'while Redis is down commands are answered, and their work is done once when it is back',
  async () => {
    const { slack, bot, redis } = await serveOnRedis();
    await redis.crash();
    await slack.command('/faultline rank guided');
    expect(textOf(await ask(slack, 'schedule friday 15:00 UTC'))).toContain('will host a drill');
    expect(textOf(await ask(slack, 'list'))).toContain('guided');
    expect(await bot.db.query('select name from tasks')).toEqual([{ name: 'rank' }]);
    await redis.restart();
    await vi.waitFor(async () => expect(await bot.db.query('select name from tasks')).toEqual([]), PATIENCE);
    await slack.waitForMessage(({ fileIds, blocks }) => fileIds || blocks?.some(({ type }) => type === 'image'));
    expect(slack.messages().filter((message) => textOf(message).includes('inventory'))).toHaveLength(1);
  },
);

test('a channel that is archived in mid-replay gives up its place to the next in the queue', async () => {
  const { slack, bot, stop } = await serveHere({ capacity: 1 });
  onTestFinished(stop);
  const archived = await ask(slack, 'replay guided 0.1x');
  await slack.waitFor(() => textOf(slack.current(archived)).includes('Playing'));
  const next = await ask(slack, 'replay guided 0.1x', { channel: CHANNELS.private });
  expect(textOf(next)).toContain('in the queue');
  slack.changeChannel(CHANNELS.public, { archived: true });
  slack.post('@faultline faster', { thread: archived.ts });
  await slack.waitFor(() => textOf(slack.current(next)).includes('Playing'));
  expect(await bot.db.query('select status from replays order by created_at')).toEqual([
    { status: 'failed' },
    { status: 'playing' },
  ]);
  slack.changeChannel(CHANNELS.public, { archived: false });
  await slack.click(archived, 'Pause');
  await slack.waitForMessage('This replay is over');
});

test('after its data folder has moved and days have passed, the bot carries on', async () => {
  const first = await serveHere();
  const log = { 'shop.log': '2026-03-02T10:00:00Z ERROR no\n2026-03-02T10:09:00Z ERROR no' };
  const thread = first.slack.upload(log, '@faultline --service cart', { user: USERS.lead }).ts;
  await first.slack.waitForMessage(/is ready/, { thread });
  const root = await ask(first.slack, 'replay shop 100000x');
  await first.slack.waitFor(() => textOf(first.slack.current(root)).includes('Finished'));
  await first.stop();
  first.slack.react(root, 'mag');
  const data = join(scratch(), 'moved "here"');
  renameSync(first.data, data);
  const store = await openStore({ dataDir: data, onError() {} });
  await store.db.query(`update replays set touched_at = now() - interval '3 days'`).finally(store.close);

  const { slack, stop } = await serveHere({ data });
  onTestFinished(stop);
  await slack.waitForMessage('no recorded answer', { thread: root.ts });
  slack.post('@faultline sql select count(*) from logs', { thread });
  await slack.waitForMessage(/Query result.*`shop`/s, { thread });
  expect(textOf(await ask(slack, 'delete shop', { user: USERS.lead }))).toContain('Delete for good');
});
