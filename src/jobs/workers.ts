/** Workers run each task in a child process, so that the engine never blocks a job's lock or an answer to Slack. */
import { availableParallelism } from 'node:os';
import { clamp } from '../common/clamp.js';
import type { Queues } from './queues.js';
import { LANES } from './task.js';

/** Child processes run built JavaScript, even when a test has loaded this file from source. */
export const SANDBOX = new URL('../../dist/jobs/sandbox.js', import.meta.url);

/** A child process that has drawn a chart holds about 200 MB, and a busy one 600 MB. They start only as they are needed. */
const DEFAULT_CONCURRENCY = clamp(availableParallelism(), 2, 4);

export async function startWorkers(queues: Queues, concurrency = DEFAULT_CONCURRENCY): Promise<void> {
  // BullMQ pipes each child's output into ours, and Node would take more than ten of those for a leak.
  for (const stream of [process.stdout, process.stderr]) stream.setMaxListeners(0);
  await Promise.all(LANES.map((lane) => queues.worker(lane, SANDBOX, concurrency).waitUntilReady()));
}
