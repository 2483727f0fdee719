import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { callsOf } from '../../generator/fleet.js';
import { writeLarge } from '../../generator/large.js';
import { SHAPES, shapeScenario, writeShape } from '../../generator/shapes.js';
import { scratch } from '../support/paths.js';
import { sql } from './sql.js';

it.each(SHAPES)('%s is written in full, with labels unless it is healthy', async (shape) => {
  const dir = scratch();
  await writeShape(shape, 1, dir);
  const { start, end, synthetic } = JSON.parse(readFileSync(join(dir, 'incident.json'), 'utf8'));
  const [{ rows, outside }] = await sql(`
    select count(*) as rows, count(*) filter (time not between '${start}' and '${end}') as outside
    from read_parquet('${dir}/*.parquet', union_by_name = true)`);
  expect(rows).toBeGreaterThan(1000);
  expect({ synthetic, outside }).toEqual({ synthetic: true, outside: 0 });
  expect(existsSync(join(dir, 'labels.json'))).toBe(!shape.startsWith('healthy'));
  expect(existsSync(join(dir, 'baseline'))).toBe(shape.endsWith('old-baseline'));
});

it.each(SHAPES.filter((shape) => !shape.startsWith('healthy')))(
  '%s varies by seed, and keeps its culprit in sight',
  (shape) => {
    const scenarios = Array.from({ length: 100 }, (_, seed) => shapeScenario(shape, seed));
    expect(new Set(scenarios.map(({ fleet }) => fleet.map((service) => service.name).join())).size).toBe(100);
    for (const { fault, durationMs, sampleMs, gaps, lateStarts, distractions } of scenarios) {
      const culprit = fault!.service;
      expect(durationMs - fault!.from).toBeGreaterThanOrEqual(0.9 * sampleMs);
      expect([...gaps, ...distractions].some(({ service }) => service === culprit)).toBe(false);
      expect(
        [culprit, ...callsOf(culprit).map((call) => call.target.service)].some((each) => lateStarts.has(each)),
      ).toBe(false);
    }
  },
);

it('gives the same bytes for the same seed, and others for another', async () => {
  const bytes = async (seed: number) => {
    const dir = scratch();
    await writeShape('traced-fault', seed, dir);
    return Buffer.concat(readdirSync(dir).map((file) => readFileSync(join(dir, file))));
  };
  const first = await bytes(7);
  expect(first.equals(await bytes(7))).toBe(true);
  expect(first.equals(await bytes(8))).toBe(false);
});

it('writes a large incident of the size and mix that was asked for, with the onset inside it', async () => {
  const dir = scratch();
  await writeLarge(dir, { events: 50_000, services: 10, seed: 3 });
  const count = async (table: string) => (await sql(`select count(*) as n from '${dir}/${table}.parquet'`))[0].n;
  const [spans, metrics, logs] = [await count('spans'), await count('metrics'), await count('logs')];
  expect(spans + metrics + logs).toBe(50_000);
  expect(spans / 50_000).toBeCloseTo(0.6, 1);
  expect(metrics / 50_000).toBeCloseTo(0.25, 1);
  const read = (file: string) => JSON.parse(readFileSync(join(dir, file), 'utf8'));
  expect(Date.parse(read('labels.json').onset)).toBeLessThan(Date.parse(read('incident.json').end));
});
