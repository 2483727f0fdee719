import { InputError } from '../../common/input-error.js';
import type { ScorerName } from '../../ranking/result.js';
import type { RecordedWindow } from '../../recorder/recorded-window.js';
import { recordingDir } from '../../recorder/storage/layout.js';
import { renderView } from '../../render/views.js';
import { leaderOf, verdictLines } from '../../replay/narration.js';
import { progressOf } from '../../replay/progress.js';
import { Follower, type LiveVerdict } from '../../watch/live-engine.js';
import { shedLines } from '../../watch/series-budget.js';
import { joinedVerdict } from '../joined-verdict.js';
import type { TaskContext } from '../task.js';
import type { RankOutput } from './rank.js';

export type NowInput = RecordedWindow & { scorer: ScorerName; withServers?: boolean };
export type NowOutput = Omit<RankOutput, 'title' | 'synthetic'> & { start: number };

async function look(
  dir: string,
  { from, to, scorer, withServers }: NowInput,
): Promise<LiveVerdict & { gaps?: string[] }> {
  if (withServers) return { ...(await joinedVerdict(dir, [from, to], scorer)), ongoing: true, shed: 0 };
  const follower = await Follower.open(dir, from);
  if (!follower)
    throw new InputError('Nothing was recorded in that window. docs/recording.md says how to send telemetry.');
  return follower.look(scorer);
}

/** Asking leaves no incident behind. */
export async function run(input: NowInput, { dataDir, attachChart }: TaskContext): Promise<NowOutput> {
  const { snapshot, ongoing, shed, gaps = [] } = await look(recordingDir(dataDir, input.workspace), input);
  const leader = leaderOf(snapshot);
  return {
    start: snapshot.start,
    progress: progressOf(snapshot),
    lines: [
      ...verdictLines(snapshot),
      ...(leader && !ongoing ? ['That trouble has ended since.'] : []),
      ...shedLines(shed),
      ...gaps,
    ],
    leader,
    picture: await attachChart('heatmap.png', await renderView('heatmap', snapshot, {})),
  };
}
