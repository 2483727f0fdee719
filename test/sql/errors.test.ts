import fc from 'fast-check';
import { expect, test } from 'vitest';
import { InputError } from '../../src/common/input-error.js';
import { QUERIES } from './generate.js';
import { fixture, querying } from './support.js';

const ask = await querying(await fixture());

async function refusal(query: string) {
  const error = await ask(query).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  return (error.message as string).split('\n');
}

test('an error gives the line and column, and marks the place', async () => {
  expect(await refusal('select service,\n  max(duraton_ms)\nfrom spans')).toEqual([
    'There is no column called "duraton_ms". Did you mean duration_ms? (line 2, column 7)',
    '  max(duraton_ms)',
    '      ^^^^^^^^^^',
  ]);
});

test.each([
  ['select duration from spans', 'duration', 'Did you mean duration_ms?'],
  ['select * from span', 'span', 'Did you mean spans?'],
  ['select * from labels', 'labels', 'The tables are metrics, spans'],
  ['select culprits from incidents', 'culprits', 'The columns are name, title'],
  ["select * from 'labels.json'", "'labels.json'", 'Expected a table'],
  ["select * from read_json('labels.json')", 'read_json', 'not a function'],
  ['select * from constructor', 'constructor', 'no table'],
  ['select constructor(1)', 'constructor', 'no function'],
  ['select cuont(*) from spans', 'cuont', 'Did you mean count?'],
  ['select p97(value) from metrics', 'p97', 'quantile(x, 0.97)'],
  ['select last(value) from metrics', 'last', 'Use arg_max(x, time).'],
  ['select top 5 * from spans', 'top', 'LIMIT'],
  ["select 1 from logs where message contains 'x'", 'contains', "LIKE '%timeout%'"],
  ['select 1 from spans where duration_ms > 1s', 'duration_ms > 1s', 'a value of duration_ms as 30000'],
  ['select now() - 60', 'now() - 60', 'an interval as 30s'],
  ["select 1 from spans where time > '25:00'", "time > '25:00'", 'is not a time'],
  ['describe span', 'span', 'Did you mean spans?'],
  ['selct 1', 'selct', 'Did you mean SELECT?'],
  ['select * from spans wher error', 'wher', 'Did you mean WHERE?'],
  ['select 1 from spans s where spans.error', 'spans', 'It has s.'],
  ['select 1 from spans where service = "cart"', '"cart"', 'single quotes'],
  ['select time from spans s, logs l', 'time', 's.time or l.time'],
  ['select service, count(*) from spans', 'service', 'must be in GROUP BY'],
  ['select 1 from spans where count(*) > 1', 'count(*) > 1', 'HAVING'],
  ['select max(count(*)) from spans', 'count(*)', 'inside another'],
  ['select 1 from spans order by 2', '2', 'no column 2'],
  ['select distinct kind from spans order by time', 'time', 'order by what is selected'],
  ['select sum(service) from spans', 'sum(service)', 'sum takes (integer)'],
  ['select 1 from spans where time > 5', 'time > 5', 'mixes a time and a whole number'],
  ["select 1 from spans where time > 'noon'", "time > 'noon'", "'noon' is not a time"],
  ["select 1 from spans where time > '2026-02-30'", "time > '2026-02-30'", 'is not a time'],
  ['select 1 from spans where service', 'service', 'true or false'],
  ['select quantile(value, 99) from metrics', '99', 'from 0 to 1'],
  ['select tumble(time, 0s) from spans', 'tumble(time, 0s)', 'constant interval'],
  ['select hop(time, 1d, 1s) from spans', 'hop(time, 1d, 1s)', 'at most 1000 times'],
  ['select (select time from logs)', '(select time from logs)', 'several rows'],
  ['select (select 1 from logs l where l.time = s.time) from spans s', 's.time', 'query around it'],
  ['select 1 limit -1', '-1', 'not negative'],
  ["select 'open", "'", 'never closed'],
  ['delete from spans', 'delete', 'read-only'],
  ['select 1; drop table spans', 'drop', 'one query at a time'],
  ['select lag(time) over () from spans', 'over', 'not supported'],
  ['select 1 from spans full join logs on true', 'full', 'not supported'],
])('%s', async (query, marked, advice) => {
  const [message, line, marks] = await refusal(query);
  expect(message).toContain(advice);
  expect(line.slice(marks.indexOf('^'), marks.length)).toBe(marked);
});

test.each([
  ['select service::int from spans', /is not a whole number/],
  ["select regexp_matches(service, '(') from spans", /not a regular expression/],
  ["select repeat('a', 1000000000)", /at most 1,000,000 characters/],
  ['', /Expected SELECT, but the query ends/],
  [`select ${'('.repeat(5000)}1`, /at most 200 deep/],
  [`select 1${'+1'.repeat(5000)}`, /at most 200 deep/],
  [`select '${'x'.repeat(100_000)}'`, /at most 100,000 characters/],
  [`with a as (select 1) ${', a as (select 1 from a, a)'.repeat(30)} select * from a`, /at most 200 times/],
])('refusal %#', async (query, message) => expect((await refusal(query))[0]).toMatch(message));

test('a long list or chain of alternatives is not too deep', async () => {
  const ids = Array.from({ length: 1000 }, (_, index) => `'s${index}'`);
  const query = `select count(*) n from spans where span_id in (${ids}) and (span_id = ${ids.join(' or span_id = ')})`;
  expect(await ask(query)).toEqual([{ n: 1000 }]);
});

test('a query with a word missing or out of place runs or is refused, and never crashes', async () => {
  const mangled = fc
    .tuple(fc.oneof(...Object.values(QUERIES)), fc.nat(), fc.nat(), fc.boolean())
    .map(([query, to, from, drop]) => {
      const words = query.match(/'[^']*'|[\w.]+|\S/g)!;
      words[to % words.length] = drop ? '' : words[from % words.length];
      return words.join(' ').replace(/([:|<>]) ([:|=>])/g, '$1$2');
    });
  const property = fc.asyncProperty(mangled, (query) =>
    ask(query).then(Array.isArray, (error) => error instanceof InputError || Promise.reject(error)),
  );
  await fc.assert(property, { numRuns: Number(process.env.SQL_RUNS ?? 300), endOnFailure: true });
});
