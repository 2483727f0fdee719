import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ISO, imported, pitfall, T } from './support.js';

const nanos = (seconds: number) => `${T + seconds * 1000}000000`;
const resource = { attributes: [{ key: 'service.name', value: { stringValue: 'cart' } }] };
const otlp = (...metrics: object[]) => ({ resourceMetrics: [{ resource, scopeMetrics: [{ metrics }] }] });

test("Prometheus's text: types, labels, and percentiles of each interval across a restart", async () => {
  const scrape = (at: number, fast: number, all: number) =>
    [
      '# TYPE jobs counter',
      '# TYPE wait_seconds histogram',
      '# TYPE odd_total gauge',
      `jobs{job="a",path="x\\"} y"} ${all} ${T + at * 1000}`,
      `odd_total{job="a"} NaN ${T + at * 1000}`,
      ...[
        ['1', fast],
        ['3', all],
        ['+Inf', all],
      ].map(([le, n]) => `wait_seconds_bucket{le="${le}",job="a"} ${n} ${T + at * 1000} # {id="x"} 1`),
    ].join('\n');
  const { samples, metrics } = await imported({
    '1.prom': scrape(0, 100, 100),
    '2.prom': scrape(10, 100, 200),
    '3.prom': scrape(20, 10, 10),
  });
  const of = (name: string) => samples.filter((row) => row[2] === name).map(([at, , , value]) => [at, value]);
  expect(of('jobs')).toEqual([
    [10, 10],
    [20, 1],
  ]);
  expect(of('wait_seconds_p50')).toEqual([
    [10, 2],
    [20, 0.5],
  ]);
  expect(of('wait_seconds_p99')).toEqual([
    [10, 2.98],
    [20, 0.99],
  ]);
  expect(metrics[0].attributes).toEqual({ path: 'x"} y' });
  expect(metrics).toHaveLength(8);
});

test('OTLP sums: deltas, a restart that the value hides, up-down sums and stale markers', async () => {
  const point = (since: number, at: number, asInt: number, flags = 0) => ({
    startTimeUnixNano: nanos(since),
    timeUnixNano: nanos(at),
    asInt,
    flags,
  });
  const sum = (name: string, aggregationTemporality: number, isMonotonic: boolean, ...dataPoints: object[]) => ({
    name,
    sum: { aggregationTemporality, isMonotonic, dataPoints },
  });
  const { samples, skipped } = await imported({
    'a.json': otlp(
      sum('delta', 1, true, point(0, 10, 50)),
      sum('total', 2, true, point(0, 10, 5), point(15, 20, 30)),
      sum('level', 2, false, point(0, 30, -4), point(0, 40, 0, 1)),
    ),
  });
  expect(samples).toEqual([
    [10, 'cart', 'delta', 5],
    [20, 'cart', 'total', 3],
    [30, 'cart', 'level', -4],
  ]);
  expect(skipped).toContain('1 stale marker');
});

test('an exponential histogram survives a change of scale', async () => {
  const dataPoints = [
    { timeUnixNano: nanos(0), count: 10, scale: 1, positive: { offset: 0, bucketCounts: [5, 5] } },
    { timeUnixNano: nanos(10), count: 20, scale: 0, positive: { offset: 0, bucketCounts: [10, 0, 10] } },
  ];
  const { samples } = await imported({
    'a.json': otlp({ name: 'h', exponentialHistogram: { aggregationTemporality: 2, dataPoints } }),
  });
  expect(samples).toContainEqual([10, 'cart', 'h_p50', 6]);
});

/** Written from OTLP's field numbers, apart from the decoder's own schema. */
function field(number: number, value: bigint | number | string | Buffer[]): Buffer {
  if (typeof value === 'number') return Buffer.from([number << 3, value]);
  if (typeof value === 'bigint')
    return Buffer.concat([Buffer.from([(number << 3) | 1]), Buffer.from(BigUint64Array.of(value).buffer)]);
  const body = typeof value === 'string' ? Buffer.from(value) : Buffer.concat(value);
  return Buffer.concat([
    Buffer.from([(number << 3) | 2, ...(body.length < 128 ? [body.length] : [body.length | 128, body.length >> 7])]),
    body,
  ]);
}
const request = (...item: Buffer[]) =>
  field(1, [
    field(1, [field(1, [field(1, 'service.name'), field(2, [field(1, 'cart')])])]),
    field(2, [field(2, item)]),
  ]);

