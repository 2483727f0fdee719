/** Aggregates. Each keeps its state for all groups in a few flat arrays, and takes a column at a time. */

import { grown } from '../../common/typed-arrays.js';
import { nullsOf, type Value, type Vector, valueAt, vectorOf } from '../../engine/columns/vector.js';
import { quantileOfSorted } from '../../engine/series/robust-statistics.js';
import { SketchColumn } from '../../engine/series/sketch-column.js';
import type { AggregateCall, Literal } from '../expression.js';
import { compareValues } from './comparison.js';
import { type Signature, signature } from './scalar.js';

interface Accumulator {
  /** Row `i` of `args` belongs to group `groups[i]`, which is under `groupCount`. */
  add(groups: Int32Array, args: Vector[], groupCount: number): void;
  /** The first `groupCount` groups will get no more rows, so what they hold can be used again. */
  close?(groupCount: number): void;
  finish(groupCount: number): Vector;
}

interface AggregateOverload extends Signature {
  create(call: AggregateCall): Accumulator;
  /** Its second argument is a constant from 0 to 1. */
  takesFraction?: boolean;
}

function byGroup(groupCount: number, resultOf: (group: number) => number): Float64Array {
  const results = new Float64Array(groupCount);
  for (let group = 0; group < groupCount; group++) results[group] = resultOf(group);
  return results;
}

class Count implements Accumulator {
  private counts = new Float64Array(0);

  add(groups: Int32Array, [values]: Vector[], groupCount: number): void {
    this.counts = grown(this.counts, groupCount);
    const { counts } = this;
    const nulls = values && nullsOf(values);
    if (nulls) for (let row = 0; row < groups.length; row++) counts[groups[row]] += 1 - nulls[row];
    else if (groupCount === 1) counts[0] += groups.length;
    else for (let row = 0; row < groups.length; row++) counts[groups[row]]++;
  }

  finish(groupCount: number): Vector {
    return grown(this.counts, groupCount).subarray(0, groupCount);
  }
}

class Sum implements Accumulator {
  /** Each group's sum, then its count. */
  private totals = new Float64Array(0);

  constructor(private readonly result: (sum: number, count: number) => number) {}

  add(groups: Int32Array, args: Vector[], groupCount: number): void {
    this.totals = grown(this.totals, 2 * groupCount);
    const { totals } = this;
    const values = args[0] as Float64Array;
    for (let row = 0; row < groups.length; row++) {
      if (Number.isNaN(values[row])) continue;
      totals[2 * groups[row]] += values[row];
      totals[2 * groups[row] + 1]++;
    }
  }

  finish(groupCount: number): Vector {
    const { totals, result } = this;
    return byGroup(groupCount, (group) =>
      totals[2 * group + 1] > 0 ? result(totals[2 * group], totals[2 * group + 1]) : Number.NaN,
    );
  }
}

/** The greatest number or, with a sign of -1, the least. */
class Extreme implements Accumulator {
  private best = new Float64Array(0);

  constructor(private readonly sign: number) {}

  add(groups: Int32Array, args: Vector[], groupCount: number): void {
    this.best = grown(this.best, groupCount, Number.NaN);
    const { best, sign } = this;
    const values = args[0] as Float64Array;
    for (let row = 0; row < groups.length; row++) {
      if (!(sign * values[row] <= sign * best[groups[row]]) && !Number.isNaN(values[row]))
        best[groups[row]] = values[row];
    }
  }

  finish(groupCount: number): Vector {
    return grown(this.best, groupCount, Number.NaN).subarray(0, groupCount);
  }
}

/** For the rarer aggregates: one state for each group, which `step` moves on for each row with no NULL in it. */
function folding<State>(
  step: (state: State | undefined, value: never, other: never) => State,
  result: (state: State) => Value,
): (call: AggregateCall) => Accumulator {
  return ({ type }) => {
    const states: (State | undefined)[] = [];
    return {
      add(groups, [values, others = values], groupCount): void {
        while (states.length < groupCount) states.push(undefined);
        for (let row = 0; row < groups.length; row++) {
          const value = valueAt(values, row);
          const other = valueAt(others, row);
          if (value !== null && other !== null)
            states[groups[row]] = step(states[groups[row]], value as never, other as never);
        }
      },
      finish(groupCount): Vector {
        const results = Array.from({ length: groupCount }, (_, group) => states[group]);
        return vectorOf(
          results.map((state) => (state === undefined ? null : result(state))),
          type === 'text',
        );
      },
    };
  };
}

function overload(declared: string, create: AggregateOverload['create'], takesFraction = false): AggregateOverload {
  return { ...signature(declared), create, takesFraction };
}

/** The first argument in the row where the last is greatest or, with a sign of -1, least. */
function best(sign: number): AggregateOverload['create'] {
  return folding<{ value: Value; by: Value }>(
    (state, value, by) => (state && sign * compareValues(by, state.by) <= 0 ? state : { value, by }),
    ({ value }) => value,
  );
}

