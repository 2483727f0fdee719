import { gzipSync } from 'node:zlib';
import { OTLPLogExporter } from '@opentelemetry/exporter-logs-otlp-proto';
import { OTLPMetricExporter } from '@opentelemetry/exporter-metrics-otlp-proto';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import protobuf from 'protobufjs';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { otlpRequestType } from '../../src/ingest/formats/otlp-protobuf.js';
import { scratch } from '../support/paths.js';
import { exportOneOfEach } from './sdk.js';
import {
  captured,
  gauge,
  nanos,
  otlpMetrics,
  otlpSpans,
  post,
  recorded,
  type Started,
  startRecorder,
} from './support.js';

const T = Date.UTC(2026, 2, 2, 10);
const PROTOBUF = { 'content-type': 'application/x-protobuf' };
let on: Started;
beforeEach(async () => {
  on = await startRecorder(scratch());
});
afterEach(() => on.stop());

test("takes all three signals from OpenTelemetry's own SDK, gzipped, and redacts them", async () => {
  const to = (signal: string) => ({ url: `${on.url}/v1/${signal}`, compression: 'gzip' as any });
  await exportOneOfEach(
    new OTLPTraceExporter(to('traces')),
    new OTLPMetricExporter(to('metrics')),
    new OTLPLogExporter(to('logs')),
  );

  expect(await recorded(on.dir, 'spans')).toMatchObject([{ service: 'cart', operation: 'GET /cart', error: 1 }]);
  expect(await recorded(on.dir, 'metrics')).toMatchObject([{ name: 'orders', kind: 'counter', value: 3 }]);
  expect(await recorded(on.dir, 'logs')).toMatchObject([
    { instance: 'cart-1', level: 'error', message: 'login with password=[redacted]' },
  ]);
});

test('a full success has no partialSuccess, and a partial one counts what was left out', async () => {
  const good = { id: 1, start: T, end: T + 5 };
  expect((await post(`${on.url}/v1/traces`, otlpSpans('cart', [good]))).json).toEqual({});
  expect((await post(`${on.url}/v1/traces`, {})).json).toEqual({});
  const partly = await post(
    `${on.url}/v1/traces`,
    otlpSpans('cart', [
      { ...good, id: 2 },
      { id: 3, start: T, end: T - 1 },
    ]),
  );
  expect(partly.status).toBe(200);
  expect(partly.json.partialSuccess).toEqual({
    rejectedSpans: '1',
    errorMessage: expect.stringMatching(/ends before/),
  });
  expect(await recorded(on.dir, 'spans')).toHaveLength(2);
});

test('protobuf is answered in protobuf', async () => {
  const { root } = protobuf.parse(`syntax = "proto3";
    message Reply { Partial partial = 1; } message Partial { int64 rejected = 1; string message = 2; }
    message Status { int32 code = 1; string message = 2; }`);
  const read = (type: string, bytes: Buffer) => root.lookupType(type).decode(bytes).toJSON();
  const type = otlpRequestType('metrics');
  const body = type.encode(type.fromObject(otlpMetrics('cart', [gauge('a', T, 1), gauge('b', T, 'NaN')]))).finish();
  const partly = await post(`${on.url}/v1/metrics`, body, PROTOBUF);
  expect(partly.headers.get('content-type')).toBe('application/x-protobuf');
  expect(read('Reply', partly.bytes)).toEqual({ partial: { rejected: '1', message: expect.stringMatching(/NaN/) } });
  const cut = await post(`${on.url}/v1/metrics`, body.subarray(0, 30), PROTOBUF);
  expect([cut.status, read('Status', cut.bytes)]).toEqual([
    400,
    { code: 3, message: expect.stringMatching(/cut off/) },
  ]);
  expect((await post(`${on.url}/v1/logs`, '', PROTOBUF)).status).toBe(200);
});

