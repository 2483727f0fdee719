/** The default queries on a real Prometheus that holds what exporters, a mesh and the Collector write. */
import protobuf from 'protobufjs';
import { beforeAll, describe, expect, test } from 'vitest';
import { queriesFor } from '../../../src/ingest/servers/default-queries.js';
import { freePort, program } from '../../support/servers.js';
import { folderWith } from '../support.js';
import { captured, startProgram } from './support.js';

const prometheus = program('prometheus');
const END = Math.floor(Date.now() / 60_000) * 60_000 - 60_000;
const SCRAPES = Array.from({ length: 20 }, (_, n) => n);
const timeOf = (n: number) => END - (19 - n) * 15_000;

const WriteRequest = protobuf
  .parse(`syntax = "proto3";
    message Write { repeated Series series = 1; }
    message Series { repeated Label labels = 1; repeated Sample samples = 2; repeated Histogram histograms = 4; }
    message Label { string name = 1; string value = 2; }
    message Sample { double value = 1; int64 time = 2; }
    message Histogram { uint64 count = 1; double sum = 3; uint64 zero = 6; repeated Span spans = 11; repeated sint64 deltas = 12; int64 time = 15; }
    message Span { sint32 offset = 1; uint32 length = 2; }`)
  .root.lookupType('Write');

/** Snappy with no compression: the length, and one literal. */
function snappy(bytes: Uint8Array) {
  const head = protobuf.Writer.create()
    .uint32(bytes.length)
    .uint32(0)
    .fixed32(bytes.length - 1)
    .finish();
  head[head.length - 5] = 63 << 2;
  return Buffer.concat([head, bytes]);
}

const labelsOf = (__name__: string, labels: object) =>
  Object.entries({ __name__, ...labels })
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, value]) => ({ name, value }));
const series = (name: string, labels: object, perSecond?: number) => ({
  labels: labelsOf(name, labels),
  samples: SCRAPES.map((n) => ({ time: timeOf(n), value: perSecond === undefined ? 1 : 1e6 + perSecond * 15 * n })),
});
const COLLECTOR = { job: 'otel-collector', instance: 'otel:8889' };
const CALL = { job: 'envoy', source_workload: 'web', destination_service_name: 'stock', response_code: '503' };

const FLEET = [
  ...Array.from({ length: 210 }, (_, n) => series(`pg_settings_${n}`, { job: 'postgres' })),
  ...Array.from({ length: 210 }, (_, n) => series(`pg_stat_${n}`, { job: 'postgres' })),
  series('pg_up', { job: 'postgres' }),
  series('redis_up', { job: 'redis' }),
  series('redis_keys', { job: 'redis' }),
  series('orders_total', { ...COLLECTOR, exported_job: 'shop/cart', exported_instance: 'a' }, 10),
  series('orders_total', { ...COLLECTOR, exported_job: 'shop/cart', exported_instance: 'b' }, 1),
  series('target_info', {
    ...COLLECTOR,
    exported_job: 'shop/cart',
    exported_instance: 'a',
    deployment_environment: 'prod',
  }),
  series('target_info', {
    ...COLLECTOR,
    exported_job: 'shop/cart',
    exported_instance: 'b',
    deployment_environment: 'qa',
  }),
  series('basket.items_total', { job: 'cart' }, 2),
  series('istio_requests_total', { ...CALL, reporter: 'source' }, 4),
  {
    labels: labelsOf('http_server_request_duration_seconds', { job: 'search' }),
    // Two a second, all between 1 and 2 seconds.
    histograms: SCRAPES.map((n) => n + 1).map((n) => ({
      time: timeOf(n - 1),
      count: 30 * n,
      sum: 45 * n,
      spans: [{ offset: 1, length: 1 }],
      deltas: [30 * n],
    })),
  },
];

describe.skipIf(!prometheus)('a real Prometheus with a fleet', () => {
  let metrics: any[];
  let receipt: any;
  const found = (name: string) => [
    ...new Set(
      metrics.filter((row) => row.name === name).map((row) => `${row.service} ${Number(row.value.toFixed(3))}`),
    ),
  ];

  beforeAll(async () => {
    const address = `127.0.0.1:${await freePort()}`;
    const url = `http://${address}`;
    const flags = [
      '--config.file=prometheus.yml',
      '--storage.tsdb.path=data',
      '--web.enable-remote-write-receiver',
      '--enable-feature=native-histograms',
    ];
    await startProgram(prometheus!, [...flags, `--web.listen-address=${address}`], `${url}/-/ready`, {
      cwd: folderWith({ 'prometheus.yml': '' }),
    });
    const body = snappy(WriteRequest.encode(WriteRequest.fromObject({ series: FLEET })).finish());
    expect(await (await fetch(`${url}/api/v1/write`, { method: 'POST', body })).text()).toBe('');
    const result = await captured([END - 60_000, END], [{ type: 'prometheus', url }]);
    [receipt, metrics] = [result.receipt, await result.rows('metrics')];
  }, 60_000);

  test("takes what shows harm first, and no exporter's settings", () => {
    expect(['pg_up', 'redis_up', 'redis_keys', 'pg_settings_1'].flatMap(found)).toEqual([
      'postgres 1',
      'redis 1',
      'redis 1',
    ]);
    expect(receipt).toMatchObject({
      missing: [],
      complete: true,
      notes: [{ note: expect.stringContaining('pg_stat_') }],
    });
  });

  test("finds the services behind the Collector, with target_info's environments", () => {
    expect(found('orders_total').sort()).toEqual(['cart (qa) 1', 'cart 10']);
    expect(receipt.services).toEqual(['cart', 'cart (qa)', 'postgres', 'redis', 'search', 'web']);
  });

  test("keeps a caller's view of a call", () => {
    const { job: _, ...labels } = CALL;
    expect(metrics.find(({ name }) => name === 'istio_requests_total')).toMatchObject({
      service: 'web',
      value: 4,
      attributes: labels,
    });
  });

  test('reads names with dots', () => expect(found('basket.items_total')).toEqual(['cart 2']));

  test('gives the percentiles and the rate of a native histogram', () => {
    // Version 2 interpolates along a line, and version 3 along a curve.
    expect(found('http_server_request_duration_seconds_p50').join()).toMatch(/^search 1\.(5|414)$/);
    expect(found('http_server_request_duration_seconds_count')).toEqual(['search 2']);
  });
});

test('labels with dots are quoted, and a counter is known by its type', () => {
  const none = new Set<string>();
  const catalogue = {
    metrics: none,
    nativeHistograms: none,
    counters: new Set(['deadlocks']),
    match: '',
    stepMs: 15_000,
  };
  const [{ query }] = queriesFor('deadlocks', { ...catalogue, dottedLabels: ['service.name', 'url.path'] });
  expect(query).toMatch(/^sum by \([^)]*,"service\.name",[^)]*\) \(\(irate/);
  expect(query).not.toContain('url.path');
});
