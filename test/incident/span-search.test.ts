import { expect, test } from 'vitest';
import { bestTraces, durationAt, readTrace, spanSource } from '../../src/incident/span-search.js';
import type { TablePart } from '../../src/incident/table-reader.js';

const MINUTE = 60_000;

/** A row group of one span, which notes each time that it is read. */
function table(spans: [traceId: string, minute: number, lastsMinutes: number][]) {
  const read = new Set<number>();
  const parts = spans.map(([id, minute, lasts], index): TablePart<'spans'> => {
    const [time, duration] = [minute * MINUTE, lasts * MINUTE];
    const texts = { service: ['cart'], operation: ['buy'], trace_id: [id], span_id: [`s${index}`] };
    return {
      table: 'spans',
      length: 1,
      columns: [],
      range: (column) => (column === 'time' ? [time, time] : [duration, duration]),
      read: async () => {
        read.add(index);
        return { length: 1, time: Float64Array.of(time), duration_ms: Float64Array.of(duration), ...texts };
      },
    };
  });
  return { source: spanSource(parts, Infinity), read };
}

test('a long trace is followed across row groups, and distant ones are not read', async () => {
  const { source, read } = table([
    ['early', 0, 0],
    ['job', 10, 30],
    ['job', 11, 0],
    ['job', 39, 0],
    ['late', 90, 0],
  ]);
  const trace = await readTrace(source, 'job', 39 * MINUTE);
  expect(trace!.spans.map(({ id }) => id).sort()).toEqual(['s1', 's2', 's3']);
  expect([...read].sort()).toEqual([1, 2, 3]);
});

test('a trace is found however wrong the hint is', async () => {
  const { source } = table([
    ['early', 0, 0],
    ['late', 90, 0],
  ]);
  expect((await readTrace(source, 'late', 0))!.id).toBe('late');
  expect(await readTrace(source, 'never', 0)).toBeUndefined();
});

test('a search of a period gives its best traces, and reads nothing far outside it', async () => {
  const { source, read } = table([
    ['a', 0, 5],
    ['b', 20, 1],
    ['c', 21, 3],
    ['d', 22, 2],
    ['e', 90, 9],
  ]);
  expect((await bestTraces(source, [20 * MINUTE, 30 * MINUTE], 2, durationAt)).map(({ id }) => id)).toEqual(['c', 'd']);
  expect([...read].sort()).toEqual([1, 2, 3]);
});
