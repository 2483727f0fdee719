import type { Suspect } from '../../ranking/result.js';
import { leaderOf, verdictLines } from '../../replay/narration.js';
import { draw } from '../../replay/pictures.js';
import { type Moment, sight } from '../../replay/playbacks.js';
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
  const sighting = await sight(dataDir, input);
  const { title, synthetic = false } = sighting.incident.manifest;
  return {
    title,
    synthetic,
    progress: progressOf(sighting.snapshot),
    lines: verdictLines(sighting.snapshot),
    leader: leaderOf(sighting.snapshot),
    picture: await draw(dataDir, sighting, 'scores'),
  };
}
