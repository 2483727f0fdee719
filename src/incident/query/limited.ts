/** Runs a query in a thread of its own, which can be stopped whatever it is doing, even inside a regular expression. */
import { formatDuration, formatValue } from '../../common/format.js';
import { InputError } from '../../common/input-error.js';
import { Thread } from '../../common/thread.js';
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
  maxRows?: number;
  threads: number;
  /** Masks secrets before the query sees them. It then runs on one thread. */
  redacted?: boolean;
}

export interface Limits {
  seconds: number;
  megabytes: number;
}

export interface QueryApi {
  answer(request: QueryRequest): Promise<QueryResult>;
}

const MEMORY_CHECK_MS = 20;
/** An idle thread collects no garbage, so one that has taken more than this is ended. */
const MAX_KEPT_BYTES = 64 << 20;
const ADVICE = 'Narrow it with WHERE, or give each join a key and a range of time.';

/** A thread whose last query was small and ended by itself. Starting one takes several times as long as such a query. */
let idle: { thread: Thread<QueryApi>; megabytes: number } | undefined;

function threadFor(megabytes: number): Thread<QueryApi> {
  const kept = idle;
  idle = undefined;
  if (kept?.megabytes === megabytes) return kept.thread;
  void kept?.thread.stop();
  return new Thread('incident/query/query-thread.js', { resourceLimits: { maxOldGenerationSizeMb: 2 * megabytes } });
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
  const thread = threadFor(megabytes);
  let overLimit: InputError | undefined;
  const watch = setInterval(() => {
    if (performance.now() > deadline) overLimit ??= stoppedAt(formatDuration(seconds * 1000));
    if (grownBy() > bytes) overLimit ??= outOfMemory();
    if (overLimit) void thread.stop();
  }, MEMORY_CHECK_MS);
  try {
    return await thread.call('answer', request);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_WORKER_OUT_OF_MEMORY') overLimit ??= outOfMemory();
    throw overLimit ?? error;
  } finally {
    clearInterval(watch);
    if (!overLimit && !idle && grownBy() < MAX_KEPT_BYTES) idle = { thread, megabytes };
    else await thread.stop();
  }
}
