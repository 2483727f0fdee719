import { cpSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { faultline } from '../support/cli.js';
import { duckdb } from '../support/duckdb.js';
import { ROOT, scratch } from '../support/paths.js';

const GUIDED = join(ROOT, 'incidents', 'guided');

async function damaged(damage: (dir: string) => unknown) {
  const dir = join(scratch(), 'broken');
  cpSync(GUIDED, dir, { recursive: true });
  await damage(dir);
  return dir;
}
const manifestWith = (change: object) => (dir: string) =>
  writeFileSync(
    join(dir, 'incident.json'),
    JSON.stringify({ ...JSON.parse(readFileSync(join(dir, 'incident.json'), 'utf8')), ...change }),
  );
const metricsAs = (columns: string) => (dir: string) =>
  duckdb(`COPY (SELECT ${columns} FROM '${GUIDED}/metrics.parquet') TO '${dir}/metrics.parquet'`);

it('prints the verdict and its evidence for a person', async () => {
  const { status, stdout } = await faultline(['rank', GUIDED]);
  expect(status).toBe(0);
  expect(stdout).toMatch(
    /start\nSince 14:00:5\d, .*\nCause: inventory 2.29.1, .* out of memory.*\nNext: Roll inventory back/,
  );
  expect(stdout).toMatch(/deploy +14:00:40 +inventory deployed/);
});

it('prints one line of JSON for each folder, at the time asked for', async () => {
  const { stdout } = await faultline(['rank', GUIDED, join(ROOT, 'incidents', 'heron'), '--at', '35s', '--json']);
  const lines = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(lines.map(({ ranking }) => ranking.length)).toEqual([5, 40]);
  expect(lines[0]).toMatchObject({ verdict: 'nothing-abnormal', cursor: '2026-03-03T14:00:35.000Z', onset: null });
});

it('keeps the classic score within its weights', async () => {
  const { ranking } = JSON.parse((await faultline(['rank', GUIDED, '--scorer', 'classic', '--json'])).stdout);
  expect(ranking[0].service).toBe('inventory');
  expect(Object.keys(ranking[0].parts)).toHaveLength(9);
  expect(ranking[0].parts).toMatchObject({ anomaly: 0.2, failed_traces: 0.15, downstream: 0.1 });
});

it.each([[['rank']], [['rank', GUIDED, '--at', 'noon']], [['rank', GUIDED, '--scorer', 'magic']], [['rnak']], [[]]])(
  'exits with 2 for %j',
  async (args) => {
    expect(await faultline(args)).toMatchObject({ status: 2, stdout: '' });
  },
);

describe('a broken folder gets one sentence with the file and the cause', () => {
  it.each([
    [
      'a truncated table',
      (dir: string) => truncateSync(join(dir, 'spans.parquet'), 9000),
      /spans\.parquet is truncated/,
    ],
    ['an empty table', (dir: string) => truncateSync(join(dir, 'logs.parquet'), 0), /logs\.parquet is truncated/],
    [
      'damage inside a table',
      (dir: string) =>
        writeFileSync(join(dir, 'spans.parquet'), readFileSync(join(dir, 'spans.parquet')).fill(255, 4, 3000)),
      /spans\.parquet is truncated, damaged/,
    ],
    ['a missing column', metricsAs('* EXCLUDE (value)'), /metrics\.parquet lacks the required column "value"/],
    ['a time that is a number', metricsAs('* REPLACE (epoch(time) AS time)'), /"time" must be a TIMESTAMP, not DOUBLE/],
    ['a value that is a word', metricsAs("* REPLACE ('high' AS value)"), /"value" in row 1 is "high"/],
    ['a newer format', manifestWith({ format: 2 }), /incident\.json has format 2, newer than/],
    ['no start', manifestWith({ start: undefined }), /incident\.json: "start" is missing/],
    [
      'a manifest that is not JSON',
      (dir: string) => writeFileSync(join(dir, 'incident.json'), '{\n oops'),
      /incident\.json is not valid JSON/,
    ],
  ])('%s', async (_, damage, message) => {
    const { status, stdout, stderr } = await faultline(['rank', await damaged(damage), '--json']);
    expect([status, stdout]).toEqual([1, '']);
    expect(stderr).toMatch(message);
    expect(stderr.trim().split('\n')).toHaveLength(1);
  });

  it('and does not stop the others', async () => {
    const { status, stdout, stderr } = await faultline(['rank', 'nowhere', GUIDED, '--json']);
    expect([status, stderr]).toEqual([1, 'faultline: nowhere does not exist.\n']);
    expect(
      stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    ).toMatchObject([{ error: 'nowhere does not exist.' }, { verdict: 'culprit' }]);
  });
});
