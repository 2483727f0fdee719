/**
 * Each push protocol and webhook, from its bytes to the synced log, beside the library that only parses it. The figures
 * are CPU time, so that waiting for the disk and for other programs does not count.
 */
import { createHmac } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Client, credentials, Server, ServerCredentials } from '@grpc/grpc-js';
import { pino } from 'pino';
import snappy from 'snappyjs';
import { otlpRequestType } from '../src/ingest/formats/otlp-protobuf.js';
import { importSettings } from '../src/ingest/settings.js';
import { parseAlerts } from '../src/recorder/alerts.js';
import { listenForGrpc } from '../src/recorder/http/grpc.js';
import { Routes } from '../src/recorder/http/routes.js';
import { isSignedWith } from '../src/recorder/http/signatures.js';
import { PUSH_REQUEST } from '../src/recorder/intake/loki-push.js';
import { WRITE_REQUEST } from '../src/recorder/intake/remote-write.js';
import type { Payload } from '../src/recorder/payload.js';
import { Recorder } from '../src/recorder/recorder.js';
import { recorderSettings } from '../src/recorder/settings.js';
import { median, type Result } from './compare.js';

const EVENTS = 500;
const REQUESTS = 30;
const ROUNDS = 5;
const T = Date.now() - 1e6;
const EXPORT = '/opentelemetry.proto.collector.trace.v1.TraceService/Export';

type Side = (body: Buffer) => unknown;

interface Contest {
  work: string;
  /** No two may be equal, or the second would be taken for a resend. */
  body(request: number): Uint8Array | string;
  events?: number;
  ours: Side;
  library: Side;
}

const times = <Item>(count: number, make: (index: number) => Item): Item[] =>
  Array.from({ length: count }, (_, index) => make(index));
const hex = (number: number, length: number): string => (number + 1).toString(16).padStart(length, '0');
const parseText: Side = (body) => JSON.parse(String(body));
const same = (bytes: Buffer): Buffer => bytes;

function samples(request: number): Uint8Array {
  const timeseries = times(EVENTS, (n) => {
    const isBucket = n % 2 === 0;
    const le = n % 20 === 18 ? '+Inf' : `${n % 20}`;
    const target = {
      job: `service-${Math.floor(n / 100)}`,
      instance: '10.0.0.7:8080',
      route: `/page/${Math.floor(n / 20)}`,
    };
    const labels = {
      __name__: isBucket ? 'wait_seconds_bucket' : `shop_${n % 20}_total`,
      ...target,
      ...(isBucket && { le }),
    };
    return {
      labels: Object.entries(labels).map(([name, value]) => ({ name, value })),
      samples: [{ timestamp: T + 1000 * request, value: request * (1 + (n % 20)) }],
    };
  });
  return snappy.compress(WRITE_REQUEST.encode({ timeseries }).finish());
}

function zipkinSpans(request: number): string {
  const span = (n: number): object => ({
    traceId: hex(request * EVENTS + (n >> 3), 32),
    id: hex(request * EVENTS + n, 16),
    name: 'get /cart',
    kind: 'SERVER',
    timestamp: (T + request) * 1000 + n,
    duration: 900 + n,
    localEndpoint: { serviceName: 'cart', ipv4: '10.0.0.7' },
    tags: { 'http.method': 'GET', 'http.path': `/page/${n % 25}` },
  });
  return JSON.stringify(times(EVENTS, span));
}

function otlpSpans(request: number): Uint8Array {
  const pair = (key: string, stringValue: string): object => ({ key, value: { stringValue } });
  const spans = times(EVENTS, (n) => ({
    traceId: Buffer.from(hex(request * EVENTS + (n >> 3), 32), 'hex'),
    spanId: Buffer.from(hex(request * EVENTS + n, 16), 'hex'),
    name: 'GET /cart',
    kind: 2,
    startTimeUnixNano: `${T + request}000000`,
    endTimeUnixNano: `${T + request + n}000000`,
    attributes: [pair('http.request.method', 'GET'), pair('http.route', `/page/${n % 25}`)],
  }));
  const type = otlpRequestType('traces');
  const resourceSpans = [{ resource: { attributes: [pair('service.name', 'cart')] }, scopeSpans: [{ spans }] }];
  return type.encode(type.fromObject({ resourceSpans })).finish();
}

const lineOf = (request: number, n: number): string => `INFO order ${request * EVENTS + n} was saved after ${n} ms`;

function lokiProtobuf(request: number): Uint8Array {
  const timestamp = { seconds: Math.floor(T / 1000) + request };
  const entries = times(EVENTS, (n) => ({ timestamp, line: lineOf(request, n) }));
  return snappy.compress(
    PUSH_REQUEST.encode({ streams: [{ labels: '{app="cart", pod="cart-0"}', entries }] }).finish(),
  );
}

function lokiJson(request: number): string {
  const values = times(EVENTS, (n) => [`${T + request}000000`, lineOf(request, n)]);
  return JSON.stringify({ streams: [{ stream: { app: 'cart', pod: 'cart-0' }, values }] });
}

function alerts(request: number): string {
  const labels = { alertname: 'Slow', service: 'cart', severity: 'page' };
  const alert = (n: number): object => ({ status: 'firing', labels, fingerprint: hex(request + n, 16) });
  return JSON.stringify({ alerts: times(20, alert) });
}

