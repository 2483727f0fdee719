/** The verdict in the few words that a title has room for. */
import { formatList } from '../engine/format.js';
import type { Snapshot } from '../engine/snapshot.js';

export function verdictTitle({ verdict }: Snapshot): string {
  switch (verdict.kind) {
    case 'culprit':
      return `${verdict.contenders[0]} is the likely culprit`;
    case 'too-close':
      return `Too close to call: ${formatList(verdict.contenders, 3)}`;
    case 'nothing-abnormal':
      return 'Nothing looks abnormal';
    case 'not-enough-data':
      return 'Not enough data for a verdict';
  }
}

/** The same, with a culprit's likely kind of fault. */
export function diagnosisTitle(snapshot: Snapshot): string {
  return snapshot.verdict.kind === 'culprit' ? snapshot.verdict.summary : verdictTitle(snapshot);
}

/** The services that went wrong, on their own or through something that they call, best suspect first. */
export function troubled({ ranking }: Snapshot): Snapshot['ranking'] {
  return ranking.filter(({ state }) => state === 'abnormal' || state === 'affected');
}

export function partLabel(part: string): string {
  return part.replaceAll('_', ' ');
}

export function formatScore(score: number): string {
  return score.toFixed(Math.abs(score) < 100 ? 2 : 0);
}
