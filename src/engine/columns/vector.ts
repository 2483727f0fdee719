/** Columns of values, and the chunks of rows in which they pass from one operator to the next. */
import { sequence } from '../../common/typed-arrays.js';
import type { Runs } from '../time/windows.js';
import { type Dictionary, dictionaryOf, NULL_SIZE, packedOf, textAt } from './dictionary.js';

/** Row `i` is the dictionary's entry `codes[i]`. The dictionary may repeat itself, and may hold text that no row uses. */
export interface TextVector {
  codes: Int32Array;
  dictionary: Dictionary;
}

/** Everything but text is doubles, with NaN for NULL and 1 for true. A vector is never changed once it is made. */
export type Vector = Float64Array | TextVector;

export type Value = number | string | null;

/** Small enough for a chunk's working vectors to stay in the processor's cache. */
export const CHUNK_ROWS = 16_384;

export function lengthOf(vector: Vector): number {
  return vector instanceof Float64Array ? vector.length : vector.codes.length;
}

export function valueAt(vector: Vector, row: number): Value {
  if (vector instanceof Float64Array) return Number.isNaN(vector[row]) ? null : vector[row];
  return textAt(vector.dictionary, vector.codes[row]);
}

/** 1 for each row that is NULL, and 0 for the others. */
export function nullsOf(vector: Vector): Float64Array {
  const nulls = new Float64Array(lengthOf(vector));
  if (vector instanceof Float64Array) {
    for (let row = 0; row < nulls.length; row++) nulls[row] = +Number.isNaN(vector[row]);
  } else {
    const { sizes } = packedOf(vector.dictionary);
    for (let row = 0; row < nulls.length; row++) nulls[row] = +(sizes[vector.codes[row]] === NULL_SIZE);
  }
  return nulls;
}

export function textVector(texts: readonly (string | null)[]): TextVector {
  return { codes: sequence(texts.length), dictionary: dictionaryOf(texts) };
}

export function vectorOf(values: readonly Value[], isText: boolean): Vector {
  return isText
    ? textVector(values as (string | null)[])
    : Float64Array.from(values, (value) => (value ?? Number.NaN) as number);
}

export function repeated(value: Value, isText: boolean, length: number): Vector {
  if (isText) return { codes: new Int32Array(length), dictionary: dictionaryOf([value as string | null]) };
  return new Float64Array(length).fill((value ?? Number.NaN) as number);
}

export function slice(vector: Vector, from: number, to: number): Vector {
  if (vector instanceof Float64Array) return vector.subarray(from, to);
  return { codes: vector.codes.subarray(from, to), dictionary: vector.dictionary };
}

export function take(vector: Vector, rows: Int32Array): Vector {
  if (vector instanceof Float64Array) {
    const taken = new Float64Array(rows.length);
    for (let index = 0; index < rows.length; index++) taken[index] = vector[rows[index]];
    return taken;
  }
  return { codes: takeIntegers(vector.codes, rows), dictionary: vector.dictionary };
}

export function takeIntegers(integers: Int32Array, rows: Int32Array): Int32Array {
  const taken = new Int32Array(rows.length);
  for (let index = 0; index < rows.length; index++) taken[index] = integers[rows[index]];
  return taken;
}

/** What an operator can learn about a chunk without reading a column. */
export interface Hints {
  /** One of the columns, as runs. */
  runs?: Runs & { id: number };
  /** Limits that none of a column's numbers lies outside. */
  limits?(id: number): [min: number, max: number] | null;
  /** Neither this chunk nor a later one has an earlier time in this column. */
  watermark?: { id: number; time: number };
}

/**
 * Rows whose columns, known by id, are worked out when first asked for: one that nothing reads costs nothing.
 * A chunk is only lent. Its memory may be used again once the next is asked for, so whatever is kept must be copied.
 */
export class Chunk {
  private readonly made = new Map<number, Vector>();

  constructor(
    readonly length: number,
    private readonly make: (id: number) => Vector,
    readonly hints: Hints = {},
  ) {}

  static of(length: number, columns: readonly { id: number }[], vectors: readonly Vector[]): Chunk {
    return new Chunk(length, (id) => vectors[columns.findIndex((column) => column.id === id)]);
  }

  column(id: number): Vector {
    const vector = this.made.get(id) ?? this.make(id);
    this.made.set(id, vector);
    return vector;
  }

  pick(rows: Int32Array): Chunk {
    return new Chunk(rows.length, (id) => take(this.column(id), rows), { ...this.hints, runs: undefined });
  }

  /** `pick` for rows that ascend without repeating. */
  keep(rows: Int32Array): Chunk {
    return rows.length === this.length ? this : this.pick(rows);
  }

  slice(from: number, to: number): Chunk {
    const end = Math.min(to, this.length);
    if (end - from === this.length) return this;
    return new Chunk(end - from, (id) => slice(this.column(id), from, end), { ...this.hints, runs: undefined });
  }

  *pieces(): Generator<Chunk> {
    for (let from = 0; from < this.length; from += CHUNK_ROWS) yield this.slice(from, from + CHUNK_ROWS);
  }
}
