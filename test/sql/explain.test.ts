import { expect, test } from 'vitest';
import { REWRITES } from '../../src/sql/planning/rewrites.js';
import { fixture, querying } from './support.js';

const ask = await querying(await fixture());
const planOf = async (query: string, ...rewrites: (typeof REWRITES)['useTopK'][]) =>
  (await ask(`explain ${query}`, rewrites.length > 0 ? { rewrites } : {})).map(({ plan }) => plan.trim());

test('EXPLAIN shows every kind of node, with the filters at the scans and only the columns that are used', async () => {
  expect(
    await planOf(`select tumble(s.time, 10s) w, p99(duration_ms) p from deployments d
      join spans s on s.service = d.service and s.time between d.time and d.time + interval 1 minute
      where version = 'v' || 1 and error group by w order by p desc limit 3`),
  ).toEqual([
    'Sink w, p',
    'Limit 3',
    'Sort p DESC; top 3',
    "Project tumble(time, INTERVAL '00:00:10') AS w, p99(duration_ms) AS p",
    "Aggregate p99(duration_ms); by tumble(time, INTERVAL '00:00:10')",
    "Window tumble(time, INTERVAL '00:00:10')",
    'TemporalJoin inner; service = service; right time from 00:00:00 to 00:01:00 after left time',
    "Filter (version = 'v1')",
    'Scan deployments (time, service, version)',
    'Filter error',
    'Scan spans (time, service, duration_ms, error)',
  ]);
});

test("a subquery's filter and its reader's become one", async () => {
  const plan = await planOf(
    'select * from (select value * 2 v from metrics where value > 1) where v < 9',
    REWRITES.mergeFilters,
  );
  expect(plan.filter((line) => line.startsWith('Filter'))).toEqual(['Filter ((value > 1) AND ((value * 2) < 9))']);
});

test('EXPLAIN ANALYZE gives rows and time for each node, and skips row groups by the answer of a subquery', async () => {
  let ticks = 0;
  const query =
    'explain analyze select count(*) from spans where time >= (select max(time) from logs) - interval 10 second';
  const lines = await ask(query, { clock: () => ticks++ });
  expect(lines.slice(0, 5).map(({ rows }) => rows)).toEqual([1, 1, 1, 210, 904]);
  expect(lines[4].plan).toContain('row groups from 2026-03-02T10:03:59.500Z; read 1 of 3 row groups');
  expect(lines[5].plan).toBe('Subquery 1');
  for (const { ms } of lines.slice(0, 5)) expect(ms).toBeGreaterThan(0);
});

test('a top-k reads its most promising row groups first', async () => {
  expect((await planOf('select time t from spans where error order by t desc limit 3')).at(-1)).toBe(
    'Scan spans (time, error); greatest time first',
  );
  expect((await planOf('select -duration_ms d from spans order by d limit 3')).at(-1)).toBe('Scan spans (duration_ms)');
});

test('a LIMIT that is met stops the reading', async () => {
  expect((await ask('explain analyze select time from spans limit 5')).at(-1).plan).toContain('read 1 of 3');
});
