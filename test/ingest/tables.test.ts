import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../support/paths.js';
import { duck, ISO, imported, T } from './support.js';

const S = T / 1000;

test.each([
  ['long', `time,service,name,value\n${ISO},cart,cpu,1234.5`],
  ['wide with a service column', `Timestamp,Service Name,cpu\n${S},cart,1234.5`],
  ['wide with service and metric', `time,cart_cpu,time.1\n${S},1234.5,${S}`],
  ['series notation', `Time,"cpu{job=""x"",app=""cart""}"\n${T},1234.5`],
  ['title, blank rows and semicolons', `Export, March;;\n\n;;\nZeit;service;cpu\n;;\n${ISO};cart;1.234,5\n`],
  ['tabs, CR and grouping', `time\tservice\tcpu\r${ISO}\tcart\t"1,234.5"\r`],
  ['spaces after commas', `time, service, cpu\n${ISO}, "cart", 1234.5`],
  ['a row number, and date and time apart', ',Date,Time,service,cpu\n0,2026-03-02,10:00:00Z,cart,1.2345K'],
  ['the zone in the heading', 'Time (UTC),service,cpu\n2026-03-02 10:00,cart,1234.5'],
  ['JSON rows', JSON.stringify([{ ts: S, metric: 'cpu', value: 1234.5, labels: { service: 'cart' } }])],
])('%s', async (_, text) => {
  expect((await imported({ 'a.csv': text })).samples).toEqual([[0, 'cart', 'cpu', 1234.5]]);
});

test("a wide table's columns are services, or the metrics of --service", async () => {
  const files = { 'heap.csv': `time,cart,search_api\n${S},38.9 GiB,12%` };
  expect((await imported(files)).metrics).toMatchObject([
    { service: 'cart', name: 'heap', value: 41768556953.6, unit: 'bytes' },
    { service: 'search_api', name: 'heap', value: 12, unit: '%' },
  ]);
  expect((await imported(files, { service: 'x' })).samples.map(([, ...row]) => row.slice(0, 2))).toEqual([
    ['x', 'cart'],
    ['x', 'search_api'],
  ]);
});

test.each([
  [`time,service,v\n${S},a,"1,234"`, '--decimal', { decimal: 'comma' }],
  [`time;service;v\n${S};a;1.234`, '--decimal', { decimal: 'point' }],
  ['time,service,v\n02/03/2026 10:00 UTC,a,1.234', '--date-order', { dateOrder: 'dmy' }],
  [`time,value\n${S},1.234`, '--service', { service: 'a' }],
  ['service,v\na,1.234', '--time', { time: T }],
])('%s asks for %s', async (text, flag, options) => {
  await expect(imported({ 'v.csv': text })).rejects.toThrow(flag);
  expect((await imported({ 'v.csv': text }, options as object)).samples).toEqual([[0, 'a', 'v', 1.234]]);
});

test('each bad row or cell is counted with its reason', async () => {
  const rows = [`${S},1,2`, `${S + 1},NaN,oops`, 'Total,1,2', `${S + 2},1,2,3`, `${S + 3},Inf,4`];
  const { receipt, skipped } = await imported({ 'a.csv': ['time,a,b', ...rows].join('\n') });
  expect(receipt.metrics).toBe(3);
  expect(skipped).toEqual([
    '2 no value: empty, NaN or infinite',
    '1 cell that is not a number',
    '1 unreadable time',
    '1 row with more cells than the header',
  ]);
});

test('an unclosed quote stops the import', async () => {
  await expect(imported({ 'a.csv': `time,a\n${S},1\n${S},"2\n${S},3\n` })).rejects.toThrow(
    /a\.csv: .*row 2.*never closed/,
  );
});

test('counters become rates in whatever order and files their samples come', async () => {
  const table = (rows: number[][]) =>
    `time,service,name,value\n${rows.map(([at, value]) => `${S + at},a,hits_total,${value}`).join('\n')}`;
  const { samples } = await imported({
    '1.csv': table([
      [30, 10],
      [10, 120],
    ]),
    '2.csv': table([
      [20, 150],
      [0, 100],
      [10, 120],
    ]),
  });
  expect(samples.map(([at, , , value]) => [at, value])).toEqual([
    [10, 2],
    [20, 3],
    [30, 1],
  ]);
});

