import { expect, test } from 'vitest';
import { scratch } from '../support/paths.js';
import { duck, expectAgreement, expected, fixture, querying, writeManifest } from './support.js';

const ask = await querying(await fixture());

/** Queries as an engineer would type them. */
const QUERIES = String.raw`
SELECT Service, COUNT(*) AS n FROM Spans GROUP BY service ORDER BY n DESC, 1;
select * from metrics
select name as kind, count(*) from metrics group by kind
select d.*, l.* from deployments d join logs l on d.time = l.time
select d.time, d.service, "version" from deployments as d order by time desc
select duration_ms-1, duration_ms -1, 1e3, 1_000, .5, 7/2, 7//2, -7//2, -7%3, -2^2, 2**3, 1+2*3, 1/0, duration_ms/3 from spans
select count(*), count(error), count(distinct service), count(distinct duration_ms), sum(error::int), avg(error::int) from spans
select count(*), sum(value), avg(value), min(name), max(time), p99(value) from metrics where false
select service, count(*) from spans where false group by 1
select service, round(100.0 * count(*) filter (where error) / count(*), 2) pct from spans group by all order by all
select service, sum(case when error then 1 else 0 end) * 1.0 / count(*) r from spans group by service having r > 0.25
select service, avg(value) as value from metrics group by service having value > 49 order by value
select service from spans group by service order by max(duration_ms) - min(duration_ms) desc, count(*)
select duration_ms * 2 as twice, twice + 1 as more from spans where twice > 990
select kind, error, count(*) from spans group by 1, 2 order by kind desc, error nulls first
select distinct kind, operation from spans order by 1 desc nulls last, 2 limit 4 offset 2
select span_id from spans order by time desc limit 7
select time t, span_id from spans where error order by t limit 3
select time, span_id from spans order by duration_ms desc, time desc limit 2
select span_id from spans order by duration_ms desc, time offset 4990
select span_id from spans where error is not true and kind is distinct from 'server' and operation = '' and parent_id notnull
select null = null, null and false, null or true, not null, 1 in (2, null), 1 not in (2, null), null between 1 and 2, 1 = 1 is null
select count(*) from spans where kind = 'server' or kind = 'client' and error or not duration_ms > 3
select message from logs where message ilike '%TIMEOUT%1_ ms' or message like 'two_lines' or message like '%5!% a!_b' escape '!'
select message like '', message like '%%', message like 'o%k', message like 'o%ok', message like '%.%', message not like '_k' from logs
select length(service), left(service, -1), right(service, 2), reverse(service), lpad(service, 9, '.-'), rpad(service, 3, 'x') from logs
select upper(message), trim(message), ltrim(message, 'T '), replace(message, 'o', '$&'), split_part(message, ' ', 3), split_part(message, ' ', -1) from logs
select substr(message, 0, 3), substr(message, -2), substring(message from 2 for 3), position('t' in message), strpos(service, '😀') from logs
select concat(level, '/', 1), level || 'x', concat_ws('-', level, service), contains(message, 'out'), starts_with(message, 'ok'), repeat(level, 2) from logs
select regexp_matches(message, '(?i)^timeout'), regexp_extract(message, '(\d+) ms', 1), regexp_replace(message, '(\d)', '<\1>', 'g'), message ~ '\d' from logs
select attributes->>'http.status', attributes->'peer'->>'name', json_extract_string(attributes, '$.peer.ports[1]'), json_extract(attributes, '$."http.status"') from spans
select count(*) from spans where (attributes->>'http.status')::int >= 500 and attributes->>'http.status' = '500'
select cast(duration_ms as integer), duration_ms::text, duration_ms::decimal(10, 1), error::varchar, cast(2.5 as int), try_cast(kind as double) from spans
select avg(cast(split_part(message, ' ', 3) as int)) from logs where message like 'Timeout%'
select case when message like 'Timeout%' then split_part(message, ' ', 3)::int end, case level when 'info' then 1 when 'error' then 2.5 else 0 end from logs
select coalesce(unit, name), ifnull(value, 0), nullif(name, 'cpu'), if(value > 0, 'up', 'down'), least(value, 3, null) from metrics
select round(value, 1), round(value, -1), round(value), ceil(value), trunc(value), sign(value), sqrt(abs(value)), value % 7, pow(value, 2) from metrics
select span_id from spans where time >= '2026-03-02 10:01:00' and time < timestamp '2026-03-02T10:01:01.00025'
select span_id from spans where time between '2026-03-02T11:02:00+01:00' and timestamp with time zone '2026-03-02 10:02:01Z' - interval '0.5 seconds'
select count(*) from spans where time::date = date '2026-03-02' and time > '2026-03-02' and time in ('2026-03-02 10:00:00.00025', '2026-03-02 10:00:00')
select date_trunc('minute', time), date_trunc('week', time), date_trunc('month', time), time_bucket(interval '7 seconds', time), time_bucket('1 minute', time) from spans
select extract(second from time), round(extract(epoch from time) - 1772445600, 6), date_part('millisecond', time), minute(time), epoch_ms(time), epoch_us(time), year(time) from spans
select time::text, time::date, strftime(time, '%Y-%m-%d %H:%M:%S.%f'), to_timestamp(1772445600.5), time + to_milliseconds(duration_ms), time - interval 1 day from spans
select service, max(time) - min(time), epoch(max(time) - min(time)), date_diff('second', min(time), max(time)) from spans group by 1
select interval '1 hour 30 minutes', interval '90' second, interval 2 days + interval '00:00:01.5', interval '5s' * 2, - interval 1 minute
select service, median(value), quantile_cont(value, 0.25), quantile_disc(value, 0.99), percentile_cont(0.5) within group (order by value) from metrics group by 1
select service, round(stddev(value), 6), round(var_pop(value), 6), count_if(value > 0), bool_or(value > 149), bool_and(value > -50) from metrics group by 1
select service, arg_max(span_id, time), min_by(duration_ms, time), any_value(service), min(operation), max(kind) from spans group by 1
select string_agg(version, ', '), string_agg(version), string_agg(distinct 'a', '') from deployments
with slow as (select * from spans where duration_ms > 400), by_service as (select service, count(*) n from slow group by 1) select max(n) from by_service
with w as (select service, tumble(time, interval '1 minute') t, count(*) n from spans group by 1, 2) select a.service, a.t, a.n - b.n from w a left join w b on a.service = b.service and b.t = a.t - interval '1 minute'
select tumble(min(time), interval '10 seconds'), count(*) from spans where tumble(time, interval '1 minute') = '2026-03-02 10:01:00'
select count(*) from spans where trace_id in (select trace_id from logs where level = 'error') and time > (select min(time) from deployments where version = 'v2')
select count(*) filter (where trace_id not in (select trace_id from logs)), count(*) filter (where kind not in (select level from logs where false)), (select time from logs where false) from spans
select p.service, c.service, count(*) from spans c join spans p on c.parent_id = p.span_id and c.trace_id = p.trace_id group by 1, 2
select service, version, message from logs left join deployments using (service) where version is null or version = 'v1'
select d.version, count(l.time) from logs l right join deployments d on l.time > d.time and l.time <= d.time + interval 5 second and l.level = 'error' group by 1
select count(*) from deployments d, metrics m where d.service = m.service and m.time >= d.time and m.time < d.time + interval 1 minute
select count(*), min(a.time - b.time) from logs a cross join logs b
select count(*) from spans s join logs l on l.time between s.time and s.time + to_milliseconds(s.duration_ms) and l.service = s.service
select a.unit, count(*) from metrics a left join metrics b on a.unit = b.unit and a.value = b.value and a.arrival_time > b.arrival_time group by 1
select 'logs' as source, count(*) from logs union all select 'spans', 1.5 union all select null, null order by 2
select service from logs union select level from logs
select 1 -- one
select /* two */ 2, from deployments limit 0
`
  .trim()
  .split('\n');

