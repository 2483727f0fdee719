/** A series' own level, noise and shifts, which need nothing but the series. */

import { scratchSpace } from '../../common/typed-arrays.js';
import { STRIDE } from '../../engine/series/layout.js';
import { median } from '../../engine/series/robust-statistics.js';
import { meansOf, type Series } from '../../engine/series/series.js';
import type { Scene } from '../scene.js';
import { analysed } from './analysed.js';
import { ENOUGH_WINDOWS, findLevelShifts, type LevelOptions, type LevelShift, openingLevel } from './level-shift.js';
import { FOR_LOGARITHMS, partToSearch } from './settled.js';

const meansSpace = scratchSpace();
const ratiosSpace = scratchSpace();

/** Overwritten by the next call. */
function borrowedMeans(windows: readonly number[], logarithmic = false): Float64Array {
  return meansOf(windows, logarithmic, meansSpace(windows.length / STRIDE));
}

/** Against the series' own baseline. */
export function shiftsOf(series: Series, options: LevelOptions): LevelShift[] {
  return analysed(series, 'shifts', () => findLevelShifts(series, series.baseline, options));
}

/** Its level in the baseline, or else at the beginning. NaN with no data. */
export function typicalOf(series: Series, logarithmic = false): number {
  return analysed(series, 'typical', () =>
    series.baseline.length > 0
      ? median(borrowedMeans(series.baseline, logarithmic))
      : openingLevel(borrowedMeans(series.windows, logarithmic)),
  );
}

function typicalLogRatio({ baseline, windows }: Series): number {
  const ratios = ratiosSpace((baseline.length + windows.length) / STRIDE);
  let count = 0;
  for (const run of [baseline, windows]) {
    const values = borrowedMeans(run);
    for (let i = 1; i < values.length; i++) {
      const ratio = values[i] / values[i - 1];
      if (values[i] > 0 && values[i - 1] > 0) ratios[count++] = ratio > 1 ? ratio : 1 / ratio;
    }
  }
  return count >= ENOUGH_WINDOWS ? Math.log(median(ratios, 0, count)) : Number.NaN;
}

/** The typical log ratio of one window to the next, which a shift hardly changes. NaN with too few windows. */
export function roughnessOf(series: Series): number {
  return analysed(series, 'roughness', () => typicalLogRatio(series));
}

/** Its mean outside any shift, which unlike its typical level is above zero for a series of occasional events. */
export function backgroundOf(series: Series, options: LevelOptions): number {
  return analysed(series, 'background', () => meanOutside(series, shiftsOf(series, options)));
}

function meanOutside({ baseline, windows, width }: Series, shifts: LevelShift[]): number {
  let total = borrowedMeans(baseline).reduce((sum, value) => sum + value, 0);
  let count = baseline.length / STRIDE;
  const values = borrowedMeans(windows);
  for (let window = 0; window < values.length; window++) {
    const time = windows[window * STRIDE];
    if (shifts.some(({ since, until }) => time + width > since && (until === null || time < until))) continue;
    total += values[window];
    count++;
  }
  return total / count;
}

export function partSearched(series: Series, { logarithmic, leastChange }: LevelOptions): Series {
  return analysed(series, 'searched', () =>
    partToSearch(series, logarithmic ? FOR_LOGARITHMS : { amount: 0, share: leastChange / 2 }),
  );
}

/** The view in which a series' level is searched. */
export function searchedView({ view }: Scene, series: Series, options: LevelOptions): Series {
  return view(partSearched(series, options));
}
