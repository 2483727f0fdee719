/** Joins on equal keys, within a range of time if the query gives one. */
import { grown } from '../../common/typed-arrays.js';
import { CHUNK_ROWS, Chunk, repeated, takeIntegers } from '../../engine/columns/vector.js';
import { type IntervalIndex, IntervalProbe, indexByKeyAndTime } from '../../engine/time/interval-join.js';
import { type Evaluator, evaluatorOf, selectorOf } from '../evaluate.js';
import { type Column, columnsIn, isTrue } from '../expression.js';
import { outputsOf, type TemporalJoin } from '../plan.js';
import { termsOf } from '../planning/bounds.js';
import { ChunkBuilder, type Chunks } from './gather.js';
import { KeyIds, type KeyUse } from './keys.js';

const LEFT = 0;
const RIGHT = 1;

/** One input of a join. */
interface Side {
  /** Those that are read once rows are paired. A key alone is not, and so is not held. */
  columns: Column[];
  keys: Evaluator[];
  time?: Column;
}

function idsOf(chunk: Chunk, { keys }: Side, keyIds: KeyIds, use: KeyUse): Int32Array {
  const vectors = keys.map((evaluate) => evaluate(chunk));
  return keyIds.idsOf(vectors, chunk.length, use);
}

function timesOf(chunk: Chunk, { time }: Side): Float64Array {
  return time ? (chunk.column(time.id) as Float64Array) : new Float64Array(chunk.length);
}

async function hold(input: Chunks, side: Side, keyIds: KeyIds): Promise<{ whole: Chunk; index: IntervalIndex }> {
  const rows = new ChunkBuilder(side.columns);
  let ids = new Int32Array(0);
  for await (const chunk of input) {
    ids = grown(ids, rows.length + chunk.length);
    ids.set(idsOf(chunk, side, keyIds, 'index'), rows.length);
    rows.add(chunk);
  }
  const whole = rows.whole();
  return { whole, index: indexByKeyAndTime(ids.subarray(0, whole.length), keyIds.size, timesOf(whole, side)) };
}

/** The left rows that are not marked, with NULL in the `right` columns. */
function unmatched(left: Chunk, matched: Uint8Array, right: Column[]): Iterable<Chunk> {
  const rows: number[] = [];
  for (let row = matched.indexOf(0); row >= 0; row = matched.indexOf(0, row + 1)) rows.push(row);
  const alone = left.keep(new Int32Array(rows));
  return new Chunk(alone.length, (id) => {
    const column = right.find((each) => each.id === id);
    return column ? repeated(null, column.type === 'text', alone.length) : alone.column(id);
  }).pieces();
}

function mark(matched: Uint8Array, rows: Int32Array): void {
  for (let index = 0; index < rows.length; index++) matched[rows[index]] = 1;
}

/**
 * Holds the side at `held` in an index by key and time, and streams the other past it. A join with no interval is the
 * same thing with every time zero. Either side of a left join may be the one held.
 */
export async function* join(plan: TemporalJoin, inputs: Chunks[], held: 0 | 1): Chunks {
  const streamed = 1 - held;
  const { keys, interval, rest } = termsOf(plan);
  const read = new Set([...outputsOf(plan), ...columnsIn(rest), ...(interval?.times ?? [])].map(({ id }) => id));
  const sides = plan.inputs.map(
    (input, side): Side => ({
      columns: outputsOf(input).filter(({ id }) => read.has(id)),
      keys: keys.map((pair) => evaluatorOf(pair[side])),
      time: interval?.times[side],
    }),
  );
  const { from, to } = interval?.band ?? { from: 0, to: 0 };
  const band = streamed === LEFT ? { from, to } : { from: -to, to: -from };
  const select = isTrue(rest) ? null : selectorOf(rest);
  const heldIds = new Set(sides[held].columns.map(({ id }) => id));

  const keyIds = new KeyIds(keys.length);
  const { whole, index } = await hold(inputs[held], sides[held], keyIds);
  const kept = plan.type === 'left' ? (held === LEFT ? 'held' : 'streamed') : 'neither';
  let matched = new Uint8Array(kept === 'held' ? whole.length : 0);
  const room = [new Int32Array(CHUNK_ROWS), new Int32Array(CHUNK_ROWS)];
  for await (const chunk of index.rows.length > 0 || kept === 'streamed' ? inputs[streamed] : []) {
    if (kept === 'streamed') matched = new Uint8Array(chunk.length);
    const ids = idsOf(chunk, sides[streamed], keyIds, 'probe');
    const probe = new IntervalProbe(index, ids, timesOf(chunk, sides[streamed]), band);
    const nextPairs = (): number => probe.next(room[streamed], room[held]);
    for (let count = nextPairs(); count > 0; count = nextPairs()) {
      const rows = room.map((side) => side.subarray(0, count));
      const [ofHeld, ofStreamed] = [whole.pick(rows[held]), chunk.pick(rows[streamed])];
      const pairs = new Chunk(count, (id) => (heldIds.has(id) ? ofHeld : ofStreamed).column(id));
      const passing = select?.(pairs);
      if (kept !== 'neither') mark(matched, passing ? takeIntegers(rows[LEFT], passing) : rows[LEFT]);
      if (passing?.length !== 0) yield passing ? pairs.keep(passing) : pairs;
    }
    if (kept === 'streamed') yield* unmatched(chunk, matched, sides[RIGHT].columns);
  }
  if (kept === 'held') yield* unmatched(whole, matched, sides[RIGHT].columns);
}