test('deployments from CSV and JSON', async () => {
  const { deployments, skipped } = await imported({
    'a.csv': `Deployed At,App,Version,Author,Message\n${ISO},cart,1.10,ci,fix`,
    'b.json': {
      deployments: [
        { time: S + 1, service: 'search', sha: 'abc' },
        { time: S, service: 'cart', version: '1.10' },
      ],
    },
  });
  expect(deployments).toMatchObject([
    { at: 0, service: 'cart', version: '1.10', author: 'ci' },
    { at: 1000, service: 'search', version: 'abc' },
  ]);
  expect(skipped).toEqual(['1 duplicate deployment']);
});

test("Parquet: an incident's own tables import unchanged, and local timestamps take --tz", async () => {
  const first = await imported({
    'm.csv': `time,service,name,value,unit,route\n${ISO},cart,cpu,1,%,/a`,
    's.csv': `time,service,trace_id,span_id,operation,duration_ms,error,db.system\n${ISO},cart,t,s,GET,5,true,redis`,
    'l.csv': `time,service,message,level,order\n${ISO},cart,no,ERROR,7`,
  });
  const { metrics, spans, logs } = await imported(first.dir);
  expect({ metrics, spans, logs }).toEqual({ metrics: first.metrics, spans: first.spans, logs: first.logs });
  expect(spans).toMatchObject([{ error: true, attributes: { 'db.system': 'redis' } }]);
  const path = join(scratch(), 'local.parquet');
  await duck.run(`copy (select timestamp '2026-03-02 11:00' seen, 'cart' service, 7::bigint n) to '${path}'`);
  expect((await imported(path, { zone: 'Europe/Berlin' })).samples).toEqual([[0, 'cart', 'n', 7]]);
});

test('an RCAEval case', async () => {
  const { dir, receipt, samples, spans, logs } = await imported({
    'cartservice_cpu/1/metrics.json': {
      'frontend_latency-90': [
        [S, 0.5],
        [S + 1, null],
      ],
      cartservice_cpu: [[S, 2]],
    },
    'cartservice_cpu/1/logs.csv': `time,timestamp,container_name,message,level\n10:00,${S}000000000,frontend,"slow, very",warning`,
    'cartservice_cpu/1/traces.csv': `time,traceID,spanID,serviceName,methodName,operationName,startTimeMillis,startTime,duration,statusCode,parentSpanID
10:00,t,a,frontendservice,Get,shop/Get,${T},${T}250,1860,14.0,`,
    'cartservice_cpu/1/inject_time.txt': `${S}\n`,
  });
  expect(receipt).toMatchObject({ services: ['cartservice', 'frontend'], merged: { frontend: ['frontendservice'] } });
  expect(samples).toEqual([
    [0, 'frontend', 'latency-90', 0.5],
    [0, 'cartservice', 'cpu', 2],
  ]);
  expect(spans).toMatchObject([
    { at: 0.25, service: 'frontend', operation: 'shop/Get', duration_ms: 1.86, error: true },
  ]);
  expect(logs).toMatchObject([{ at: 0, service: 'frontend', message: 'slow, very', level: 'warn' }]);
  expect(JSON.parse(readFileSync(join(dir, 'labels.json'), 'utf8'))).toEqual({
    culprits: ['cartservice'],
    fault: 'cpu',
    onset: '2026-03-02T10:00:00.000Z',
  });
});