function githubDeployment(request: number): string {
  const links = Object.fromEntries(times(100, (n) => [`link_${n}_url`, `https://git.example/repos/shop/cart/${n}`]));
  const deployment = { sha: hex(request, 40), created_at: new Date(T).toISOString(), environment: 'production' };
  return JSON.stringify({
    deployment,
    deployment_status: { state: 'success' },
    repository: { name: 'cart', ...links },
  });
}

async function cpuMs(side: Side, bodies: Buffer[]): Promise<number> {
  const before = process.cpuUsage();
  await Promise.all(bodies.map(side));
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

async function compare({ work, body, events = EVENTS, ours, library }: Contest): Promise<Result> {
  const rounds: number[][] = [];
  for (let round = 0; round <= ROUNDS; round++) {
    const bodies = times(REQUESTS, (n) => Buffer.from(body(round * REQUESTS + n)));
    rounds.push([await cpuMs(ours, bodies), await cpuMs(library, bodies)]);
  }
  const [oursMs, libraryMs] = [0, 1].map((side) => median(rounds.slice(1).map((round) => round[side])));
  const perEvent = (ms: number): string => ((ms * 1000) / (REQUESTS * events)).toFixed(1);
  return {
    work,
    figure: `${(oursMs / libraryMs).toFixed(1)}× (${perEvent(oursMs)} µs an event, against ${perEvent(libraryMs)})`,
  };
}

async function bareGrpcServer(): Promise<[Server, port: number]> {
  const server = new Server();
  const type = otlpRequestType('traces');
  const answer = (_: unknown, done: (error: null, reply: Buffer) => void): void => done(null, Buffer.alloc(0));
  server.register(EXPORT, answer as never, same, (bytes) => type.decode(bytes), 'unary');
  return [server, await promisify(server.bindAsync.bind(server))('127.0.0.1:0', ServerCredentials.createInsecure())];
}

export async function run(report: (result: Result) => void): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), 'faultline-bench-'));
  const settings = recorderSettings.parse({});
  const recorder = await Recorder.open({
    dir: folder,
    settings,
    importing: importSettings.parse({}),
    log: pino({ level: 'silent' }),
  });
  const grpc = await listenForGrpc(
    { host: '127.0.0.1', port: 0 },
    new Routes(settings, { recorder: () => recorder, alert: async () => 0 }),
  );
  const [bare, barePort] = await bareGrpcServer();
  const clients = [grpc.port, barePort].map((port) => new Client(`127.0.0.1:${port}`, credentials.createInsecure()));
  const [toUs, toBare] = clients.map(
    (client): Side =>
      (body) =>
        new Promise((resolve, reject) =>
          client.makeUnaryRequest(EXPORT, same, same, body, (error) => (error ? reject(error) : resolve(null))),
        ),
  );
  const take =
    (how: Omit<Payload, 'body' | 'source'>): Side =>
    async (body) => {
      const { stored, repeated } = await recorder.take({ ...how, source: 'bench', body: new Uint8Array(body) });
      if (stored === 0 || repeated) throw new Error(`A request of ${how.kind} was not stored.`);
    };
  const signed =
    (side: Side): Side =>
    (body) => {
      isSignedWith('secret', { 'x-hub-signature-256': 'sha256=' }, body);
      return side(body);
    };
  const verifyAndParse: Side = (body) => [createHmac('sha256', 'secret').update(body).digest('hex'), parseText(body)];
  const contests: Contest[] = [
    {
      work: 'OTLP spans over gRPC, against grpc-js; both with the client',
      body: otlpSpans,
      ours: toUs,
      library: toBare,
    },
    {
      work: 'Remote write, against snappyjs and protobufjs',
      body: samples,
      ours: take({ kind: 'prometheus', protobuf: true, codec: 'snappy' }),
      library: (body) => WRITE_REQUEST.decode(snappy.uncompress(body)),
    },
    { work: 'Zipkin, against JSON.parse', body: zipkinSpans, ours: take({ kind: 'zipkin' }), library: parseText },
    {
      work: 'Loki protobuf, against snappyjs and protobufjs',
      body: lokiProtobuf,
      ours: take({ kind: 'loki', protobuf: true, codec: 'snappy' }),
      library: (body) => PUSH_REQUEST.decode(snappy.uncompress(body)),
    },
    { work: 'Loki JSON, against JSON.parse', body: lokiJson, ours: take({ kind: 'loki' }), library: parseText },
    {
      work: 'Signed alerts, without the store, against an HMAC and JSON.parse',
      body: alerts,
      events: 20,
      ours: signed(parseAlerts),
      library: verifyAndParse,
    },
    {
      work: 'A signed GitHub deployment, against the same',
      body: githubDeployment,
      events: 1,
      ours: signed(take({ kind: 'changes', event: 'deployment_status' })),
      library: verifyAndParse,
    },
  ];
  try {
    for (const contest of contests) report(await compare(contest));
  } finally {
    for (const each of [...clients, grpc]) each.close();
    bare.forceShutdown();
    await recorder.stop();
    await rm(folder, { recursive: true, force: true });
  }
}
