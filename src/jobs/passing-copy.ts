/** An incident that is cut from the recording for one question, and is in no catalogue. */
import { dirname } from 'node:path';
import { removeWhere } from '../store/data-folder.js';
import type { TaskContext } from './task.js';
import type { RecordingInput } from './tasks/recording.js';

/** In the input of any task that reads the incident at `dir`, this has it made first. */
export interface PassingCopy {
  dir: string;
  copyOf?: Omit<RecordingInput, 'name' | 'dir'>;
}

/** Long enough for any task to have finished with it. */
const KEEP_MS = 20 * 60_000;

export async function makePassingCopy({ dir, copyOf }: PassingCopy, context: TaskContext): Promise<void> {
  if (!copyOf) return;
  await removeWhere(dirname(dir), (_, modified) => modified < Date.now() - KEEP_MS);
  const { run } = await import('./tasks/recording.js');
  await run({ ...copyOf, name: '', dir }, context);
}
