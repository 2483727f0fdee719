/** Redis or Valkey with replicas, behind a password. `failOver` kills the master that holds faultline's keys. */
import { Redis } from 'ioredis';
import { vi } from 'vitest';
import { freePort, startRedis } from './servers.js';

const PASSWORD = 'p@ss,word';
const ACCESS = `:${encodeURIComponent(PASSWORD)}@`;
const COMMON = [`requirepass ${PASSWORD}`, `masterauth ${PASSWORD}`, 'repl-diskless-sync-delay 0'];

type Node = Awaited<ReturnType<typeof startRedis>>;

async function call({ port }: Node, command: string, ...args: (string | number)[]) {
  const client = new Redis({ host: '127.0.0.1', port, password: PASSWORD }).on('error', () => {});
  return JSON.stringify(await client.call(command, ...args).finally(() => client.disconnect()));
}

const until = (check: () => Promise<boolean>) => vi.waitUntil(check, { timeout: 60_000, interval: 200 });
const replicating = (replica: Node) => until(async () => (await call(replica, 'info')).includes('link_status:up'));
const promoted = (replica: Node) => until(async () => (await call(replica, 'role')).startsWith('["master'));
const hostsOf = (nodes: Node[]) => nodes.map(({ port }) => `127.0.0.1:${port}`).join(',');
const stopAll = (nodes: Node[]) => () => Promise.all(nodes.map((node) => node.stop()));

export async function startSentinels(server: string) {
  const master = await startRedis({ server, config: COMMON });
  const replica = await startRedis({ server, config: [...COMMON, `replicaof 127.0.0.1 ${master.port}`] });
  await replicating(replica);
  const config = [
    `requirepass ${PASSWORD}`,
    `sentinel monitor main 127.0.0.1 ${master.port} 1`,
    `sentinel auth-pass main ${PASSWORD}`,
    'sentinel down-after-milliseconds main 1000',
    'sentinel failover-timeout main 3000',
  ];
  const sentinel = await startRedis({ server, config });
  await until(async () => (await call(sentinel, 'sentinel', 'replicas', 'main')).includes('"master-link-status","ok"'));
  // The first Sentinel in the list has gone.
  const gone = await startRedis({ server });
  await gone.stop();
  return {
    url: `redis+sentinel://${ACCESS}${hostsOf([gone, sentinel])}/main?sentinelPassword=${encodeURIComponent(PASSWORD)}`,
    failOver: master.stop,
    promoted: () => promoted(replica),
    stop: stopAll([master, replica, sentinel]),
  };
}

export async function startCluster(server: string) {
  const nodes: Node[] = [];
  const buses: number[] = [];
  for (let count = 0; count < 4; count++) {
    buses.push(await freePort());
    const config = [...COMMON, 'cluster-enabled yes', `cluster-port ${buses[count]}`, 'cluster-node-timeout 1500'];
    nodes.push(await startRedis({ server, config }));
    await call(nodes[count], 'cluster', 'set-config-epoch', count + 1);
  }
  // The first master has only the slot of our keys, and the last node is its replica.
  const [master, low, high, replica] = nodes;
  const slot = Number(await call(master, 'cluster', 'keyslot', '{faultline}'));
  await call(master, 'cluster', 'addslots', slot);
  await call(low, 'cluster', 'addslotsrange', 0, slot - 1);
  await call(high, 'cluster', 'addslotsrange', slot + 1, 16_383);
  for (const node of nodes.slice(1)) await call(node, 'cluster', 'meet', '127.0.0.1', master.port, buses[0]);
  for (const node of nodes) await until(async () => (await call(node, 'cluster', 'info')).includes('cluster_state:ok'));
  await call(replica, 'cluster', 'replicate', JSON.parse(await call(master, 'cluster', 'myid')));
  await replicating(replica);
  for (const node of [low, high]) await until(async () => (await call(node, 'cluster', 'nodes')).includes('slave'));
  return {
    url: `redis+cluster://${ACCESS}${hostsOf([low, high])}`,
    plainUrl: `redis://${ACCESS}${hostsOf([low])}`,
    failOver: master.stop,
    promoted: () => promoted(replica),
    stop: stopAll(nodes),
  };
}
