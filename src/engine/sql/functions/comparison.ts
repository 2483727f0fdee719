import { compareText } from '../../robust.js';
import { type Value, type Vector, valueAt } from '../vector.js';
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

function comparison(selector: Selector, ofTexts: (a: string, b: string) => boolean): Overload[] {
  const numeric = byColumn('any any -> boolean', (out, a, b) => {
    for (let row = 0; row < out.length; row++) if (Number.isNaN(a[row]) || Number.isNaN(b[row])) out[row] = Number.NaN;
    const rows = new Int32Array(out.length);
    for (let index = selector(a, b, rows) - 1; index >= 0; index--) out[rows[index]] = 1;
  });
  return [
    byRow('text text -> boolean', ofTexts),
    { ...numeric, select: ([a, b], rows) => selector(a as Float64Array, b as Float64Array, rows) },
  ];
}

/** Of two values of one type, neither of them NULL. */
export function compareValues(a: Value, b: Value): number {
  return typeof a === 'string' ? compareText(a, b as string) : (a as number) - (b as number) || 0;
}

function extreme(sign: number): Overload[] {
  const better = (best: Value, value: Value): Value =>
    best === null || (value !== null && sign * compareValues(value, best) > 0) ? value : best;
  return [seeingNulls('any+ -> any', (...values: Value[]) => values.reduce(better))];
}

/** `x IN (…)`. With a NULL in the list, what is not found might still be there, so the answer is NULL. */
export function membership(values: readonly Value[]): Scalar {
  const members = new Set(values);
  const otherwise = members.has(null) ? null : false;
  // With an empty subquery not even NULL is in doubt.
  if (members.size === 0) return seeingNulls('any -> boolean', () => false);
  return byRow('any -> boolean', (value: Value) => members.has(value) || otherwise);
}

export const COMPARISONS: Library = {
  '=': comparison(equal, (a, b) => a === b),
  '<>': comparison(unequal, (a, b) => a !== b),
  '<': comparison(less, (a, b) => a < b),
  '<=': comparison(atMost, (a, b) => a <= b),
  '>': comparison(
    (a, b, rows) => less(b, a, rows),
    (a, b) => a > b,
  ),
  '>=': comparison(
    (a, b, rows) => atMost(b, a, rows),
    (a, b) => a >= b,
  ),
  'is distinct from': [seeingNulls('any any -> boolean', (a: Value, b: Value) => a !== b)],
  'is null': [
    {
      ...signature('any -> boolean'),
      run([vector]: Vector[], length: number): Vector {
        const out = new Float64Array(length);
        for (let row = 0; row < length; row++) out[row] = +(valueAt(vector, row) === null);
        return out;
      },
    },
  ],
  not: [
    byColumn('boolean -> boolean', (out, a) => {
      for (let row = 0; row < out.length; row++) out[row] = 1 - a[row];
    }),
  ],
  greatest: extreme(1),
  least: extreme(-1),
};
