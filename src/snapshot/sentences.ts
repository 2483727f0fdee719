/** The parts of a snapshot that every message, chart and report tells in the same words. */
import { formatClock, formatList } from '../common/format.js';
import type { SuspectKind } from '../engine/peers.js';
import type { Fact, Suspect } from '../ranking/result.js';
import type { Snapshot } from './snapshot.js';

export const KIND_NAMES: Record<SuspectKind, string> = {
  service: 'service',
  database: 'database',
  cache: 'cache',
  queue: 'queue',
  external: 'outside host',
  host: 'host',
};

/** What each state says of a service. That it suffered does not mean that a call to the culprit is known. */
export const STATE_MEANINGS: Record<Suspect['state'], string> = {
  abnormal: 'named by the verdict',
  affected: 'suffered too',
  healthy: 'healthy',
  'no-data': 'no data',
};

const MAX_OTHER_EPISODES = 5;

/** Its kind in brackets, to follow its name. Nothing for a service. */
export function kindNote({ kind }: Pick<Suspect, 'kind'>): string {
  return kind === 'service' ? '' : ` (${KIND_NAMES[kind]})`;
}

export function partLabel(part: string): string {
  return part.replaceAll('_', ' ');
}

/** When a fact held. Its figure is the level over all of that stretch, so it is never given with the start alone. */
export function stretchOf({ time, until }: Pick<Fact, 'time' | 'until'>, cursor: number): string {
  const [from, to] = [formatClock(time), formatClock(Math.max(time, until ?? cursor))];
  return from === to ? from : `${from}–${to}`;
}

export function datedFact(fact: Pick<Fact, 'text' | 'time' | 'until'>, cursor: number): string {
  return `${fact.text} (${stretchOf(fact, cursor)})`;
}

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

/** What stands beside the diagnosis, or in its place, without saying any of it again. */
export function findingLines(snapshot: Snapshot): string[] {
  const { kind, summary, reason, notes } = snapshot.verdict;
  const own = !snapshot.diagnosis ? [summary, reason] : kind === 'culprit' ? [reason] : [];
  return [...own.filter((line) => line !== null), ...notes, ...otherEpisodeLines(snapshot)];
}

/** The verdict in the few words that a title has room for. */
export function verdictTitle({ verdict: { kind, contenders }, ranking, impact }: Snapshot): string {
  switch (kind) {
    case 'culprit':
      return contenders.length > 1
        ? `The likely culprits are ${formatList(contenders, 3)}`
        : `${contenders[0]}${kindNote(ranking[0])} is the likely culprit`;
    case 'too-close':
      return `Too close to call: ${formatList(contenders, 3)}`;
    case 'nothing-abnormal':
      return 'Nothing looks abnormal';
    case 'not-enough-data':
      return impact ? 'Something is wrong, but its cause is not clear' : 'Not enough data for a verdict';
  }
}
