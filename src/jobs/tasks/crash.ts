import { forgetPlaybacks, frameAt, type Moment } from '../../replay/playbacks.js';
import { progressOf } from '../../replay/progress.js';
import type { TaskContext } from '../task.js';

export interface CrashInput extends Moment {
  cursor: number;
  /** What the replay knew at this cursor, from the store. */
  events: number;
  digest: string;
}

export interface CrashOutput {
  tookMs: number;
  restoredFrom: number | null;
  corruptCheckpoints: number;
  events: number;
  /** Events counted beyond those that the replay had counted. Negative if some were lost. */
  duplicates: number;
  identical: boolean;
}

/** Throws away what this process remembers of an incident, and gets back to the cursor from disk. */
export async function run(input: CrashInput, { dataDir }: TaskContext): Promise<CrashOutput> {
  forgetPlaybacks(input.dir);
  const began = performance.now();
  const { snapshot, restoredFrom, corruptCheckpoints } = await frameAt(dataDir, input);
  const tookMs = performance.now() - began;
  const { events, digest } = progressOf(snapshot);
  const duplicates = events - input.events;
  return { tookMs, restoredFrom, corruptCheckpoints, events, duplicates, identical: digest === input.digest };
}
