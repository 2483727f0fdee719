import { InputError } from '../../engine/input-error.js';
import type { ScorerName } from '../../engine/snapshot.js';
import { Follower } from '../../recorder/live-engine.js';
import { recordingDir } from '../../recorder/storage/layout.js';
import { renderView } from '../../render/views.js';
import { progressOf } from '../progress.js';
import { type RecordedWindow, shedLines } from '../recording.js';
import { leaderOf, verdictLines } from '../story.js';
import type { TaskContext } from '../task.js';
import type { RankOutput } from './rank.js';

export type NowInput = RecordedWindow & { scorer: ScorerName };
export type NowOutput = Omit<RankOutput, 'title' | 'synthetic'> & { start: number };

/** Reads the recording straight into the engine, so that asking leaves no incident behind. */
export async function run(
  { workspace, from, scorer }: NowInput,
  { dataDir, attachChart }: TaskContext,
): Promise<NowOutput> {
  const follower = await Follower.open(recordingDir(dataDir, workspace), from);
  if (!follower)
    throw new InputError('Nothing was recorded in that window. docs/recording.md says how to send telemetry.');
  const { snapshot, ongoing, shed } = follower.look(scorer);
  const leader = leaderOf(snapshot);
  return {
    start: snapshot.start,
    progress: progressOf(snapshot),
    lines: [
      ...verdictLines(snapshot),
      ...(leader && !ongoing ? ['That trouble has ended since.'] : []),
      ...shedLines(shed),
    ],
    leader,
    picture: await attachChart('heatmap.png', await renderView('heatmap', snapshot, {})),
  };
}
