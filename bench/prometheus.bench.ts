/** The same samples, by remote write, into `serve` and into Prometheus's own receiver. */
import { devNull } from 'node:os';
import snappy from 'snappyjs';
import { Random } from '../generator/random.js';
import { WRITE_REQUEST } from '../src/recorder/intake/remote-write.js';
import { freePort, program } from '../test/support/servers.js';
import { type Result, SEED } from './compare.js';
import { compacted, cpuSeconds, metricOf, postEach, startPeer, startServe } from './recorder/servers.js';

const TARGETS = 40;
const SCRAPES = 200;
const SCRAPE_MS = 15_000;
/** Prometheus's own default. */
const BATCH = 2000;
const BOUNDS = ['0.005', '0.01', '0.025', '0.05', '0.1', '0.25', '0.5', '1', '2.5', '5', '+Inf'];
const HEADERS = { 'content-type': 'application/x-protobuf', 'content-encoding': 'snappy' };

interface Series {
  labels: { name: string; value: string }[];
  valueAt(scrape: number): number;
}

/** A pod's 250 series: ten histograms, and as many gauges as counters. */
function seriesOf(target: number, random: Random): Series[] {
  const job = `service-${target >> 1}`;
  const pod = { instance: `10.0.0.${target}:8080`, job, namespace: 'shop', pod: `${job}-${target % 2}` };
  const series = (__name__: string, own: object, valueAt: Series['valueAt']): Series => ({
    labels: Object.entries({ __name__, ...pod, ...own }).map(([name, value]) => ({ name, value })),
    valueAt,
  });
  const histograms = Array.from({ length: 10 }, (_, page) => {
    const [route, rate] = [`/page/${page}`, random.integer(1, 50)];
    return [
      ...BOUNDS.map((le, place) => series('request_seconds_bucket', { le, route }, (n) => n * rate * (place + 1))),
      series('request_seconds_count', { route }, (n) => n * rate * BOUNDS.length),
      series('request_seconds_sum', { route }, (n) => (n + random.unit()) * rate),
    ];
  });
  const others = Array.from({ length: 60 }, (_, index) => [
    series(`shop_level_${index}`, {}, () => random.integer(0, 1000)),
    series(`shop_events_${index}_total`, { result: 'ok' }, (n) => n * 100 + random.integer(0, 99)),
  ]);
  return [...histograms, ...others].flat();
}

function requests(): { bodies: Uint8Array[]; samples: number } {
  const random = new Random(`${SEED}`);
  const targets = Array.from({ length: TARGETS }, (_, target) => seriesOf(target, random));
  const start = Date.now() - (SCRAPES + 1) * SCRAPE_MS;
  const bodies: Uint8Array[] = [];
  for (let scrape = 0; scrape < SCRAPES; scrape++) {
    const all = targets.flatMap((series, target) => {
      const timestamp = start + scrape * SCRAPE_MS + target * 300;
      return series.map(({ labels, valueAt }) => ({ labels, samples: [{ timestamp, value: valueAt(scrape) }] }));
    });
    while (all.length > 0)
      bodies.push(snappy.compress(WRITE_REQUEST.encode({ timeseries: all.splice(0, BATCH) }).finish()));
  }
  return { bodies, samples: SCRAPES * targets.flat().length };
}

async function ours(bodies: Uint8Array[]): Promise<number> {
  const serve = await startServe();
  return cpuSeconds(serve, async () => {
    await postEach(`${serve.url}/api/v1/write`, HEADERS, bodies);
    await compacted(serve);
    if ((await metricOf(serve.url, 'faultline_rejected_events_total')) > 0) throw new Error('Samples were left out.');
  }).finally(serve.stop);
}

async function theirs(path: string, bodies: Uint8Array[]): Promise<number> {
  const address = `127.0.0.1:${await freePort()}`;
  const flags = [`--config.file=${devNull}`, '--storage.tsdb.path=data', `--web.listen-address=${address}`];
  const prometheus = await startPeer(path, [...flags, '--web.enable-remote-write-receiver'], /ready to receive/);
  return cpuSeconds(prometheus, () => postEach(`http://${address}/api/v1/write`, HEADERS, bodies)).finally(
    prometheus.stop,
  );
}

export async function run(report: (result: Result) => void): Promise<void> {
  const path = program('prometheus');
  if (!path) return;
  const { bodies, samples } = requests();
  const [us, them] = [await ours(bodies), await theirs(path, bodies)];
  report({
    work: `Samples taken per CPU second, of ${samples}, against Prometheus`,
    figure: `${(them / us).toFixed(2)}× as many (${us} s against ${them} s)`,
    target: 'a third as many',
    met: 3 * them >= us,
  });
}
