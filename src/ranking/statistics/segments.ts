/** Cuts a series into the stretches over which its level holds, by optimal partitioning. */

import { scratchSpace } from '../../common/typed-arrays.js';
import { HARM } from '../parameters.js';
import { Cells } from './cells.js';

/** A window, or a run of them. Its level is `sum / weight`. */
export interface Segment {
  from: number;
  /** When its last window began. */
  last: number;
  weight: number;
  sum: number;
}

/** How events scatter around their level. */
export interface Fit {
  family: 'normal' | 'poisson' | 'binomial';
  /** Of one event, for the normal family. */
  variance: number;
}

export function normalFit(variance: number): Fit {
  return { family: 'normal', variance };
}

export const poissonFit: Fit = { family: 'poisson', variance: Number.NaN };
export const binomialFit: Fit = { family: 'binomial', variance: Number.NaN };

function ofEvents(exposure: number, events: number): number {
  return events > 0 ? 2 * events * Math.log(events / exposure) : 0;
}

/** Twice the log likelihood of a stretch at its own level, less whatever does not depend on the cuts. */
function likelihoodOf({ family, variance }: Fit, weight: number, sum: number): number {
  if (family === 'normal') return (sum * sum) / (weight * variance);
  return ofEvents(weight, sum) + (family === 'binomial' && sum > 0 ? ofEvents(weight, weight - sum) : 0);
}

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
  return (
    likelihoodOf(fit, a.weight, a.sum) +
    likelihoodOf(fit, b.weight, b.sum) -
    likelihoodOf(fit, a.weight + b.weight, a.sum + b.sum)
  );
}

const CELLS_PER_SURPRISE = 64;
const [bestSpace, cutsSpace] = [scratchSpace(), scratchSpace()];
const [blocks, sorted] = [new Cells(), new Cells()];

/**
 * Partitioning takes the square of the number of cells, so neighbours that chance alone tells apart are joined first.
 * A short series is left as it is, since each of its few cuts may matter.
 */
function joinAlike(cells: Cells, fit: Fit): void {
  const least = cells.length / CELLS_PER_SURPRISE;
  blocks.clear();
  for (let cell = 0, ofBlock = 0; cell < cells.length; cell++) {
    const block = blocks.length - 1;
    const ofCell = likelihoodOf(fit, cells.weight[cell], cells.sum[cell]);
    if (block >= 0) {
      const weight = blocks.weight[block] + cells.weight[cell];
      const sum = blocks.sum[block] + cells.sum[cell];
      const ofBoth = likelihoodOf(fit, weight, sum);
      if (ofBlock + ofCell - ofBoth < least) {
        blocks.last[block] = cells.from[cell];
        blocks.weight[block] = weight;
        blocks.sum[block] = sum;
        ofBlock = ofBoth;
        continue;
      }
    }
    blocks.add(cells.from[cell], cells.weight[cell], cells.sum[cell]);
    ofBlock = ofCell;
  }
}

/** For each number of blocks, where the last segment of their best partition starts. */
function bestCuts(fit: Fit): Float64Array {
  const { length, weight: weights, sum: sums } = blocks;
  const best = bestSpace(length + 1);
  const cuts = cutsSpace(length + 1);
  best[0] = 0;
  for (let end = 1, earliest = 0; end <= length; end++) {
    let most = -Infinity;
    let stillOpen = end - 1;
    cuts[end] = earliest;
    for (let start = end - 1, weight = 0, sum = 0; start >= earliest; start--) {
      weight += weights[start];
      sum += sums[start];
      const total = best[start] + likelihoodOf(fit, weight, sum) - HARM.cutPenalty;
      // A start that is more than the price of a cut behind can never catch up (Killick's pruning).
      if (total >= most - HARM.cutPenalty) stillOpen = start;
      if (total < most) continue;
      most = total;
      cuts[end] = start;
    }
    best[end] = most;
    earliest = stillOpen;
  }
  return cuts;
}

export function segmentsOf(cells: Cells, fit: Fit): Segment[] {
  joinAlike(cells, fit);
  const cuts = bestCuts(fit);
  const segments: Segment[] = [];
  for (let end = blocks.length; end > 0; end = cuts[end] | 0) {
    const start = cuts[end] | 0;
    let weight = 0;
    let sum = 0;
    for (let block = start; block < end; block++) {
      weight += blocks.weight[block];
      sum += blocks.sum[block];
    }
    segments.push({ from: blocks.from[start], last: blocks.last[end - 1], weight, sum });
  }
  return segments.reverse();
}

/** The value that half of the segments' weight lies under. */
export function weightedMedian(segments: readonly Segment[]): number {
  sorted.clear();
  for (const { from, weight, sum } of segments) sorted.add(from, weight, sum);
  return sorted.takeMedian();
}
