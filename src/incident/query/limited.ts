/** Runs a query in a thread of its own, which can be stopped whatever it is doing, even inside a regular expression. */
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { formatDuration, formatValue } from '../../common/format.js';
import { InputError } from '../../common/input-error.js';
import type { ScorerName } from '../../ranking/result.js';
import type { QueryResult } from '../../sql/result.js';

export interface QueryRequest {
  query: string;
  /** The incident's folder. */
  dir?: string;
  /** The folders that `incidents` lists, in place of `dir` alone. */
  listed?: string[];
  cursor?: number;
  scorer?: ScorerName;
  mostRows?: number;
  threads: number;
}

export interface Limits {
  seconds: number;
  megabytes: number;
}

export type QueryOutcome = { result: QueryResult } | { refused: string };

const ENTRY = new URL('../../../dist/incident/query/query-thread.js', import.meta.url);
const MEMORY_CHECK_MS = 20;
/** An idle thread collects no garbage, so one that has taken more than this is ended. */
const MAX_KEPT_BYTES = 64 << 20;
const ADVICE = 'Narrow it with WHERE, or give each join a key and a range of time.';

/** A thread whose last query was small and ended by itself. Starting one takes several times as long as such a query. */
let idle: { worker: Worker; megabytes: number } | undefined;

function threadFor(megabytes: number): Worker {
  const kept = idle;
  idle = undefined;
  if (kept?.megabytes === megabytes) return kept.worker;
  kept?.worker.terminate();
  const worker = new Worker(ENTRY, { resourceLimits: { maxOldGenerationSizeMb: 2 * megabytes } });
  // While a query runs, its watch keeps the process alive.
  worker.unref();
  return worker;
}

export async function runLimited(request: QueryRequest, { seconds, megabytes }: Limits): Promise<QueryResult> {
  const bytes = megabytes * 2 ** 20;
  // A thread's heap limit does not count typed arrays, which are most of a query's memory, so the process is watched.
  const residentBefore = process.memoryUsage.rss();
  const grownBy = (): number => process.memoryUsage.rss() - residentBefore;
  const deadline = performance.now() + seconds * 1000;
  const stoppedAt = (limit: string): InputError =>
    new InputError(`The query was stopped at its limit of ${limit}. ${ADVICE}`);
  const outOfMemory = (): InputError => stoppedAt(`${formatValue(bytes, 'bytes')} of memory`);
  const stop = new AbortController();
  const watch = setInterval(() => {
    if (performance.now() > deadline) stop.abort(stoppedAt(formatDuration(seconds * 1000)));
    if (grownBy() > bytes) stop.abort(outOfMemory());
  }, MEMORY_CHECK_MS);
  const worker = threadFor(megabytes);
  let outcome: QueryOutcome | undefined;
  try {
    worker.postMessage(request);
    [outcome] = (await once(worker, 'message', { signal: stop.signal })) as [QueryOutcome];
  } catch (error) {
    if (stop.signal.aborted) throw stop.signal.reason;
    throw (error as NodeJS.ErrnoException).code === 'ERR_WORKER_OUT_OF_MEMORY' ? outOfMemory() : error;
  } finally {
    clearInterval(watch);
    if (outcome && !idle && grownBy() < MAX_KEPT_BYTES) idle = { worker, megabytes };
    else await worker.on('error', () => {}).terminate();
  }
  if ('refused' in outcome) throw new InputError(outcome.refused);
  return outcome.result;
}
