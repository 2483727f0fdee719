/** Threads that decode row groups ahead of a query. They only save time: what they fail to give, the query reads itself. */
import { setImmediate } from 'node:timers/promises';
import { InputError } from '../../common/input-error.js';
import { Thread } from '../../common/thread.js';
import type { Vector } from '../../engine/columns/vector.js';
import type { TableName } from '../../engine/tables.js';
import { Arena } from '../../parquet/arena.js';
import type { TablePart } from '../table-reader.js';

/** Some of a row group's columns, by name. */
export type Decoded = Partial<Record<string, Vector>>;

export interface DecodeRequest {
  dir: string;
  table: TableName;
  /** Among the table's row groups. */
  place: number;
  columns: readonly string[];
  /** Shared memory to decode into. */
  buffer: ArrayBufferLike;
}

export interface DecodeReply {
  decoded: Decoded;
  /** The one that was lent, or a larger one to lend next time. */
  buffer: ArrayBufferLike;
}

export interface DecoderApi {
  /** Answers once the thread has loaded. */
  start(): void;
  decode(request: DecodeRequest): Promise<DecodeReply>;
}

interface Job {
  isDone: boolean;
  reply: Promise<DecodeReply>;
}

/** A thread takes about as long to start as this many rows take to decode. */
const WORTH_THREADS = 1_000_000;
/** One to work on, and enough to go on with while the query's thread is too busy to send more. */
const JOBS_PER_THREAD = 3;
/** No more is decoded ahead than fits in this, beyond one row group. */
const MAX_BYTES_AHEAD = 128 << 20;

export async function decode(
  part: TablePart,
  columns: readonly string[],
  buffer: ArrayBufferLike,
): Promise<DecodeReply> {
  const arena = new Arena(buffer);
  const decoded: Decoded = {};
  try {
    for (const name of columns) decoded[name] = (await part.stored(name))(arena);
  } catch (error) {
    // If the query needs the column after all, it meets the same damage and reports it.
    if (!(error instanceof InputError)) throw error;
  }
  return { decoded, buffer: arena.buffer };
}

function startThread(): Thread<DecoderApi> {
  const onCrash = ({ message }: Error): void => process.emitWarning(`A decoding thread failed: ${message}`);
  const thread = new Thread<DecoderApi>('incident/query/decoder-thread.js', { onCrash });
  thread.call('start').catch(() => {});
  return thread;
}

function startJob(thread: Thread<DecoderApi>, request: DecodeRequest): Job {
  const reply = thread.call('decode', request).catch(() => ({ decoded: {}, buffer: request.buffer }));
  const job: Job = { isDone: false, reply };
  void reply.then(() => {
    job.isDone = true;
  });
  return job;
}

export class Decoders {
  private readonly threads: Thread<DecoderApi>[] = [];

  /** `count` is in addition to the query's own thread. They start when a large enough table is first read. */
  constructor(
    private readonly count: number,
    private readonly leastRows = WORTH_THREADS,
  ) {}

  /**
   * For each of `chosen` in turn, the columns that are decoded already, which last until the next are asked for.
   * `parts` is the whole table, and `wanted` says which columns are now worth decoding.
   */
  async *decodeAhead(
    dir: string,
    parts: TablePart[],
    chosen: TablePart[],
    wanted: () => string[],
  ): AsyncGenerator<Decoded> {
    if (this.count === 0 || chosen.reduce((rows, { length }) => rows + length, 0) < this.leastRows) return;
    while (this.threads.length < this.count) this.threads.push(startThread());
    const jobs: Job[] = [];
    const free: ArrayBufferLike[] = [];
    let next = 0;
    // Until a row group has been decoded, there is no telling how large they are.
    let maxAhead = 1;
    const hasRoom = (): boolean => next < chosen.length && jobs.length < maxAhead;
    const nextRequest = (): DecodeRequest => {
      const part = chosen[next++];
      const columns = wanted().filter((name) => part.columns.includes(name));
      return {
        dir,
        table: part.table,
        place: parts.indexOf(part),
        columns,
        buffer: free.pop() ?? new SharedArrayBuffer(0),
      };
    };
    while (jobs.length > 0 || next < chosen.length) {
      await setImmediate();
      for (const thread of this.threads) {
        while (thread.isReady && thread.callsUnderWay < JOBS_PER_THREAD && hasRoom())
          jobs.push(startJob(thread, nextRequest()));
      }
      // Rather than wait for a thread, this one decodes a later row group.
      if (!jobs[0]?.isDone && hasRoom()) {
        const { place, columns, buffer } = nextRequest();
        jobs.push({ isDone: true, reply: Promise.resolve(await decode(parts[place], columns, buffer)) });
        continue;
      }
      const { decoded, buffer } = await (jobs.shift() as Job).reply;
      yield decoded;
      free.push(buffer);
      if (buffer.byteLength > 0)
        maxAhead = Math.min(JOBS_PER_THREAD * (this.count + 1), MAX_BYTES_AHEAD / buffer.byteLength);
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.threads.splice(0).map((thread) => thread.stop()));
  }
}