test.each(QUERIES)('%s', async (query) => expectAgreement(await ask(query), query));

test('hop puts a row in every window that holds it', async () => {
  const ours = await ask(
    "select hop(time, interval '25 seconds', '10s') w, count(*), sum(duration_ms) from spans group by w order by w",
  );
  const windows =
    "range(timestamptz '2026-03-02 09:59:00', timestamptz '2026-03-02 10:10:00', interval 10 second) r(w)";
  const joined = `select w, count(*), sum(duration_ms) from spans join ${windows} on time >= w and time < w + interval 25 second`;
  expect(ours.map(Object.values)).toEqual(await expected(`${joined} group by w order by w`));
});

test('columns are named as they were typed, and never twice', async () => {
  expect(
    await ask(
      'select SERVICE, count( * ), 1 as a, 2 as a, 3 as "__proto__" from deployments where version = \'v0\' group by 1',
    ).then(([row]) => Object.keys(row)),
  ).toEqual(['service', 'count( * )', 'a', 'a:1', '__proto__']);
});

test('a window that is called time is what GROUP BY time means', async () => {
  expect(await ask('select tumble(time, 1m) as time, count(*) from logs group by time')).toHaveLength(5);
});

test('sorting, grouping and joining agree across many chunks of one row group', async () => {
  const dir = scratch();
  writeManifest(dir);
  await duck.run(`create table big as select moment(i * 1000 + dice(i, 't', 9000)) "time", 's' || dice(i, 's', 30) service,
    'n' || dice(i, 'n', 30000) "name", if(i % 9 = 0, null, (dice(i, 'v', 99999) - 500) / 8)::double "value" from range(70000) t(i);
    copy big to '${dir}/metrics.parquet'`);
  const askBig = await querying(dir);
  for (const query of [
    'select * from metrics order by time desc, name, value limit 30',
    'select value, name from metrics order by value nulls first, name desc limit 9000 offset 20000',
    'select service, tumble(time, interval 2 second), sum(value), count(distinct name) from metrics group by all',
    'select tumble(time, interval 20 millisecond), service, count(*) from metrics where value > 9000 group by all',
    'select a.service, count(*), count(b.name) from metrics a left join metrics b on a.name = b.name and b.time > a.time group by 1',
  ]) {
    await expectAgreement(await askBig(query), query.replaceAll('metrics', 'big'));
  }
});

