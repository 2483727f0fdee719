import { gzipSync } from 'node:zlib';
import { ZipkinExporter } from '@opentelemetry/exporter-zipkin';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { BatchSpanProcessor, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import snappy from 'snappyjs';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { PUSH_REQUEST } from '../../src/recorder/intake/loki-push.js';
import { LIST_OF_SPANS } from '../../src/recorder/intake/zipkin-push.js';
import { scratch } from '../support/paths.js';
import { post, recorded, type Started, startRecorder } from './support.js';

const T = Date.UTC(2026, 2, 2, 10);
const PROTOBUF = { 'content-type': 'application/x-protobuf' };
/** What winston-loki 6.1 sent for one error. */
const FROM_WINSTON =
  'eKgKdgowe2xldmVsPSJlcnJvciIsc2VydmljZV9uYW1lPSJjYXJ0Iixwb2Q9BQvwRy0xIn0SQgoMCImX5dkGEMDMn/wBEjJwYXltZW50IGZhaWxlZCwgcGFzc3dvcmQ9aHVudGVyMiB7ImxldmVsIjoiZXJyb3IifQ==';
let on: Started;
beforeEach(async () => {
  on = await startRecorder(scratch());
});
afterEach(() => on.stop());

test("takes spans from OpenTelemetry's Zipkin exporter", async () => {
  const resource = resourceFromAttributes({ 'service.name': 'cart' });
  const spanProcessors = [new BatchSpanProcessor(new ZipkinExporter({ url: `${on.url}/api/v2/spans` }))];
  const traces = new NodeTracerProvider({ resource, spanProcessors });
  traces
    .getTracer('test')
    .startSpan('GET /cart', { kind: 1 })
    .setStatus({ code: 2, message: 'token=hunter2hunter2' })
    .end();
  await traces.shutdown();
  const [span] = await recorded(on.dir, 'spans');
  expect(span).toMatchObject({ service: 'cart', operation: 'GET /cart', kind: 'server', error: 1 });
  expect(span.attributes).not.toContain('hunter2');
});

test("Zipkin's protobuf gives the same rows as its JSON", async () => {
  const ids = { traceId: '00000000000000ab00000000000000cd', id: '00000000000000ef', parentId: '0000000000000012' };
  const rest = {
    name: 'get',
    timestamp: T * 1000 + 7,
    duration: 1500,
    remoteEndpoint: { serviceName: 'db' },
    tags: { error: '' },
  };
  const asJson = { ...ids, ...rest, kind: 'CLIENT', localEndpoint: { serviceName: 'cart', ipv4: '10.0.0.7' } };
  const bytes = Object.fromEntries(Object.entries(ids).map(([name, id]) => [name, Buffer.from(id, 'hex')]));
  const span = { ...bytes, ...rest, kind: 1, localEndpoint: { serviceName: 'cart', ipv4: Buffer.from([10, 0, 0, 7]) } };
  const url = `${on.url}/api/v2/spans`;
  expect((await post(url, gzipSync(JSON.stringify([asJson])), { 'content-encoding': 'gzip' })).status).toBe(202);
  expect((await post(url, LIST_OF_SPANS.encode({ spans: [span] }).finish(), PROTOBUF)).status).toBe(202);
  // Reporters check that the server is there with an empty list.
  expect((await post(url, [])).status).toBe(202);
  const [first, second] = await recorded(on.dir, 'spans');
  expect(first).toMatchObject({ kind: 'client', duration_ms: 1.5, error: 1, instance: '10.0.0.7' });
  expect(second).toEqual({ ...first, arrival_time: second.arrival_time });
});

test("takes a real client's protobuf for Loki", async () => {
  expect((await post(`${on.url}/loki/api/v1/push`, Buffer.from(FROM_WINSTON, 'base64'), PROTOBUF)).status).toBe(204);
  expect(await recorded(on.dir, 'logs')).toMatchObject([
    { service: 'cart', instance: 'cart-1', level: 'error', message: expect.stringContaining('password=[redacted]') },
  ]);
});

test("Loki's protobuf gives the same rows as its JSON, with a stack trace in one", async () => {
  const lines = ['ERROR failed', 'java.lang.Error: boom', '\tat a.B.c(B.java:1)'];
  const values = lines.map((line, n) => [`${T}00${n}000`, line, { trace_id: 'abc' }]);
  const entries = lines.map((line, n) => ({
    timestamp: { seconds: T / 1000, nanos: n * 1000 },
    line,
    metadata: [{ name: 'trace_id', value: 'abc' }],
  }));
  const packed = snappy.compress(
    PUSH_REQUEST.encode({ streams: [{ labels: '{app="cart", note="a \\"b\\""}', entries }] }).finish(),
  );
  const url = `${on.url}/loki/api/v1/push`;
  expect((await post(url, { streams: [{ stream: { app: 'cart', note: 'a "b"' }, values }] })).status).toBe(204);
  expect((await post(url, gzipSync(packed), { ...PROTOBUF, 'content-encoding': 'gzip' })).status).toBe(204);
  const [first, second] = await recorded(on.dir, 'logs');
  expect(first).toMatchObject({ service: 'cart', time: T, trace_id: 'abc', message: lines.join('\n') });
  expect(second).toEqual({ ...first, arrival_time: second.arrival_time });
});

test.each([
  ['/api/v2/spans', { spans: [] }, {}, /list of Zipkin's spans/],
  ['/api/v2/spans', [{ name: 'get' }], {}, /no traceId/],
  ['/api/v2/spans', [{ traceId: 'a', id: 'b', binaryAnnotations: [] }], {}, /v1/],
  ['/loki/api/v1/push', { streams: [{ labels: '{}', entries: [] }] }, {}, /list called values/],
  ['/loki/api/v1/push', { streams: [] }, { 'content-type': 'text/plain' }, /snappy.*application\/json/],
])('%s refuses %j, with the reason', async (path, body, headers, reason) => {
  const { status, json } = await post(on.url + path, body, headers);
  expect([status, json.message]).toEqual([400, expect.stringMatching(reason)]);
});
