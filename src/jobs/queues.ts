/** BullMQ on Redis, PostgreSQL or PGlite. Only this file knows which. */
import {
  type BackendFactory,
  type ConnectionOptions,
  createPostgresBackend,
  type Processor,
  Queue,
  QueueEvents,
  Worker,
} from 'bullmq';
import type { Logger } from 'pino';
import { InputError } from '../common/input-error.js';
import type { Pglite } from '../store/pglite.js';
import { pglitePool } from './pglite-pool.js';

/** The braces keep all of our keys in one slot of a Redis Cluster. */
const PREFIX = '{faultline}';

/** A killed worker's job runs again within about ten seconds, and survives being killed many times. */
const RECOVERY = { lockDuration: 8000, stalledInterval: 2000, maxStalledCount: 20, runRetryDelay: 1000 };

/** With the queue in this process no notice gets lost and no worker dies alone, so there is little to poll for. */
const EMBEDDED_POLLING = { stalledInterval: 30_000, drainDelay: 60, blockingTimeout: 60_000 };

/** Events carry results, so they are kept briefly. The dispatcher's sweep finds any that a bot missed. */
const MAX_EVENTS = 2000;

export interface QueueSettings {
  redisUrl?: string;
  databaseUrl?: string;
  pglite?: Pglite | null;
}

interface Backend {
  name: 'Redis' | 'PostgreSQL' | 'PGlite';
  connection: unknown;
  factory?: unknown;
  polling?: typeof EMBEDDED_POLLING;
  close?(): void;
}

async function redisBackend(url: string, log: Logger): Promise<Backend> {
  const connection = await (await import('./redis.js')).connectRedis(url, log);
  return { name: 'Redis', connection, close: () => connection.disconnect() };
}

async function chooseBackend({ redisUrl, databaseUrl, pglite }: QueueSettings, log: Logger): Promise<Backend> {
  if (redisUrl) return redisBackend(redisUrl, log);
  const factory = createPostgresBackend;
  if (pglite) return { name: 'PGlite', connection: await pglitePool(pglite), factory, polling: EMBEDDED_POLLING };
  if (databaseUrl) return { name: 'PostgreSQL', connection: { connectionString: databaseUrl, migrate: true }, factory };
  throw new InputError(
    'A separate worker needs REDIS_URL or DATABASE_URL: only `faultline serve` can reach the embedded queue.',
  );
}

/** Makes BullMQ's objects on whichever backend is configured, and closes them together. */
export class Queues {
  private readonly workers: Worker[] = [];
  private readonly queues = new Map<string, Queue>();
  private readonly listeners: QueueEvents[] = [];
  private readonly options: { connection: ConnectionOptions; prefix: string };
  private readonly factory: BackendFactory<never>;

  private constructor(
    private readonly backend: Backend,
    private readonly log: Logger,
  ) {
    // BullMQ ties each connection type to its backend's; ours is only known at run time.
    this.options = { connection: backend.connection as ConnectionOptions, prefix: PREFIX };
    this.factory = backend.factory as BackendFactory<never>;
  }

  static async open(settings: QueueSettings, log: Logger): Promise<Queues> {
    return new Queues(await chooseBackend(settings, log), log);
  }

  get name(): Backend['name'] {
    return this.backend.name;
  }

  private readonly report = (error: Error): void => this.log.warn({ err: error }, 'The queue reported an error');

  queue(name: string): Queue {
    const options = { ...this.options, streams: { events: { maxLen: MAX_EVENTS } } };
    const queue: Queue = this.queues.get(name) ?? new Queue(name, options, this.factory).on('error', this.report);
    this.queues.set(name, queue);
    return queue;
  }

  events(name: string): QueueEvents {
    const events: QueueEvents = new QueueEvents(name, { ...this.options, ...this.backend.polling }, this.factory);
    this.listeners.push(events.on('error', this.report));
    return events;
  }

  /** Given a file, the worker runs it in child processes. */
  worker(name: string, processor: URL | Processor, concurrency = 1): Worker {
    const options = {
      ...this.options,
      ...RECOVERY,
      ...this.backend.polling,
      concurrency,
      workerForkOptions: { execArgv: [] },
    };
    const worker: Worker = new Worker(name, processor, options, this.factory);
    this.workers.push(worker.on('error', this.report));
    return worker;
  }

  /** Waits for the jobs that are running. */
  async closeWorkers(): Promise<void> {
    await Promise.all(this.workers.map((worker) => worker.close()));
  }

  async close(): Promise<void> {
    await this.closeWorkers();
    await Promise.all([...this.queues.values(), ...this.listeners].map((each) => each.close()));
    this.backend.close?.();
  }
}
