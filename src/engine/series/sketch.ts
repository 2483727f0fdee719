/** Percentiles in bounded memory. */
import { DDSketch } from '@datadog/sketches-js';

/**
 * A DDSketch at α = 0.01 whose bins are plain data, so that they can be checkpointed and merged. sketches-js maps
 * values to bins and reads quantiles from them. Its own `merge()` loses negative values and, near 1.0, the top bins.
 */
export interface Sketch {
  count: number;
  zeros: number;
  positive: Bins;
  negative: Bins;
}

export interface Bins {
  /** The key of `counts[0]`. */
  offset: number;
  counts: Uint32Array;
  total: number;
}

export const RELATIVE_ACCURACY = 0.01;
/** Spare bins on the side that grew: values up to about 2.6 times further out then fit without another copy. */
export const SLACK = 48;
export const NO_COUNTS = new Uint32Array(0);
const noBins = (): Bins => ({ offset: 0, counts: NO_COUNTS, total: 0 });

/** Lent our bins for the length of one call. */
const reader = new DDSketch({ relativeAccuracy: RELATIVE_ACCURACY });
const { mapping } = reader;

export function createSketch(): Sketch {
  return { count: 0, zeros: 0, positive: noBins(), negative: noBins() };
}

function cover(bins: Bins, lowKey: number, highKey: number): void {
  const { offset, counts } = bins;
  const empty = counts.length === 0;
  const low = empty || lowKey < offset ? lowKey - SLACK : offset;
  const end = empty || highKey >= offset + counts.length ? highKey + SLACK : offset + counts.length;
  if (end - low === counts.length) return;
  bins.counts = new Uint32Array(end - low);
  if (!empty) bins.counts.set(counts, offset - low);
  bins.offset = low;
}

function addKey(bins: Bins, key: number): void {
  if (key < bins.offset || key >= bins.offset + bins.counts.length) cover(bins, key, key);
  bins.counts[key - bins.offset]++;
  bins.total++;
}

/** A code is a value's bin as one integer: its key plus this, negated for a negative value, and 0 for zero. */
export const CODE_OF_KEY_0 = 1 << 16;

export function codeOf(value: number): number {
  const size = Math.abs(value);
  return size > mapping.minPossible ? (Math.sign(value) * (mapping.key(size) + CODE_OF_KEY_0)) | 0 : 0;
}

/** The value that stands for all in a bin. */
export function valueOfCode(code: number): number {
  return code === 0 ? 0 : Math.sign(code) * mapping.value(Math.abs(code) - CODE_OF_KEY_0);
}

export function addCode(sketch: Sketch, code: number): void {
  sketch.count++;
  if (code > 0) addKey(sketch.positive, code - CODE_OF_KEY_0);
  else if (code < 0) addKey(sketch.negative, -code - CODE_OF_KEY_0);
  else sketch.zeros++;
}

/** NaN and the infinities are gaps, and are left out. */
export function addToSketch(sketch: Sketch, value: number): void {
  if (Number.isFinite(value)) addCode(sketch, codeOf(value));
}

function mergeBins(into: Bins, from: Bins): void {
  if (from.total === 0) return;
  const first = from.counts.findIndex((count) => count > 0);
  const last = from.counts.findLastIndex((count) => count > 0);
  cover(into, from.offset + first, from.offset + last);
  for (let bin = first; bin <= last; bin++) into.counts[from.offset + bin - into.offset] += from.counts[bin];
  into.total += from.total;
}

export function mergeSketch(into: Sketch, from: Sketch): void {
  mergeBins(into.positive, from.positive);
  mergeBins(into.negative, from.negative);
  into.zeros += from.zeros;
  into.count += from.count;
}

function lend(store: DDSketch['store'], { counts, offset, total }: Bins): void {
  store.bins = counts as unknown as number[];
  store.offset = offset;
  store.count = total;
}

/** Within 1% of the value at rank floor(q × (n − 1)), counted from 0. NaN for an empty sketch. */
export function quantileOf(sketch: Sketch, q: number): number {
  lend(reader.store, sketch.positive);
  lend(reader.negativeStore, sketch.negative);
  reader.zeroCount = sketch.zeros;
  reader.count = sketch.count;
  return reader.getValueAtQuantile(q);
}
