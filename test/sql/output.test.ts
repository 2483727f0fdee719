import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { openIncident } from '../../src/incident/incident.js';
import { incidentSource } from '../../src/incident/query/source.js';
import { csvLines } from '../../src/sql/csv.js';
import { runQuery } from '../../src/sql/query.js';
import { textTable } from '../../src/sql/text-table.js';
import { timeSeriesOf } from '../../src/sql/time-series.js';
import { fixture } from './support.js';

const incident = await openIncident(await fixture());
const source = incidentSource(incident);
const resultOf = (query: string) => runQuery(query, source, { clock: Date.now });

test('no cell or heading of a CSV file starts a formula, and numbers stay numbers', async () => {
  const result = await resultOf(
    `select '=1+1' as "=name", '+1', '-x', '@a', ' \t=b', '＝c', 'a;=d', -1.5, 'a,"b"\nc', '', null`,
  );
  const [headings, cells] = parse([...csvLines(result)].join(''));
  expect(headings[0]).toBe("'=name");
  expect(cells).toEqual(["'=1+1", "'+1", "'-x", "'@a", "' \t'=b", "'＝c", "a;'=d", '-1.5', 'a,"b"\nc', '', '']);
});

test('a result says which of the columns and tables that it read are missing', async () => {
  expect((await resultOf('select * from logs')).notes).toEqual([]);
  expect((await resultOf("select 1 from logs where version = 'v1'")).notes).toEqual([
    'These logs have no version column, so it is NULL.',
  ]);
  const early = incidentSource(incident, { cursor: 0 });
  expect((await runQuery('select level from logs', early, { clock: Date.now })).notes).toEqual([
    'There are no logs to query.',
  ]);
});

test('a table lines up, rounds fractions, and keeps control characters out', async () => {
  const result = await resultOf(
    "select 'a\nb\u001b[2J' as text, 1/3 as third, 1234.56789 n, null z, repeat('x', 20) as long",
  );
  expect(textTable(result, 5, 10)).toEqual({
    lines: [
      'text      third         n  z     long',
      '-------  ------  --------  ----  ----------',
      'a↵b [2J  0.3333  1234.568  NULL  xxxxxxxxx…',
    ],
    isCut: true,
  });
});

test('a result is a time series when each of its lines has one value at a time', async () => {
  const linesOf = async (query: string) =>
    timeSeriesOf(await resultOf(query))?.lines.map(({ name, points }) => [name, points.length]);
  expect(
    await linesOf('select tumble(time, 1m), name, avg(value), count(*) from metrics group by all order by all'),
  ).toEqual([
    ['cpu', 5],
    ['memory', 5],
  ]);
  expect(
    await linesOf('select tumble(time, 1m), p50(value) p50, p99(value) p99, count(*) from metrics group by all'),
  ).toEqual([
    ['p50', 5],
    ['p99', 5],
  ]);
  expect(await linesOf('select time, value from metrics')).toBeUndefined();
  expect(await linesOf('select time, span_id, duration_ms from spans limit 9')).toBeUndefined();
  expect(await linesOf('select service, count(*) from spans group by 1')).toBeUndefined();
});
