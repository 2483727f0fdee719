import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { FAULTS } from '../../lab/faults.js';
import { SERVICES } from '../../lab/protocol.js';
import { SCENARIOS } from '../../lab/scenarios.js';
import { openIncident } from '../../src/incident/incident.js';
import { readLabels } from '../../src/incident/labels.js';
import { sql } from '../generator/sql.js';
import { ROOT } from '../support/paths.js';
import { GIVEAWAY } from './support.js';

const dirOf = (name: string) => join(ROOT, 'incidents', name);
const filesOf = (name: string) => readdirSync(dirOf(name)).map((file) => join(dirOf(name), file));

it('there are 15, with every service and every fault, in under 8 MB', () => {
  expect(SCENARIOS).toHaveLength(15);
  expect(new Set(SCENARIOS.map(({ culprit }) => culprit))).toEqual(new Set(SERVICES));
  expect(new Set(SCENARIOS.map(({ fault }) => fault))).toEqual(new Set(Object.keys(FAULTS)));
  const sizes = SCENARIOS.flatMap(({ name }) => filesOf(name)).map((file) => statSync(file).size);
  expect(sizes.reduce((a, b) => a + b)).toBeLessThan(8e6);
});

it.each(SCENARIOS)('$name is labelled, and gives nothing away', async ({ name, culprit, fault }) => {
  const { manifest } = await openIncident(dirOf(name));
  expect(await readLabels(dirOf(name))).toMatchObject({ culprits: [culprit], fault: FAULTS[fault].label });
  expect(manifest.alert).toMatch(/^Customers/);
  expect(`${name} ${manifest.title} ${manifest.alert}`).not.toMatch(new RegExp([...SERVICES, fault].join('|')));
  for (const file of filesOf(name).filter((path) => path.endsWith('.parquet'))) {
    const [{ text }] = await sql(`select string_agg(t::text) as text from '${file}' t`);
    expect(GIVEAWAY.exec(text)?.[0], file).toBeUndefined();
  }
});

/** A table, and a measure of the culprit's rows in it that its fault must raise. */
const SIGNS = {
  cpu: ['metrics', "avg(value) filter (name = 'process.cpu.utilization')"],
  leak: ['metrics', "max(value) filter (name = 'v8js.memory.heap.used')"],
  delay: ['spans', "median(duration_ms) filter (kind = 'client')"],
  exception: ['logs', "count(*) filter (message like '%TypeError%')"],
  'early-return': ['spans', "count(*) filter (kind = 'server') - count(*) filter (kind = 'internal')"],
  'crash-loop': ['logs', "count(*) filter (level = 'fatal')"],
  'bad-deploy': ['logs', "count(*) filter (message like '%TypeError%')"],
  'slow-deploy': ['spans', "median(duration_ms) filter (kind = 'server')"],
};

it.each(SCENARIOS)('$name shows its fault from the onset', async ({ name, culprit, fault }) => {
  const [table, measure] = SIGNS[fault];
  const rows = fault === 'delay' ? `attributes like '%"server.address":"${culprit}"%'` : `service = '${culprit}'`;
  const { onset } = (await readLabels(dirOf(name)))!;
  const [before, after] = await sql(`
    select epoch_ms(time) >= ${onset} as late, ${measure} as sign
    from '${dirOf(name)}/${table}.parquet' where ${rows} group by late order by late`);
  expect(after.sign).toBeGreaterThan(Math.max(0, 3 * before.sign));
});
