import { formatValue } from '../format.js';
import type { Fact } from '../snapshot.js';
import { type Finding, NEGLIGIBLE } from './finding.js';
import { type ShareShift, shareOf } from './share-shift.js';
import { UNSEEN_CHANGE } from './strength.js';

export interface ShareMeaning
  extends Pick<Finding, 'service' | 'part' | 'fault' | 'strength' | 'explainedBy' | 'felt'> {
  /** The reference is the service's older instances rather than its own past. */
  againstSiblings?: boolean;
  /** `lead` starts the sentence, which goes on with the usual share. */
  describe(share: string): { lead: string } & Pick<Fact, 'signal' | 'measure'> & Partial<Fact>;
}

/** For the heatmap: a share that is usually nothing may still be a few in a hundred by chance. */
const LEAST_SPREAD = 0.01;

function plotOf({ shares: { times, trials, hits }, usual }: ShareShift): Finding['plot'] {
  const share = shareOf(usual);
  return {
    windows: times.flatMap((time, window) => [time, trials[window], hits[window], 0]),
    logarithmic: false,
    spread: Math.max(LEAST_SPREAD, Math.sqrt(share * (1 - share)) / 3),
  };
}

export function shareFinding(
  shift: ShareShift,
  { againstSiblings = false, describe, ...meaning }: ShareMeaning,
): Finding | null {
  if (meaning.strength < NEGLIGIBLE) return null;
  const fromStart = shift.fromStart && !againstSiblings;
  const [value, usual] = [shareOf(shift.during), shareOf(shift.usual)];
  const { lead, ...details } = describe(formatValue(value, 'share'));
  const comparison =
    againstSiblings && shift.fromStart
      ? `against ${formatValue(usual, 'share')} on its other instances`
      : `usually ${formatValue(usual, 'share')}`;
  return {
    ...meaning,
    part: againstSiblings && shift.fromStart ? 'instances' : meaning.part,
    strength: meaning.strength * (fromStart ? UNSEEN_CHANGE : 1),
    since: shift.since,
    until: shift.until,
    vagueness: shift.vagueness,
    fromStart,
    plot: plotOf(shift),
    fact: { time: shift.since, value, usual, unit: 'share', text: `${lead}, ${comparison}`, related: [], ...details },
  };
}
