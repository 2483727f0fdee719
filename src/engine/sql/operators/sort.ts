import { compareText } from '../../robust.js';
import { sequence } from '../../typed-arrays.js';
import { selectorOf } from '../evaluate.js';
import { type Expression, literal } from '../expression.js';
import { call } from '../functions/resolve.js';
import { outputsOf, type Sort, type SortKey } from '../plan.js';
import { type Chunk, compact, type Vector, valueAt } from '../vector.js';
import { type Chunks, Gathering, gather } from './gather.js';

/** Numbers that order as the values do, NaN for NULL. */
function ranksOf(given: Vector): Float64Array {
  const vector = compact(given);
  if (vector instanceof Float64Array) return vector;
  const texts = [...new Set(vector.dictionary)].filter((text) => text !== null).sort(compareText);
  const rankOf = new Map<string | null, number>(texts.map((text, rank) => [text, rank]));
  const ranks = vector.dictionary.map((text) => rankOf.get(text) ?? Number.NaN);
  return new Float64Array(vector.codes).map((code) => ranks[code]);
}

/** The rows in order. Ties stay as they were. */
function orderOf(chunk: Chunk, keys: readonly SortKey[]): Int32Array {
  const ranks = keys.map(({ column }) => ranksOf(chunk.column(column.id)));
  const compare = (a: number, b: number): number => {
    for (let key = 0; key < keys.length; key++) {
      const x = ranks[key][a];
      const y = ranks[key][b];
      if (x === y) continue;
      if (x < y) return keys[key].descending ? 1 : -1;
      if (x > y) return keys[key].descending ? -1 : 1;
      if (Number.isNaN(x) !== Number.isNaN(y)) return Number.isNaN(x) === keys[key].nullsFirst ? -1 : 1;
    }
    return 0;
  };
  // A plain array's sort takes advantage of runs, and telemetry is mostly in order of time already.
  return new Int32Array(Array.from(sequence(chunk.length)).sort(compare));
}

/** Drops the rows that come after `row` of `chunk` by this key and, unless `keepsTies`, those level with it. */
function cutoffAt(chunk: Chunk, row: number, key: SortKey, keepsTies: boolean): (rows: Chunk) => Chunk {
  const { column, descending, nullsFirst } = key;
  const value = valueAt(chunk.column(column.id), row);
  if (value === null && !nullsFirst) return (rows) => rows;
  const ahead = call((descending ? '>' : '<') + (keepsTies ? '=' : ''), column, literal(column.type, value));
  const either: Expression = { kind: 'call', type: 'boolean', name: 'or', args: [call('is null', column), ahead] };
  const select = selectorOf(nullsFirst ? either : ahead);
  return (rows) => rows.keep(select(rows));
}

/**
 * The first `top` rows, holding only a few times as many. Any `top` rows set a bar that the rest must clear, so most
 * rows cost one comparison. Where a whole chunk clears it, as in `ORDER BY time DESC`, a sample of it raises the bar.
 */
async function topRows(plan: Sort, top: number, input: Chunks): Promise<Chunk> {
  const [leading] = plan.keys;
  let held = new Gathering(outputsOf(plan));
  let cutoff = (rows: Chunk): Chunk => rows;
  const bestHeld = (): Chunk => {
    const whole = held.whole();
    return whole.pick(orderOf(whole, plan.keys).subarray(0, top));
  };
  for await (const chunk of top > 0 ? input : []) {
    let rows = cutoff(chunk);
    const stride = Math.floor(Math.sqrt(rows.length / top));
    if (stride > 2) {
      const sample = rows.pick(sequence(Math.floor(rows.length / stride)).map((place) => place * stride));
      rows = cutoffAt(sample, orderOf(sample, [leading])[top - 1], leading, true)(rows);
    }
    held.add(rows);
    if (held.length < 2 * top) continue;
    const best = bestHeld();
    held = new Gathering(outputsOf(plan));
    held.add(best);
    cutoff = cutoffAt(best, top - 1, leading, plan.keys.length > 1);
  }
  return bestHeld();
}

export async function* sort(plan: Sort, input: Chunks): Chunks {
  if (plan.top !== undefined) return yield* (await topRows(plan, plan.top, input)).pieces();
  const whole = await gather(input, outputsOf(plan));
  yield* whole.pick(orderOf(whole, plan.keys)).pieces();
}
