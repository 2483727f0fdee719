import fc from 'fast-check';
import snappy from 'snappyjs';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { HistogramReadings } from '../../src/recorder/intake/histogram-readings.js';
import { WRITE_REQUEST } from '../../src/recorder/intake/remote-write.js';
import { standIn, startProgram } from '../ingest/servers/support.js';
import { folderWith } from '../ingest/support.js';
import { scratch } from '../support/paths.js';
import { freePort, program } from '../support/servers.js';
import { captured, post, recorded, type Started, startRecorder } from './support.js';

const prometheus = program('prometheus');
const HEADERS = { 'content-type': 'application/x-protobuf', 'content-encoding': 'snappy' };
const T = Date.now() - 60_000;
let on: Started;
beforeEach(async () => {
  on = await startRecorder(scratch());
});
afterEach(() => on.stop());

const packed = (request: object) => snappy.compress(WRITE_REQUEST.encode(WRITE_REQUEST.fromObject(request)).finish());
const write = (timeseries: object[], metadata: object[] = [], url = on.url) =>
  post(`${url}/api/v1/write`, packed({ timeseries, metadata }), HEADERS);
const labelled = (name: string, labels: object = {}) =>
  Object.entries({ __name__: name, job: 'cart', ...labels }).map(([name, value]) => ({ name, value }));
const sample = (name: string, timestamp: number, value: number, labels?: object) => ({
  labels: labelled(name, labels),
  samples: [{ timestamp, value }],
});
const valuesOf = (rows: any[], name: string) => rows.filter((row) => row.name === name).map(({ value }) => value);

async function startPrometheus(config: object, ...flags: string[]) {
  const address = `127.0.0.1:${await freePort()}`;
  const cwd = folderWith({ 'prometheus.yml': JSON.stringify(config) });
  await startProgram(
    prometheus!,
    ['--config.file=prometheus.yml', '--storage.tsdb.path=data', `--web.listen-address=${address}`, ...flags],
    `http://${address}/-/ready`,
    { cwd },
  );
  return `http://${address}`;
}

test('a series that is known already follows a type that comes later, and the service in the address', async () => {
  const orders = (at: number) => ({ labels: [{ name: '__name__', value: 'orders' }], samples: [{ timestamp: at }] });
  const send = (service: string, at: number, metadata: object[] = []) =>
    post(`${on.url}/api/v1/write?service=${service}`, packed({ timeseries: [orders(at)], metadata }), HEADERS);
  await send('cart', T);
  await send('web', T + 1);
  await send('cart', T + 2);
  await send('cart', T + 3, [{ family: 'orders', type: 1 }]);
  const rows = (await recorded(on.dir, 'metrics')).map(({ service, kind }) => `${service} ${kind}`);
  expect(rows).toEqual(['cart gauge', 'web gauge', 'cart gauge', 'cart counter']);
});

test('labels that come on both sides of the samples all count', async () => {
  const fields = (series: object) =>
    WRITE_REQUEST.encode({ timeseries: [series] })
      .finish()
      .subarray(2);
  for (const route of ['/a', '/b']) {
    const series = Buffer.concat([
      fields(sample('depth', T, 1)),
      fields({ labels: [{ name: 'route', value: route }] }),
    ]);
    await post(`${on.url}/api/v1/write`, snappy.compress(Buffer.from([0x0a, series.length, ...series])), HEADERS);
  }
  const rows = await recorded(on.dir, 'metrics');
  expect(rows.map(({ attributes }) => attributes)).toEqual(['{"route":"/a"}', '{"route":"/b"}']);
});

describe.skipIf(!prometheus)('with a real Prometheus', () => {
  test('what it scrapes arrives whole, though it cuts each histogram across requests and queues', async () => {
    let scrapes = 0;
    const target = await standIn((_url, _request, response) => {
      const n = ++scrapes;
      // A long, fast past, and then ten observations a scrape between 1 and 3 s.
      const buckets = Object.entries({ 0.1: 1e6, 1: 1e6, 3: 1e6 + 10 * n, 10: 1e6 + 10 * n, '+Inf': 1e6 + 10 * n });
      const lines = buckets.map(([le, count]) => `wait_bucket{le="${le}"} ${count}\n`).join('');
      response.writeHead(200).end(`${lines}orders_total ${5 * n}\nqueue_depth 0\nidle{quantile="0.5"} NaN\n`);
    });
    const queue_config = { min_shards: 3, max_samples_per_send: 2, batch_send_deadline: '200ms' };
    await startPrometheus({
      global: { scrape_interval: '300ms' },
      scrape_configs: [{ job_name: 'cart', static_configs: [{ targets: [new URL(target).host] }] }],
      remote_write: [{ url: `${on.url}/api/v1/write`, queue_config }],
    });
    const medians = async () => valuesOf(await recorded(on.dir, 'metrics'), 'wait_p50');
    // The first few may be from before all of its queues had been heard from.
    await vi.waitFor(async () => expect((await medians()).slice(-5)).toEqual([2, 2, 2, 2, 2]), {
      timeout: 100_000,
      interval: 300,
    });
    const rows = await recorded(on.dir, 'metrics');
    expect(rows.find(({ name }) => name === 'orders_total')).toMatchObject({ service: 'cart', kind: 'counter' });
    expect(rows.find(({ name }) => name === 'queue_depth')).toMatchObject({ kind: 'gauge', value: 0 });
    expect(await on.recorder.status()).toMatchObject({
      recent: { refusals: 0, rejected: 0 },
      senders: [{ name: 'Prometheus (remote write)', services: ['cart'] }],
    });
  });

  test("a native histogram's percentiles are those that it works out from the same bytes", async () => {
    const url = await startPrometheus({}, '--web.enable-remote-write-receiver', '--enable-feature=native-histograms');
    const empty = { timestamp: T, schema: 2, zeroThreshold: 0.001, countInt: 0, zeroCountInt: 0 };
    const positiveRuns = [
      { offset: -3, length: 2 },
      { offset: 4, length: 2 },
    ];
    const sides = {
      positiveRuns,
      positiveDeltas: [30, 10, -25, -9],
      negativeRuns: [{ length: 1 }],
      negativeDeltas: [4],
    };
    const full = { ...empty, ...sides, timestamp: T + 1000, zeroCountInt: 5, countInt: 100, sum: 70 };
    for (const to of [url, on.url])
      expect((await write([{ labels: labelled('wait'), histograms: [empty, full] }], [], to)).status).toBe(204);
    const rows = await recorded(on.dir, 'metrics');
    for (const p of [50, 95, 99]) {
      const query = new URLSearchParams({ query: `histogram_quantile(${p / 100}, wait)`, time: `${T / 1000 + 2}` });
      const { data }: any = await (await fetch(`${url}/api/v1/query?${query}`)).json();
      expect(valuesOf(rows, `wait_p${p}`)).toEqual([expect.closeTo(Number(data.result[0].value[1]), 9)]);
    }
    expect(valuesOf(rows, 'wait_count')).toEqual([0, 100]);
  });
});

