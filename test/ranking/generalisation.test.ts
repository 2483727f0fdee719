import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { SHAPES, writeShape } from '../../generator/shapes.js';
import { natureOf } from '../../src/engine/series/metric-nature.js';
import { findIncidents } from '../../src/evaluation/find-incidents.js';
import { openIncident } from '../../src/incident/incident.js';
import { readLabels } from '../../src/incident/labels.js';
import { snapshotAt } from '../../src/incident/playback.js';
import { readRows, snapshotOf, type Tables } from '../support/engine.js';
import { ROOT, scratch, shared } from '../support/paths.js';
import '../support/slow.js';

const real = shared('incidents');

async function outcomes(dirs: string[]) {
  const results = [];
  for (const dir of dirs) {
    const incident = await openIncident(dir);
    const { verdict, ranking } = await snapshotAt(incident, incident.manifest.end);
    const labels = await readLabels(dir);
    const place = ranking.findIndex(({ service, score }) => score > 0 && labels?.culprits.includes(service));
    results.push({
      dir,
      named: verdict.kind === 'culprit',
      first: place === 0,
      top3: place >= 0 && place < 3,
      healthy: !labels,
    });
  }
  return results;
}

it('names the culprit in the generated shapes, and nobody in the healthy ones', async () => {
  const root = scratch();
  for (const shape of SHAPES)
    for (const seed of [901, 902]) await writeShape(shape, seed, join(root, `${shape}-${seed}`));
  const results = await outcomes(await findIncidents([root]));
  const faulty = results.filter(({ healthy }) => !healthy);
  expect(faulty.filter(({ first }) => first).length / faulty.length).toBeGreaterThan(0.85);
  expect(results.filter(({ healthy, named }) => healthy && named)).toEqual([]);
});

it.skipIf(!real)(
  'holds its accuracy on the real incidents',
  async () => {
    const results = await outcomes(await findIncidents([real!]));
    const named = results.filter((result) => result.named);
    expect(results).toHaveLength(74);
    expect(results.filter(({ first }) => first).length).toBeGreaterThanOrEqual(68);
    expect(results.filter(({ first, dir }) => first && dir.includes('trainticket')).length).toBeGreaterThanOrEqual(27);
    expect(results.filter(({ top3 }) => top3).length).toBeGreaterThanOrEqual(70);
    expect(named.length).toBeGreaterThanOrEqual(55);
    expect(named.filter(({ first }) => first).length / named.length).toBeGreaterThanOrEqual(0.95);
  },
  300_000,
);

describe('with every service renamed and every resource in another unit', () => {
  const dirs = ['guided', 'heron', 'kite'].map((name) => join(ROOT, 'incidents', name));
  if (real) dirs.push(...['trainticket-0e9894', 'boutique-266bc6', 'rcaeval-2c996e'].map((name) => join(real, name)));
  const renamed = (service: string) => [...service].map((letter) => (255 - letter.charCodeAt(0)).toString(16)).join('');
  const disguise = (tables: Tables) =>
    Object.fromEntries(
      Object.entries(tables).map(([table, rows]) => [
        table,
        rows.map((row: any) => ({
          ...row,
          service: renamed(row.service),
          // Harm is counted in milliseconds and requests, so only those keep their units.
          ...(table === 'metrics' &&
            !/latency|errors|traffic|success/.test(natureOf(row.name, row.unit ?? '', '')) && {
              value: row.value * 3.7 * 10 ** ((row.name.length % 9) - 4),
            }),
        })),
      ]),
    );

  it.each(dirs)('the order is the same on %s', async (dir) => {
    const { start, end, calls = [] } = (await openIncident(dir)).manifest;
    const [tables, baseline] = [
      await readRows(dir),
      existsSync(join(dir, 'baseline')) ? await readRows(join(dir, 'baseline')) : {},
    ];
    const seconds = (end - start) / 1000;
    const plain = snapshotOf(tables, seconds, { start, calls, baseline });
    const disguised = snapshotOf(disguise(tables), seconds, {
      start,
      calls: calls.map(([a, b]) => [renamed(a), renamed(b)]),
      baseline: disguise(baseline),
    });
    const suspects = plain.ranking.filter(({ score, inferred }) => score > 0 && !inferred);
    expect(suspects.length).toBeGreaterThan(0);
    expect(disguised.verdict.kind).toBe(plain.verdict.kind);
    for (const { service, score } of suspects)
      expect(disguised.ranking.find((other) => other.service === renamed(service))!.score).toBeCloseTo(score, 2);
  });
});