test('curly quotes work, and are ordinary text inside straight ones', async () => {
  expect(await ask("select ‘it’’s’ as “a b”, 'it’s “so”' as c, ’x’ as d")).toEqual([
    { 'a b': "it's", c: 'it’s “so”', d: 'x' },
  ]);
});

test('a column that the file lacks is NULL, and now() is the end', async () => {
  expect(await ask('select count(instance) a, count(arrival_time) b, now() from spans')).toEqual([
    { a: 0, b: 0, 'now()': '2026-03-02T10:06:00.000Z' },
  ]);
});

test('a time of day is the one nearest to the incident', async () => {
  const [row] = await ask(
    "select count(*) a, now() > '9:59' b, now() > '23:00' c from logs where time between '10:01' and '10:01:09.5'",
  );
  expect(row).toEqual({ a: 20, b: true, c: true });
});

test('SHOW TABLES and DESCRIBE list the columns that the files have', async () => {
  expect(await ask('show tables')).toContainEqual({ table: 'deployments', columns: 'time, service, version' });
  expect((await ask('describe logs;')).slice(-2)).toEqual([
    { name: 'level', type: 'text' },
    { name: 'trace_id', type: 'text' },
  ]);
});

test('text that is not JSON, and names from JavaScript, find nothing', async () => {
  const [row] = await ask(`select 'x'->>'a', '{}'->>'constructor', '[1]'->>'length'`);
  expect(Object.values(row)).toEqual([null, null, null]);
});

test('LIKE does not backtrack', async () => {
  expect(await ask(`select repeat('a', 5000) like '${'%a'.repeat(40)}%b' as found`)).toEqual([{ found: false }]);
});