test("a histogram's intervals are the same however its queues overtake each other", () => {
  const bounds = [1, 2, 4, Number.POSITIVE_INFINITY];
  fc.assert(
    fc.property(fc.array(fc.nat(3), { minLength: 60, maxLength: 60 }), (turns) => {
      const readings = new HistogramReadings();
      const next = [0, 0, 0, 0];
      const intervals = [0, 1, 2, 3, ...turns].flatMap((queue) => {
        const time = next[queue]++;
        readings.add({ time, since: Number.NaN, buckets: [[bounds[queue], (100 + time) * (queue + 1)]] });
        return readings.takeIntervals();
      });
      const observed = bounds.map((bound, queue) => [bound, queue + 1]);
      expect(intervals).toEqual(Array.from({ length: Math.min(...next) - 1 }, (_, n) => [n + 1, observed]));
    }),
  );
});

test('a running total is known by its type or its family, also from another request', async () => {
  await write(
    [sample('wait_sum', T, 1)],
    [
      { type: 1, family: 'hits' },
      { type: 2, family: 'disk_total' },
    ],
  );
  await write(['hits', 'disk_total', 'wait_count', 'thread_count'].map((name) => sample(name, T, 1)));
  const counters = (await recorded(on.dir, 'metrics')).filter(({ kind }) => kind === 'counter');
  expect(counters.map(({ name }) => name)).toEqual(['wait_sum', 'hits', 'wait_count']);
});

test('a counter whose type is told only after its first samples is rates throughout an incident', async () => {
  for (const step of [0, 1, 2, 3])
    await write(
      [sample('hits', T + 10_000 * step, 9000 + 100 * step)],
      step === 2 ? [{ type: 1, family: 'hits' }] : [],
    );
  expect(valuesOf(await captured(on.dir, 'metrics'), 'hits')).toEqual([10, 10, 10]);
});

test("two environments' counters stay apart, up to the rates of an incident", async () => {
  for (const step of [0, 1, 2]) {
    const time = T + 10_000 * step;
    await write([sample('orders_total', time, 9000 + 100 * step, { env: 'production' })]);
    await write([sample('orders_total', time + 1, 10 * step, { env: 'staging' })]);
  }
  const rates = (await captured(on.dir, 'metrics')).map(({ service, value }) => `${service} ${value}`);
  expect(rates).toEqual(['cart 10', 'cart (staging) 1', 'cart 10', 'cart (staging) 1']);
});

test('it is never told that samples were written which were not', async () => {
  const send = async (body: Uint8Array, headers = {}) => {
    const { status, json } = await post(`${on.url}/api/v1/write`, body, { ...HEADERS, ...headers });
    return `${status} ${json?.message}`;
  };
  const good = { timeseries: [sample('up', T, 1)] };
  const version2 = { 'content-type': 'application/x-protobuf;proto=io.prometheus.write.v2.Request' };
  expect(await send(packed(good), version2)).toMatch(/^415 .*version 1/);
  expect(await send(snappy.compress(Buffer.from([0x22, 0])))).toMatch(/^400 .*version 1/);
  expect(await send(Buffer.from('up 1'))).toMatch(/^400 .*snappy/);
  expect(await send(Buffer.from([0xff, 0xff, 0xff, 0x7f]))).toMatch(/^413/);
  expect(await send(packed({ timeseries: [sample('up', T * 2, 1)] }))).toMatch(/^400 .*clock/);
  on.recorder.reserve(32 * 2 ** 20);
  expect(await send(packed(good))).toMatch(/^503/);
  expect(await recorded(on.dir, 'metrics')).toEqual([]);
});
