import type { ScorerName } from '../../ranking/result.js';
import { draw } from '../../replay/pictures.js';
import { frameAt } from '../../replay/playbacks.js';
import { diagnosisLines } from '../../snapshot/sentences.js';
import type { Picture } from '../../store/message.js';
import type { TaskContext } from '../task.js';
import { run as capture, type RecordingInput } from './recording.js';

export type FreezeInput = RecordingInput & { scorer: ScorerName };
/** `joined` is the verdict with the servers' telemetry, which the live engine does not have. */
export type FreezeOutput = Picture & { joined?: string[] };

/** Keeps an outage as an incident, and draws it. */
export async function run(input: FreezeInput, context: TaskContext): Promise<FreezeOutput> {
  await capture(input, context);
  const frame = await frameAt(context.dataDir, input);
  const joined = [
    'With the telemetry of your servers too:',
    ...diagnosisLines(frame.snapshot),
    ...(frame.incident.manifest.gaps ?? []),
  ];
  return {
    ...(await draw(context.dataDir, frame, 'heatmap')),
    joined: input.withServers && joined.length > 1 ? joined : [],
  };
}
