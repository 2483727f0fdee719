import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { type ChannelCredentials, Client, credentials, Metadata, status } from '@grpc/grpc-js';
import { OTLPLogExporter } from '@opentelemetry/exporter-logs-otlp-grpc';
import { OTLPMetricExporter } from '@opentelemetry/exporter-metrics-otlp-grpc';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-grpc';
import { expect, onTestFinished, test, vi } from 'vitest';
import { otlpRequestType } from '../../src/ingest/formats/otlp-protobuf.js';
import { textOf } from '../../src/practice/driver.js';
import { listenForGrpc } from '../../src/recorder/http/grpc.js';
import { ask, serveHere } from '../support/bot.js';
import { scratch } from '../support/paths.js';
import { certificateFor } from './certificates.js';
import { exportOneOfEach } from './sdk.js';
import { gauge, otlpMetrics, post, recorded, startRecorder } from './support.js';

const TOKEN = 'cart-0123456789abcdef';
const tokens = [{ name: 'shop', token: TOKEN, services: ['cart'], scopes: ['traces', 'metrics', 'logs'] }];
const python = process.env.FAULTLINE_TEST_PYTHON;
if (!python) console.warn("Skipping Python's exporter: FAULTLINE_TEST_PYTHON names no Python that has it.");

async function start(settings: object = {}, tls?: { cert: string; key: string; clientCa?: string }) {
  const on = await startRecorder(scratch(), settings);
  const grpc = await listenForGrpc({ host: '127.0.0.1', port: 0, tls }, on.routes);
  onTestFinished(() => on.stop().finally(grpc.close));
  return { ...on, address: `127.0.0.1:${grpc.port}` };
}

function encoded(service: string, ...metrics: object[]) {
  const type = otlpRequestType('metrics');
  return Buffer.from(type.encode(type.fromObject(otlpMetrics(service, metrics))).finish());
}

interface How {
  token?: string;
  method?: string;
  trust?: ChannelCredentials;
  compression?: number;
}

function call(address: string, body: Buffer, { token, method = 'Export', trust, compression = 0 }: How = {}) {
  const options = { 'grpc.default_compression_algorithm': compression, 'grpc.use_local_subchannel_pool': 1 };
  const client = new Client(address, trust ?? credentials.createInsecure(), options);
  const metadata = new Metadata();
  if (token) metadata.set('authorization', `Bearer ${token}`);
  const path = `/opentelemetry.proto.collector.metrics.v1.MetricsService/${method}`;
  const same = (bytes: Buffer) => bytes;
  return new Promise<[status, string]>((resolve) =>
    client.makeUnaryRequest(path, same, same, body, metadata, (error, answer) =>
      resolve([error?.code ?? status.OK, error?.details ?? `${answer}`]),
    ),
  ).finally(() => client.close());
}

async function expectOneOfEach(dir: string) {
  expect(await recorded(dir, 'spans')).toMatchObject([{ service: 'cart', operation: 'GET /cart' }]);
  expect(await recorded(dir, 'metrics')).toMatchObject([{ name: 'orders', kind: 'counter', value: 3 }]);
  expect(await recorded(dir, 'logs')).toMatchObject([{ level: 'error', message: 'login with password=[redacted]' }]);
}

test("takes all three signals from Node's exporters, gzipped", async () => {
  const { address, dir } = await start();
  const to = { url: `http://${address}`, compression: 'gzip' as any };
  await exportOneOfEach(new OTLPTraceExporter(to), new OTLPMetricExporter(to), new OTLPLogExporter(to));
  await expectOneOfEach(dir);
});

test.runIf(python)("takes all three signals from Python's exporters, over TLS and with a token", async () => {
  const tls = certificateFor('server');
  const { address, dir, recorder } = await start({ tokens }, tls);
  const env = {
    OTEL_SERVICE_NAME: 'cart',
    OTEL_EXPORTER_OTLP_ENDPOINT: `https://${address}`,
    OTEL_EXPORTER_OTLP_CERTIFICATE: tls.cert,
    OTEL_EXPORTER_OTLP_HEADERS: `authorization=Bearer%20${TOKEN}`,
  };
  await promisify(execFile)(python!, [join(import.meta.dirname, 'export.py')], { env });
  await expectOneOfEach(dir);
  expect((await recorder.status()).senders).toMatchObject([
    { name: expect.stringMatching(/python.*OTLP over gRPC, token shop/i), signals: ['logs', 'metrics', 'spans'] },
  ]);
});

