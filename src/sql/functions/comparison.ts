/** Comparisons, under SQL's rule that NULL makes the answer unknown. */
import { compareEntries, dictionaryOf, NULL_SIZE, packedOf } from '../../engine/columns/dictionary.js';
import { nullsOf, type TextVector, type Value, type Vector } from '../../engine/columns/vector.js';
import { NONE, TextIds } from '../text-ids.js';
import { byColumn, byRow, type Library, type Overload, type Scalar, seeingNulls, signature } from './scalar.js';

type Selector = (a: Float64Array, b: Float64Array, rows: Int32Array) => number;

// Each has a loop of its own, with no branch in it, so that its speed does not depend on how many rows pass.
const less: Selector = (a, b, rows) => {
  let count = 0;
  for (let row = 0; row < a.length; row++) {
    rows[count] = row;
    count += +(a[row] < b[row]);
  }
  return count;
};

const atMost: Selector = (a, b, rows) => {
  let count = 0;
  for (let row = 0; row < a.length; row++) {
    rows[count] = row;
    count += +(a[row] <= b[row]);
  }
  return count;
};

const equal: Selector = (a, b, rows) => {
  let count = 0;
  for (let row = 0; row < a.length; row++) {
    rows[count] = row;
    count += +(a[row] === b[row]);
  }
  return count;
};

const unequal: Selector = (a, b, rows) => {
  let count = 0;
  for (let row = 0; row < a.length; row++) {
    rows[count] = row;
    count += +(a[row] < b[row]) | +(a[row] > b[row]);
  }
  return count;
};

/** For each row a number that compares with zero as `a` does with `b`. NaN if either is NULL. */
function differencesOf(a: TextVector, b: TextVector): Float64Array {
  const [textsA, textsB] = [packedOf(a.dictionary), packedOf(b.dictionary)];
  const differences = new Float64Array(a.codes.length);
  for (let row = 0; row < differences.length; row++) {
    const hasNull = textsA.sizes[a.codes[row]] === NULL_SIZE || textsB.sizes[b.codes[row]] === NULL_SIZE;
    differences[row] = hasNull ? Number.NaN : compareEntries(textsA, a.codes[row], textsB, b.codes[row]);
  }
  return differences;
}

function numbersOf([a, b]: Vector[]): [Float64Array, Float64Array] {
  if (a instanceof Float64Array) return [a, b as Float64Array];
  return [differencesOf(a, b as TextVector), new Float64Array(a.codes.length)];
}

function comparison(selector: Selector): Overload[] {
  const run = (args: Vector[], length: number): Vector => {
    const [a, b] = numbersOf(args);
    const out = new Float64Array(length);
    for (let row = 0; row < length; row++) if (Number.isNaN(a[row]) || Number.isNaN(b[row])) out[row] = Number.NaN;
    const rows = new Int32Array(length);
    for (let index = selector(a, b, rows) - 1; index >= 0; index--) out[rows[index]] = 1;
    return out;
  };
  return [{ ...signature('any any -> boolean'), run, select: (args, rows) => selector(...numbersOf(args), rows) }];
}

/** Of two values of one type, neither of them NULL. Texts go by code point, where JavaScript's `<` splits an emoji. */
export function compareValues(a: Value, b: Value): number {
  if (typeof a !== 'string' || typeof b !== 'string') return (a as number) - (b as number) || 0;
  let at = 0;
  while (at < a.length && a.charCodeAt(at) === b.charCodeAt(at)) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}

function extreme(sign: number): Overload[] {
  const better = (best: Value, value: Value): Value =>
    best === null || (value !== null && sign * compareValues(value, best) > 0) ? value : best;
  return [seeingNulls('any+ -> any', (...values: Value[]) => values.reduce(better))];
}

function textMembership(texts: string[], otherwise: number): Scalar {
  const members = new TextIds();
  const listed = packedOf(dictionaryOf(texts));
  for (let code = 0; code < texts.length; code++) members.idOf(listed, code, true);
  return {
    run([sought], length): Vector {
      const { codes, dictionary } = sought as TextVector;
      const packed = packedOf(dictionary);
      const out = new Float64Array(length);
      for (let row = 0; row < length; row++) {
        if (packed.sizes[codes[row]] === NULL_SIZE) out[row] = Number.NaN;
        else if (row > 0 && codes[row] === codes[row - 1]) out[row] = out[row - 1];
        else out[row] = members.idOf(packed, codes[row], false) === NONE ? otherwise : 1;
      }
      return out;
    },
  };
}

/** `x IN (…)`. With a NULL in the list, what is not found might still be there, so the answer is NULL. */
export function membership(values: readonly Value[], isText: boolean): Scalar {
  // With an empty subquery not even NULL is in doubt.
  if (values.length === 0) return { run: (_, length) => new Float64Array(length) };
  const otherwise = values.includes(null) ? Number.NaN : 0;
  if (isText)
    return textMembership(
      values.filter((value) => typeof value === 'string'),
      otherwise,
    );
  const members = new Set(values);
  return byRow('any -> boolean', (value: Value) => members.has(value) || otherwise);
}

export const COMPARISONS: Library = {
  '=': comparison(equal),
  '<>': comparison(unequal),
  '<': comparison(less),
  '<=': comparison(atMost),
  '>': comparison((a, b, rows) => less(b, a, rows)),
  '>=': comparison((a, b, rows) => atMost(b, a, rows)),
  'is distinct from': [seeingNulls('any any -> boolean', (a: Value, b: Value) => a !== b)],
  'is null': [{ ...signature('any -> boolean'), run: ([vector]) => nullsOf(vector) }],
  not: [
    byColumn('boolean -> boolean', (out, a) => {
      for (let row = 0; row < out.length; row++) out[row] = 1 - a[row];
    }),
  ],
  greatest: extreme(1),
  least: extreme(-1),
};
