/** The parts of a snapshot that every message, chart and report tells in the same words. */
import { formatClock, formatList } from '../common/format.js';
import type { SuspectKind } from '../engine/peers.js';
import type { Snapshot } from './snapshot.js';

export const KIND_NAMES: Record<SuspectKind, string> = {
  service: 'service',
  database: 'database',
  cache: 'cache',
  queue: 'queue',
  external: 'outside host',
  host: 'host',
};

const MAX_OTHER_EPISODES = 5;

/** Who is hurt, what broke and what to do. None where nobody is named. */
export function diagnosisLines({ diagnosis }: Snapshot): string[] {
  return diagnosis ? [diagnosis.harm, `Cause: ${diagnosis.what}`, `Next: ${diagnosis.next}`] : [];
}

/** The latest of the episodes that the verdict is not on. */
export function otherEpisodeLines({ episodes }: Snapshot): string[] {
  return episodes
    .filter(({ isJudged }) => !isJudged)
    .slice(-MAX_OTHER_EPISODES)
    .map(({ start, end, culprits, harm }) => {
      const when = end === null ? `since ${formatClock(start)}` : `from ${formatClock(start)} to ${formatClock(end)}`;
      return `Also, ${when}, ${harm}. ${culprits.length > 0 ? `That was ${formatList(culprits)}` : 'Its cause is not clear'}.`;
    });
}
