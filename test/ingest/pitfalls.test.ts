import { expect, test } from 'vitest';
import { imported, pitfall } from './support.js';

test('three OTLP documents in a .json file', async () => {
  const { receipt, spans } = await imported(pitfall('01-otlp-lines.json'));
  expect(receipt).toMatchObject({
    spans: 4,
    services: ['stock', 'storefront'],
    start: '2026-03-02T10:00:00.000Z',
    end: '2026-03-02T10:00:05.010Z',
  });
  expect(spans.filter((span) => span.error)).toMatchObject([
    { service: 'stock', at: 20, duration_ms: 50, kind: 'server', parent_id: '0101010101010101' },
  ]);
});

test("Zipkin's two halves of one id are two spans", async () => {
  const { spans } = await imported(pitfall('03-zipkin-shared-id.json'));
  expect(spans.map((span) => `${span.span_id[0]} ${span.kind} ${span.service}`)).toEqual([
    '1 server storefront',
    '2 client storefront',
    '2 server pricing',
    '3 client pricing',
    '3 server rates',
  ]);
});

test.each([
  ['05-null.json', /05-null.json: JSON null/],
  ['05-empty.json', /05-empty.json: empty file/],
  ['11-prometheus-too-many-points.json', /11,000 points.*larger step or a shorter range/],
  ['06-grafana-clock-change.csv', /clock-change.csv: .*--tz/],
])('%s is refused', async (name, message) => {
  await expect(imported(pitfall(name))).rejects.toThrow(message);
});

test('a clock change and mixed units', async () => {
  const { metrics, receipt } = await imported(pitfall('06-grafana-clock-change.csv'), { zone: 'Europe/Berlin' });
  expect(receipt).toMatchObject({ start: '2025-10-25T23:30:00.000Z', services: ['checkout'] });
  expect(metrics.map((row) => [(row.at - metrics[0].at) / 60_000, row.value, row.unit])).toEqual(
    [180, 210, 950, 1200, 2500, 240].map((value, index) => [30 * index, value, 'ms']),
  );
});

test.each(['07-grafana-sep-line.csv', '07-grafana-utf16.csv'])('%s keeps its gap', async (name) => {
  const { samples } = await imported(pitfall(name));
  expect(samples.map(([at, service, , value]) => [at, service, value])).toEqual([
    [0, 'café-api', 12.5],
    [0, 'search', 40],
    [60, 'search', 41],
    [120, 'café-api', 14],
    [120, 'search', 39.5],
  ]);
});

test('a counter reset gives no dip or spike', async () => {
  const { metrics } = await imported(pitfall('09-prometheus-counter-reset.json'));
  expect(metrics).toMatchObject(
    [1, 2, 3, 4, 5].map((minute) => ({ at: minute * 60_000, value: 1, unit: '/s', kind: 'gauge' })),
  );
});

test('a series that stops is not filled in', async () => {
  const { samples } = await imported(pitfall('10-prometheus-stale.json'));
  expect(samples).toHaveLength(17);
  expect(samples.findLast(([, service]) => service === 'billing')).toEqual([360, 'billing', 'queue_depth', 7]);
});

test('plain logs take their service from the brackets and keep their traces', async () => {
  const { logs } = await imported(pitfall('12-java-generated-names.log'));
  expect(logs.map((log) => [log.at, log.service, log.level, log.message.split('\n').length])).toEqual(
    [0, 10_000, 20_000].map((at) => [at, 'checkout', 'error', 9]),
  );
  expect((await imported(pitfall('14-log-templates.log'))).receipt).toMatchObject({ logs: 7, services: ['scheduler'] });
});
