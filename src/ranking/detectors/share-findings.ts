/** What errors, log lines and steps have in common: a share that shifted, as a finding. */

import { formatValue } from '../../common/format.js';
import { STRIDE, SUM } from '../../engine/series/layout.js';
import { comparedWith, type Finding, NEGLIGIBLE, type Plot } from '../finding.js';
import type { Fact } from '../result.js';
import { hitsOf, type ShareShift, shareOf } from '../statistics/share-shift.js';
import { UNSEEN_CHANGE } from '../statistics/strength.js';

export interface ShareMeaning extends Pick<Finding, 'service' | 'part' | 'fault' | 'strength' | 'explainedBy'> {
  /** The reference is the service's older instances rather than its own past. */
  againstSiblings?: boolean;
  /** `lead` starts the sentence, which goes on with the usual share. */
  describe(
    share: string,
  ): Pick<Fact, 'signal' | 'measure'> & { lead: string; related?: string[]; details: Partial<Fact> };
}

/** For the heatmap: a share that is usually nothing may still be a few in a hundred by chance. */
const MIN_SPREAD = 0.01;

function plotOf({ shares, usual }: ShareShift): Plot {
  const share = shareOf(usual);
  const windows = [...shares.windows];
  for (const [window, hits] of hitsOf(shares).entries()) windows[window * STRIDE + SUM] = hits;
  return { windows, logarithmic: false, spread: Math.max(MIN_SPREAD, Math.sqrt(share * (1 - share)) / 3) };
}

export function shareFinding(shift: ShareShift, meaning: ShareMeaning): Finding | null {
  if (meaning.strength < NEGLIGIBLE) return null;
  const againstSiblings = shift.fromStart && meaning.againstSiblings;
  const fromStart = shift.fromStart && !againstSiblings;
  const [value, usual] = [shareOf(shift.during), shareOf(shift.usual)];
  const { lead, signal, measure, related = [], details } = meaning.describe(formatValue(value, 'share'));
  const text = `${lead}, ${comparedWith(formatValue(usual, 'share'), againstSiblings)}`;
  return {
    service: meaning.service,
    part: againstSiblings ? 'instances' : meaning.part,
    fault: meaning.fault,
    strength: meaning.strength * (fromStart ? UNSEEN_CHANGE : 1),
    explainedBy: meaning.explainedBy,
    since: shift.since,
    until: shift.until,
    vagueness: shift.vagueness,
    fromStart,
    fact: {
      signal,
      measure,
      time: shift.since,
      until: shift.until,
      value,
      usual,
      unit: 'share',
      text,
      related,
      ...details,
    },
    plot: () => plotOf(shift),
  };
}
