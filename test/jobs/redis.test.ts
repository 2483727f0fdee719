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

/** Jobs with no row, so that no sweep helps: the worker and the listener must find the new master by themselves. */
function echoOver(queues: Queues, name: string) {
  const queue = queues.queue(name);
  const heard = new Set<string>();
  queues.worker(name, async ({ data }) => data);
  queues.events(name).on('completed', ({ returnvalue }) => heard.add(returnvalue));
  // A listener misses what ends before its first read, so the word is sent until it is heard.
  const hear = (word: string) =>
    vi.waitUntil(async () => (await queue.add('echo', word)) && heard.has(word), { timeout: 45_000, interval: 250 });
  return { queue, hear };
}

describe.concurrent.each(servers)('%s', (server) => {
  test.for([
    ['Sentinel', startSentinels],
    ['Cluster', startCluster],
  ] as const)('tasks outlive a failover under %s, each committed once', async ([, start], { onTestFinished }) => {
    const group = await start(server);
    onTestFinished(async () => void (await group.stop()));
    const dataDir = dataFolder();
    const store = await openStore({ dataDir, onError() {} });
    onTestFinished(() => store.close());
    const queues = await Queues.open({ redisUrl: group.url }, testLog);
    onTestFinished(() => queues.close());
    const dispatcher = new Dispatcher(store.db, queues, dataDir, testLog);
    onTestFinished(() => dispatcher.stop());
    const results: unknown[] = [];
    await dispatcher.start(async (_, outcome) => void results.push('output' in outcome && outcome.output));
    queues.worker(LANES[0], async ({ data }) => `{"output":${data.input}}`);
    const add = (input: string, due: number) =>
      dispatcher.add({ name: 'echo', lane: LANES[0], place: { workspace: 'T1', channel: 'C1' }, input, due });
    // Whether a worker reconnects in the worst moment is chance, so there are several.
    const echoes = [1, 2, 3, 4, 5].map((number) => echoOver(queues, `echo-${number}`));

    await Promise.all(echoes.map(({ hear }) => hear('old master')));
    await add('before', Date.now());
    await vi.waitUntil(() => results.length === 1, 30_000);
    await add('across', Date.now() + 1000);
    await Promise.all(echoes.map(({ queue }) => queue.add('echo', 'soon', { delay: 1000 })));
    await group.failOver();
    await add('during', Date.now());
    await group.promoted();
    await vi.waitUntil(() => results.length >= 3, 60_000);
    await Promise.all(echoes.map(({ hear }) => hear('new master')));
    expect(results.sort()).toEqual(['across', 'before', 'during']);

    if ('plainUrl' in group) {
      const client = await connectRedis(String(group.plainUrl), testLog);
      client.disconnect();
      expect(client.isCluster).toBe(true);
    }
  });
});

test.each([
  ['redis://127.0.0.1:1,127.0.0.1:2', /several hosts starts with redis\+sentinel/],
  ['redis+sentinel://:secret@127.0.0.1:1', /needs the master's name/],
  ['redis+cluster://:secret@127.0.0.1:port', /a host or a port that cannot be read/],
])('%s is refused before any connection', async (url, reason) => {
  await expect(connectRedis(url, testLog)).rejects.toThrow(reason);
});
