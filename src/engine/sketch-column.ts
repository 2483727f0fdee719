/** A sketch for each of many groups, filled a column at a time. It gives exactly what sketch.ts does. */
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
import { grown, HIGH_WORD, wordsOf } from './typed-arrays.js';

/**
 * A logarithm costs more than all the rest of adding a value. So doubles from 2^-32 to 2^32 are cut into cells by their
 * exponent and first ten bits, and the mapping is asked once for each cell. One cell in 30 straddles two bins.
 */
const CELL_SHIFT = 10;
const FIRST_CELL = (1023 - 32) << 10;
const CELLS = 64 << 10;
const UNASKED = 0;
const STRADDLES = 1;
const cellCodes = new Int32Array(CELLS);
const cellEdges = new Float64Array(2);

function askAboutCell(cell: number): void {
  const words = wordsOf(cellEdges);
  words[HIGH_WORD] = (cell + FIRST_CELL) << CELL_SHIFT;
  words[2 + HIGH_WORD] = (cell + FIRST_CELL + 1) << CELL_SHIFT;
  const code = codeOf(cellEdges[0]);
  cellCodes[cell] = code === codeOf(cellEdges[1]) ? code : STRADDLES;
}

const NO_CODE = 0x7fffffff >> 1;

/** NaN and the infinities get NO_CODE. */
function writeCodes(values: Float64Array, codes: Int32Array): void {
  const words = wordsOf(values);
  const table = cellCodes;
  const high = HIGH_WORD;
  for (let row = 0; row < values.length; row++) {
    const cell = (words[2 * row + high] >> CELL_SHIFT) - FIRST_CELL;
    let code = cell >= 0 && cell < CELLS ? table[cell] : STRADDLES;
    if (code <= STRADDLES) {
      if (code === UNASKED) askAboutCell(cell);
      code = Number.isFinite(values[row]) ? codeOf(values[row]) : NO_CODE;
    }
    codes[row] = code;
  }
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
const MOST_BLOCKS = 6;

const listed = new Int32Array(BLOCK * MOST_BLOCKS);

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
  private blocks = new Int32Array(0);
  private blocksUsed = 0;
  private readonly freeBlocks: number[] = [];
  /** Zeros and negative values from full lists, which would stretch the bins too far. */
  private readonly notPositive = new Map<number, Sketch>();
  private codes = new Int32Array(0);

  /** The same as `addToSketch` of each value to the sketch of its group. */
  add(groups: Int32Array, values: Float64Array, groupCount: number): void {
    this.fields = grown(this.fields, FIELDS * groupCount);
    this.codes = grown(this.codes, values.length);
    writeCodes(values, this.codes);
    for (let row = this.count(groups, 0); row < groups.length; row = this.count(groups, row))
      this.extendList(groups[row]);
  }

  /** Counts rows until one needs a new block, and says which. With no call in it, the loop keeps all in registers. */
  private count(groups: Int32Array, from: number): number {
    const { fields, codes, bins, blocks } = this;
    for (let row = from; row < groups.length; row++) {
      const at = FIELDS * groups[row];
      const bin = codes[row] - fields[at + LOW];
      if (bin >= 0 && bin < fields[at + WIDTH]) bins[fields[at + BINS] + bin]++;
      else if (codes[row] !== NO_CODE) {
        const end = fields[at + END];
        if ((end & (BLOCK - 1)) === 0) return row;
        blocks[end] = codes[row];
        fields[at + END] = end + 1;
      }
    }
    return groups.length;
  }

  private extendList(group: number): void {
    const at = FIELDS * group;
    let length = 0;
    for (let end = this.fields[at + END]; end > 0; end = this.blocks[end - BLOCK]) length++;
    if (length === MOST_BLOCKS) this.binList(group);
    const block = this.freeBlocks.pop() ?? BLOCK * this.blocksUsed++;
    if (block >= this.blocks.length) this.blocks = grown(this.blocks, block + BLOCK);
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

  private binList(group: number): void {
    const { fields } = this;
    const at = FIELDS * group;
    const length = this.readList(group);
    for (let end = fields[at + END]; end > 0; end = this.blocks[end - BLOCK]) this.freeBlocks.push(end - BLOCK);
    fields[at + END] = 0;
    let low = NO_CODE;
    let high = 0;
    for (let index = 0; index < length; index++) {
      if (listed[index] > 0) low = Math.min(low, listed[index]);
      high = Math.max(high, listed[index]);
    }
    if (high > 0) this.cover(at, low, high);
    for (let index = 0; index < length; index++) {
      if (listed[index] > 0) this.bins[fields[at + BINS] + listed[index] - fields[at + LOW]]++;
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
    this.bins = grown(this.bins, this.binsUsed + end - low);
    if (oldWidth > 0) this.bins.copyWithin(this.binsUsed + oldLow - low, oldStart, oldStart + oldWidth);
    fields[at + LOW] = low;
    fields[at + WIDTH] = end - low;
    fields[at + BINS] = this.binsUsed;
    this.binsUsed += end - low;
  }

  /** The same as `quantileOf` the group's sketch. */
  quantile(group: number, q: number): number {
    const { fields } = this;
    const at = FIELDS * group;
    if (at >= fields.length) return Number.NaN;
    const others = this.notPositive.get(group);
    if (fields[at + WIDTH] === 0 && !others) {
      const length = this.readList(group);
      return length === 0 ? Number.NaN : valueOfCode(listedAt(length, Math.floor(q * (length - 1))));
    }
    const counts = new Uint32Array(this.bins.buffer, 4 * fields[at + BINS], fields[at + WIDTH]).slice();
    const sketch = createSketch();
    for (let bin = 0; bin < counts.length; bin++) sketch.count += counts[bin];
    sketch.positive = { offset: fields[at + LOW] - CODE_OF_KEY_0, counts, total: sketch.count };
    for (let index = this.readList(group) - 1; index >= 0; index--) addCode(sketch, listed[index]);
    if (others) mergeSketch(sketch, others);
    return quantileOf(sketch, q);
  }
}
