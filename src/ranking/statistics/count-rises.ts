/** Finds every stretch in which something came more often than it had until then: a failure, a log line, a request. */
import { HOUR_MS } from '../../common/time-units.js';
import { COUNT, STRIDE } from '../../engine/series/layout.js';
import { HARM } from '../parameters.js';
import { Cells } from './cells.js';
import { type Judge, type Rise, risesAmong } from './rises.js';
import { AS_STORED } from './scale.js';
import {
  binomialFit,
  type Fit,
  joined,
  levelOf,
  poissonFit,
  type Segment,
  surpriseOf,
  weightedMedian,
} from './segments.js';

const [cells, referenceCells] = [new Cells(), new Cells()];

/**
 * The G statistic that one stretch needs, after so many like it in so long a time. A day holds so many that some are
 * unlikely by chance alone. The least certainty allows for those of a recording of some minutes.
 */
export function certaintyAmong(stretches: number, watchedMs: number): number {
  return HARM.shareCertainty + 2 * Math.log(Math.max(1, stretches * Math.min(1, watchedMs / HOUR_MS)));
}

function countJudge(fit: Fit, ratio: number, added: number): Judge {
  return (segment, own, reference) => {
    const calm = joined([...reference, ...own]);
    // A rate that has changed since the baseline, short of harm, is the usual one now.
    const usual = Math.max(levelOf(calm), own.length > 0 ? weightedMedian(own) : 0);
    const isLarge = levelOf(segment) >= Math.max(ratio * usual, usual + added);
    const needed = certaintyAmong(calm.weight / segment.weight, segment.from - (own[0] ?? segment).from);
    return isLarge && surpriseOf(fit, segment, calm) >= needed ? usual : null;
  };
}

/** For windows whose sums count the requests that failed. */
export function shareRises(windows: readonly number[], reference: readonly number[]): Rise[] {
  const judge = countJudge(binomialFit, HARM.failureRatio, HARM.leastFailedShare);
  return risesAmong(cells.fill(windows, AS_STORED), referenceCells.fill(reference, AS_STORED), binomialFit, judge);
}

/** In the events per second, from `from` to `to`. `reference` is the events and seconds of normal times. */
export function rateRises(
  windows: readonly number[],
  from: number,
  to: number,
  reference: Pick<Segment, 'sum' | 'weight'>,
  ratio: number,
): Rise[] {
  const addCell = (start: number, end: number, sum: number): void => {
    if (end > start) cells.add(start, (end - start) / 1000, sum);
  };
  cells.clear();
  addCell(from, windows[0], 0);
  for (let at = 0; at < windows.length; at += STRIDE) {
    const end = at + STRIDE < windows.length ? windows[at + STRIDE] : Math.max(to, windows[at] + 1000);
    addCell(windows[at], end, windows[at + COUNT]);
  }
  referenceCells.clear();
  if (reference.weight > 0) referenceCells.add(from, reference.weight, reference.sum);
  return risesAmong(cells, referenceCells, poissonFit, countJudge(poissonFit, ratio, 0));
}
