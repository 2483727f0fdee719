/** Connects to what REDIS_URL names: one Redis or Valkey server, a master that Sentinels watch, or a Cluster. */
import { Cluster, Redis } from 'ioredis';
import type { Logger } from 'pino';
import { InputError } from '../common/input-error.js';

/** A command waits for as long as the server is away, which BullMQ's workers require. */
const PATIENT = { maxRetriesPerRequest: null, lazyConnect: true };
const START_MS = 10_000;
const SENTINEL_PORT = 26_379;
const REDIS_PORT = 6379;

/** `URL` takes one host, so a list of them is parsed as one address for each. */
function addressesIn(url: string): URL[] {
  const [, before, hosts, after] = /^(\S+?:\/\/(?:.*@)?)([^/?]*)(.*)$/.exec(url) ?? [];
  const addresses = hosts?.split(',').map((host) => URL.parse(before + host.trim() + after)) ?? [null];
  if (addresses.every((address): address is URL => Boolean(address?.hostname))) return addresses;
  throw new InputError('REDIS_URL has a host or a port that cannot be read. See docs/operating.md for its forms.');
}

function clientFor(url: string, isCluster = /^\w+\+cluster:/.test(url)): Redis | Cluster {
  const addresses = addressesIn(url);
  const [{ protocol, username, password, pathname, searchParams }] = addresses;
  const tls = protocol.startsWith('rediss') ? {} : undefined;
  const access = { username: decodeURIComponent(username), password: decodeURIComponent(password), tls };
  const nodes = (usualPort: number): { host: string; port: number }[] =>
    addresses.map(({ hostname, port }) => ({ host: hostname.replace(/[[\]]/g, ''), port: Number(port) || usualPort }));
  if (isCluster) {
    // Certificates name hosts, so with TLS the names must not be swapped for addresses.
    const dnsLookup = tls && ((host: string, found: (error: null, host: string) => void) => found(null, host));
    return new Cluster(nodes(REDIS_PORT), {
      lazyConnect: true,
      // In a failover a command is sent back and forth until a replica has taken over, and has to outlast that.
      maxRedirections: Number.POSITIVE_INFINITY,
      retryDelayOnMoved: 100,
      // When this check fails in a failover, `connect()` never settles, and a worker that awaits it takes no more jobs.
      enableReadyCheck: false,
      redisOptions: { ...access, maxRetriesPerRequest: null },
      ...(dnsLookup && { dnsLookup }),
    });
  }
  if (!protocol.endsWith('+sentinel:')) {
    if (addresses.length === 1) return new Redis(url, PATIENT);
    throw new InputError('A REDIS_URL with several hosts starts with redis+sentinel:// or redis+cluster://.');
  }
  const [, name, db = '0'] = pathname.split('/');
  if (!name) throw new InputError("REDIS_URL needs the master's name, as in redis+sentinel://host:26379/mymaster.");
  return new Redis({
    ...PATIENT,
    ...access,
    sentinels: nodes(SENTINEL_PORT),
    name: decodeURIComponent(name),
    db: Number(db),
    enableTLSForSentinelMode: tls !== undefined,
    sentinelTLS: tls,
    failoverDetector: true,
    sentinelPassword: searchParams.get('sentinelPassword') ?? undefined,
  });
}

async function connected(client: Redis | Cluster, log: Logger): Promise<Redis | Cluster> {
  let cause = 'it did not answer';
  client.on('error', (error: NodeJS.ErrnoException & { lastNodeError?: Error }) => {
    cause = (error.lastNodeError ?? error).message || String(error.code);
  });
  // Sentinels are asked again for ever, which suits a failover but not a start with a wrong address.
  const deadline = AbortSignal.timeout(START_MS);
  try {
    await new Promise((resolve, reject) => {
      deadline.onabort = reject;
      client.connect().then(resolve, reject);
    });
  } catch {
    client.disconnect();
    throw new InputError(`Cannot connect to the Redis server in REDIS_URL: ${cause.replace(/\.$/, '')}.`);
  }
  return client.on('reconnecting', () => log.warn({ cause }, 'Reconnecting to Redis'));
}

export async function connectRedis(url: string, log: Logger): Promise<Redis | Cluster> {
  const client = await connected(clientFor(url), log);
  // A hosted Cluster is often given as one plain address.
  if (client.isCluster || !(await client.info('cluster')).includes('cluster_enabled:1')) return client;
  client.disconnect();
  return connected(clientFor(url, true), log);
}
