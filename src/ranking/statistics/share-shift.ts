/** Finds where something became much more or less common: an error, a call, a log line. */

import { scratchSpace } from '../../common/typed-arrays.js';
import { COUNT, STRIDE, SUM } from '../../engine/series/layout.js';
import { totalsBetween } from '../../engine/series/series.js';
import type { Direction } from './level-shift.js';
import { bestStretch } from './stretch.js';

export interface Tally {
  trials: number;
  hits: number;
}

/** A share over time, and the same for normal times. */
export interface Shares {
  /** The trials, laid out as in a Series. */
  windows: readonly number[];
  /** The windows of the hits, each of which lies inside one of the trials'. Null where the trials' sums are the hits. */
  hits: readonly number[] | null;
  reference: Tally;
}

export interface ShareShift {
  /** What it was found in. */
  shares: Shares;
  direction: Direction;
  during: Tally;
  usual: Tally;
  since: number;
  until: number | null;
  /** The time since the window before, in which the change may have come. */
  vagueness: number;
  seenForMs: number;
  windows: number;
  /** The G statistic, twice the log likelihood ratio: how hard the change is to put down to chance. */
  surprise: number;
  /** The log of the ratio of the odds: how large the change is. */
  effect: number;
  fromStart: boolean;
}

/** Something counts as new once it has become this many times more common. */
export const TIMES_MORE_COMMON = 10;
/** G statistics at which the trials after a stretch, or before it, differ from it. */
const NOTICEABLE_END = 6;
const NOTICEABLE_BEGINNING = 2;

export function tallyOf(windows: readonly number[]): Tally {
  const { count, sum } = totalsBetween(windows, Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY);
  return { trials: count, hits: sum };
}

const hitsSpace = scratchSpace();
const gainsSpace = scratchSpace();

/** By window of the trials. It is overwritten by the next call. */
export function hitsOf({ windows, hits }: Shares): Float64Array {
  const counts = hitsSpace(windows.length / STRIDE);
  for (let window = 0; window < counts.length; window++) counts[window] = hits ? 0 : windows[window * STRIDE + SUM];
  for (let at = 0, window = 0; hits && at < hits.length && counts.length > 0; at += STRIDE) {
    while (window + 1 < counts.length && windows[(window + 1) * STRIDE] <= hits[at]) window++;
    counts[window] = Math.min(windows[window * STRIDE + COUNT], counts[window] + hits[at + COUNT]);
  }
  return counts;
}

function logLikelihood({ trials, hits }: Tally): number {
  const misses = trials - hits;
  return (hits > 0 ? hits * Math.log(hits / trials) : 0) + (misses > 0 ? misses * Math.log(misses / trials) : 0);
}

function sum(a: Tally, b: Tally): Tally {
  return { trials: a.trials + b.trials, hits: a.hits + b.hits };
}

function tallyBetween(windows: readonly number[], hits: Float64Array, start: number, end: number): Tally {
  const tally = { trials: 0, hits: 0 };
  for (let i = start; i < end; i++) {
    tally.trials += windows[i * STRIDE + COUNT];
    tally.hits += hits[i];
  }
  return tally;
}

/** Half a hit and half a miss are added, so that a few trials cannot claim certainty. */
function logOdds({ trials, hits }: Tally): number {
  return Math.log((hits + 0.5) / (trials - hits + 0.5));
}

export function shareOf({ trials, hits }: Tally): number {
  return hits / trials;
}

export function surpriseBetween(a: Tally, b: Tally): number {
  return 2 * (logLikelihood(a) + logLikelihood(b) - logLikelihood(sum(a, b)));
}

/** The log of the ratio of the odds. */
export function effectBetween(during: Tally, usual: Tally): number {
  return logOdds(during) - logOdds(usual);
}

/** The stretch in which the share is furthest from its overall value in the given direction, or null if there is none. */
export function findShareShift(shares: Shares, direction: Direction): ShareShift | null {
  const { windows, reference } = shares;
  const hits = hitsOf(shares);
  const overall = shareOf(sum(reference, tallyBetween(windows, hits, 0, hits.length)));
  if (overall === 0 || overall === 1) return null;
  const gains = gainsSpace(hits.length);
  for (let i = 0; i < hits.length; i++) gains[i] = direction * (hits[i] - windows[i * STRIDE + COUNT] * overall);
  const stretch = bestStretch(gains, 0);
  if (!stretch) return null;
  const [start, end] = stretch;
  const before = tallyBetween(windows, hits, 0, start);
  const during = tallyBetween(windows, hits, start, end);
  const after = tallyBetween(windows, hits, end, hits.length);
  const usual = sum(reference, before);
  if (!(direction * (shareOf(during) - shareOf(usual)) > 0)) return null;
  const since = windows[start * STRIDE];
  return {
    shares,
    direction,
    during,
    usual,
    surprise: surpriseBetween(during, usual),
    effect: direction * effectBetween(during, usual),
    since,
    // A few ordinary trials at either end are what chance gives, so they show neither a beginning nor an end.
    until: surpriseBetween(during, after) > NOTICEABLE_END ? windows[end * STRIDE] : null,
    fromStart: reference.trials > 0 && surpriseBetween(during, before) < NOTICEABLE_BEGINNING,
    vagueness: start > 0 ? since - windows[(start - 1) * STRIDE] : 0,
    seenForMs: windows[(end - 1) * STRIDE] - since,
    windows: end - start,
  };
}

/** Whether something that nearly always happened now does not, or that nearly never did now does. */
export function breaksTheRule({ direction, during, usual }: ShareShift): boolean {
  const [now, before] = direction > 0 ? [shareOf(during), shareOf(usual)] : [1 - shareOf(during), 1 - shareOf(usual)];
  return now >= TIMES_MORE_COMMON * before;
}
