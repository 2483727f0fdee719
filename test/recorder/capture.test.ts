import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { readManifest } from '../../src/incident/manifest.js';
import { readTable } from '../../src/incident/table-reader.js';
import { Compactor } from '../../src/recorder/storage/compactor.js';
import { faultline } from '../support/cli.js';
import { scratch } from '../support/paths.js';
import { jsonLines, nanos, otlpMetrics, otlpSpans, post, type Started, startRecorder } from './support.js';

const T = Date.UTC(2026, 2, 2, 10);
const iso = (time: number) => new Date(time).toISOString();
const counter = (time: number, total: number) => ({
  name: 'orders',
  sum: { isMonotonic: true, aggregationTemporality: 2, dataPoints: [{ timeUnixNano: nanos(time), asInt: total }] },
});
let on: Started;

async function capture(...flags: string[]) {
  const out = join(scratch(), 'incident');
  return { out, ...(await faultline(['capture', '--server', on.url, '--out', out, '--json', ...flags])) };
}

async function columnOf(dir: string, table: any, column: string) {
  const values = [];
  for await (const batch of readTable(dir, table)) values.push(...((batch as any)[column] ?? []));
  return values;
}

beforeAll(async () => {
  const dir = scratch();
  on = await startRecorder(dir);
  const lines = [-30, 0, 30, 61].map((s) => ({ time: iso(T + s * 1000), service: 'cart', message: `at ${s}` }));
  await post(`${on.url}/v1/events`, jsonLines(lines));
  await post(`${on.url}/v1/metrics`, otlpMetrics('cart', [counter(T + 20_000, 300)]));
  await post(`${on.url}/v1/traces`, otlpSpans('web', [{ id: 1, start: T + 1000, end: T + 1005, failed: true }]));
  await on.stop();
  await new Compactor({ dir, keep: 1e12, size: 1e12 }).tidy(Number.POSITIVE_INFINITY);
  on = await startRecorder(dir);
  await post(`${on.url}/v1/metrics`, otlpMetrics('cart', [counter(T + 10_000, 100)]));
  await post(
    `${on.url}/v1/traces`,
    otlpSpans(
      'web',
      [1, 2].map((id) => ({ id, start: T + 1000, end: T + 1005 })),
    ),
  );
  await post(`${on.url}/v1/changes`, { service: 'cart', version: '2.0', time: iso(T + 5000) });
  await on.recorder.recordSelf();
});
afterAll(() => on.stop());

test('a window is an incident, from Parquet and from the log alike, by the times of its events', async () => {
  const { out, stdout } = await capture('--from', iso(T), '--to', '60s');
  expect(JSON.parse(stdout)).toMatchObject({
    metrics: 1,
    spans: 2,
    logs: 2,
    deployments: 1,
    services: ['cart', 'web'],
    baseline: { logs: 1 },
    start: iso(T),
    end: iso(T + 30_000),
  });
  expect(await columnOf(out, 'metrics', 'value')).toEqual([20]);
  expect(await columnOf(out, 'spans', 'error')).toEqual([1, 0]);
  expect(await columnOf(out, 'logs', 'arrival_time')).toEqual([]);
  expect(await readManifest(out)).toMatchObject({ start: T, end: T + 30_000 });
  expect((await faultline(['rank', out])).status).toBe(0);
});

test('the baseline can be left out', async () => {
  const { out } = await capture('--from', iso(T), '--to', '60s', '--baseline', '0');
  expect([existsSync(join(out, 'logs.parquet')), existsSync(join(out, 'baseline'))]).toEqual([true, false]);
});

test("the recorder's own vitals are an incident apart", async () => {
  expect(await capture('--from', '1m')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/Nothing was recorded/),
  });
  const { out, stdout } = await capture('--from', '1m', '--self');
  expect(JSON.parse(stdout).services).toEqual(['faultline']);
  expect(await columnOf(out, 'metrics', 'name')).toEqual(expect.arrayContaining(['open_connections', 'lag_ms']));
});

test('a server that is not a recorder is named, and nothing is written', async () => {
  const { out, status, stderr } = await capture('--from', '1m', '--server', `${on.url}/elsewhere`);
  expect([status, stderr, existsSync(out)]).toEqual([1, expect.stringMatching(/HTTP 404/), false]);
});
