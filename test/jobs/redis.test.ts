import { describe, expect, test, vi } from 'vitest';
import { Dispatcher } from '../../src/jobs/dispatcher.js';
import { Queues } from '../../src/jobs/queues.js';
import { connectRedis } from '../../src/jobs/redis.js';
import { LANES } from '../../src/jobs/task.js';
import { openStore } from '../../src/store/store.js';
import { dataFolder, testLog } from '../support/bot.js';
import { startCluster, startSentinels } from '../support/redis-groups.js';
import { program } from '../support/servers.js';

const servers = ['redis-server', 'valkey-server'].filter(program);

describe.concurrent.each(servers)('%s', (server) => {
  test.for([
    ['Sentinel', startSentinels],
    ['Cluster', startCluster],
  ] as const)('tasks outlive a failover under %s, each committed once', async ([, start], { onTestFinished }) => {
    const group = await start(server);
    onTestFinished(async () => void (await group.stop()));
    const dataDir = dataFolder();
    const store = await openStore({ dataDir, onError() {} });
    const queues = await Queues.open({ redisUrl: group.url }, testLog);
    const dispatcher = new Dispatcher(store.db, queues, dataDir, testLog);
    const results: unknown[] = [];
    await dispatcher.start(async (_, outcome) => void results.push('output' in outcome && outcome.output));
    queues.worker(LANES[0], async ({ data }) => `{"output":${data.input}}`);
    const add = (input: string, due: number) =>
      dispatcher.add({ name: 'echo', lane: LANES[0], place: { workspace: 'T1', channel: 'C1' }, input, due });

    await add('before', Date.now());
    await vi.waitUntil(() => results.length === 1, 30_000);
    await add('across', Date.now() + 1000);
    await group.failOver();
    await add('during', Date.now());
    await group.promoted();
    await vi.waitUntil(() => results.length >= 3, 60_000);
    // Not due for a sweep, so the worker and the events must have found the new master by themselves.
    const events = queues.events(LANES[0]);
    const job = await queues.queue(LANES[0]).add('echo', { input: '"after"' });
    expect(await job.waitUntilFinished(events, 30_000)).toBe('{"output":"after"}');
    expect(results.sort()).toEqual(['across', 'before', 'during']);

    if ('plainUrl' in group) {
      const client = await connectRedis(String(group.plainUrl), testLog);
      client.disconnect();
      expect(client.isCluster).toBe(true);
    }
    await dispatcher.stop();
    await queues.close();
    await store.close();
  });
});

test.each([
  ['redis://127.0.0.1:1,127.0.0.1:2', /several hosts starts with redis\+sentinel/],
  ['redis+sentinel://:secret@127.0.0.1:1', /needs the master's name/],
  ['redis+cluster://:secret@127.0.0.1:port', /a host or a port that cannot be read/],
])('%s is refused before any connection', async (url, reason) => {
  await expect(connectRedis(url, testLog)).rejects.toThrow(reason);
});
