/** Numbers the different combinations of key values 0, 1, 2… in order of appearance, with no object or string per row. */
import { wordsOf } from '../../typed-arrays.js';
import type { TextVector, Vector } from '../vector.js';

/**
 * `group`: NULL is a value like any other. `index`: it equals nothing, so its row gets -1.
 * `probe`: as `index`, and a combination that has not been seen gets -1 too. Nothing may be added after it.
 */
export type KeyUse = 'group' | 'index' | 'probe';

const NONE = -1;
const UNTRANSLATED = -2;
const RECENT_PAIRS = 4096;

/** A hash table from two integers to an id, with open addressing. A slot is the two, then the id plus one. */
class PairIds {
  size = 0;
  private slots = new Int32Array(3 << 10);
  private bits = 10;
  /** Small ids, such as a window's and a service's, seldom collide here, so finding them again takes no search. */
  private readonly recent = new Int32Array(4 * RECENT_PAIRS).fill(NONE);

  private slotOf(a: number, b: number): number {
    const { slots, bits } = this;
    let slot = Math.imul(Math.imul(a, 0x85ebca6b) ^ b, 0x9e3779b1) >>> (32 - bits);
    while (slots[3 * slot + 2] !== 0 && (slots[3 * slot] !== a || slots[3 * slot + 1] !== b)) {
      slot = (slot + 1) & ((1 << bits) - 1);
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
    if (2 * this.size > 1 << this.bits) {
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
      ids[row] = (a | b) < 0 ? NONE : this.idOf(a, b, adds);
      recent[at] = a;
      recent[at + 1] = b;
      recent[at + 2] = ids[row];
    }
  }
}

const double = new Float64Array(1);
const doubleWords = wordsOf(double);

/** The ids of one column's values. */
class ValueIds {
  private readonly numbers = new PairIds();
  private readonly texts = new Map<string | null, number>();
  private dictionary?: TextVector['dictionary'];
  private translation = new Int32Array(0);

  get size(): number {
    return this.numbers.size + this.texts.size;
  }

  ofNumbers(values: Float64Array, ids: Int32Array, use: KeyUse): void {
    const adds = use !== 'probe';
    let previous = Number.NaN;
    let id = NONE;
    for (let row = 0; row < values.length; row++) {
      if (values[row] !== previous) {
        previous = values[row];
        // NaN has many bit patterns, and zero has two.
        double[0] = previous + 0;
        if (!Number.isNaN(previous)) id = this.numbers.idOf(doubleWords[0], doubleWords[1], adds);
        else id = use === 'group' ? this.numbers.idOf(-1, -1, adds) : NONE;
      }
      ids[row] = id;
    }
  }

  ofTexts({ codes, dictionary }: TextVector, ids: Int32Array, use: KeyUse): void {
    if (dictionary !== this.dictionary) this.translation = new Int32Array(dictionary.length).fill(UNTRANSLATED);
    this.dictionary = dictionary;
    const { translation } = this;
    for (let row = 0; row < codes.length; row++) {
      let id = translation[codes[row]];
      if (id === UNTRANSLATED) id = translation[codes[row]] = this.ofText(dictionary[codes[row]], use);
      ids[row] = id;
    }
  }

  private ofText(text: string | null, use: KeyUse): number {
    const known = this.texts.get(text);
    if (known !== undefined || use === 'probe' || (text === null && use === 'index')) return known ?? NONE;
    this.texts.set(text, this.texts.size);
    return this.texts.size - 1;
  }
}

export class KeyIds {
  private readonly values: ValueIds[];
  private readonly pairs: PairIds[];
  private ids = new Int32Array(0);
  private others = new Int32Array(0);

  constructor(keyCount: number) {
    this.values = Array.from({ length: keyCount }, () => new ValueIds());
    this.pairs = this.values.slice(1).map(() => new PairIds());
  }

  /** With no keys, every row has the one id 0. */
  get size(): number {
    return (this.pairs.at(-1) ?? this.values.at(0))?.size ?? 1;
  }

  /** The result is overwritten by the next call. */
  idsOf(keys: readonly Vector[], length: number, use: KeyUse): Int32Array {
    if (this.ids.length < length) [this.ids, this.others] = [new Int32Array(length), new Int32Array(length)];
    const ids = this.ids.subarray(0, length);
    keys.forEach((key, index) => {
      const into = index === 0 ? ids : this.others;
      if (key instanceof Float64Array) this.values[index].ofNumbers(key, into, use);
      else this.values[index].ofTexts(key, into, use);
      if (index > 0) this.pairs[index - 1].combine(ids, into, use !== 'probe');
    });
    return ids;
  }

  /** Groups rows, and also gives those at which a combination appears for the first time. */
  group(keys: readonly Vector[], length: number): { ids: Int32Array; firsts: Int32Array } {
    const known = this.size;
    const ids = this.idsOf(keys, length, 'group');
    const firsts = new Int32Array(this.size - known);
    for (let row = 0, found = 0; found < firsts.length; row++) if (ids[row] === known + found) firsts[found++] = row;
    return { ids, firsts };
  }
}
