import fc from 'fast-check';
import { expect, test } from 'vitest';
import { REWRITES } from '../../src/sql/planning/rewrites.js';
import { PERCENTILES, QUERIES } from './generate.js';
import { comparable, expectAgreement, expected, fixture, querying } from './support.js';

const ask = await querying(await fixture());
const settings = { numRuns: Number(process.env.SQL_RUNS ?? 60), endOnFailure: true };

test.each(Object.entries(QUERIES))('generated %s agree with DuckDB exactly', async (_, queries) => {
  await fc.assert(
    fc.asyncProperty(queries, async (query) => expectAgreement(await ask(query), query)),
    settings,
  );
});

test('generated percentiles are within 1% of the exact value', async () => {
  const property = fc.asyncProperty(PERCENTILES, async (query) => {
    const [ours, exact] = [(await ask(query)).map(Object.values), await expected(query)];
    const isNear = (value: number, row: number) =>
      Math.abs(value - exact[row][2]) <= 0.0100001 * Math.abs(exact[row][2]);
    expect(ours.map(([a, b, value], row) => [a, b, value && isNear(value, row) ? exact[row][2] : value])).toEqual(
      exact,
    );
  });
  await fc.assert(property, settings);
});

test.each(Object.entries(REWRITES))('%s changes plans and keeps results', async (name, rewrite) => {
  // A join's interval is found only in a folded plan, and without it each of these would pair every row.
  const kinds =
    name === 'pushDownPredicates' || name === 'pruneColumns' ? Object.values(QUERIES) : [QUERIES.subqueries];
  const before = name === 'foldConstants' ? [] : [REWRITES.foldConstants];
  const samples = fc.sample(fc.oneof(...kinds), 25);
  samples.push("select * from spans where time > '2026-03-02 10:02:00' order by duration_ms, span_id limit 5");
  let changed = 0;
  for (const query of samples) {
    const both = (text: string) =>
      Promise.all([before, [...before, rewrite]].map((rewrites) => ask(text, { rewrites })));
    const [plain, rewritten] = (await both(query)).map((rows) => comparable(query, rows.map(Object.values)).join('\n'));
    expect(rewritten, query).toBe(plain);
    const [plan, newPlan] = await both(`explain ${query}`);
    if (JSON.stringify(plan) !== JSON.stringify(newPlan)) changed++;
  }
  expect(changed).toBeGreaterThan(0);
});
