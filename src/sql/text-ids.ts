/** Texts as small integers, so that grouping and joining never make a string. */
import {
  FETCHED_TOGETHER,
  fetched,
  NULL_SIZE,
  type PackedTexts,
  sharedBytes,
  TextPacker,
} from '../engine/columns/dictionary.js';

/** What is not there, or is NULL. */
export const NONE = -1;

function hashOf({ words, starts, sizes }: PackedTexts, code: number): number {
  let hash = sizes[code];
  let at = starts[code];
  const end = at + hash;
  for (; at + 8 <= end; at = (at + 8) | 0) {
    const second = Math.imul(words.getInt32(at + 4, true), 0xc2b2ae35);
    hash = Math.imul(hash ^ words.getInt32(at, true), 0x9e3779b1);
    hash = (((hash << 13) | (hash >>> 19)) + (second ^ (second >>> 15))) | 0;
  }
  for (; at < end; at++) hash = Math.imul(hash ^ words.getUint8(at), 0x9e3779b1);
  return Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
}

const hashes = new Int32Array(FETCHED_TOGETHER);

/** Numbers different texts, NULL among them, 0, 1, 2… A hash table with open addressing, over their bytes. */
export class TextIds {
  private readonly texts = new TextPacker();
  /** A slot is a hash, then the id plus one. */
  private slots = new Int32Array(2 << 6);
  /** Turns a hash into a slot. Taking its first bits keeps the slots in order, so growing reads and writes in order. */
  private shift = 32 - 6;

  get size(): number {
    return this.texts.length;
  }

  /** Replaces each of `codes` by its id. In a large table this is twice as fast as `idOf` for each. */
  identify(from: PackedTexts, codes: Int32Array, adds: boolean): void {
    for (let first = 0; first < codes.length; first += FETCHED_TOGETHER) {
      const count = Math.min(FETCHED_TOGETHER, codes.length - first);
      const { slots, shift } = this;
      for (let index = 0; index < count; index++) hashes[index] = hashOf(from, codes[first + index]);
      let seen = 0;
      for (let index = 0; index < count; index++) seen |= slots[(hashes[index] >>> shift) << 1];
      fetched[0] = seen;
      for (let index = 0; index < count; index++) {
        codes[first + index] = this.idOf(from, codes[first + index], adds, hashes[index]);
      }
    }
  }

  idOf(from: PackedTexts, code: number, adds: boolean, hash = hashOf(from, code)): number {
    const { slots } = this;
    let at = (hash >>> this.shift) << 1;
    for (; slots[at + 1] !== 0; at = (at + 2) & (slots.length - 1)) {
      if (slots[at] === hash && this.isSame(slots[at + 1] - 1, from, code)) return slots[at + 1] - 1;
    }
    if (!adds) return NONE;
    const id = this.texts.add(from, code);
    slots[at] = hash;
    slots[at + 1] = id + 1;
    if (4 * id > slots.length) this.grow();
    return id;
  }

  private isSame(id: number, from: PackedTexts, code: number): boolean {
    const { words, starts, sizes } = this.texts.packed;
    const size = sizes[id];
    if (size !== from.sizes[code]) return false;
    return size === NULL_SIZE || sharedBytes(words, starts[id], from.words, from.starts[code], size) === size;
  }

  private grow(): void {
    const old = this.slots;
    const slots = new Int32Array(2 * old.length);
    const shift = --this.shift;
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue;
      let at = (old[from] >>> shift) << 1;
      while (slots[at + 1] !== 0) at = (at + 2) & (slots.length - 1);
      slots[at] = old[from];
      slots[at + 1] = old[from + 1];
    }
    this.slots = slots;
  }
}
