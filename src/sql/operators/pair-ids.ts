/** Combines the ids of two key columns into one, for grouping and joining by several. */
import { grown } from '../../common/typed-arrays.js';
import { NONE } from '../text-ids.js';

const RECENT_PAIRS = 4096;

/** A hash table from two integers to an id, with open addressing. A slot is the two, then the id plus one. */
export class PairIds {
  size = 0;
  private slots = new Int32Array(3 << 10);
  private bits = 10;
  private hashed = 0;
  /** By the greater of two ids, the first pair that had it, laid out as a slot is. */
  private firsts = new Int32Array(0);
  /** Small ids, such as a window's and a service's, seldom collide here, so finding them again takes no search. */
  private readonly recent = new Int32Array(4 * RECENT_PAIRS).fill(NONE);

  private slotOf(a: number, b: number): number {
    const { slots, bits } = this;
    // Ids that differ only in their last bits tend to come together, so they share a stretch of memory.
    const hash = Math.imul(Math.imul(a >> 3, 0x85ebca6b) ^ Math.imul(b >> 3, 0xc2b2ae35) ^ (b >> 19), 0x9e3779b1);
    let slot = ((hash >>> (32 - bits)) + (a & 7) + ((b & 7) << 3)) & ((1 << bits) - 1);
    const step = (hash & 0xffff) | 65;
    while (slots[3 * slot + 2] !== 0 && (slots[3 * slot] !== a || slots[3 * slot + 1] !== b)) {
      slot = (slot + step) & ((1 << bits) - 1);
    }
    return 3 * slot;
  }

  private put(slot: number, a: number, b: number, idPlusOne: number): void {
    this.slots[slot] = a;
    this.slots[slot + 1] = b;
    this.slots[slot + 2] = idPlusOne;
  }

  private add(slot: number, a: number, b: number): number {
    this.put(slot, a, b, ++this.size);
    if (2 * ++this.hashed > 1 << this.bits) {
      const old = this.slots;
      this.slots = new Int32Array(3 << ++this.bits);
      for (let at = 0; at < old.length; at += 3) {
        if (old[at + 2] !== 0) this.put(this.slotOf(old[at], old[at + 1]), old[at], old[at + 1], old[at + 2]);
      }
    }
    return this.size - 1;
  }

  idOf(a: number, b: number, adds: boolean): number {
    const slot = this.slotOf(a, b);
    const id = this.slots[slot + 2] - 1;
    return id === NONE && adds ? this.add(slot, a, b) : id;
  }

  /**
   * In place of `idOf`, for two ids that count from 0. Where one key is nearly unique, as `span_id` is beside
   * `trace_id`, each of its ids has one pair, and so finding that takes no hashing.
   */
  ofIds(a: number, b: number, adds: boolean): number {
    const at = 3 * Math.max(a, b);
    if (at + 3 > this.firsts.length) this.firsts = grown(this.firsts, at + 3);
    const { firsts } = this;
    if (firsts[at + 2] !== 0)
      return firsts[at] === a && firsts[at + 1] === b ? firsts[at + 2] - 1 : this.idOf(a, b, adds);
    if (!adds) return NONE;
    firsts[at] = a;
    firsts[at + 1] = b;
    firsts[at + 2] = ++this.size;
    return this.size - 1;
  }

  /** Replaces each of `ids` by the id of its pair with the same row of `others`. */
  combine(ids: Int32Array, others: Int32Array, adds: boolean): void {
    const { recent } = this;
    for (let row = 0; row < ids.length; row++) {
      const a = ids[row];
      const b = others[row];
      const at = ((Math.imul(a, 257) + b) & (RECENT_PAIRS - 1)) << 2;
      if (recent[at] === a && recent[at + 1] === b) {
        ids[row] = recent[at + 2];
        continue;
      }
      ids[row] = (a | b) < 0 ? NONE : this.ofIds(a, b, adds);
      recent[at] = a;
      recent[at + 1] = b;
      recent[at + 2] = ids[row];
    }
  }
}
