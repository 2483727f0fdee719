import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { Dispatcher } from '../../src/jobs/dispatcher.js';
import { Queues } from '../../src/jobs/queues.js';
import { SANDBOX } from '../../src/jobs/workers.js';
import { openStore, type Store } from '../../src/store/store.js';
import { insertTask } from '../../src/store/tasks.js';
import { dataFolder, GUIDED, testLog } from '../support/bot.js';
import { hasPostgres, hasRedis, startPostgres, startRedis } from '../support/servers.js';

const backends = ['PGlite', ...(hasRedis() ? ['Redis'] : []), ...(hasPostgres() ? ['PostgreSQL'] : [])];

describe.each(backends)('tasks on %s', (backend) => {
  const results: Record<string, { outcome: any; at: number }[]> = {};
  const dataDir = dataFolder();
  let server: { url: string; restart(): Promise<void>; stop(): Promise<unknown> } | undefined;
  let store: Store;
  let queues: Queues;
  let dispatchers: Dispatcher[];
  let stumbled = false;

  const task = (channel: string, dir = GUIDED, due = 0) => {
    return { name: 'why', lane: 'general', place: { workspace: 'T1', channel }, input: { dir, service: '' }, due };
  };
  const settled = (channel: string) => vi.waitUntil(() => results[channel], { timeout: 60_000 });

  beforeAll(async () => {
    server = await { Redis: startRedis, PostgreSQL: startPostgres }[backend]?.();
    const urls = backend === 'Redis' ? { redisUrl: server?.url } : { databaseUrl: server?.url };
    store = await openStore({ dataDir, ...urls, onError() {} });
    queues = await Queues.open({ ...urls, pglite: store.pglite }, testLog);
    // Two, as with two bots: both hear of every result.
    dispatchers = [0, 1].map(() => new Dispatcher(store.db, queues, dataDir, testLog));
    for (const dispatcher of dispatchers) {
      await dispatcher.start(async ({ place: { channel } }, outcome) => {
        if (channel === 'stumbles' && !stumbled) {
          stumbled = true;
          throw new Error('The commit failed');
        }
        results[channel] = [...(results[channel] ?? []), { outcome, at: Date.now() }];
      });
    }
    queues.worker('general', SANDBOX);
  });
  afterAll(async () => {
    await Promise.all(dispatchers.map((dispatcher) => dispatcher.stop()));
    await queues.close();
    await store.close();
    await server?.stop();
  });

  test('each result is committed once, also when its job was lost or its first commit failed', async () => {
    expect(queues.name).toBe(backend);
    await dispatchers[0].add(task('plain'));
    await dispatchers[0].add(task('stumbles'));
    await insertTask(store.db, { ...task('lost'), id: 'never-queued' }, 0);
    for (const channel of ['plain', 'stumbles', 'lost']) await settled(channel);
    await vi.waitFor(async () => expect(await store.db.query('select id from tasks')).toEqual([]), 60_000);
    expect(Object.values(results).map((each) => each.map(({ outcome }) => outcome.output.services))).toEqual([
      [5],
      [5],
      [5],
    ]);
  });

  test('a task waits until it is due, and one that was rolled back never runs', async () => {
    const undone = store.db.transaction(() =>
      dispatchers[0].add(task('undone')).then(() => Promise.reject(new Error('no'))),
    );
    await expect(undone).rejects.toThrow('no');
    const due = Date.now() + 400;
    await dispatchers[0].add(task('later', GUIDED, due));
    expect((await settled('later'))[0].at).toBeGreaterThanOrEqual(due);
    expect(results.undone).toBeUndefined();
  });

  test('one channel’s heap of tasks does not keep another channel waiting', async () => {
    const order: string[] = [];
    const lane = { lane: 'replay', name: 'echo' };
    for (let count = 0; count < 8; count++) await dispatchers[0].add({ ...task('greedy'), ...lane, input: 'greedy' });
    for (let count = 0; count < 2; count++) await dispatchers[0].add({ ...task('modest'), ...lane, input: 'modest' });
    const queue = queues.queue('replay');
    await vi.waitUntil(async () => (await queue.count()) === 10, 30_000);
    queues.worker('replay', async ({ data }) => JSON.stringify({ output: order.push(JSON.parse(data.input)) }));
    await vi.waitUntil(() => order.length === 10, 30_000);
    expect(order.slice(0, 4).sort()).toEqual(['greedy', 'greedy', 'modest', 'modest']);
  });

  test('any text survives the queue, both ways', async () => {
    const input = 'nul \0 and half a pair \ud83d';
    await dispatchers[0].add({ ...task('text'), input: { dir: input, service: '' } });
    expect((await settled('text'))[0].outcome.refused).toContain(input);
  });

  test.runIf(backend !== 'PGlite')('after the server restarts, results are heard of again with no sweep', async () => {
    const events = queues.events('general');
    await events.waitUntilReady();
    await server?.restart(500);
    await dispatchers[0].add(task('restarted'));
    await settled('restarted');
    // BullMQ listens again five seconds after an error.
    const heard = vi.fn();
    events.on('completed', heard);
    const isHeard = () => dispatchers[0].add(task('heard')).then(() => heard.mock.calls.length > 0);
    await vi.waitUntil(isHeard, { timeout: 30_000, interval: 500 });
  });

  test('bad input comes back as one sentence', async () => {
    const missing = join(dataDir, 'missing');
    await dispatchers[0].add(task('refused', missing));
    expect((await settled('refused'))[0].outcome).toEqual({
      refused: `The incident folder ${missing} no longer exists.`,
    });
  });
});
