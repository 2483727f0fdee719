/** Finds where something became much more or less common: an error, a call, a log line. */
import { COUNT, STRIDE, SUM, totalsBetween } from '../series.js';
import type { Direction } from './level-shift.js';
import { bestStretch } from './stretch.js';

export interface Tally {
  trials: number;
  hits: number;
}

/** A share over time, one entry for each window that had trials, and the same for normal times. */
export interface Shares {
  times: number[];
  trials: number[];
  hits: number[];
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

/** For a series of zeros and ones. */
export function sharesOfFlags(windows: readonly number[], reference: Tally): Shares {
  const shares: Shares = { times: [], trials: [], hits: [], reference };
  for (let at = 0; at < windows.length; at += STRIDE) {
    shares.times.push(windows[at]);
    shares.trials.push(windows[at + COUNT]);
    shares.hits.push(windows[at + SUM]);
  }
  return shares;
}

/** For hits that are a subset of the trials, so that each of their windows lies inside one of the trials'. */
export function sharesOfEvents(trials: readonly number[], hits: readonly number[], reference: Tally): Shares {
  const shares = sharesOfFlags(trials, reference);
  shares.hits.fill(0);
  for (let at = 0, window = 0; at < hits.length; at += STRIDE) {
    while (shares.times[window + 1] <= hits[at]) window++;
    shares.hits[window] = Math.min(shares.trials[window], shares.hits[window] + hits[at + COUNT]);
  }
  return shares;
}

function logLikelihood({ trials, hits }: Tally): number {
  const term = (count: number): number => (count > 0 ? count * Math.log(count / trials) : 0);
  return term(hits) + term(trials - hits);
}

function sum(a: Tally, b: Tally): Tally {
  return { trials: a.trials + b.trials, hits: a.hits + b.hits };
}

function tallyBetween({ trials, hits }: Shares, start: number, end: number): Tally {
  const tally = { trials: 0, hits: 0 };
  for (let i = start; i < end; i++) {
    tally.trials += trials[i];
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

function surpriseBetween(a: Tally, b: Tally): number {
  return 2 * (logLikelihood(a) + logLikelihood(b) - logLikelihood(sum(a, b)));
}

export function compareTallies(
  during: Tally,
  usual: Tally,
  direction: Direction,
): Pick<ShareShift, 'during' | 'usual' | 'surprise' | 'effect'> {
  return {
    during,
    usual,
    surprise: surpriseBetween(during, usual),
    effect: direction * (logOdds(during) - logOdds(usual)),
  };
}

/** The stretch in which the share is furthest from its overall value in the given direction, or null if there is none. */
export function findShareShift(shares: Shares, direction: Direction): ShareShift | null {
  const { times, trials, hits, reference } = shares;
  const overall = shareOf(sum(reference, tallyBetween(shares, 0, times.length)));
  const stretch = bestStretch(0, times.length, (i) => direction * (hits[i] - trials[i] * overall));
  if (!stretch) return null;
  const [start, end] = stretch;
  const [before, during, after] = [
    tallyBetween(shares, 0, start),
    tallyBetween(shares, start, end),
    tallyBetween(shares, end, times.length),
  ];
  const usual = sum(reference, before);
  if (!(direction * (shareOf(during) - shareOf(usual)) > 0)) return null;
  return {
    shares,
    direction,
    ...compareTallies(during, usual, direction),
    since: times[start],
    // A few ordinary trials at either end are what chance gives, so they show neither a beginning nor an end.
    until: surpriseBetween(during, after) > NOTICEABLE_END ? times[end] : null,
    fromStart: reference.trials > 0 && surpriseBetween(during, before) < NOTICEABLE_BEGINNING,
    vagueness: start > 0 ? times[start] - times[start - 1] : 0,
    seenForMs: times[end - 1] - times[start],
    windows: end - start,
  };
}

/** Whether something that nearly always happened now does not, or that nearly never did now does. */
export function breaksTheRule({ direction, during, usual }: ShareShift): boolean {
  const [now, before] = direction > 0 ? [shareOf(during), shareOf(usual)] : [1 - shareOf(during), 1 - shareOf(usual)];
  return now >= TIMES_MORE_COMMON * before;
}
