/** The operators that hold nothing: each chunk in gives its chunks out. */

import { CHUNK_ROWS, Chunk, type Hints, type Vector } from '../../engine/columns/vector.js';
import { hop, tumble, tumbleAll, tumbleRuns } from '../../engine/time/windows.js';
import { evaluatorOf, selectorOf } from '../evaluate.js';
import type { Filter, Limit, Project, Window } from '../plan.js';
import type { Chunks } from './gather.js';

/** Runs of fewer rows than this, on average, save nothing. */
const SHORTEST_RUN = 8;

export async function* filter({ condition }: Filter, input: Chunks): Chunks {
  const select = selectorOf(condition);
  for await (const chunk of input) {
    const rows = select(chunk);
    if (rows.length > 0) yield chunk.keep(rows);
  }
}

export async function* project({ outputs }: Project, input: Chunks): Chunks {
  const evaluators = Object.fromEntries(outputs.map(({ column, expression }) => [column.id, evaluatorOf(expression)]));
  const copies = new Map(
    outputs.flatMap(({ column, expression }) => (expression.kind === 'column' ? [[column.id, expression.id]] : [])),
  );
  for await (const chunk of input) {
    const limits: Hints['limits'] = (id) => {
      const original = copies.get(id);
      return original === undefined ? null : (chunk.hints.limits?.(original) ?? null);
    };
    yield new Chunk(chunk.length, (id) => evaluators[id](chunk), { limits });
  }
}

export async function* limit({ count, offset }: Limit, input: Chunks): Chunks {
  let seen = 0;
  for await (const chunk of count > 0 ? input : []) {
    if (seen + chunk.length > offset) yield chunk.slice(Math.max(0, offset - seen), offset + count - seen);
    seen += chunk.length;
    if (seen >= offset + count) return;
  }
}

export async function* window({ column, time, size, slide }: Window, input: Chunks): Chunks {
  const evaluate = evaluatorOf(time);
  const watermarkOf = ({ hints: { watermark } }: Chunk): Hints['watermark'] =>
    time.kind === 'column' && watermark?.id === time.id
      ? { id: column.id, time: tumble(watermark.time - (size === slide ? 0 : size), slide) }
      : undefined;
  const withStarts = (rows: Chunk, starts: Float64Array): Chunk =>
    new Chunk(rows.length, (id) => (id === column.id ? starts : rows.column(id)), { watermark: watermarkOf(rows) });
  const mostPerRow = Math.ceil(size / slide) + 1;
  for await (const chunk of input) {
    const times = evaluate(chunk) as Float64Array;
    if (size === slide) {
      const runs = tumbleRuns(times, size, times.length / SHORTEST_RUN);
      const make = (id: number): Vector => (id === column.id ? tumbleAll(times, size) : chunk.column(id));
      yield new Chunk(chunk.length, make, {
        runs: runs ? { ...runs, id: column.id } : undefined,
        watermark: watermarkOf(chunk),
      });
      continue;
    }
    for (let row = 0; row < times.length; ) {
      const rows = new Int32Array(CHUNK_ROWS);
      const starts = new Float64Array(CHUNK_ROWS);
      let count = 0;
      for (; row < times.length && count + mostPerRow <= CHUNK_ROWS; row++) {
        // As with tumble, a row with no time has one window, which is NULL.
        for (const start of Number.isFinite(times[row]) ? hop(times[row], size, slide) : [Number.NaN]) {
          rows[count] = row;
          starts[count++] = start;
        }
      }
      if (count > 0) yield withStarts(chunk.pick(rows.subarray(0, count)), starts.subarray(0, count));
    }
  }
}
