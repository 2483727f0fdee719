/** Makes room in a detailed series by merging the neighbouring windows that say least apart. */
import { scratchSpace } from '../../common/typed-arrays.js';
import { BASE_WINDOW_MS, tumble } from '../time/windows.js';
import { COUNT, SQUARES, STRIDE, SUM } from './layout.js';
import { median, quantile } from './robust-statistics.js';

/** The share of the pairs that may be merged which are. Fewer would keep more detail, and merge more often. */
const SHARE_MERGED = 0.6;
/** Where nothing changed, windows grow with their age: one as long as it is old costs as much as a clear change. */
const COST_OF_WIDTH = 20;

const [costsSpace, candidatesSpace] = [scratchSpace(), scratchSpace()];

/** How unlike the rates of events in two neighbouring windows are, as a chi-squared statistic. */
function rateDifference(windows: readonly number[], at: number): number {
  const first = windows[at + COUNT];
  const both = first + windows[at + STRIDE + COUNT];
  const lengthOfFirst = windows[at + STRIDE] - windows[at] + BASE_WINDOW_MS;
  const share = lengthOfFirst / (windows[at + 2 * STRIDE] - windows[at] + 2 * BASE_WINDOW_MS);
  const excess = first - share * both;
  return (excess * excess) / (both * share * (1 - share));
}

/** Fills in how unlike the levels of each pair are, and gives what noise alone makes of that. */
function levelDifferences(windows: readonly number[], differences: Float64Array): number {
  let unlike = 0;
  let mean = windows[SUM] / windows[COUNT];
  for (let pair = 0, at = 0; pair < differences.length; pair++, at += STRIDE) {
    const first = windows[at + COUNT];
    const second = windows[at + STRIDE + COUNT];
    const next = windows[at + STRIDE + SUM] / second;
    const step = mean - next;
    differences[pair] = step === 0 ? 0 : (step * step * first * second) / (first + second);
    if (step !== 0) unlike++;
    mean = next;
  }
  // A count of failures is nearly always all zeros.
  return (2 * unlike < differences.length - 1 ? 0 : 2 * median(differences)) + Number.EPSILON;
}

/** Only windows inside one tumbling window of `width` are merged, so those can always be made again exactly. */
export function mergeAlike(windows: number[], width: number): void {
  // The newest window is still open, so it is in no pair.
  const pairs = windows.length / STRIDE - 2;
  const newest = windows[windows.length - STRIDE];
  const costs = costsSpace(pairs);
  const candidates = candidatesSpace(pairs);
  const noise = levelDifferences(windows, costs);
  let count = 0;
  for (let pair = 0, at = 0, edge = tumble(windows[0], width) + width; pair < pairs; pair++, at += STRIDE) {
    if (windows[at + STRIDE] >= edge) {
      edge = tumble(windows[at + STRIDE], width) + width;
      costs[pair] = Number.POSITIVE_INFINITY;
      continue;
    }
    const end = windows[at + 2 * STRIDE];
    const widthForAge = (end - windows[at]) / (newest - end + BASE_WINDOW_MS);
    const cost = (costs[pair] / noise || 0) + rateDifference(windows, at) + COST_OF_WIDTH * widthForAge;
    candidates[count++] = costs[pair] = Math.min(cost, Number.MAX_VALUE);
  }
  const dearest = quantile(candidates, SHARE_MERGED, 0, count);
  let to = 0;
  for (let window = 0, at = 0; at < windows.length; window++, at += STRIDE, to += STRIDE) {
    windows[to] = windows[at];
    windows[to + COUNT] = windows[at + COUNT];
    windows[to + SUM] = windows[at + SUM];
    windows[to + SQUARES] = windows[at + SQUARES];
    if (window >= pairs || !(costs[window] <= dearest)) continue;
    window++;
    at += STRIDE;
    for (let field = COUNT; field < STRIDE; field++) windows[to + field] += windows[at + field];
  }
  windows.length = to;
}
