/** Cuts a series into the stretches over which its level holds, by optimal partitioning. */
import { scratchSpace } from '../../common/typed-arrays.js';
import { HARM } from '../parameters.js';

/** A window, or a run of them. Its level is `sum / weight`. */
export interface Segment {
  from: number;
  /** When its last window began. */
  last: number;
  weight: number;
  sum: number;
}

/** Twice the log likelihood of a stretch at its own level, less whatever does not depend on the cuts. */
export type Fit = (weight: number, sum: number) => number;

export function normalFit(variance: number): Fit {
  return (weight, sum) => (sum * sum) / weight / variance;
}

export const poissonFit: Fit = (exposure, events) => (events > 0 ? 2 * events * Math.log(events / exposure) : 0);

export const binomialFit: Fit = (trials, hits) => poissonFit(trials, hits) + poissonFit(trials, trials - hits);

export function levelOf({ sum, weight }: Pick<Segment, 'sum' | 'weight'>): number {
  return sum / weight;
}

export function joined(segments: readonly Segment[]): Segment {
  const all = { from: segments[0].from, last: segments[segments.length - 1].last, weight: 0, sum: 0 };
  for (const { weight, sum } of segments) {
    all.weight += weight;
    all.sum += sum;
  }
  return all;
}

/** How much better two stretches are described apart than together: a G statistic. */
export function surpriseOf(fit: Fit, a: Segment, b: Segment): number {
  return fit(a.weight, a.sum) + fit(b.weight, b.sum) - fit(a.weight + b.weight, a.sum + b.sum);
}

const CELLS_PER_SURPRISE = 64;
const [bestSpace, cutsSpace] = [scratchSpace(), scratchSpace()];

/**
 * Partitioning takes the square of the number of cells, so neighbours that chance alone tells apart are joined first.
 * A short series is left as it is, since each of its few cuts may matter.
 */
function blocksOf(cells: readonly Segment[], fit: Fit): Segment[] {
  const least = cells.length / CELLS_PER_SURPRISE;
  const blocks: Segment[] = [];
  for (const cell of cells) {
    const block = blocks.at(-1);
    if (block && surpriseOf(fit, block, cell) < least) {
      block.last = cell.last;
      block.weight += cell.weight;
      block.sum += cell.sum;
    } else blocks.push({ from: cell.from, last: cell.last, weight: cell.weight, sum: cell.sum });
  }
  return blocks;
}

export function segmentsOf(windows: readonly Segment[], fit: Fit): Segment[] {
  const cells = blocksOf(windows, fit);
  const [best, cuts] = [bestSpace(cells.length + 1), cutsSpace(cells.length + 1)];
  best[0] = 0;
  for (let end = 1; end <= cells.length; end++) {
    best[end] = -Infinity;
    for (let start = end - 1, weight = 0, sum = 0; start >= 0; start--) {
      weight += cells[start].weight;
      sum += cells[start].sum;
      const total = best[start] + fit(weight, sum) - HARM.cutPenalty;
      if (total < best[end]) continue;
      best[end] = total;
      cuts[end] = start;
    }
  }
  const segments: Segment[] = [];
  for (let end = cells.length; end > 0; end = cuts[end]) segments.unshift(joined(cells.slice(cuts[end], end)));
  return segments;
}

/** The value that half of the segments' weight lies under. */
export function weightedMedian(segments: readonly Segment[]): number {
  if (segments.length === 1) return levelOf(segments[0]);
  let left = joined(segments).weight / 2;
  for (const segment of segments.toSorted((a, b) => a.sum / a.weight - b.sum / b.weight)) {
    left -= segment.weight;
    if (left <= 0) return levelOf(segment);
  }
  return Number.NaN;
}