test('each refusal has the code that tells an exporter whether to try again', async () => {
  const { address, dir, recorder } = await start({
    tokens,
    limits: { body: '200kB', unpacked: '400kB', queue: '200kB' },
  });
  const good = encoded('cart', gauge('a', Date.now(), 1));
  const long = (length: number) => encoded('cart', gauge('a'.repeat(length), Date.now(), 1));
  const send = (body: Buffer, how: How = {}) => call(address, body, { token: TOKEN, ...how });
  const answer = (code: status, text: string) => [code, expect.stringContaining(text)];
  expect(await send(good, { token: undefined })).toEqual(answer(status.UNAUTHENTICATED, 'token'));
  expect(await send(encoded('web', gauge('a', 1, 1)))).toEqual(answer(status.PERMISSION_DENIED, '"web"'));
  expect(await send(good, { method: 'Other' })).toEqual(answer(status.UNIMPLEMENTED, 'Nothing is at'));
  expect(await send(good.subarray(0, 20))).toEqual(answer(status.INVALID_ARGUMENT, 'cut off'));
  expect(await send(long(3e6))).toEqual(answer(status.RESOURCE_EXHAUSTED, '200000 bytes'));
  for (const compression of [1, 2])
    expect(await send(long(5e5), { compression })).toEqual(answer(status.RESOURCE_EXHAUSTED, 'unpacks to more'));
  recorder.reserve(200_000);
  expect(await send(good)).toEqual(answer(status.UNAVAILABLE, 'Send it again'));
  recorder.release(200_000);
  expect(await recorded(dir, 'metrics')).toEqual([]);

  expect(await send(good)).toEqual([status.OK, '']);
  expect(await send(encoded('cart', gauge('b', 1, 'NaN')))).toEqual(answer(status.OK, '1 × no value'));
  expect(await recorded(dir, 'metrics')).toHaveLength(1);
  expect(await recorder.status()).toMatchObject({ recent: { refusals: 8 }, levels: { queue_bytes: 0 } });
});

test('a client certificate is asked for', async () => {
  const [server, client] = ['server', 'client'].map(certificateFor);
  const { address } = await start({}, { ...server, clientCa: client.cert });
  const [ca, key, cert] = [server.cert, client.key, client.cert].map((path) => readFileSync(path));
  const codeWith = async (trust: ChannelCredentials) =>
    (await call(address.replace('127.0.0.1', 'localhost'), encoded('cart'), { trust }))[0];
  expect(await codeWith(credentials.createSsl(ca, key, cert))).toBe(status.OK);
  expect(await codeWith(credentials.createSsl(ca))).toBe(status.UNAVAILABLE);
});

test('HTTP that comes to the port for gRPC shows in the status', async () => {
  const { address, recorder } = await start();
  await expect(post(`http://${address}/v1/traces`, {})).rejects.toThrow();
  await vi.waitFor(() => expect(recorder.vitals.lastRefusal?.message).toMatch(/HTTP goes to --port/), 30_000);
});

test('a port that is taken does not stop serve, and status tells of it and of gRPC on the port for HTTP', async () => {
  const other = createServer().listen(0, '127.0.0.1');
  await once(other, 'listening');
  const grpcPort = (other.address() as AddressInfo).port;
  const served = await serveHere({ grpcPort });
  onTestFinished(() => served.stop().then(() => void other.close()));
  expect((await call(new URL(served.url).host, encoded('cart')))[0]).toBe(status.UNAVAILABLE);
  const text = textOf(await ask(served.slack, 'status'));
  expect(text).toContain(`OTLP over gRPC: Port ${grpcPort} is in use`);
  expect(text).toContain('gRPC came to the port for HTTP');
});
