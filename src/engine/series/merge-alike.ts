/** Makes room in a detailed series by merging the neighbouring windows that say least apart. */
import { scratchSpace } from '../../common/typed-arrays.js';
import { BASE_WINDOW_MS, tumble } from '../time/windows.js';
import { COUNT, STRIDE, SUM } from './layout.js';
import { median, quantile } from './robust-statistics.js';

/** The share of the pairs that may be merged which are. Fewer would keep more detail, and merge more often. */
const SHARE_MERGED = 0.6;
/** Where nothing changed, windows grow with their age: one as long as it is old costs as much as a clear change. */
const COST_OF_WIDTH = 20;

const [differencesSpace, costsSpace, candidatesSpace] = [scratchSpace(), scratchSpace(), scratchSpace()];

/** How unlike the rates of events in two neighbouring windows are, as a chi-squared statistic. */
function rateDifference(windows: readonly number[], at: number): number {
  const [first, second] = [windows[at + COUNT], windows[at + STRIDE + COUNT]];
  const lengthOfFirst = windows[at + STRIDE] - windows[at] + BASE_WINDOW_MS;
  const share = lengthOfFirst / (windows[at + 2 * STRIDE] - windows[at] + 2 * BASE_WINDOW_MS);
  return (first - share * (first + second)) ** 2 / ((first + second) * share * (1 - share));
}

/** Only windows inside one tumbling window of `width` are merged, so those can always be made again exactly. */
export function mergeAlike(windows: readonly number[], width: number): number[] {
  // The newest window is still open, so it is in no pair.
  const pairs = windows.length / STRIDE - 2;
  const newest = windows[windows.length - STRIDE];
  const [differences, costs, candidates] = [differencesSpace(pairs), costsSpace(pairs), candidatesSpace(pairs)];
  for (let pair = 0, at = 0; pair < pairs; pair++, at += STRIDE) {
    const [first, second] = [windows[at + COUNT], windows[at + STRIDE + COUNT]];
    const step = windows[at + SUM] / first - windows[at + STRIDE + SUM] / second;
    differences[pair] = (step * step * first * second) / (first + second);
  }
  const noise = 2 * median(differences) + Number.EPSILON;
  let count = 0;
  for (let pair = 0, at = 0; pair < pairs; pair++, at += STRIDE) {
    costs[pair] = Number.POSITIVE_INFINITY;
    if (tumble(windows[at], width) !== tumble(windows[at + STRIDE], width)) continue;
    const end = windows[at + 2 * STRIDE];
    const widthForAge = (end - windows[at]) / (newest - end + BASE_WINDOW_MS);
    costs[pair] = (differences[pair] / noise || 0) + rateDifference(windows, at) + COST_OF_WIDTH * widthForAge;
    candidates[count++] = costs[pair] = Math.min(costs[pair], Number.MAX_VALUE);
  }
  const dearest = quantile(candidates, SHARE_MERGED, 0, count);
  const merged: number[] = [];
  for (let window = 0, at = 0; at < windows.length; window++, at += STRIDE) {
    merged.push(windows[at], windows[at + 1], windows[at + 2], windows[at + 3]);
    if (!(costs[window] <= dearest)) continue;
    window++;
    at += STRIDE;
    for (let field = COUNT; field < STRIDE; field++) merged[merged.length - STRIDE + field] += windows[at + field];
  }
  return merged;
}
