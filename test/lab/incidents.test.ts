import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { sql } from '../generator/sql.js';
import { ROOT } from '../support/paths.js';
import { GIVEAWAY } from './support.js';

const dirOf = (name: string) => join(ROOT, 'incidents', name);
const filesOf = (name: string) => readdirSync(dirOf(name)).map((file) => join(dirOf(name), file));
const jsonOf = (name: string, file: string) => JSON.parse(readFileSync(join(dirOf(name), file), 'utf8'));

const thrown = ['logs', "count(*) filter (message like '%TypeError%')"];
const calls = ['spans', "avg(duration_ms) filter (kind = 'client')", 'server.address'];

/** For each fault: a table, a measure that the fault must raise, and the attribute that names the culprit, if any. */
const SIGNS = {
  cpu: ['metrics', "avg(value) filter (name = 'process.cpu.utilization')"],
  'memory leak': ['metrics', "max(value) filter (name = 'v8js.memory.heap.used')"],
  'network delay': calls,
  exception: thrown,
  'early return': ['spans', "count(*) filter (kind = 'server') - count(*) filter (kind = 'internal')"],
  'crash loop': ['logs', "count(*) filter (level = 'fatal')"],
  'exception after a deploy': thrown,
  'slow responses after a deploy': ['spans', "median(duration_ms) filter (kind = 'server')"],
  'pool-leak': ['spans', "count(*) filter (operation = 'pg-pool.connect' and error)"],
  'crash-loop': ['logs', "count(*) filter (message like '%SyntaxError%')"],
  'outside-timeouts': calls,
  'table-lock': calls,
  'slow-host': ['spans', "avg(duration_ms) filter (kind = 'server' and service = 'catalog')", 'host.name'],
};

const TREES = `alder birch cedar elm fir hawthorn hazel juniper larch linden maple oak pine poplar rowan spruce sycamore
  walnut willow yew`.split(/\s+/);

it('the recorded incidents take under 10 MB', () => {
  expect(TREES.flatMap(filesOf).reduce((sum, file) => sum + statSync(file).size, 0)).toBeLessThan(10e6);
});

it.each(TREES)('%s gives nothing away', async (name) => {
  const { title, alert } = jsonOf(name, 'incident.json');
  const { culprits, fault } = jsonOf(name, 'labels.json');
  expect(alert).toMatch(/^Customers/);
  expect(`${name} ${title} ${alert}`).not.toMatch(new RegExp([...culprits, fault].join('|')));
  for (const file of filesOf(name).filter((path) => path.endsWith('.parquet'))) {
    const [{ text }] = await sql(`select string_agg(t::text) as text from '${file}' t`);
    expect(GIVEAWAY.exec(text)?.[0], file).toBeUndefined();
  }
});

it.each(TREES)('%s shows its fault from the onset', async (name) => {
  const { culprits, fault, onset } = jsonOf(name, 'labels.json');
  const [table, measure, key] = SIGNS[fault];
  const rows = key ? `attributes like '%"${key}":"${culprits[0]}"%'` : `service = '${culprits[0]}'`;
  const [before, after] = await sql(`
    select epoch_ms(time) >= ${Date.parse(onset)} as late, ${measure} as sign
    from '${dirOf(name)}/${table}.parquet' where ${rows} group by late order by late`);
  expect(after.sign).toBeGreaterThan(Math.max(0, 3 * before.sign));
});
