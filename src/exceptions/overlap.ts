/**
 * Counts each event once where inputs overlap. Two exports of one log hold the same events, and two pods' logs do not,
 * though both may give the same service, version and minute. So a count keeps the smallest hashes of its events, and
 * the share of those that two counts have in common is the share of their events (a bottom-k sketch).
 */

export interface Counted {
  count: number;
  /** Ascending. An event with no time has none, since nothing shows that it is a copy. */
  hashes: number[];
}

/** Copies and unrelated inputs always count exactly. A partial overlap does too up to this many events, and then it is estimated. */
const MAX_HASHES = 128;
const HASHED_CHARS = 300;
export const NOTHING: Counted = { count: 0, hashes: [] };

const ascending = (a: number, b: number): number => a - b;

/** 30 bits, which stay a small integer. */
export function eventHash(time: number, text: string, seed = 0): number {
  let hash = Math.imul(seed ^ text.length, 0x85ebca6b) ^ Math.imul(time / 1000, 0x9e3779b1) ^ ((time % 1000) * 1000);
  const end = Math.min(text.length, HASHED_CHARS);
  for (let at = 0; at < end; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  return Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35) >>> 2;
}

/** The events of both. Equal events within one input are all real, so a hash is matched only as often as both have it. */
export function union(a: Counted, b: Counted): Counted {
  if (a.count === 0 || b.count === 0) return a.count === 0 ? b : a;
  const bound = Math.min(...[a, b].map(({ hashes }) => hashes[MAX_HASHES - 1] ?? Number.POSITIVE_INFINITY));
  const [left, right] = [a, b].map(({ hashes }) => hashes.filter((hash) => hash <= bound));
  const hashes: number[] = [];
  for (let [i, j] = [0, 0]; i < left.length || j < right.length; ) {
    const least = Math.min(left[i] ?? Number.POSITIVE_INFINITY, right[j] ?? Number.POSITIVE_INFINITY);
    if (left[i] === least) i++;
    if (right[j] === least) j++;
    hashes.push(least);
  }
  const compared = left.length + right.length;
  const sum = a.count + b.count;
  const shared = (compared - hashes.length) * (Number.isFinite(bound) ? sum / compared : 1);
  // All of the smaller input's hashes are in the other: it is a part of that one.
  const isPart =
    hashes.length < compared && hashes.length === Math.max(left.length, right.length) && Number.isFinite(bound);
  return {
    count: Math.max(a.count, b.count, isPart ? 0 : Math.round(sum - shared)),
    hashes: hashes.slice(0, MAX_HASHES),
  };
}

/** Counts events that come input by input. */
export class Counter {
  private earlier = NOTHING;
  private input = -1;
  private count = 0;
  private hashes: number[] = [];
  private bound = Number.POSITIVE_INFINITY;

  add(input: number, hash: number | undefined): void {
    if (input !== this.input && this.count > 0) this.total();
    this.input = input;
    this.count++;
    if (hash === undefined || hash > this.bound || this.hashes.push(hash) < 2 * MAX_HASHES) return;
    this.hashes.sort(ascending).length = MAX_HASHES;
    this.bound = this.hashes[MAX_HASHES - 1];
  }

  /** Ends the current input. */
  total(): Counted {
    this.earlier = union(this.earlier, { count: this.count, hashes: this.hashes.sort(ascending).slice(0, MAX_HASHES) });
    [this.count, this.hashes, this.bound] = [0, [], Number.POSITIVE_INFINITY];
    return this.earlier;
  }
}
