/** Sorts texts by their bytes, with a radix sort that starts at the first. */
import { sequence } from '../../typed-arrays.js';
import { compareEntries, type Dictionary, NULL_SIZE, type PackedTexts, packedOf, sharedBytes } from '../dictionary.js';

/** Up to this many texts are sorted by comparing them. */
const FEW = 24;
/** A bucket for the texts that have ended, then one for each byte. */
const BUCKETS = 257;

/** How many bytes, after the first `depth`, all of these texts share. */
function sharedPrefix({ words, starts, sizes }: PackedTexts, codes: Int32Array, depth: number): number {
  const first = starts[codes[0]] + depth;
  let shared = sizes[codes[0]] - depth;
  for (let index = 1; index < codes.length && shared > 0; index++) {
    const code = codes[index];
    shared = sharedBytes(words, first, words, starts[code] + depth, Math.min(shared, sizes[code] - depth));
  }
  return shared;
}

function sortFew(packed: PackedTexts, order: Int32Array, from: number, to: number, depth: number): void {
  for (let next = from + 1; next < to; next++) {
    const code = order[next];
    let at = next;
    for (; at > from && compareEntries(packed, order[at - 1], packed, code, depth) > 0; at--) order[at] = order[at - 1];
    order[at] = code;
  }
}

function sortCodes(packed: PackedTexts, order: Int32Array): void {
  const { bytes, starts, sizes } = packed;
  const [spare, buckets, ends] = [
    new Int32Array(order.length),
    new Uint16Array(order.length),
    new Int32Array(BUCKETS + 1),
  ];
  /** Stretches of `order`, each with how many bytes its texts are known to share. */
  const waiting = [[0, order.length, 0]];
  for (let next = waiting.pop(); next && order.length > 0; next = waiting.pop()) {
    const [from, to, known] = next;
    const codes = order.subarray(from, to);
    const depth = known + sharedPrefix(packed, codes, known);
    ends.fill(0);
    for (let index = 0; index < codes.length; index++) {
      const code = codes[index];
      spare[index] = code;
      buckets[index] = depth < sizes[code] ? bytes[starts[code] + depth] + 1 : 0;
      ends[buckets[index] + 1]++;
    }
    for (let bucket = 1; bucket < BUCKETS; bucket++) ends[bucket] += ends[bucket - 1];
    for (let index = 0; index < codes.length; index++) codes[ends[buckets[index]]++] = spare[index];
    for (let bucket = 1; bucket < BUCKETS; bucket++) {
      const count = ends[bucket] - ends[bucket - 1];
      if (count > FEW) waiting.push([from + ends[bucket - 1], from + ends[bucket], depth + 1]);
      else if (count > 1) sortFew(packed, codes, ends[bucket - 1], ends[bucket], depth + 1);
    }
  }
}

/** A number for each entry, which orders as its text does by code point. NaN for NULL. */
export function textRanks(dictionary: Dictionary): Float64Array {
  const packed = packedOf(dictionary);
  const order = sequence(dictionary.length).filter((code) => packed.sizes[code] !== NULL_SIZE);
  sortCodes(packed, order);
  const ranks = new Float64Array(dictionary.length).fill(Number.NaN);
  for (let place = 0, rank = 0; place < order.length; place++) {
    if (place > 0 && compareEntries(packed, order[place - 1], packed, order[place]) !== 0) rank++;
    ranks[order[place]] = rank;
  }
  return ranks;
}
