/** Sorts texts by their bytes, with a radix sort that starts at the first. */
import {
  compareEntries,
  type Dictionary,
  NULL_SIZE,
  type PackedTexts,
  packedOf,
  sharedBytes,
} from '../../engine/columns/dictionary.js';

/** Up to this many texts are sorted by comparing them. */
const FEW = 10;
/** A bucket for the texts that have ended, then one for each byte. */
const BUCKETS = 257;

/** Puts `order` in order, and gives each code the place of the first text that is the same. */
class TextSort {
  private readonly spare: Int32Array;
  private readonly buckets: Uint16Array;
  private readonly ends = new Int32Array(BUCKETS);
  /** Stretches of `order` to sort: from, to, and how many bytes their texts are known to share. */
  private readonly waiting: [number, number, number][] = [];

  constructor(
    private readonly packed: PackedTexts,
    private readonly order: Int32Array,
    private readonly ranks: Float64Array,
  ) {
    this.spare = new Int32Array(order.length);
    this.buckets = new Uint16Array(order.length);
  }

  run(): void {
    this.sort(0, this.order.length, 0);
    for (let next = this.waiting.pop(); next; next = this.waiting.pop()) this.split(next[0], next[1], next[2]);
  }

  private sort(from: number, to: number, depth: number): void {
    if (to - from > FEW) {
      this.waiting.push([from, to, depth]);
      return;
    }
    const { packed, order, ranks } = this;
    for (let next = from + 1; next < to; next++) {
      const code = order[next];
      let at = next;
      for (; at > from && compareEntries(packed, order[at - 1], packed, code, depth) > 0; at--)
        order[at] = order[at - 1];
      order[at] = code;
    }
    for (let at = from; at < to; at++) {
      const isSame = at > from && compareEntries(packed, order[at - 1], packed, order[at], depth) === 0;
      ranks[order[at]] = isSame ? ranks[order[at - 1]] : at;
    }
  }

  /** How many bytes all of these texts share. */
  private sharedPrefix(from: number, to: number, known: number): number {
    const { order } = this;
    const { words, starts, sizes } = this.packed;
    const first = starts[order[from]] + known;
    let shared = sizes[order[from]] - known;
    for (let at = from + 1; at < to && shared > 0; at++) {
      shared = sharedBytes(words, first, words, starts[order[at]] + known, Math.min(shared, sizes[order[at]] - known));
    }
    return known + shared;
  }

  /** Parts a stretch by the first byte in which its texts differ. */
  private split(from: number, to: number, known: number): void {
    const { order, spare, buckets, ends, ranks } = this;
    const { bytes, starts, sizes } = this.packed;
    const depth = this.sharedPrefix(from, to, known);
    for (let at = from; at < to; at++) {
      const code = order[at];
      spare[at] = code;
      buckets[at] = depth < sizes[code] ? bytes[starts[code] + depth] + 1 : 0;
    }
    let [low, high] = [BUCKETS, 0];
    for (let at = from; at < to; at++) {
      ends[buckets[at]]++;
      low = Math.min(low, buckets[at]);
      high = Math.max(high, buckets[at]);
    }
    for (let bucket = low, start = from; bucket <= high; bucket++) {
      const count = ends[bucket];
      ends[bucket] = start;
      start += count;
    }
    for (let at = from; at < to; at++) order[ends[buckets[at]]++] = spare[at];
    for (let bucket = low, start = from; bucket <= high; bucket++) {
      if (bucket === 0) for (let at = start; at < ends[0]; at++) ranks[order[at]] = start;
      else if (ends[bucket] > start) this.sort(start, ends[bucket], depth + 1);
      start = ends[bucket];
      ends[bucket] = 0;
    }
  }
}

/** A number for each entry, which orders as its text does by code point. NaN for NULL. */
export function textRanks(dictionary: Dictionary): Float64Array {
  const packed = packedOf(dictionary);
  const order = new Int32Array(dictionary.length);
  let count = 0;
  for (let code = 0; code < order.length; code++) if (packed.sizes[code] !== NULL_SIZE) order[count++] = code;
  const ranks = new Float64Array(dictionary.length).fill(Number.NaN);
  new TextSort(packed, order.subarray(0, count), ranks).run();
  return ranks;
}
