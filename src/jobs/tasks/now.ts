import { formatClock } from '../../common/format.js';
import { InputError } from '../../common/input-error.js';
import { snapshotAt } from '../../incident/playback.js';
import type { ScorerName } from '../../ranking/result.js';
import type { RecordedWindow } from '../../recorder/recorded-window.js';
import { recordingDir } from '../../recorder/storage/layout.js';
import { renderView } from '../../render/views.js';
import { leaderOf, verdictLines } from '../../replay/narration.js';
import { progressOf } from '../../replay/progress.js';
import type { Snapshot } from '../../snapshot/snapshot.js';
import { recentVerdict } from '../../watch/recent-verdict.js';
import { withScratchIncident } from '../scratch-incident.js';
import type { TaskContext } from '../task.js';
import type { RankOutput } from './rank.js';

export type NowInput = RecordedWindow & { scorer: ScorerName; withServers?: boolean };
export type NowOutput = Omit<RankOutput, 'title' | 'synthetic'> & { start: number };

async function look(dir: string, { from, to, scorer, withServers }: NowInput): Promise<Snapshot> {
  if (withServers)
    return withScratchIncident(dir, [from, to], true, (incident) =>
      snapshotAt(incident, incident.manifest.end, scorer),
    );
  const snapshot = await recentVerdict(dir, [from, to], scorer);
  if (snapshot) return snapshot;
  throw new InputError('Nothing was recorded in that window. docs/recording.md says how to send telemetry.');
}

/** First, since a verdict outlives its trouble. */
function endLines({ episodes, verdict, ranking }: Snapshot): string[] {
  const judged = episodes.find(({ isJudged }) => isJudged);
  const end = judged ? judged.end : verdict.contenders.length > 0 ? ranking[0].facts[0]?.until : null;
  if (typeof end !== 'number') return [];
  const isCalm = episodes.every((episode) => episode.end !== null);
  return [`${isCalm ? 'Nobody is hurt now. ' : ''}This trouble ended at ${formatClock(end)} UTC:`];
}

/** Asking leaves no incident behind. */
export async function run(input: NowInput, { dataDir, attachChart }: TaskContext): Promise<NowOutput> {
  const snapshot = await look(recordingDir(dataDir, input.workspace), input);
  return {
    start: Math.max(input.from, snapshot.start),
    progress: progressOf(snapshot),
    lines: [...endLines(snapshot), ...verdictLines(snapshot)],
    leader: leaderOf(snapshot),
    picture: await attachChart(
      'heatmap.png',
      await renderView('heatmap', snapshot, { incident: 'The live recording' }),
    ),
  };
}
