/** A sketch for each of many groups, filled a column at a time. It gives exactly what sketch.ts does. */

import { grown, HIGH_WORD, wordsOf } from '../../common/typed-arrays.js';
import {
  addCode,
  CODE_OF_KEY_0,
  codeOf,
  createSketch,
  mergeSketch,
  quantileOf,
  type Sketch,
  SLACK,
  valueOfCode,
} from './sketch.js';

/**
 * A logarithm costs more than all the rest of adding a value. So doubles from 2^-32 to 2^32 are cut into cells by their
 * exponent and first six bits, and the next 14 bits are a place in the cell. A cell is narrower than a bin, so its
 * places have one code up to some edge, and the next code after it. A cell's entry is that code, shifted, plus what
 * makes a place past the edge carry into it. Only for a value at the edge itself must the mapping be asked.
 */
const PLACE_BITS = 14;
const LAST_PLACE = (1 << PLACE_BITS) - 1;
const FIRST_CELL = (1023 - 32) << 6;
const CELLS = 64 << 6;
/** 0 until a value first falls in the cell. */
const cellEntries = new Int32Array(CELLS);
const double = new Float64Array(1);

/** The code of any double with this high word, or 0 where the cells cannot tell. */
const codeInCell = (highWord: number): number => {
  const cell = (highWord >> PLACE_BITS) - FIRST_CELL;
  if (cell >>> 0 >= CELLS) return 0;
  const sum = (cellEntries[cell] + (highWord & LAST_PLACE)) | 0;
  return (sum & LAST_PLACE) === LAST_PLACE ? 0 : sum >> PLACE_BITS;
};

function fillCellOf(highWord: number): void {
  const cell = (highWord >> PLACE_BITS) - FIRST_CELL;
  if (cell < 0 || cell >= CELLS || cellEntries[cell] !== 0) return;
  const codeAt = (place: number): number => {
    wordsOf(double)[HIGH_WORD] = (highWord & ~LAST_PLACE) + place;
    return codeOf(double[0]);
  };
  const code = codeAt(0);
  let edge = 0;
  for (let step = 1 << (PLACE_BITS - 1); step > 0; step >>= 1) if (codeAt(edge + step) === code) edge += step;
  cellEntries[cell] = (code << PLACE_BITS) + LAST_PLACE - edge;
}

/** Memory that is never touched costs nothing, while copying does, so these arrays grow in leaps. */
function roomy(pool: Int32Array<ArrayBuffer>, length: number): Int32Array<ArrayBuffer> {
  return length <= pool.length ? pool : grown(pool, Math.min(4 * length, length + 2 ** 25));
}

/** A group's fields: the code of its first bin, how many bins, where they are, and where its list ends. */
const LOW = 0;
const WIDTH = 1;
const BINS = 2;
const END = 3;
const FIELDS = 4;
/** A list is a chain of blocks. Each starts with where the one before it ends, and is 0 for the first. */
const BLOCK = 16;
/** Up to this many blocks take less room than bins would. */
const MAX_BLOCKS = 6;
/** A group has a multiple of this many bins, so that another can often take them over. */
const BIN_STEP = 64;

/** `valueOfCode` takes a power, and many groups share each answer. */
const codeValues = new Float64Array(2 * CODE_OF_KEY_0);
const listed = new Int32Array(BLOCK * MAX_BLOCKS);

/** How many codes the list that ends at `end` has. */
function lengthOfList(blocks: Int32Array, end: number): number {
  let length = 0;
  for (; end > 0; end = blocks[(end - 1) & -BLOCK]) length += (end - 1) & (BLOCK - 1);
  return length;
}

/** A list's p99 is its second greatest. Finding that in place, with no branch, is several times as fast. */
function secondGreatest(blocks: Int32Array, end: number): number {
  let first = -2 * CODE_OF_KEY_0;
  let second = first;
  for (; end > 0; end = blocks[(end - 1) & -BLOCK]) {
    for (let at = ((end - 1) & -BLOCK) + 1; at < end; at++) {
      const code = blocks[at];
      const rise = (code - first) | 0;
      const gain = rise & ~(rise >> 31);
      const secondRise = (code - gain - second) | 0;
      first = (first + gain) | 0;
      second = (second + (secondRise & ~(secondRise >> 31))) | 0;
    }
  }
  return second;
}

