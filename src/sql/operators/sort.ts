/** ORDER BY, as a radix sort. With a LIMIT only the best rows so far are kept. */
import { HIGH_WORD, sequence, wordsOf } from '../../common/typed-arrays.js';
import { type Chunk, type TextVector, take, type Vector, valueAt } from '../../engine/columns/vector.js';
import { concat } from '../../engine/columns/vector-builder.js';
import { selectorOf } from '../evaluate.js';
import { type Expression, literal } from '../expression.js';
import { call } from '../functions/resolve.js';
import { outputsOf, type Sort, type SortKey } from '../plan.js';
import { ChunkBuilder, type Chunks, gather } from './gather.js';
import { textRanks } from './text-ranks.js';

/** Numbers that order as the values do, NaN for NULL. */
function ranksOf(vector: Vector): Float64Array {
  if (vector instanceof Float64Array) return vector;
  const hasUnusedText = vector.dictionary.length > vector.codes.length;
  const { codes, dictionary } = hasUnusedText ? (concat([vector], true) as TextVector) : vector;
  return take(textRanks(dictionary), codes) as Float64Array;
}

/** Two words for each rank, which order as unsigned integers as the key orders its rows. */
function sortWordsOf(ranks: Float64Array, { descending, nullsFirst }: SortKey): Int32Array {
  const doubles = new Float64Array(ranks.length);
  const words = wordsOf(doubles);
  for (let row = 0; row < ranks.length; row++) {
    doubles[row] = (descending ? -ranks[row] : ranks[row]) + 0;
    const flip = words[2 * row + HIGH_WORD] >> 31;
    words[2 * row + HIGH_WORD] ^= flip | (1 << 31);
    words[2 * row + 1 - HIGH_WORD] ^= flip;
    if (Number.isNaN(ranks[row])) words.fill(nullsFirst ? 0 : -1, 2 * row, 2 * row + 2);
  }
  return words;
}

/** So few rows are worth sorting again for each new one, since a higher bar may spare a row group. */
const QUICKLY_SORTED = 1000;
const DIGIT_BITS = 11;
const DIGITS = 1 << DIGIT_BITS;
const places = new Int32Array(DIGITS + 1);

/** One stable pass of a radix sort. Gives false, and moves nothing, when all rows have the same digit. */
function sortByDigit(order: Int32Array, into: Int32Array, words: Int32Array, word: number, shift: number): boolean {
  places.fill(0);
  for (let at = word; at < words.length; at += 2) places[((words[at] >>> shift) & (DIGITS - 1)) + 1]++;
  if (places.includes(order.length)) return false;
  for (let digit = 1; digit < DIGITS; digit++) places[digit] += places[digit - 1];
  for (let at = 0; at < order.length; at++)
    into[places[(words[2 * order[at] + word] >>> shift) & (DIGITS - 1)]++] = order[at];
  return true;
}

/** The rows in order. Ties stay as they were. */
function orderOf(chunk: Chunk, keys: readonly SortKey[]): Int32Array {
  let [order, spare] = [sequence(chunk.length), sequence(chunk.length)];
  for (const key of keys.toReversed()) {
    const words = sortWordsOf(ranksOf(chunk.column(key.column.id)), key);
    for (const word of [1 - HIGH_WORD, HIGH_WORD]) {
      for (let shift = 0; shift < 32; shift += DIGIT_BITS) {
        if (sortByDigit(order, spare, words, word, shift)) [order, spare] = [spare, order];
      }
    }
  }
  return order;
}

/** Drops the rows that come after `row` of `chunk` by this key and, unless `keepsTies`, those level with it. */
function cutoffAt(chunk: Chunk, row: number, key: SortKey, keepsTies: boolean): (rows: Chunk) => Chunk {
  const { column, descending, nullsFirst } = key;
  const value = valueAt(chunk.column(column.id), row);
  if (value === null && !nullsFirst) return (rows) => rows;
  const ahead = call((descending ? '>' : '<') + (keepsTies ? '=' : ''), column, literal(column.type, value));
  const either: Expression = { kind: 'call', type: 'boolean', name: 'or', args: [call('is null', column), ahead] };
  const select = selectorOf(nullsFirst ? either : ahead);
  return (rows) => {
    const limits = typeof value === 'number' && !nullsFirst ? rows.hints.limits?.(column.id) : null;
    const isHopeless = limits && (descending ? limits[1] < (value as number) : limits[0] > (value as number));
    return rows.keep(isHopeless ? new Int32Array(0) : select(rows));
  };
}

/**
 * The first `top` rows, holding only a few times as many. Any `top` rows set a bar that the rest must clear, so most
 * rows cost one comparison, and a row group whose statistics fall short is not decoded.
 * Where a whole chunk clears the bar, as in `ORDER BY time DESC`, a sample of the chunk raises it.
 */
async function topRows(plan: Sort, top: number, input: Chunks): Promise<Chunk> {
  const [leading] = plan.keys;
  let held = new ChunkBuilder(outputsOf(plan));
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
    if (rows.length === 0 || held.length < (top <= QUICKLY_SORTED ? top : 2 * top)) continue;
    const best = bestHeld();
    held = new ChunkBuilder(outputsOf(plan));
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