function extreme(sign: number): AggregateOverload[] {
  return [overload('text -> text', best(sign)), overload('any -> any', () => new Extreme(sign))];
}

function argumentOfExtreme(sign: number): AggregateOverload[] {
  return ['number', 'time', 'interval', 'text'].map((by) => overload(`any ${by} -> any`, best(sign)));
}

/** Welford's method, which does not lose the spread of large values. */
function spread(lostDegrees: number, result: (variance: number) => number): AggregateOverload[] {
  const create = folding<{ count: number; mean: number; squares: number }>(
    (state = { count: 0, mean: 0, squares: 0 }, value: number) => {
      const gap = value - state.mean;
      state.mean += gap / ++state.count;
      state.squares += gap * (value - state.mean);
      return state;
    },
    ({ count, squares }) => result(squares / (count - lostDegrees)),
  );
  return [overload('number -> number', create)];
}

const QUANTILE_SHORTHANDS = new Map(
  Object.entries({ median: 0.5, p50: 0.5, p75: 0.75, p90: 0.9, p95: 0.95, p99: 0.99, p999: 0.999 }),
);

function fractionOf({ name, args }: AggregateCall): number {
  return QUANTILE_SHORTHANDS.get(name) ?? ((args[2] as Literal).value as number);
}

/** The heatmap's sketch. */
function sketched(call: AggregateCall): Accumulator {
  const sketches = new SketchColumn();
  const q = fractionOf(call);
  let results = new Float64Array(0);
  let closed = 0;
  const close = (groupCount: number): void => {
    results = grown(results, groupCount);
    for (; closed < groupCount; closed++) {
      results[closed] = sketches.quantile(closed, q);
      sketches.clear(closed);
    }
  };
  return {
    add: (groups, [values], groupCount) => sketches.add(groups, values as Float64Array, groupCount),
    close,
    finish(groupCount): Vector {
      close(groupCount);
      return results.subarray(0, groupCount);
    },
  };
}

function exact(pick: (ascending: Float64Array, q: number) => number): AggregateOverload['create'] {
  return (call) =>
    folding<number[]>(
      (values = [], value: number) => {
        values.push(value);
        return values;
      },
      (values) => pick(new Float64Array(values).sort(), fractionOf(call)),
    )(call);
}

function joining(fixedSeparator?: string): AggregateOverload['create'] {
  return folding<string>(
    (joined, text: string, separator: string) =>
      joined === undefined ? text : joined + (fixedSeparator ?? separator) + text,
    (joined) => joined,
  );
}

const sum = (): Accumulator => new Sum((total) => total);
const mean = (): Accumulator => new Sum((total, count) => total / count);
const average = ['number -> number', 'boolean -> number', 'interval -> interval'].map((declared) =>
  overload(declared, mean),
);
const quantile = [overload('number number -> number', sketched, true)];
const continuous = [overload('number number -> number', exact(quantileOfSorted), true)];
const discrete = [
  overload(
    'number number -> number',
    exact((values, q) => values[Math.max(1, values.length - Math.floor(values.length - q * values.length)) - 1]),
    true,
  ),
];
const first = [
  overload(
    'any -> any',
    folding<Value>(
      (state, value) => state ?? value,
      (value) => value,
    ),
  ),
];

export const AGGREGATES = new Map<string, AggregateOverload[]>(
  Object.entries({
    count: [overload('any? -> integer', () => new Count())],
    count_if: [overload('boolean -> integer', sum)],
    sum: ['integer -> integer', 'number -> number', 'boolean -> integer', 'interval -> interval'].map((declared) =>
      overload(declared, sum),
    ),
    avg: average,
    mean: average,
    min: extreme(-1),
    max: extreme(1),
    bool_and: [overload('boolean -> boolean', () => new Extreme(-1))],
    bool_or: [overload('boolean -> boolean', () => new Extreme(1))],
    ...Object.fromEntries(
      [...QUANTILE_SHORTHANDS.keys()].map((name) => [name, [overload('number -> number', sketched)]]),
    ),
    quantile,
    approx_quantile: quantile,
    median: [overload('number -> number', exact(quantileOfSorted))],
    quantile_cont: continuous,
    percentile_cont: continuous,
    quantile_disc: discrete,
    percentile_disc: discrete,
    stddev: spread(1, Math.sqrt),
    stddev_samp: spread(1, Math.sqrt),
    stddev_pop: spread(0, Math.sqrt),
    variance: spread(1, Number),
    var_samp: spread(1, Number),
    var_pop: spread(0, Number),
    any_value: first,
    arg_min: argumentOfExtreme(-1),
    min_by: argumentOfExtreme(-1),
    arg_max: argumentOfExtreme(1),
    max_by: argumentOfExtreme(1),
    string_agg: [overload('shown -> text', joining(',')), overload('shown text -> text', joining())],
  }),
);