/** The code that would be at `rank` if the first `length` of `listed` were sorted. It works from the nearer end. */
function listedAt(length: number, rank: number): number {
  const sign = 2 * rank < length ? 1 : -1;
  const last = sign > 0 ? rank : length - 1 - rank;
  for (let next = 0; next < length; next++) {
    const code = sign * listed[next];
    if (next > last && code >= listed[last]) continue;
    let at = Math.min(next, last);
    for (; at > 0 && listed[at - 1] > code; at--) listed[at] = listed[at - 1];
    listed[at] = code;
  }
  return sign * listed[last];
}

/**
 * Bins would cost a small group more than its values do, so a value with no bin waits in a list. When a list is full,
 * the group's bins are made or widened to take it. All bins share one array, and all lists another.
 */
export class SketchColumn {
  private fields = new Int32Array(0);
  private bins = new Int32Array(0);
  private binsUsed = 0;
  /** Where there are unused bins, by how many steps of them. */
  private readonly freeBins: number[][] = [];
  private blocks = new Int32Array(0);
  private blocksUsed = 0;
  private readonly freeBlocks: number[] = [];
  /** Zeros and negative values from full lists, which would stretch the bins too far. */
  private readonly notPositive = new Map<number, Sketch>();

  /** The same as `addToSketch` of each value to the sketch of its group. */
  add(groups: Int32Array, values: Float64Array, groupCount: number): void {
    this.fields = grown(this.fields, FIELDS * groupCount);
    const words = wordsOf(values).subarray(HIGH_WORD);
    for (let row = 0; row < groups.length; row++) {
      row = this.addUsual(groups, words, row);
      if (row === groups.length || !Number.isFinite(values[row])) continue;
      const code = codeInCell(words[2 * row]);
      if (code === 0) fillCellOf(words[2 * row]);
      this.addOne(groups[row], code || codeOf(values[row]));
    }
  }

  /** Adds rows until one needs more than a lookup, and says which. With no call in it, the loop stays in registers. */
  private addUsual(groups: Int32Array, words: Int32Array, from: number): number {
    const { fields, bins, blocks } = this;
    for (let row = from; row < groups.length; row++) {
      const code = codeInCell(words[row << 1]);
      if (code === 0) return row;
      const at = groups[row] << 2;
      const bin = (code - fields[at | LOW]) | 0;
      if (bin >>> 0 < fields[at | WIDTH] >>> 0) bins[(fields[at | BINS] + bin) | 0]++;
      else {
        const end = fields[at | END];
        if ((end & (BLOCK - 1)) === 0) return row;
        blocks[end] = code;
        fields[at | END] = end + 1;
      }
    }
    return groups.length;
  }

  private addOne(group: number, code: number): void {
    const { fields } = this;
    const at = FIELDS * group;
    if ((fields[at + END] & (BLOCK - 1)) === 0) this.extendList(group);
    const bin = code - fields[at + LOW];
    if (bin >= 0 && bin < fields[at + WIDTH]) this.bins[fields[at + BINS] + bin]++;
    else this.blocks[fields[at + END]++] = code;
  }

  private extendList(group: number): void {
    const at = FIELDS * group;
    if (lengthOfList(this.blocks, this.fields[at + END]) === MAX_BLOCKS * (BLOCK - 1)) this.binList(group);
    const block = this.freeBlocks.pop() ?? BLOCK * this.blocksUsed++;
    this.blocks = roomy(this.blocks, block + BLOCK);
    this.blocks[block] = this.fields[at + END];
    this.fields[at + END] = block + 1;
  }

  /** Copies a group's list into `listed`, and says how long it is. */
  private readList(group: number): number {
    const { blocks, fields } = this;
    let length = 0;
    for (let end = fields[FIELDS * group + END]; end > 0; ) {
      const block = (end - 1) & -BLOCK;
      for (let at = block + 1; at < end; at++) listed[length++] = blocks[at];
      end = blocks[block];
    }
    return length;
  }

  private clearList(at: number): void {
    for (let end = this.fields[at + END]; end > 0; ) {
      const block = (end - 1) & -BLOCK;
      this.freeBlocks.push(block);
      end = this.blocks[block];
    }
    this.fields[at + END] = 0;
  }

