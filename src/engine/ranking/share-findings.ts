import { formatValue } from '../format.js';
import type { Fact } from '../snapshot.js';
import type { Finding, Scene } from './finding.js';
import type { Direction } from './level-shift.js';
import { findShareShift, type ShareShift, type Shares, shareOf } from './share-shift.js';
import { shareStrength, UNSEEN_CHANGE } from './strength.js';

export interface ShareQuestion extends Pick<Finding, 'service' | 'part' | 'fault' | 'inherited' | 'felt'> {
  shares: Shares;
  direction: Direction;
  weight: number;
  /** The reference is the service's older instances rather than its own past. */
  againstSiblings?: boolean;
  /** `lead` starts the sentence, which goes on with the share now and the usual one. */
  describe(shift: ShareShift, share: string): { lead: string } & Pick<Fact, 'signal' | 'measure'> & Partial<Fact>;
}

export function shareFinding(scene: Scene, question: ShareQuestion): Finding | null {
  const { service, part, fault, inherited, felt, shares, againstSiblings = false } = question;
  const shift = findShareShift(shares, question.direction);
  if (!shift) return null;
  const fromStart = shift.fromStart && !againstSiblings;
  const strength = question.weight * (fromStart ? UNSEEN_CHANGE : 1) * shareStrength(shift, scene);
  if (strength <= 0) return null;
  const [value, usual] = [shareOf(shift.during), shareOf(shift.usual)];
  const { lead, ...details } = question.describe(shift, formatValue(value, 'share'));
  const comparison = againstSiblings
    ? `against ${formatValue(usual, 'share')} on older instances`
    : `usually ${formatValue(usual, 'share')}`;
  return {
    service,
    part: againstSiblings && shift.fromStart ? 'instances' : part,
    fault,
    strength,
    inherited,
    felt,
    since: shift.since,
    until: shift.until,
    vagueness: shift.since - (shares.times[shares.times.indexOf(shift.since) - 1] ?? scene.state.start),
    fromStart,
    fact: { time: shift.since, value, usual, unit: 'share', text: `${lead}, ${comparison}`, related: [], ...details },
  };
}
