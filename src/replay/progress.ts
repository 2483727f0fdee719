/** The little of a snapshot that a replay's row keeps. */
import { diagnosisLines } from '../snapshot/sentences.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { shortHash } from '../store/data-folder.js';
import type { Progress } from '../store/replays.js';
import { hintsFrom } from './evidence.js';

const MAX_LEADERS = 3;

export function leadersOf({ verdict, ranking }: Snapshot): Progress['leaders'] {
  const leaders = verdict.contenders.length > 0 ? ranking.filter(({ score }) => score > 0) : [];
  return leaders.slice(0, MAX_LEADERS).map(({ service, score }) => ({ service, score }));
}

export function progressOf(snapshot: Snapshot): Progress {
  const { cursor, verdict, runtime } = snapshot;
  return {
    cursor,
    verdict: verdict.summary,
    diagnosis: diagnosisLines(snapshot),
    leaders: leadersOf(snapshot),
    events: Object.values(runtime.events).reduce((sum, count) => sum + count, 0),
    digest: shortHash(snapshot),
    hints: hintsFrom(snapshot),
  };
}
