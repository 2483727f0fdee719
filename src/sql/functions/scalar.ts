/** How scalar functions are declared, and how one that is written for a single row runs over vectors. */

import { textVector, type Value, type Vector, valueAt } from '../../engine/columns/vector.js';
import type { Type } from '../values.js';

/** `any` parameters take one type between them, which is also what `any` returns. `shown` is anything, as text. */
export type Parameter = Type | 'any' | 'shown';

export interface Signature {
  parameters: Parameter[];
  /** How many of them must be given. */
  required: number;
  /** Whether the last may be repeated. */
  repeats: boolean;
  returns: Type | 'any';
}

export interface Scalar {
  run(args: Vector[], length: number, returns: Type): Vector;
  /** For a condition: writes the rows for which it holds, and says how many, with no vector of answers. */
  select?(args: Vector[], rows: Int32Array): number;
}

export type Overload = Signature & Scalar;
export type Library = Record<string, Overload[]>;

/** Reads `text integer integer? -> text`, where `?` marks an optional parameter and `+` one that repeats. */
export function signature(text: string): Signature {
  const [given, returns] = text.split(' -> ');
  const words = given.split(' ').filter(Boolean);
  return {
    parameters: words.map((word) => word.replace(/[?+]$/, '') as Parameter),
    required: words.filter((word) => !word.endsWith('?')).length,
    repeats: given.endsWith('+'),
    returns: returns as Type,
  };
}

type RowFunction = (...args: never[]) => Value | boolean;

function overNumbers(call: (...args: number[]) => Value | boolean, a: Float64Array, b?: Float64Array): Float64Array {
  const out = new Float64Array(a.length);
  for (let row = 0; row < out.length; row++) {
    if (Number.isNaN(a[row]) || (b && Number.isNaN(b[row]))) out[row] = Number.NaN;
    else out[row] = +((b ? call(a[row], b[row]) : call(a[row])) ?? Number.NaN);
  }
  return out;
}

function overRows(declared: string, ofRow: RowFunction, skipsNulls: boolean): Overload {
  const call = ofRow as (...args: Value[]) => Value | boolean;
  return {
    ...signature(declared),
    run(args: Vector[], length: number, returns: Type): Vector {
      const [a, b = a] = args;
      if (
        skipsNulls &&
        returns !== 'text' &&
        args.length <= 2 &&
        a instanceof Float64Array &&
        b instanceof Float64Array
      ) {
        return overNumbers(call, a, args.length === 2 ? b : undefined);
      }
      const values: Value[] = args.map(() => null);
      const resultAt = (row: number): Value | boolean => {
        for (let index = 0; index < args.length; index++) {
          values[index] = valueAt(args[index], row);
          if (skipsNulls && values[index] === null) return null;
        }
        if (values.length === 1) return call(values[0]);
        return values.length === 2 ? call(values[0], values[1]) : call(...values);
      };
      if (returns === 'text') {
        const texts = new Array<string | null>(length);
        for (let row = 0; row < length; row++) texts[row] = resultAt(row) as string | null;
        return textVector(texts);
      }
      const numbers = new Float64Array(length);
      for (let row = 0; row < length; row++) numbers[row] = Number(resultAt(row) ?? Number.NaN);
      return numbers;
    },
  };
}

/** A function of one row's values that sees NULL for itself. */
export function seeingNulls(declared: string, ofRow: RowFunction): Overload {
  return overRows(declared, ofRow, false);
}

/** A function of one row's values that gives NULL when any of them is NULL. */
export function byRow(declared: string, ofRow: RowFunction): Overload {
  return overRows(declared, ofRow, true);
}

/** A function with a loop of its own, which is several times faster than a call for each row. */
export function byColumn(declared: string, fill: (out: Float64Array, ...args: Float64Array[]) => void): Overload {
  return {
    ...signature(declared),
    run(args: Vector[], length: number): Vector {
      const out = new Float64Array(length);
      fill(out, ...(args as Float64Array[]));
      return out;
    },
  };
}

/** Patterns and paths are nearly always constants, so preparing the latest again is all that need be avoided. */
export function rememberLast<Prepared>(
  prepare: (text: string, option: string) => Prepared,
): (text: string, option?: string) => Prepared {
  let last: { text: string; option: string; prepared: Prepared } | undefined;
  return (text, option = '') => {
    if (last?.text !== text || last.option !== option) last = { text, option, prepared: prepare(text, option) };
    return last.prepared;
  };
}
