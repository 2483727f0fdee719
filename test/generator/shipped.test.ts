import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { sum } from '../../generator/fleet.js';
import { SHIPPED_NAMES, writeShipped } from '../../generator/shipped.js';
import { ROOT, scratch } from '../support/paths.js';
import { sql } from './sql.js';

const SHIPPED = join(ROOT, 'incidents');

const json = (name: string, file: string) => JSON.parse(readFileSync(join(SHIPPED, name, file), 'utf8'));
const filesIn = (root: string) =>
  SHIPPED_NAMES.flatMap((name) =>
    readdirSync(join(root, name), { recursive: true, encoding: 'utf8' }).map((file) => join(name, file)),
  )
    .filter((file) => file.includes('.'))
    .sort();

describe('the shipped incidents', () => {
  it('hold what `npm run incidents` writes today', { timeout: 120_000 }, async () => {
    const fresh = scratch();
    await writeShipped(fresh);
    expect(filesIn(SHIPPED)).toEqual(filesIn(fresh));
    // Rows rather than bytes, so that a newer Parquet library does not force 4 MB of new files into the history.
    const content = async (path: string) =>
      path.endsWith('.json')
        ? JSON.parse(readFileSync(path, 'utf8'))
        : await sql(`select count(*) as n, sum(hash(t))::text as digest from '${path}' t`);
    for (const file of filesIn(fresh)) {
      expect(await content(join(SHIPPED, file)), file).toEqual(await content(join(fresh, file)));
    }
  });

  it('are 17, and under 6 MB together', () => {
    expect(SHIPPED_NAMES).toHaveLength(17);
    expect(sum(filesIn(SHIPPED), (file) => statSync(join(SHIPPED, file)).size)).toBeLessThan(6e6);
  });

  it.each(SHIPPED_NAMES)('%s is marked synthetic and gives nothing away', (name) => {
    const { synthetic, title, alert, guide = [] } = json(name, 'incident.json');
    const { culprits, fault } = json(name, 'labels.json');
    expect(synthetic).toBe(true);
    expect(`${name} ${title} ${alert}`).not.toMatch(new RegExp(`${culprits[0]}|${fault}`, 'i'));
    expect(JSON.stringify(guide)).not.toContain(culprits[0]);
  });

  const traced = SHIPPED_NAMES.filter(
    (name) =>
      filesIn(SHIPPED).includes(join(name, 'spans.parquet')) && /slow|error/.test(json(name, 'incident.json').alert),
  );
  it.each(traced)('%s has an alert that is true of its users’ requests', async (name) => {
    const symptom = json(name, 'incident.json').alert.includes('slow') ? 'duration_ms' : '(error::int + 0.05)';
    const [{ growth }] = await sql(`
      select avg(${symptom}) filter (late) / avg(${symptom}) filter (not late) as growth
      from (select *, time >= '${json(name, 'labels.json').onset}' as late from '${SHIPPED}/${name}/**/spans.parquet')
      where parent_id is null`);
    expect(growth).toBeGreaterThan(1.4);
  });

  it('include events that arrive late, and none that arrives before it happens', async () => {
    const [{ least, most }] = await sql(`
      select min(lag) as least, max(lag) as most
      from (select epoch(arrival_time - time) - duration_ms / 1000 as lag from '${SHIPPED}/finch/spans.parquet')`);
    expect(least).toBeGreaterThan(-0.0001);
    expect(most).toBeGreaterThan(10);
  });
});

it('in the guided incident, memory climbs from the onset and callers follow two seconds later', async () => {
  const { culprits, onset } = json('guided', 'labels.json');
  const firstAbove = async (service: string, metric: string, times: number) => {
    const [{ second }] = await sql(`
      with series as (
        select epoch(time - timestamptz '${onset}') as second, value
        from '${SHIPPED}/guided/metrics.parquet' where service = '${service}' and name = '${metric}')
      select min(second) as second from series
      where second > -5 and value > ${times} * (select median(value) from series where second between -5 and 0)`);
    return second;
  };
  // A sample sums up the second before it.
  expect(await firstAbove(culprits[0], 'memory', 1.03)).toBe(1);
  for (const caller of ['checkout', 'catalog', 'gateway']) expect(await firstAbove(caller, 'latency_p50', 1.5)).toBe(3);
});
