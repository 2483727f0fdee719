import { InputError } from '../../common/input-error.js';
import type { ScorerName } from '../../ranking/result.js';
import type { RecordedWindow } from '../../recorder/recorded-window.js';
import { recordingDir } from '../../recorder/storage/layout.js';
import { renderView } from '../../render/views.js';
import { leaderOf, verdictLines } from '../../replay/narration.js';
import { progressOf } from '../../replay/progress.js';
import { Follower } from '../../watch/live-engine.js';
import { shedLines } from '../../watch/series-budget.js';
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
