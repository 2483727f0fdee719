import { IntervalProbe, indexByKeyAndTime } from '../../interval-join.js';
import { evaluatorOf, selectorOf } from '../evaluate.js';
import { isTrue } from '../expression.js';
import { outputsOf, type TemporalJoin } from '../plan.js';
import { termsOf } from '../planning/bounds.js';
import { CHUNK_ROWS, Chunk, repeated, takeIntegers } from '../vector.js';
import { type Chunks, gather } from './gather.js';
import { KeyIds } from './keys.js';

const LEFT = 0;

/**
 * Holds the side at `held` in an index by key and time, and streams the other past it. A join with no interval is the
 * same thing with every time zero. Either side of a left join may be the one held.
 */
export async function* join(plan: TemporalJoin, inputs: Chunks[], held: 0 | 1): Chunks {
  const streamed = 1 - held;
  const { keys, interval, rest } = termsOf(plan);
  const columns = plan.inputs.map(outputsOf);
  const keyIds = new KeyIds(keys.length);
  const evaluators = [0, 1].map((side) => keys.map((pair) => evaluatorOf(pair[side])));
  const idsOf = (chunk: Chunk, side: number): Int32Array => {
    const vectors = evaluators[side].map((evaluate) => evaluate(chunk));
    return keyIds.idsOf(vectors, chunk.length, side === held ? 'index' : 'probe');
  };
  const timesOf = (chunk: Chunk, side: number): Float64Array =>
    interval ? (chunk.column(interval.times[side].id) as Float64Array) : new Float64Array(chunk.length);
  const { from, to } = interval?.band ?? { from: 0, to: 0 };
  const band = streamed === LEFT ? { from, to } : { from: -to, to: -from };
  const select = isTrue(rest) ? null : selectorOf(rest);

  const heldIds = new Set(columns[held].map(({ id }) => id));
  const paired = (ofHeld: Chunk, ofStreamed: Chunk): Chunk =>
    new Chunk(ofHeld.length, (id) => (heldIds.has(id) ? ofHeld : ofStreamed).column(id));
  const unmatched = (left: Chunk, matched: Uint8Array): Iterable<Chunk> => {
    const rows: number[] = [];
    for (let row = matched.indexOf(0); row >= 0; row = matched.indexOf(0, row + 1)) rows.push(row);
    const alone = left.keep(new Int32Array(rows));
    return new Chunk(alone.length, (id) => {
      const right = columns[1].find((column) => column.id === id);
      return right ? repeated(null, right.type === 'text', alone.length) : alone.column(id);
    }).pieces();
  };

  const whole = await gather(inputs[held], columns[held]);
  const ids = idsOf(whole, held);
  const index = indexByKeyAndTime(ids, keyIds.size, timesOf(whole, held));
  const kept = plan.type === 'left' ? (held === LEFT ? 'held' : 'streamed') : 'neither';
  let matched = new Uint8Array(kept === 'held' ? whole.length : 0);
  const room = [new Int32Array(CHUNK_ROWS), new Int32Array(CHUNK_ROWS)];
  for await (const chunk of index.rows.length > 0 || kept === 'streamed' ? inputs[streamed] : []) {
    if (kept === 'streamed') matched = new Uint8Array(chunk.length);
    const probe = new IntervalProbe(index, idsOf(chunk, streamed), timesOf(chunk, streamed), band);
    for (
      let count = probe.next(room[streamed], room[held]);
      count > 0;
      count = probe.next(room[streamed], room[held])
    ) {
      const rows = room.map((side) => side.slice(0, count));
      const pairs = paired(whole.pick(rows[held]), chunk.pick(rows[streamed]));
      const passing = select?.(pairs);
      if (kept !== 'neither') mark(matched, passing ? takeIntegers(rows[LEFT], passing) : rows[LEFT]);
      if (passing?.length !== 0) yield passing ? pairs.keep(passing) : pairs;
    }
    if (kept === 'streamed') yield* unmatched(chunk, matched);
  }
  if (kept === 'held') yield* unmatched(whole, matched);
}

function mark(matched: Uint8Array, rows: Int32Array): void {
  for (let index = 0; index < rows.length; index++) matched[rows[index]] = 1;
}
