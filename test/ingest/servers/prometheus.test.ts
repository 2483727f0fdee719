import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { faultline } from '../../support/cli.js';
import { freePort, program } from '../../support/servers.js';
import { folderWith, T } from '../support.js';
import { captured, startProgram } from './support.js';

const [prometheus, promtool] = [program('prometheus'), program('promtool')];
const MINUTE = 60_000;
const SCRAPES = 4 * 240;
/** The scrape at T + 20 min, from which cart is slow and failing. */
const FAULT = 200;

/** Four hours of 15 s scrapes from half an hour before T. Each series is a function of the scrape's number. */
function history() {
  const since = (n: number) => Math.max(0, n - FAULT);
  const series: Record<string, (n: number) => number | undefined> = {
    'http_requests_total{job="cart",code="200"}': (n) => 150 * (n < 150 ? n : n - 149),
    'http_requests_total{job="cart",code="500"}': (n) => 50 * 3 * since(n),
    'wait_seconds_bucket{job="cart",le="0.1"}': (n) => n - since(n),
    'wait_seconds_bucket{job="cart",le="2.1"}': (n) => n,
    'wait_seconds_bucket{job="cart",le="+Inf"}': (n) => n,
    'http_client_requests_total{job="cart",server_address="pay.example",code="503",url="a"}': (n) => 15 * n,
    'slow_jobs_total{job="billing"}': (n) => (n % 16 === 0 && n >= 120 ? 15 * n : undefined),
    'queue_depth{job="search"}': (n) => n % 7,
    'queue_depth{job="billing"}': (n) => (n <= 140 ? 7 : undefined),
    'container_memory_working_set_bytes{job="kubelet",service="kubelet",container="server",pod="cart-5f6585d649-fnmft"}':
      () => 1e9,
  };
  const lines = Object.entries(series).flatMap(([name, at]) =>
    Array.from({ length: SCRAPES }, (_, n) =>
      at(n) === undefined ? '' : `${name} ${at(n)} ${(T - 30 * MINUTE) / 1000 + 15 * n}\n`,
    ),
  );
  return `${lines.join('')}# EOF\n`;
}

describe.skipIf(!prometheus || !promtool)('a real Prometheus', () => {
  let url: string;
  beforeAll(async () => {
    const cwd = folderWith({ 'history.txt': history(), 'prometheus.yml': '' });
    execFileSync(promtool!, ['tsdb', 'create-blocks-from', 'openmetrics', 'history.txt', 'data'], { cwd });
    const address = `127.0.0.1:${await freePort()}`;
    url = `http://${address}`;
    const flags = [
      '--config.file=prometheus.yml',
      '--storage.tsdb.path=data',
      '--storage.tsdb.retention.time=100y',
      '--query.max-samples=8000',
    ];
    await startProgram(prometheus!, [...flags, `--web.listen-address=${address}`], `${url}/-/ready`, { cwd });
  }, 60_000);

  test('the default queries give rates, error shares, percentiles and levels by service', async () => {
    const { receipt, rows } = await captured([T, T + 30 * MINUTE], [{ type: 'prometheus', url }], '10m');
    expect(receipt).toMatchObject({
      services: ['billing', 'cart', 'search'],
      missing: [],
      start: '2026-03-02T10:00:00.000Z',
    });
    expect(receipt.baseline!.metrics).toBe(40 * 10);
    const metrics = await rows('metrics');
    const values = (name: string) => [
      ...new Set(metrics.filter((row) => row.name === name).map((row) => Number(row.value.toFixed(6)))),
    ];
    expect(values('http_requests_total')).toEqual([10, 20]);
    expect(values('http_requests_error_ratio')).toEqual([0, 0.5]);
    expect(values('wait_seconds_p50')).toEqual([0.05, 1.1]);
    expect(metrics.find(({ name }) => name.startsWith('container'))).toMatchObject({ service: 'cart', unit: 'bytes' });
    expect(metrics.find(({ name }) => name === 'http_client_requests_total').attributes).toEqual({
      server_address: 'pay.example',
      code: '503',
    });
    // Scraped every four minutes.
    expect(values('slow_jobs_total')).toEqual([1]);
    // Its last scrape is at 5 min, and Prometheus alone would repeat that until 10 min.
    expect(
      metrics.findLast(({ service, name }) => service === 'billing' && name === 'queue_depth').at,
    ).toBeLessThanOrEqual(6.25 * MINUTE);
  });

  test('pages past 11,000 points and the limit on samples, and names a query that fails', async () => {
    const queries = { depth: 'queue_depth{job="search"}', broken: 'sum(', absent: 'no_such_metric' };
    const { receipt, rows } = await captured(
      [T, T + 200 * MINUTE],
      [{ type: 'prometheus', url, step: '1s', defaults: false, queries }],
    );
    expect((await rows('metrics')).map(({ at }) => at)).toEqual(
      Array.from({ length: 12_001 }, (_, second) => second * 1000),
    );
    expect(receipt.missing).toEqual([
      expect.stringMatching(/broken: .*400.*parse error/),
      expect.stringMatching(/absent: .*no result/),
    ]);
  });

  test('faultline capture, then rank', async () => {
    const cwd = folderWith({ 'faultline.yaml': `capture:\n  sources:\n    - { type: prometheus, url: "${url}" }\n` });
    const pulled = await faultline(
      ['capture', '--from', '2026-03-02T11:10:00+01:00', '--to', '20m', '--out', 'x', '--json'],
      { cwd },
    );
    expect(JSON.parse(pulled.stdout)).toMatchObject({
      start: '2026-03-02T10:10:00.000Z',
      end: '2026-03-02T10:30:00.000Z',
    });
    const ranked = await faultline(['rank', join(cwd, 'x'), '--json']);
    expect(JSON.parse(ranked.stdout).ranking[0].service).toBe('cart');
  });
});
