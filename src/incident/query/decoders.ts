/** Threads that decode row groups ahead of a query. They only save time: what they fail to give, the query reads itself. */
import { setImmediate } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import type { Vector } from '../../engine/sql/vector.js';
import type { TableName } from '../../engine/tables.js';
import type { TablePart } from '../table-reader.js';

/** Some of a row group's columns, by name. */
export type Decoded = Partial<Record<string, Vector>>;

export interface DecodeRequest {
  dir: string;
  table: TableName;
  /** Among the table's row groups. */
  place: number;
  columns: readonly string[];
}

interface Job {
  isDone: boolean;
  decoded: Promise<Decoded>;
}

/** Threads run built JavaScript, even when a test has loaded this file from source. */
const ENTRY = new URL('../../../dist/incident/query/decoder-thread.js', import.meta.url);
/** A thread takes about as long to start as this many rows take to decode. */
const WORTH_THREADS = 1_000_000;
const JOBS_PER_THREAD = 6;
const MOST_AHEAD = 16;
/** Mostly different text costs as much to copy between threads as to decode, and a filter often spares it both. */
const UNSHARED = new Set(['trace_id', 'span_id', 'parent_id', 'message', 'attributes']);

export async function decode(part: TablePart, columns: readonly string[]): Promise<Decoded> {
  const decoded: Decoded = {};
  for (const name of columns) decoded[name] = (await part.stored(name))();
  return decoded;
}

class Thread {
  readonly worker = new Worker(ENTRY);
  readonly waiting: ((decoded: Decoded) => void)[] = [];
  isReady = false;

  constructor() {
    this.worker.on('message', (decoded: Decoded) => {
      if (this.isReady) this.waiting.shift()?.(decoded);
      this.isReady = true;
    });
    this.worker.on('error', (error) => process.emitWarning(`A decoding thread failed: ${error.message}`));
    this.worker.on('exit', () => {
      this.isReady = false;
      for (const resolve of this.waiting.splice(0)) resolve({});
    });
  }

  start(request: DecodeRequest): Job {
    const decoded = new Promise<Decoded>((resolve) => this.waiting.push(resolve));
    const job = { isDone: false, decoded };
    decoded.then(() => Object.assign(job, { isDone: true }));
    this.worker.postMessage(request);
    return job;
  }
}

export class Decoders {
  private threads: Thread[] = [];

  /** `count` is in addition to the query's own thread. They start when a large enough table is first read. */
  constructor(
    private readonly count: number,
    private readonly leastRows = WORTH_THREADS,
  ) {}

  /** For each of `chosen` in turn, the columns that are decoded already. `parts` is the whole table. */
  async *decodeAhead(
    dir: string,
    parts: TablePart[],
    chosen: TablePart[],
    wanted: readonly string[],
  ): AsyncGenerator<Decoded> {
    if (this.count === 0 || chosen.reduce((rows, { length }) => rows + length, 0) < this.leastRows) return;
    while (this.threads.length < this.count) this.threads.push(new Thread());
    const columnsOf = (part: TablePart): string[] =>
      wanted.filter((name) => !UNSHARED.has(name) && part.columns.includes(name));
    const jobs: Job[] = [];
    let next = 0;
    const hasRoom = (): boolean => next < chosen.length && jobs.length < MOST_AHEAD;
    while (jobs.length > 0 || next < chosen.length) {
      await setImmediate();
      for (const thread of this.threads) {
        while (thread.isReady && thread.waiting.length < JOBS_PER_THREAD && hasRoom()) {
          const part = chosen[next++];
          jobs.push(thread.start({ dir, table: part.table, place: parts.indexOf(part), columns: columnsOf(part) }));
        }
      }
      // Rather than wait for a thread, this one decodes a later row group.
      if (!jobs[0]?.isDone && hasRoom()) {
        const part = chosen[next++];
        jobs.push({ isDone: true, decoded: Promise.resolve(await decode(part, columnsOf(part))) });
      } else yield await (jobs.shift() as Job).decoded;
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.threads.splice(0).map(({ worker }) => worker.terminate()));
  }
}
