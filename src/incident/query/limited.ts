/** Runs a query in a thread of its own, which can be stopped whatever it is doing, even inside a regular expression. */
import { Worker } from 'node:worker_threads';
import { formatDuration, formatValue } from '../../engine/format.js';
import { InputError } from '../../engine/input-error.js';
import type { ScorerName } from '../../engine/snapshot.js';
import type { QueryResult } from '../../engine/sql/result.js';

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
const ADVICE = 'Narrow it with WHERE, or give each join a key and a range of time.';

export async function runLimited(request: QueryRequest, { seconds, megabytes }: Limits): Promise<QueryResult> {
  const bytes = megabytes * 2 ** 20;
  // A thread's heap limit does not count typed arrays, which are most of a query's memory, so the process is watched.
  const mostResident = process.memoryUsage.rss() + bytes;
  const worker = new Worker(ENTRY, { workerData: request, resourceLimits: { maxOldGenerationSizeMb: 2 * megabytes } });
  const deadline = performance.now() + seconds * 1000;
  const stoppedAt = (limit: string): QueryOutcome => ({
    refused: `The query was stopped at its limit of ${limit}. ${ADVICE}`,
  });
  const outOfMemory = stoppedAt(`${formatValue(bytes, 'bytes')} of memory`);
  let watch: NodeJS.Timeout | undefined;
  try {
    const outcome = await new Promise<QueryOutcome>((resolve, reject) => {
      worker.once('message', resolve);
      worker.once('error', (error: NodeJS.ErrnoException) =>
        error.code === 'ERR_WORKER_OUT_OF_MEMORY' ? resolve(outOfMemory) : reject(error),
      );
      watch = setInterval(() => {
        if (performance.now() > deadline) resolve(stoppedAt(formatDuration(seconds * 1000)));
        if (process.memoryUsage.rss() > mostResident) resolve(outOfMemory);
      }, MEMORY_CHECK_MS);
    });
    if ('refused' in outcome) throw new InputError(outcome.refused);
    return outcome.result;
  } finally {
    clearInterval(watch);
    await worker.terminate();
  }
}