test("Nezha's files", async () => {
  const pod = 'cart-5f6585d649-fnmft';
  const line = JSON.stringify({ log: '18:00:00.382 ERROR t.s.Impl#532 no\n', stream: 'stdout', time: ISO }).replaceAll(
    '"',
    '""',
  );
  const { dir, receipt, metrics, spans, logs } = await imported({
    'log/10_00_log.csv': `Timestamp,TimeUnixNano,Node,PodName,Container,TraceID,SpanID,Log\n${ISO},${S}000000000,10.0.0.1,${pod},server,t,s,"${line}"`,
    'trace/10_00_trace.csv': `TraceID,SpanID,ParentID,PodName,OperationName,StartTimeUnixNano,EndTimeUnixNano,Duration\nt,s,root,${pod},/*,${S}000000000,${S}011209000,11209`,
    [`metric/${pod}_metric.csv`]: `Time,TimeStamp,PodName,CpuUsageRate(%)\n2026-03-02 10:00:00.5 +0000 UTC m=+0.1,1861140279,${pod},5.8`,
    'metric/dependency.csv': 'Source,Target,Weight\nfront,cart,1\n',
    'metric/source_50.csv': `time,timestamp,front_cart\n2026-03-02 10:00:01 +0000 UTC,${S + 1},0.004`,
  });
  expect(receipt).toMatchObject({ services: ['cart'], merged: { cart: [pod] }, skipped: [] });
  expect(metrics).toMatchObject([
    { at: 500, instance: pod, value: 5.8, unit: '%' },
    { at: 1000, value: 0.004, attributes: { caller: 'front' } },
  ]);
  expect(spans).toMatchObject([{ duration_ms: 11.209, instance: pod }]);
  expect(spans[0].parent_id).toBeUndefined();
  expect(logs).toMatchObject([{ at: 0, level: 'error', trace_id: 't', message: '18:00:00.382 ERROR t.s.Impl#532 no' }]);
  expect(JSON.parse(readFileSync(join(dir, 'incident.json'), 'utf8')).calls).toEqual([['front', 'cart']]);
});

test.each([
  ['spreadsheet days', 'time,service,cpu\n46083.4166666667,cart,1', 1],
  ["Python's NaN", `{"cart_cpu": [[${S}, 1], [${S + 1}, NaN]]}`, 1],
  ['lines that end in CR', `${ISO} INFO [cart] a\r${ISO} INFO [cart] b`, 2],
])('%s', async (_, text, rows) => {
  const { receipt } = await imported({ a: text }, { zone: 'UTC' });
  expect([receipt.metrics + receipt.logs, receipt.services, Date.parse(receipt.start)]).toEqual([rows, ['cart'], T]);
});

test('a table with no header is refused, and a log with a comma in its times is not', async () => {
  await expect(imported({ a: `${ISO},cart,1.5\n${ISO},cart,2` }, { service: 'a' })).rejects.toThrow('no header');
  expect((await imported({ a: '2026-03-02 10:00:00,139 INFO up' }, { service: 'a', zone: 'UTC' })).receipt.logs).toBe(
    1,
  );
});

test('rows with no service are kept beside those that have one, and --service names them', async () => {
  const files = { a: `time,service,cpu\n${S},cart,1\n${S},,2` };
  const { samples, receipt } = await imported(files);
  expect(samples).toEqual([
    [0, 'cart', 'cpu', 1],
    [0, 'unknown_service', 'cpu', 2],
  ]);
  expect(receipt).toMatchObject({ skipped: [], notes: [{ note: expect.stringContaining('--service') }] });
  expect((await imported(files, { service: 'web' })).receipt).toMatchObject({ services: ['cart', 'web'], notes: [] });
  await expect(imported({ ...files, b: `time,service,cpu\n${S},,2` })).rejects.toThrow('b: it names no service');
  await expect(imported({ a: `time,service,version\n${S},cart,v1\n${S},,v2` })).rejects.toThrow('Pass --service');
});

test('a header may be longer than the start of the file that tells its format', async () => {
  const headings = Array.from({ length: 1500 }, (_, n) => `"up{job=""s${n}"",pad=""${'x'.repeat(100)}""}"`);
  const { receipt, samples } = await imported({ a: `Time,${headings}\n${ISO},${headings.map((_, n) => n)}\n` });
  expect([receipt.metrics, samples.at(-1)]).toEqual([1500, [0, 's1499', 'up', 1499]]);
});

test.each([
  ['InfluxDB', `,_start,_time,_value,_measurement,service\n,2026-03-02T09:00:00Z,${ISO},5,cpu,cart`],
  ['k6', `metric_name,timestamp,metric_value,method,name,service\ncpu,${S},5,GET,/a,cart`],
  ['a tool that quotes twice', `time,service,cpu\n${S},"""cart""",5`],
])('the CSV of %s', async (_, text) => {
  expect((await imported({ a: text })).samples).toEqual([[0, 'cart', 'cpu', 5]]);
});

test('a column of numbers is a metric even if a message could have its name', async () => {
  expect((await imported({ a: `time,service,raw\n${S},cart,5` })).samples).toEqual([[0, 'cart', 'raw', 5]]);
});
