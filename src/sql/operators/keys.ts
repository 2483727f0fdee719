/** Numbers the different combinations of key values 0, 1, 2… in order of appearance, with no object or string per row. */
import { grown, wordsOf } from '../../common/typed-arrays.js';
import { type Dictionary, NULL_SIZE, packedOf } from '../../engine/columns/dictionary.js';
import type { TextVector, Vector } from '../../engine/columns/vector.js';
import type { Runs } from '../../engine/time/windows.js';
import { NONE, TextIds } from '../text-ids.js';
import { PairIds } from './pair-ids.js';

/**
 * `group`: NULL is a value like any other. `index`: it equals nothing, so its row gets -1.
 * `probe`: as `index`, and a combination that has not been seen gets -1 too. Nothing may be added after it.
 */
export type KeyUse = 'group' | 'index' | 'probe';

interface Grouping {
  ids: Int32Array;
  firsts: Int32Array;
}

const UNTRANSLATED = -2;

const double = new Float64Array(1);
const doubleWords = wordsOf(double);

/** Writes ids until a code has none yet, and says where. With no call in it, the loop stays in registers. */
function translate(codes: Int32Array, translation: Int32Array, ids: Int32Array, from: number, to: number): number {
  for (let row = from; row < to; row++) {
    const id = translation[codes[row]];
    if (id === UNTRANSLATED) return row;
    ids[row] = id;
  }
  return to;
}

/** The row at which each new id, from `known` up to `size`, first appears. */
export function firstRowsOf(ids: Int32Array, known: number, size: number): Int32Array {
  const firsts = new Int32Array(size - known);
  for (let row = 0, found = 0; found < firsts.length; row++) if (ids[row] === known + found) firsts[found++] = row;
  return firsts;
}

/** The ids of one column's values. */
class ValueIds {
  private readonly numbers = new PairIds();
  private readonly texts = new TextIds();
  private dictionary?: Dictionary;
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

  /** Starts on a vector's dictionary, and gives the ids that its codes are known to have. */
  private translationOf(dictionary: Dictionary): Int32Array {
    if (dictionary !== this.dictionary) {
      this.translation = grown(this.translation, dictionary.length).fill(UNTRANSLATED, 0, dictionary.length);
      this.dictionary = dictionary;
    }
    return this.translation;
  }

  /** For grouping. */
  ofCode(dictionary: Dictionary, code: number): number {
    const translation = this.translationOf(dictionary);
    if (translation[code] === UNTRANSLATED) translation[code] = this.texts.idOf(packedOf(dictionary), code, true);
    return translation[code];
  }

  ofTexts({ codes, dictionary }: TextVector, ids: Int32Array, use: KeyUse): void {
    const translation = this.translationOf(dictionary);
    const firstNew = translate(codes, translation, ids, 0, codes.length);
    if (firstNew === codes.length) return;
    const packed = packedOf(dictionary);
    const newCodes = ids.subarray(firstNew);
    let count = 0;
    for (let row = firstNew; row < codes.length; row++) {
      const code = codes[row];
      if (translation[code] !== UNTRANSLATED) continue;
      translation[code] = NONE;
      if (use === 'group' || packed.sizes[code] !== NULL_SIZE) newCodes[count++] = code;
    }
    const newIds = newCodes.slice(0, count);
    this.texts.identify(packed, newIds, use !== 'probe');
    for (let index = 0; index < count; index++) translation[newCodes[index]] = newIds[index];
    translate(codes, translation, ids, firstNew, codes.length);
  }
}

export class KeyIds {
  private readonly values: ValueIds[];
  private readonly pairs: PairIds[];
  private ids = new Int32Array(0);
  private others = new Int32Array(0);
  private groupOfCode = new Int32Array(0);

  constructor(keyCount: number) {
    this.values = Array.from({ length: keyCount }, () => new ValueIds());
    this.pairs = this.values.slice(1).map(() => new PairIds());
  }

  /** With no keys, every row has the one id 0. */
  get size(): number {
    return (this.pairs.at(-1) ?? this.values.at(0))?.size ?? 1;
  }

  private room(length: number): Int32Array {
    if (this.ids.length < length) [this.ids, this.others] = [new Int32Array(length), new Int32Array(length)];
    return this.ids.subarray(0, length);
  }

  /** The result is overwritten by the next call. */
  idsOf(keys: readonly (Vector | Runs)[], length: number, use: KeyUse): Int32Array {
    const ids = this.room(length);
    keys.forEach((key, index) => {
      const into = index === 0 ? ids : this.others;
      if (key instanceof Float64Array) this.values[index].ofNumbers(key, into, use);
      else if ('codes' in key) this.values[index].ofTexts(key, into, use);
      else {
        const runIds = this.runIdsOf(key, index, use);
        for (let run = 0; run < runIds.length; run++)
          into.fill(runIds[run], run > 0 ? key.ends[run - 1] : 0, key.ends[run]);
      }
      if (index > 0) this.pairs[index - 1].combine(ids, into, use !== 'probe');
    });
    return ids;
  }

  private runIdsOf({ values }: Runs, index: number, use: KeyUse): Int32Array {
    const runIds = new Int32Array(values.length);
    this.values[index].ofNumbers(values, runIds, use);
    return runIds;
  }

  /** Groups rows, and also gives those at which a combination appears for the first time. */
  group(keys: readonly (Vector | Runs)[], length: number): Grouping {
    const [runs, text] = [keys.find((key) => 'ends' in key), keys.find((key) => 'codes' in key)];
    if (keys.length === 2 && runs && text) return this.groupTextInRuns(text, runs, keys.indexOf(text));
    const known = this.size;
    const ids = this.idsOf(keys, length, 'group');
    return { ids, firsts: firstRowsOf(ids, known, this.size) };
  }

  /** By service and window, say. Within a run a code always means the same group, so a row costs one lookup. */
  private groupTextInRuns({ codes, dictionary }: TextVector, runs: Runs, textIndex: number): Grouping {
    const ids = this.room(codes.length);
    const texts = this.values[textIndex];
    const runIds = this.runIdsOf(runs, 1 - textIndex, 'group');
    this.groupOfCode = grown(this.groupOfCode, dictionary.length, UNTRANSLATED);
    const { groupOfCode } = this;
    const [pairs] = this.pairs;
    const met = this.others;
    const firsts: number[] = [];
    for (let run = 0, row = 0; run < runIds.length; run++) {
      const end = runs.ends[run];
      let metCount = 0;
      for (
        row = translate(codes, groupOfCode, ids, row, end);
        row < end;
        row = translate(codes, groupOfCode, ids, row, end)
      ) {
        const known = pairs.size;
        const textId = texts.ofCode(dictionary, codes[row]);
        groupOfCode[codes[row]] =
          textIndex === 0 ? pairs.ofIds(textId, runIds[run], true) : pairs.ofIds(runIds[run], textId, true);
        met[metCount++] = codes[row];
        if (pairs.size > known) firsts.push(row);
      }
      while (metCount > 0) groupOfCode[met[--metCount]] = UNTRANSLATED;
    }
    return { ids, firsts: new Int32Array(firsts) };
  }
}
