/** How far a series strays when nothing is wrong. */
import { COUNT, SQUARES, STRIDE, SUM } from '../../engine/series/layout.js';
import { HARM } from '../parameters.js';
import { Cells } from './cells.js';
import type { Scale } from './scale.js';

/** The mean distance between two draws from a normal distribution, in standard deviations. */
export const MEAN_STEP = 1.128;
const ENOUGH_FREEDOM = 20;
const LEAST_BLOCKS = 4;

const [blocks, copy] = [new Cells(), new Cells()];

function meanStepOf(lists: (readonly number[])[], scale: Scale): number {
  let total = 0;
  let count = 0;
  let largest = 0;
  let second = 0;
  for (const windows of lists) {
    for (let at = 0, before = 0; at < windows.length; at += STRIDE) {
      const level = scale.to(windows[at + SUM] / windows[at + COUNT]);
      const step = Math.abs(level - before);
      before = level;
      if (at === 0) continue;
      count++;
      // A fault's beginning and end are two steps that are not noise, so the two largest are kept out.
      total += Math.min(step, second);
      second = Math.max(second, Math.min(step, largest));
      largest = Math.max(largest, step);
    }
  }
  return count > 2 ? total / (count - 2) : second;
}

/** Old samples are merged with those that are like them, which hides their scatter. The newest still stand alone. */
function stepVarianceOf(lists: (readonly number[])[], scale: Scale): number {
  const windows = lists[lists.length - 1];
  let from = windows.length;
  while (from > 0 && windows[from - STRIDE + COUNT] === 1) from -= STRIDE;
  return windows.length - from < ENOUGH_FREEDOM * STRIDE
    ? 0
    : (meanStepOf([windows.slice(from)], scale) / MEAN_STEP) ** 2;
}

/** Of one event: from the scatter inside windows or, where each holds one, from the steps between them. */
export function varianceOf(lists: (readonly number[])[], scale: Scale): number {
  let squares = 0;
  let freedom = 0;
  for (const windows of lists) {
    for (let at = 0; at < windows.length; at += STRIDE) {
      if (windows[at + COUNT] === 1) continue;
      const mean = windows[at + SUM] / windows[at + COUNT];
      const slope = scale.slope(mean);
      squares += Math.max(0, windows[at + SQUARES] - windows[at + SUM] * mean) * slope * slope;
      freedom += windows[at + COUNT] - 1;
    }
  }
  if (freedom >= ENOUGH_FREEDOM)
    return Math.max(HARM.leastWander ** 2, squares / freedom, stepVarianceOf(lists, scale));
  return Math.max(HARM.leastWander, meanStepOf(lists, scale) / MEAN_STEP) ** 2;
}

/**
 * How far stretches of some length and weight stray upwards among calm cells, which shows what no formula for noise does:
 * slow wander, heavy tails and changes of workload.
 */
export function strayOf(calm: Cells, lengthMs: number, count: number): number {
  const size = Math.min(count, calm.totalWeight() / (2 * LEAST_BLOCKS));
  blocks.clear();
  copy.clear();
  for (let start = 0, cell = 0, weight = 0, sum = 0; cell < calm.length; cell++) {
    weight += calm.weight[cell];
    sum += calm.sum[cell];
    if (weight < size / 2 || (weight < size && calm.from[cell] - calm.from[start] <= lengthMs)) continue;
    blocks.add(calm.from[start], weight, sum);
    copy.add(calm.from[start], weight, sum);
    start = cell + 1;
    weight = sum = 0;
  }
  if (blocks.length < LEAST_BLOCKS) return 0;
  const typical = copy.takeMedian();
  let squares = 0;
  for (let block = 0; block < blocks.length; block++) {
    const excess = Math.max(0, blocks.sum[block] / blocks.weight[block] - typical);
    squares += blocks.weight[block] * excess * excess;
  }
  return Math.sqrt((2 * squares) / blocks.totalWeight());
}