  private clearBins(at: number): void {
    const [start, width] = [this.fields[at + BINS], this.fields[at + WIDTH]];
    if (width === 0) return;
    this.bins.fill(0, start, start + width);
    this.freeBins[width / BIN_STEP] ??= [];
    this.freeBins[width / BIN_STEP].push(start);
    this.fields[at + WIDTH] = 0;
  }

  /** Empties a group, and leaves its room to others. */
  clear(group: number): void {
    if (FIELDS * group >= this.fields.length) return;
    this.clearList(FIELDS * group);
    this.clearBins(FIELDS * group);
    if (this.notPositive.size > 0) this.notPositive.delete(group);
  }

  private binList(group: number): void {
    const { fields } = this;
    const at = FIELDS * group;
    const length = this.readList(group);
    this.clearList(at);
    let low = 2 * CODE_OF_KEY_0;
    let high = 0;
    for (let index = 0; index < length; index++) {
      if (listed[index] > 0) low = Math.min(low, listed[index]);
      high = Math.max(high, listed[index]);
    }
    if (high > 0) this.cover(at, low, high);
    const { bins } = this;
    const origin = fields[at + BINS] - fields[at + LOW];
    for (let index = 0; index < length; index++) {
      if (listed[index] > 0) bins[origin + listed[index]]++;
      else {
        const sketch = this.notPositive.get(group) ?? createSketch();
        this.notPositive.set(group, sketch);
        addCode(sketch, listed[index]);
      }
    }
  }

  private cover(at: number, lowCode: number, highCode: number): void {
    const { fields } = this;
    const [oldLow, oldWidth, oldStart] = [fields[at + LOW], fields[at + WIDTH], fields[at + BINS]];
    if (lowCode >= oldLow && highCode < oldLow + oldWidth) return;
    // Growing by at least the old width keeps the room that a drifting group leaves behind to that which it holds.
    const slack = Math.max(SLACK, oldWidth);
    const low = oldWidth > 0 && lowCode >= oldLow ? oldLow : Math.max(1, lowCode - slack);
    const end = highCode < oldLow + oldWidth ? oldLow + oldWidth : highCode + slack;
    const width = Math.ceil((end - low) / BIN_STEP) * BIN_STEP;
    const start = this.freeBins[width / BIN_STEP]?.pop() ?? this.binsUsed;
    this.binsUsed = Math.max(this.binsUsed, start + width);
    this.bins = roomy(this.bins, this.binsUsed);
    if (oldWidth > 0) this.bins.copyWithin(start + oldLow - low, oldStart, oldStart + oldWidth);
    this.clearBins(at);
    fields[at + LOW] = low;
    fields[at + WIDTH] = width;
    fields[at + BINS] = start;
  }

  /** The same as `quantileOf` the group's sketch. */
  quantile(group: number, q: number): number {
    const { fields } = this;
    const at = FIELDS * group;
    if (at >= fields.length) return Number.NaN;
    const others = this.notPositive.size > 0 ? this.notPositive.get(group) : undefined;
    if (fields[at + WIDTH] === 0 && !others) {
      const length = lengthOfList(this.blocks, fields[at + END]);
      if (length === 0) return Number.NaN;
      const rank = Math.floor(q * (length - 1));
      const code =
        rank === length - 2 ? secondGreatest(this.blocks, fields[at + END]) : listedAt(this.readList(group), rank);
      if (code <= 0) return valueOfCode(code);
      codeValues[code] ||= valueOfCode(code);
      return codeValues[code];
    }
    // Every listed code lies outside the bins, so the sketch copies them before it adds one.
    const counts = new Uint32Array(this.bins.buffer, 4 * fields[at + BINS], fields[at + WIDTH]);
    const sketch = createSketch();
    let total = 0;
    for (let bin = 0; bin < counts.length; bin++) total += counts[bin];
    sketch.count = total;
    sketch.positive = { offset: fields[at + LOW] - CODE_OF_KEY_0, counts, total };
    for (let index = this.readList(group) - 1; index >= 0; index--) addCode(sketch, listed[index]);
    if (others) mergeSketch(sketch, others);
    return quantileOf(sketch, q);
  }
}
