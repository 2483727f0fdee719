/** The verdict in the few words that a title has room for. */
import { formatList } from '../common/format.js';
import type { Snapshot } from '../snapshot/snapshot.js';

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

/** A sentence to open a subtitle with, or nothing where no kind of fault is known. */
export function faultNote({ verdict: { kind, fault } }: Snapshot): string {
  return kind === 'culprit' && fault !== null && fault !== 'other' ? `Likely kind of fault: ${fault}. ` : '';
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
