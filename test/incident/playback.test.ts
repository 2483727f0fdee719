import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseCursor } from '../../src/incident/cursor.js';
import { openIncident } from '../../src/incident/incident.js';
import { Playback, snapshotAt } from '../../src/incident/playback.js';
import { duckdb } from '../support/duckdb.js';
import { ROOT, scratch } from '../support/paths.js';

const GUIDED = join(ROOT, 'incidents', 'guided');
const TABLES = ['metrics', 'spans', 'logs', 'deployments'];

async function bytesOf(dir: string, at?: string) {
  const incident = await openIncident(dir);
  return JSON.stringify(await snapshotAt(incident, parseCursor(at, incident.manifest)));
}

/** A copy of the guided incident whose tables DuckDB has written. */
async function rewritten(select: (source: string, table: string) => string, options = '') {
  const dir = scratch();
  cpSync(join(GUIDED, 'incident.json'), join(dir, 'incident.json'));
  await duckdb(
    ...TABLES.map(
      (table) =>
        `COPY (${select(`'${GUIDED}/${table}.parquet'`, table)}) TO '${dir}/${table}.parquet' (FORMAT parquet${options})`,
    ),
  );
  return dir;
}

describe('a folder written by another program gives the same snapshot', () => {
  it.each([
    [
      'shuffled, in small row groups',
      (source: string) => `FROM ${source} ORDER BY hash(time, service)`,
      ', ROW_GROUP_SIZE 2048',
    ],
    [
      'sorted, in small row groups, with zstd',
      (source: string) => `FROM ${source}`,
      ', ROW_GROUP_SIZE 2048, COMPRESSION zstd',
    ],
    [
      'in nanoseconds with no zone, with gzip',
      (source: string) => `SELECT * REPLACE (time::TIMESTAMP::TIMESTAMP_NS AS time) FROM ${source}`,
      ', COMPRESSION gzip',
    ],
    [
      'with capitals and a column of its own',
      (source: string) =>
        `SELECT time AS Time, service AS SERVICE, * EXCLUDE (time, service), 1 AS extra FROM ${source}`,
      '',
    ],
    ['with an empty row', (source: string) => `FROM ${source} UNION ALL BY NAME SELECT NULL AS service`, ''],
    [
      'with arrival times that are all null',
      (source: string) => `SELECT *, NULL::TIMESTAMPTZ AS arrival_time FROM ${source}`,
      '',
    ],
  ])('%s', async (_, select, options) => {
    expect(await bytesOf(await rewritten(select, options))).toBe(await bytesOf(GUIDED));
  });

  it('as folders of part files', async () => {
    const dir = await rewritten((source) => `FROM ${source}`);
    rmSync(join(dir, 'spans.parquet'));
    mkdirSync(join(dir, 'spans.parquet'));
    writeFileSync(join(dir, 'spans.parquet', '_SUCCESS'), '');
    await duckdb(
      ...[0, 1].map(
        (part) =>
          `COPY (FROM '${GUIDED}/spans.parquet' WHERE hash(span_id) % 2 = ${part}) TO '${dir}/spans.parquet/part-${part}.parquet'`,
      ),
    );
    expect(await bytesOf(dir)).toBe(await bytesOf(GUIDED));
  });

  it('cut off at the cursor', async () => {
    const end = (table: string) =>
      table === 'spans' ? 'time + to_microseconds(round(duration_ms * 1000)::BIGINT)' : 'time';
    const dir = await rewritten(
      (source, table) => `FROM ${source} WHERE ${end(table)} <= TIMESTAMPTZ '2026-03-03 14:01:15Z'`,
    );
    expect(await bytesOf(dir, '75s')).toBe(await bytesOf(GUIDED, '2026-03-03T15:01:15+01:00'));
  });
});

it('seeks from any saved state to the same bytes, and leaves the saved bytes alone', async () => {
  const incident = await openIncident(await rewritten((source) => `FROM ${source}`, ', ROW_GROUP_SIZE 2048'));
  const cursor = fc.noBias(fc.integer({ min: incident.manifest.start, max: incident.manifest.end }));
  await fc.assert(
    fc.asyncProperty(cursor, cursor, async (a, b) => {
      const first = await Playback.open(incident);
      await first.advanceTo(Math.min(a, b));
      const saved = first.save();
      const expected = JSON.stringify(await snapshotAt(incident, Math.max(a, b)));
      for (let seek = 0; seek < 2; seek++) {
        const restored = await Playback.open(incident, saved);
        await restored.advanceTo(Math.max(a, b));
        expect(JSON.stringify(restored.snapshot())).toBe(expected);
      }
    }),
    { numRuns: 5 },
  );
});

describe('the answer', () => {
  it('changes no score when it is deleted or wrong, nor do the name and the title', async () => {
    const dir = join(scratch(), 'payments-did-it');
    cpSync(GUIDED, dir, { recursive: true });
    const manifest = JSON.parse(readFileSync(join(dir, 'incident.json'), 'utf8'));
    writeFileSync(
      join(dir, 'incident.json'),
      `\uFEFF${JSON.stringify({ ...manifest, title: 'payments', alert: 'payments' })}`,
    );
    writeFileSync(join(dir, 'labels.json'), '{"culprits": ["payments"]}');
    expect(await bytesOf(dir)).toBe(await bytesOf(GUIDED));
    rmSync(join(dir, 'labels.json'));
    expect(await bytesOf(dir)).toBe(await bytesOf(GUIDED));
  });

  it('is read only by the reveal, the evaluation and the confirming of an answer', () => {
    const readers = readdirSync(join(ROOT, 'src'), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name))
      .filter((path) => /\breadLabels\(/.test(readFileSync(path, 'utf8')));
    expect(readers.map((path) => relative(join(ROOT, 'src'), path)).sort()).toEqual([
      'cli/commands/eval.ts',
      'incident/labels.ts',
      'jobs/tasks/confirm.ts',
      'jobs/tasks/reveal.ts',
    ]);
  });
});

it.each([
  ['90s', 90_000],
  ['1.5 min', 90_000],
  ['1M30S', 90_000],
  ['0', 0],
  ['1970-01-01 01:00:01,5+01', 1500],
])('reads the time %s', (text, ms) => {
  expect(parseCursor(text, { start: 0, end: 5 })).toBe(ms);
});

it.each(['90', 'soon', '2026-03-02T10:00:00', '2026-02-30T10:00:00Z', ''])('refuses the time "%s"', (text) => {
  expect(() => parseCursor(text, { start: 0, end: 5 })).toThrow(/is not a time/);
});
