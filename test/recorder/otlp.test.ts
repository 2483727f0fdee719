import { gzipSync } from 'node:zlib';
import { OTLPLogExporter } from '@opentelemetry/exporter-logs-otlp-proto';
import { OTLPMetricExporter } from '@opentelemetry/exporter-metrics-otlp-proto';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { BatchLogRecordProcessor, LoggerProvider } from '@opentelemetry/sdk-logs';
import { MeterProvider, PeriodicExportingMetricReader } from '@opentelemetry/sdk-metrics';
import { BatchSpanProcessor, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import protobuf from 'protobufjs';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { otlpRequestType } from '../../src/ingest/formats/otlp-protobuf.js';
import { scratch } from '../support/paths.js';
import { gauge, nanos, otlpMetrics, otlpSpans, post, recorded, type Started, startRecorder } from './support.js';

const T = Date.UTC(2026, 2, 2, 10);
const PROTOBUF = { 'content-type': 'application/x-protobuf' };
let on: Started;
beforeEach(async () => {
  on = await startRecorder(scratch());
});
afterEach(() => on.stop());

test("takes all three signals from OpenTelemetry's own SDK, gzipped, and redacts them", async () => {
  const resource = resourceFromAttributes({ 'service.name': 'cart', 'service.instance.id': 'cart-1' });
  const to = (signal: string) => ({ url: `${on.url}/v1/${signal}`, compression: 'gzip' as any });
  const traces = new NodeTracerProvider({
    resource,
    spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter(to('traces')))],
  });
  const metrics = new MeterProvider({
    resource,
    readers: [new PeriodicExportingMetricReader({ exporter: new OTLPMetricExporter(to('metrics')) })],
  });
  const logs = new LoggerProvider({
    resource,
    processors: [new BatchLogRecordProcessor({ exporter: new OTLPLogExporter(to('logs')) })],
  });
  traces.getTracer('test').startSpan('GET /cart').setStatus({ code: 2 }).end();
  metrics.getMeter('test').createCounter('orders').add(3);
  logs.getLogger('test').emit({ body: 'login with password=hunter2', severityNumber: 17 });
  await Promise.all([traces, metrics, logs].map((provider) => provider.shutdown()));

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