test('OTLP protobuf of each signal, alone or with lengths between', async () => {
  const at = BigInt(nanos(0));
  const span = request(
    field(1, [Buffer.alloc(16, 0xab)]),
    field(2, [Buffer.alloc(8, 1)]),
    field(5, 'GET'),
    field(6, 2),
    field(7, at),
    field(8, at + 1_500_000n),
    field(15, [field(3, 2)]),
  );
  const log = request(field(1, at), field(2, 17), field(5, [field(1, 'no')]));
  const gauge = request(field(1, 'depth'), field(5, [field(1, [field(3, at), field(6, 0n)])]));
  const framed = Buffer.concat([log, gauge].flatMap((message) => [Buffer.from([0, 0, 0, message.length]), message]));
  const { spans, logs, samples } = await imported({ a: span, b: framed });
  expect(spans).toMatchObject([
    { at: 0, service: 'cart', trace_id: 'ab'.repeat(16), kind: 'server', duration_ms: 1.5, error: true },
  ]);
  expect(logs).toMatchObject([{ at: 0, level: 'error', message: 'no' }]);
  expect(samples).toEqual([[0, 'cart', 'depth', 0]]);
  await expect(imported({ b: framed.subarray(0, -3) })).rejects.toThrow('cut off');
});

test('documents may be indented and appended, but not cut off', async () => {
  const lines = readFileSync(pitfall('01-otlp-lines.json'), 'utf8').trim();
  const pretty = lines.split('\n').map((line) => JSON.stringify(JSON.parse(line), null, 2));
  expect((await imported({ a: pretty.join('\n') })).receipt.spans).toBe(4);
  await expect(imported({ a: pretty[0].slice(0, -40) })).rejects.toThrow(/a: its JSON is damaged/);
  expect((await imported({ a: lines.slice(0, -40) })).skipped).toEqual(['1 line that is not valid JSON']);
});

test("Loki's newest-first lines make an upright stack trace", async () => {
  const values = ['request failed', 'a.BadException: no', '\tat a.B.c(B.java:1)']
    .map((line, index) => [nanos(index / 1000), line])
    .reverse();
  const { logs } = await imported({
    a: {
      status: 'success',
      data: { resultType: 'streams', result: [{ stream: { app: 'cart', level: 'error' }, values }] },
    },
  });
  expect(logs).toMatchObject([
    { service: 'cart', level: 'error', message: 'request failed\na.BadException: no\n\tat a.B.c(B.java:1)' },
  ]);
});

test('terms around a date histogram name the service', async () => {
  const aggregations = {
    service: {
      buckets: [
        {
          key: 'cart',
          doc_count: 3,
          t: { buckets: [{ key: T, key_as_string: ISO, doc_count: 3, wait: { value: 7 } }] },
        },
      ],
    },
  };
  expect((await imported({ 'hits.json': { hits: { hits: [] }, aggregations } })).samples).toEqual([
    [0, 'cart', 'wait', 7],
    [0, 'cart', 'hits', 3],
  ]);
});

test('nested JSON is flattened, pruned, and merged by moment', async () => {
  const head = { time: ISO, service: 'cart' };
  const files = {
    'a.json': { ...head, pool: { busy: 1, debug: { x: 2 } }, other: 3 },
    'b.json': { ...head, pool: { busy: 1, idle: [4] } },
  };
  const { samples, skipped } = await imported(files, { include: ['pool.*'], exclude: ['*.debug'] });
  expect(samples).toEqual([
    [0, 'cart', 'pool.busy', 1],
    [0, 'cart', 'pool.idle.0', 4],
  ]);
  expect(skipped).toEqual([expect.stringMatching(/^2 left out/), expect.stringMatching(/^1 already in another/)]);
});

test("Elasticsearch's statistics: the preset, counters, and health dated by its neighbour", async () => {
  const stats = (at: number, queries: number) => ({
    cluster_name: 'es',
    nodes: {
      x: { timestamp: T + at * 1000, name: 'n1', indices: { search: { query_total: queries, scroll_total: 9 } } },
    },
  });
  const { samples } = await imported({
    '1/health.json': { cluster_name: 'es', status: 'red' },
    '1/nodes.json': stats(0, 0),
    '2/cluster.json': { cluster_name: 'es', timestamp: T + 100_000, status: 'green', indices: { count: 3 } },
    '2/nodes.json': stats(100, 500),
  });
  expect(samples).toEqual([
    [0, 'es', 'status', 2],
    [100, 'es', 'status', 0],
    [100, 'es', 'indices.count', 3],
    [100, 'es', 'indices.search.query_total', 5],
  ]);
});

test('deep nesting is refused by name', async () => {
  const deep = `${'{"a":'.repeat(50_000)}1${'}'.repeat(50_000)}`;
  for (const text of [deep, `{"time":"${ISO}","app":"a","msg":"m","x1":${deep}}`]) {
    await expect(imported({ 'deep.json': text })).rejects.toThrow(/deep\.json: it is nested/);
  }
});

test.each(['```json\n{"time":"ISO","msg":"a"}\n```', '```\nISO INFO a\n```', '// logs\n{"time":"ISO","msg":"a"}'])(
  'the wrapping of %j never becomes a row',
  async (text) => {
    await expect(imported({ pasted: text.replace('ISO', ISO) }, { service: 'cart' })).rejects.toThrow(/Remove th/);
  },
);
