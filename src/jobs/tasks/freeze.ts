import type { ScorerName } from '../../ranking/result.js';
import { draw } from '../../replay/pictures.js';
import { frameAt } from '../../replay/playbacks.js';
import type { Picture } from '../../store/message.js';
import type { TaskContext } from '../task.js';
import { run as capture, type RecordingInput } from './recording.js';

export type FreezeInput = RecordingInput & { scorer: ScorerName };

/** Keeps an outage as an incident, and draws it. */
export async function run(input: FreezeInput, context: TaskContext): Promise<Picture> {
  await capture(input, context);
  return draw(context.dataDir, await frameAt(context.dataDir, input), 'heatmap');
}
