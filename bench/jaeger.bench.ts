/** The same spans, in Zipkin's batches, into `serve` and into Jaeger's collector with Badger and synced writes. */
import { Random } from '../generator/random.js';
import { end } from '../test/support/processes.js';
import { freePort, program } from '../test/support/servers.js';
import { type Result, SEED } from './compare.js';
import {
  bytesUnder,
  compacted,
  cpuSeconds,
  eventsIn,
  metricOf,
  postEach,
  startPeer,
  startServe,
  until,
} from './recorder/servers.js';

const SPANS = 200_000;
const BATCH = 500;
const SERVICES = 20;
const HEADERS = { 'content-type': 'application/json' };

interface Cost {
  seconds: number;
  bytes: number;
}

/** Traces of 2 to 18 spans, with random ids, as tracers make them. */
function batches(): Buffer[] {
  const random = new Random(`${SEED}`);
  const spans: object[] = [];
  for (let start = (Date.now() - 300_000) * 1000; spans.length < SPANS; start += random.integer(0, 20_000)) {
    const traceId = random.hex(32);
    const ids = Array.from({ length: random.integer(2, 18) }, () => random.hex(16));
    for (const [place, id] of ids.entries()) {
      const [service, route] = [random.integer(1, SERVICES), `/api/items-${random.integer(1, 5)}`];
      spans.push({
        traceId,
        id,
        parentId: ids[random.integer(0, place - 1)],
        ...(place === 0 && { parentId: undefined }),
        name: `get ${route}`,
        kind: place % 2 === 0 ? 'SERVER' : 'CLIENT',
        timestamp: start + place * random.integer(100, 2000),
        duration: Math.ceil(5000 * random.factor(1)),
        localEndpoint: { serviceName: `service-${service}`, ipv4: `10.0.${service}.${random.integer(1, 3)}` },
        tags: { 'http.method': 'GET', 'http.route': route, 'http.status_code': random.chance(0.01) ? '500' : '200' },
      });
    }
  }
  return Array.from({ length: SPANS / BATCH }, (_, n) =>
    Buffer.from(JSON.stringify(spans.slice(n * BATCH, (n + 1) * BATCH))),
  );
}

async function ours(bodies: Buffer[]): Promise<Cost> {
  const serve = await startServe();
  try {
    const seconds = await cpuSeconds(serve, async () => {
      await postEach(`${serve.url}/api/v2/spans`, HEADERS, bodies);
      await compacted(serve);
    });
    if ((await eventsIn(serve)) !== SPANS) throw new Error('The recording lacks spans.');
    return { seconds, bytes: await bytesUnder(serve.recording) };
  } finally {
    await serve.stop();
  }
}

async function theirs(collector: string, bodies: Buffer[]): Promise<Cost> {
  const ports = ['admin.http', 'collector.zipkin', 'collector.grpc-server', 'collector.http-server'];
  const addresses = await Promise.all(ports.map(async () => `127.0.0.1:${await freePort()}`));
  const flags = [
    ...ports.map((name, index) => `--${name}.host-port=${addresses[index]}`),
    ...['ephemeral=false', 'consistency=true', 'directory-key=keys', 'directory-value=values'].map(
      (flag) => `--badger.${flag}`,
    ),
    // It answers before it writes, and drops what its queue cannot hold.
    `--collector.queue-size=${SPANS}`,
  ];
  const jaeger = await startPeer(collector, flags, /"status":"ready"/, { SPAN_STORAGE_TYPE: 'badger' });
  const [admin, zipkin] = addresses.map((address) => `http://${address}`);
  try {
    const seconds = await cpuSeconds(jaeger, async () => {
      await postEach(`${zipkin}/api/v2/spans`, HEADERS, bodies);
      await until(async () => (await metricOf(admin, 'jaeger_collector_spans_saved_by_svc_total')) >= SPANS);
    });
    // Closing turns its logs into compressed tables. That counts for its disk, and not against its time.
    await end(jaeger.child, 'SIGTERM');
    return { seconds, bytes: await bytesUnder(jaeger.dir) };
  } finally {
    await jaeger.stop();
  }
}

export async function run(report: (result: Result) => void): Promise<void> {
  const collector = program('jaeger-collector');
  if (!collector) return;
  const bodies = batches();
  const [us, them] = [await ours(bodies), await theirs(collector, bodies)];
  report({
    work: `Spans stored per CPU second, of ${SPANS}, against Jaeger`,
    figure: `${(them.seconds / us.seconds).toFixed(1)}× as many (${us.seconds} s against ${them.seconds} s)`,
    target: '8× as many',
    met: them.seconds >= 8 * us.seconds,
  });
  report({
    work: 'The disk that they take',
    figure: `${(us.bytes / them.bytes).toFixed(3)}× (${(us.bytes / 1e6).toFixed(1)} MB against ${(them.bytes / 1e6).toFixed(1)} MB)`,
    target: 'at most 0.1×',
    met: us.bytes <= 0.1 * them.bytes,
  });
}
