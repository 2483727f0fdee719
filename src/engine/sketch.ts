import { DDSketch } from '@datadog/sketches-js';
import { grown, HIGH_WORD, wordsOf } from './typed-arrays.js';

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

interface Bins {
  /** The key of `counts[0]`. */
  offset: number;
  counts: Uint32Array;
  total: number;
}

export const RELATIVE_ACCURACY = 0.01;
/** Spare bins on the side that grew: values up to about 2.6 times further out then fit without another copy. */
const SLACK = 48;
const NO_COUNTS = new Uint32Array(0);
const NO_BINS: Readonly<Bins> = { offset: 0, counts: NO_COUNTS, total: 0 };

/** Lent our bins for the length of one call. */
const reader = new DDSketch({ relativeAccuracy: RELATIVE_ACCURACY });
const { mapping } = reader;

export function createSketch(): Sketch {
  return { count: 0, zeros: 0, positive: { ...NO_BINS }, negative: { ...NO_BINS } };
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

/** NaN and the infinities are gaps, and are left out. */
export function addToSketch(sketch: Sketch, value: number): void {
  if (Number.isFinite(value)) addCode(sketch, codeOf(value) | 0);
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

/**
 * A logarithm costs more than all the rest of adding a value. So doubles from 2^-32 to 2^32 are cut into cells by their
 * exponent and first ten bits, and the mapping is asked once for each cell. One cell in 30 straddles two bins.
 */
const CELL_SHIFT = 10;
const FIRST_CELL = (1023 - 32) << 10;
const CELLS = 64 << 10;
const UNASKED = 0;
const STRADDLES = 1;
/** A code is a value's bin as one integer: its key plus this, negated for a negative value, and 0 for zero. */
const CODE_OF_KEY_0 = 1 << 16;
const cellCodes = new Int32Array(CELLS);
const cellEdges = new Float64Array(2);

function codeOf(value: number): number {
  const size = Math.abs(value);
  return size > mapping.minPossible ? Math.sign(value) * (mapping.key(size) + CODE_OF_KEY_0) : 0;
}

function askAboutCell(cell: number): void {
  const words = wordsOf(cellEdges);
  words[HIGH_WORD] = (cell + FIRST_CELL) << CELL_SHIFT;
  words[2 + HIGH_WORD] = (cell + FIRST_CELL + 1) << CELL_SHIFT;
  const code = codeOf(cellEdges[0]);
  cellCodes[cell] = code === codeOf(cellEdges[1]) ? code : STRADDLES;
}

function addCode(sketch: Sketch, code: number): void {
  sketch.count++;
  if (code > 0) addKey(sketch.positive, code - CODE_OF_KEY_0);
  else if (code < 0) addKey(sketch.negative, -code - CODE_OF_KEY_0);
  else sketch.zeros++;
}

/** Up to this many values take less room as a list than as bins. */
const LONGEST_LIST = 96;

/**
 * A sketch for each of many groups, filled a column at a time. Bins of its own would cost a small group more than its
 * values do, so it keeps a linked list of their codes, and borrows bins when it is read.
 */
export class SketchColumn {
  private sizes = new Int32Array(0);
  /** By group: where its newest link is or, once it has outgrown a list, its place in `sketches`. */
  private heads = new Int32Array(0);
  /** Pairs of a code and where the link before it is. */
  private links = new Int32Array(0);
  private linksUsed = 0;
  private readonly sketches: Sketch[] = [];
  private readonly borrowed = new Uint32Array(2 * CODE_OF_KEY_0);

  /** The same as `addToSketch` of each value to the sketch of its group. */
  add(groups: Int32Array, values: Float64Array, groupCount: number): void {
    this.sizes = grown(this.sizes, groupCount);
    this.heads = grown(this.heads, groupCount);
    this.links = grown(this.links, this.linksUsed + 2 * values.length);
    const { sizes, heads, links, sketches } = this;
    const words = wordsOf(values);
    let used = this.linksUsed;
    for (let row = 0; row < values.length; row++) {
      const cell = (words[2 * row + HIGH_WORD] >> CELL_SHIFT) - FIRST_CELL;
      let code = cell >= 0 && cell < CELLS ? cellCodes[cell] : STRADDLES;
      if (code <= STRADDLES) {
        if (code === UNASKED) askAboutCell(cell);
        if (!Number.isFinite(values[row])) continue;
        code = codeOf(values[row]) | 0;
      }
      const group = groups[row];
      if (sizes[group] < LONGEST_LIST) {
        links[used] = code;
        links[used + 1] = heads[group];
        heads[group] = used;
        used += 2;
        sizes[group]++;
      } else {
        if (sizes[group] === LONGEST_LIST) this.giveBins(group);
        addCode(sketches[heads[group]], code);
      }
    }
    this.linksUsed = used;
  }

  private sketchOfList(group: number): Sketch {
    const sketch = createSketch();
    for (let left = this.sizes[group], link = this.heads[group]; left > 0; left--, link = this.links[link + 1]) {
      addCode(sketch, this.links[link]);
    }
    return sketch;
  }

  private giveBins(group: number): void {
    this.heads[group] = this.sketches.push(this.sketchOfList(group)) - 1;
    this.sizes[group]++;
  }

  /** The same as `quantileOf` the group's sketch. */
  quantile(group: number, q: number): number {
    const { links, borrowed } = this;
    const size = group < this.sizes.length ? this.sizes[group] : 0;
    if (size === 0) return Number.NaN;
    if (size > LONGEST_LIST) return quantileOf(this.sketches[this.heads[group]], q);
    let low = borrowed.length;
    let high = 0;
    let zeros = 0;
    for (let left = size, link = this.heads[group]; left > 0; left--, link = links[link + 1]) {
      const code = links[link];
      if (code === 0) zeros++;
      else {
        if (code < low) low = code;
        if (code > high) high = code;
        if (code > 0) borrowed[code]++;
      }
    }
    const counts = borrowed.subarray(Math.max(0, low), high + 1);
    const positive = { offset: low - CODE_OF_KEY_0, counts, total: size - zeros };
    const sketch = low < 0 ? this.sketchOfList(group) : { count: size, zeros, positive, negative: NO_BINS };
    const value = quantileOf(sketch, q);
    counts.fill(0);
    return value;
  }
}