test.each([
  ['damaged JSON', '{"resourceSpans": [', {}, 400, /not a JSON object/],
  ['another signal', otlpMetrics('cart', []), {}, 400, /resourceSpans/],
  ['cut gzip', gzipSync('{"resourceSpans": []}').subarray(0, 15), { 'content-encoding': 'gzip' }, 400, /gzip/],
  ['plain text', 'hello', { 'content-type': 'text/plain' }, 415, /v1\/events/],
  ['another encoding', '{}', { 'content-encoding': 'br' }, 415, /gzip/],
])('%s is refused with the reason', async (_, body, headers, status, reason) => {
  const answer = await post(`${on.url}/v1/traces`, body, headers);
  expect([answer.status, answer.json.message]).toEqual([status, expect.stringMatching(reason)]);
});

test('a histogram becomes the percentiles of each interval, and its first reading only starts one', async () => {
  const reading = (time: number, bucketCounts: number[]) => ({
    name: 'latency',
    histogram: {
      aggregationTemporality: 2,
      dataPoints: [{ startTimeUnixNano: nanos(T), timeUnixNano: nanos(time), explicitBounds: [10, 100], bucketCounts }],
    },
  });
  await post(`${on.url}/v1/metrics`, otlpMetrics('cart', [reading(T + 1000, [1000, 0, 0])]));
  await post(`${on.url}/v1/metrics`, otlpMetrics('cart', [reading(T + 2000, [1000, 10, 0])]));
  const idle = await post(`${on.url}/v1/metrics`, otlpMetrics('cart', [reading(T + 3000, [1000, 10, 0])]));
  expect(idle.json).toEqual({});
  const medians = (await recorded(on.dir, 'metrics')).filter(({ name }) => name === 'latency_p50');
  expect(medians.map(({ value }) => value)).toEqual([55]);
});

test("a resource and a span's links reach an incident, and two environments' counters stay apart", async () => {
  const now = Date.now() - 30_000;
  const place = {
    'k8s.namespace.name': 'shop',
    'k8s.node.name': 'node-1',
    'host.name': 'host-1',
    'service.version': '2.1',
  };
  const send = async (signal: 'traces' | 'metrics' | 'logs', environment: string, items: object) => {
    const given = {
      'service.name': 'cart',
      'service.instance.id': 'cart-0',
      'deployment.environment.name': environment,
      ...place,
    };
    const resource = {
      attributes: Object.entries(given).map(([key, stringValue]) => ({ key, value: { stringValue } })),
    };
    const name = { traces: 'Spans', metrics: 'Metrics', logs: 'Logs' }[signal];
    const type = otlpRequestType(signal);
    const request = type.fromObject({ [`resource${name}`]: [{ resource, [`scope${name}`]: [items] }] });
    expect((await post(`${on.url}/v1/${signal}`, type.encode(request).finish(), PROTOBUF)).bytes).toHaveLength(0);
  };
  const ids = (byte: number) => ({ traceId: Buffer.alloc(16, byte), spanId: Buffer.alloc(8, byte) });
  const times = { startTimeUnixNano: nanos(now), endTimeUnixNano: nanos(now + 5) };
  await send('traces', 'production', { spans: [{ ...ids(1), ...times, name: 'consume', links: [ids(0xab)] }] });
  await send('logs', 'production', { logRecords: [{ timeUnixNano: nanos(now), body: { stringValue: 'hello' } }] });
  for (const step of [0, 1]) {
    for (const [environment, asDouble] of [
      ['production', 9000 + 100 * step],
      ['staging', 10 * step],
    ] as const) {
      const dataPoints = [{ timeUnixNano: nanos(now + 10_000 * step), asDouble }];
      await send('metrics', environment, { metrics: [{ name: 'orders', sum: { isMonotonic: true, dataPoints } }] });
    }
  }
  const [[span], [line], rates] = await Promise.all(
    (['spans', 'logs', 'metrics'] as const).map((table) => captured(on.dir, table)),
  );
  expect(rates).toMatchObject([
    { service: 'cart', value: 10 },
    { service: 'cart (staging)', value: 1 },
  ]);
  for (const row of [span, line, rates[0]])
    expect({ 'service.version': row.version, ...JSON.parse(row.attributes) }).toMatchObject({
      ...place,
      'deployment.environment.name': 'production',
    });
  expect(span.attributes).toContain('ab'.repeat(16));
});
