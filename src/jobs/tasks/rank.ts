/** The verdict on an incident, with its chart of scores. */
import type { Suspect } from '../../ranking/result.js';
import { leaderOf, verdictLines } from '../../replay/narration.js';
import { draw } from '../../replay/pictures.js';
import { frameAt, type Moment } from '../../replay/playbacks.js';
import { progressOf } from '../../replay/progress.js';
import type { Picture } from '../../store/message.js';
import type { Progress } from '../../store/replays.js';
import type { TaskContext } from '../task.js';

export interface RankOutput {
  title: string;
  synthetic: boolean;
  progress: Progress;
  lines: string[];
  leader?: Suspect;
  picture: Picture;
}

export async function run(input: Moment, { dataDir }: TaskContext): Promise<RankOutput> {
  const frame = await frameAt(dataDir, input);
  const { title, synthetic = false } = frame.incident.manifest;
  return {
    title,
    synthetic,
    progress: progressOf(frame.snapshot),
    lines: verdictLines(frame.snapshot),
    leader: leaderOf(frame.snapshot),
    picture: await draw(dataDir, frame, 'scores'),
  };
}
