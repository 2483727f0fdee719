/** Finds the stretch of a series that stands furthest above a level, with no onset given. */

import { clamp } from '../../common/clamp.js';
import { greatestOf } from '../../engine/series/robust-statistics.js';

/** From `start` up to but not including `end`. */
export type Stretch = [start: number, end: number];

/** The newest window counts towards the peak by this share, although it has not yet been sustained. */
const SHARE_OF_PEAK = 0.25;
const FEW_WINDOWS = 5;

/** Kadane's maximum subarray over the gains from `from` on: the stretch with the largest total, or null if none is positive. */
export function bestStretch(gains: Float64Array, from: number): Stretch | null {
  let bestStart = 0;
  let bestEnd = 0;
  let bestTotal = 1e-9;
  let total = 0;
  for (let i = from, start = from; i < gains.length; i++) {
    total += gains[i];
    if (total <= 0) {
      total = 0;
      start = i + 1;
    } else if (total > bestTotal) {
      bestTotal = total;
      bestStart = start;
      bestEnd = i + 1;
    }
  }
  return bestEnd > 0 ? [bestStart, bestEnd] : null;
}

/** The highest that three windows in a row reach, so that one spike does not set the threshold. */
function sustainedPeak(excess: Float64Array, from: number): number {
  let peak = 0;
  for (let i = from + 2; i < excess.length; i++)
    peak = Math.max(peak, Math.min(excess[i - 2], excess[i - 1], excess[i]));
  return peak;
}

/** `excess` is each window's distance above `level`, and is overwritten. A peak under `least` is not worth a stretch. */
export function highStretch(excess: Float64Array, from: number, level: number, least: number): Stretch | null {
  const newest = excess[excess.length - 1];
  let peak = excess.length - from <= FEW_WINDOWS ? greatestOf(excess, from) : sustainedPeak(excess, from);
  // A fault that has only just begun has had no time to be sustained.
  peak = Math.max(peak, peak > least ? newest * SHARE_OF_PEAK : newest);
  if (!(peak > least)) return null;
  // Against a hundredfold peak, a tenfold rise is still part of the fault.
  const threshold = clamp(Math.sqrt(peak * level) / 2, peak / 10, peak * 0.4);
  for (let i = from; i < excess.length; i++) excess[i] = clamp(excess[i] / threshold - 1, -1.5, 1.5);
  return bestStretch(excess, from);
}
