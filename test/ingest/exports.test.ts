/** The exports of clouds and log services. The fixtures are made up, in the shapes that those tools write. */
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { requestIn } from '../../src/engine/logs/access-log.js';
import { ROOT } from '../support/paths.js';
import { ISO, imported, T } from './support.js';

const fixture = (name: string) => join(ROOT, 'test/fixtures/exports', name);
const MARCH_14 = 12 * 86_400_000;
const lines = (...records: object[]) => records.map((record) => JSON.stringify(record)).join('\n');
const briefly = (logs: any[]) => logs.map(({ at, service, level, message }) => `${at} ${service} ${level} ${message}`);

describe('metrics', () => {
  test.each([
    ['cloudwatch-metric-data.json', 'CPUUtilization'],
    ['datadog-metrics.json', 'container.cpu.usage'],
  ])('%s keeps its own times, also with --time', async (file, name) => {
    const { samples, skipped } = await imported(fixture(file), { time: 0 });
    expect([samples.length, skipped]).toEqual([6, []]);
    expect(samples.filter(([, service]) => service === 'cart')).toEqual([
      [0, 'cart', name, 12],
      [60, 'cart', name, 14.5],
      [120, 'cart', name, 91],
    ]);
  });

  const labelled = (Label: string) => ({
    MetricDataResults: [{ Id: 'm1', Label, Timestamps: [T / 1000], Values: [3] }],
  });
  const fields = (row: object) => Object.entries(row).map(([field, value]) => ({ field, value }));
  // biome-ignore format: a table
  test.each<[string, unknown, string, string?]>([
    ["CloudWatch's label of a target group", labelled('app/shop/0a targetgroup/cart/0f TargetResponseTime p99'), 'TargetResponseTime_p99'],
    ["CloudWatch's label of an ECS service", labelled('AWS/ECS prod cart MemoryUtilization'), 'MemoryUtilization'],
    ["CloudWatch's label of only a service", labelled('cart'), 'cpu'],
    ["CloudWatch's statistics", { Label: 'Latency', Datapoints: [{ Timestamp: ISO, Maximum: 3, Unit: 'Seconds' }] }, 'Latency_Maximum', 'cart'],
    ["CloudWatch's metric stream", { metric_stream_name: 's', namespace: 'AWS/Lambda', metric_name: 'Duration', dimensions: { FunctionName: 'cart' }, timestamp: T, value: { sum: 6, count: 2 } }, 'Duration'],
    ["Logs Insights' stats", { results: [fields({ 'bin(5m)': '2026-03-02 10:00:00.000', service: 'cart', errors: '3' })] }, 'errors'],
    ["Datadog's version 2", { data: { type: 'timeseries_response', attributes: { series: [{ group_tags: ['service:cart'], query_index: 0 }], times: [T, T + 1], values: [[3, null]] } } }, 'cpu'],
    ["Splunk's timechart", lines({ preview: true, result: { _time: ISO, cart: '1' } }, { preview: false, result: { _time: ISO, cart: '3', _span: '60' } }), 'cpu'],
    ["Splunk's rows", { fields: ['_time', 'service', 'count'], rows: [[ISO, 'cart', '3']] }, 'count'],
    ["Application Insights' metrics", [{ TimeGenerated: ISO, Type: 'AppMetrics', AppRoleName: 'cart', OperationId: '', Name: 'depth', Sum: 6, ItemCount: 2 }], 'depth'],
    ["Application Insights' summary", `timestamp [UTC],cloud_RoleName,failures\n"3/14/2026, 1:00:00 PM",search,1\n"3/2/2026, 10:00:00 AM",cart,3`, 'failures'],
    ['a table with epoch times under a new heading', `service,sampled_at,depth\ncart,${T},3`, 'depth'],
  ])('%s', async (_, content, name, service = undefined) => {
    const { samples } = await imported({ 'cpu.json': content }, { service });
    expect(samples.filter(([, service]) => service !== 'search')).toEqual([[0, 'cart', name, 3]]);
  });
});

describe('logs', () => {
  const THREE = ['0 cart info basket saved', '1000 cart error payment refused', '2000 search warn index is stale'];
  test.each(['splunk.json', 'journalctl.jsonl'])('%s', async (file) => {
    expect(briefly((await imported(fixture(file))).logs)).toEqual(THREE);
  });

  test("Application Insights' traces", async () => {
    const { logs } = await imported(fixture('appinsights-traces.csv'));
    expect(briefly(logs.map((log) => ({ ...log, at: log.at - MARCH_14 - 3 * 3_600_000 - 123 })))).toEqual(THREE);
  });

  test("Logs Insights' times are UTC, whatever --tz says", async () => {
    const { logs } = await imported(fixture('cloudwatch-query-results.json'), { service: 'cart', zone: 'Asia/Tokyo' });
    expect(logs).toMatchObject([{ at: 0 }, { at: 1000, level: 'error' }]);
  });

  test("Serilog's templates are filled in, but not with secrets", async () => {
    expect((await imported(fixture('serilog.clef'))).logs[0]).toMatchObject({
      level: 'info',
      message: 'Basket 7 saved',
    });
    const record = { '@t': ISO, '@mt': '{{{User}}} gave {Password} {Gone}', User: 'bo', Password: 'hunter2', app: 'a' };
    expect((await imported({ record })).logs[0].message).toBe('{bo} gave [redacted] {Gone}');
  });

  test('no-break spaces', async () => {
    const { logs } = await imported(fixture('no-break-spaces.log'), { zone: 'UTC' });
    expect(briefly(logs)[0]).toBe(`${MARCH_14 + 120} search info index built`);
  });

  const google = (type: string, labels: object, payload: object) => [
    { insertId: 'x', timestamp: ISO, severity: 'ERROR', resource: { type, labels }, ...payload },
  ];
  const text = { textPayload: 'refused' };
  // biome-ignore format: a table
  test.each<[string, unknown]>([
    ['Cloud Run', google('cloud_run_revision', { service_name: 'cart', revision_name: 'cart-2' }, text)],
    ['Cloud Functions', { entries: google('cloud_function', { function_name: 'cart' }, { jsonPayload: { msg: 'refused' } }) }],
    ['App Engine', google('gae_app', { module_id: 'cart' }, { protoPayload: { status: { message: 'refused' } } })],
    ['Cloud SQL', google('cloudsql_database', { database_id: 'project:cart' }, text)],
    ['a resource of any other type', google('cart', {}, text)],
    ["Datadog's version 2", { data: [{ type: 'log', id: '1', attributes: { timestamp: ISO, service: 'cart', status: 'error', message: 'refused' } }] }],
    ["Datadog's version 1", { status: 'done', logs: [{ id: '1', content: { timestamp: ISO, tags: ['service:cart'], status: 'info', message: `${ISO} ERROR refused` } }] }],
    ["CloudWatch's subscription", { logGroup: '/ecs/cart', logEvents: [{ timestamp: T, message: '{"level":50,"msg":"refused"}' }] }],
    ["Splunk's job", { preview: false, results: [{ _time: ISO, _raw: `${ISO} ERROR refused`, source: '/var/log/cart.log' }] }],
    ["Splunk's collector", { time: T / 1000, sourcetype: 'app', event: { app: 'cart', level: 'error', msg: 'refused' } }],
    ["Azure's query API", { tables: [{ columns: ['TimeGenerated', 'AppRoleName', 'SeverityLevel', 'Message'].map((name) => ({ name })), rows: [[ISO, 'cart', 3, 'refused']] }] }],
  ])('%s', async (_, content) => {
    expect(briefly((await imported({ 'logs.json': content })).logs)).toEqual(['0 cart error refused']);
  });
});

describe('access logs', () => {
  test("an ALB's requests belong to its target group", async () => {
    const { logs } = await imported(fixture('alb.log'));
    const requests = logs.map(({ at, service, attributes }) => [
      at,
      service,
      attributes['http.response.status_code'],
      attributes.duration_ms,
    ]);
    expect(requests).toEqual([
      [500, 'cart', 200, 21],
      [1500, 'cart', 502, 91],
      [2500, 'cart', 200, 22],
    ]);
  });

  const httpRequest = { requestMethod: 'GET', requestUrl: 'https://shop.example/cart', status: 503, latency: '0.12s' };
  // biome-ignore format: a table
  test.each<[string, unknown, string?]>([
    ['a Classic Load Balancer', `${ISO} cart 192.0.2.7:51000 10.0.1.5:80 0.01 0.1 0.01 503 503 0 29 "GET http://shop.example:80/cart HTTP/1.1" "curl" - -`],
    ["Google's load balancer", [{ insertId: 'x', timestamp: ISO, httpRequest, resource: { type: 'http_load_balancer', labels: { backend_service_name: 'cart' } } }]],
    ["Traefik's JSON", { time: ISO, level: 'info', msg: '', RequestMethod: 'GET', RequestPath: '/cart', DownstreamStatus: 503, Duration: 12e7, ServiceName: 'cart@docker' }],
    ['Envoy', `[${ISO}] "GET /cart HTTP/2" 503 UF 0 91 120 - "-" "curl" "id" "shop.example" "10.0.2.1:80"`, 'cart'],
    ["Envoy's JSON", { start_time: ISO, method: 'GET', path: '/cart', response_code: 503, duration: 120 }, 'cart'],
    ["nginx's JSON", { time_local: '02/Mar/2026:10:00:00 +0000', request: 'GET /cart HTTP/1.1', status: '503', request_time: '0.120' }, 'cart'],
    ['HAProxy', '10.0.1.2:33317 [02/Mar/2026:10:00:00.000] www be/srv1 10/0/30/69/120 503 2750 - - ---- 1/1/1/1/0 0/0 "GET /cart HTTP/1.1"', 'cart'],
    ['Gin', '[GIN] 2026/03/02 - 10:00:00 | 503 |  120ms |  127.0.0.1 | GET      "/cart"', 'cart'],
    ['CloudFront', '#Version: 1.0\n#Fields: date time cs-method cs-uri-stem sc-status time-taken\n2026-03-02\t10:00:00\tGET\t/cart\t503\t0.120', 'cart'],
  ])('%s is dated, and is still a request once stored', async (_, content, service = undefined) => {
    const { logs } = await imported({ access: content }, { service, zone: 'UTC', time: 0 });
    expect(logs).toMatchObject([{ at: 0, service: 'cart' }]);
    const request = requestIn(logs[0].message, JSON.stringify(logs[0].attributes));
    expect(request).toMatchObject({ method: 'GET', path: '/cart', status: 503, durationMs: 120 });
  });
});

describe('spans', () => {
  test('X-Ray', async () => {
    const { spans } = await imported(fixture('xray.json'));
    const trace_id = '69a55fa00123456789abcdef01234567';
    expect(spans).toMatchObject([
      { trace_id, at: 0, service: 'cart', kind: 'server', duration_ms: 200, error: false },
      { trace_id, at: 10, service: 'cart', kind: 'client', parent_id: spans[0].span_id },
      { trace_id, at: 20, service: 'search', parent_id: spans[1].span_id, error: true },
    ]);
  });

  test("X-Ray's subsegments that came apart, inferred segments and client errors", async () => {
    const common = { trace_id: '1-69a55fa0-0123', start_time: T / 1000, end_time: T / 1000 + 1 };
    const http = { request: { method: 'GET', url: 'https://shop.example/items/42?a=1' } };
    const segments = [
      {
        id: 'b',
        type: 'subsegment',
        parent_id: 'a',
        name: 'db',
        namespace: 'remote',
        sql: { database_type: 'PostgreSQL' },
      },
      { id: 'a', name: 'cart', http, error: true },
      { id: 'c', name: 'db', parent_id: 'b', inferred: true },
    ];
    const Segments = segments.map((segment) => ({ Document: JSON.stringify({ ...common, ...segment }) }));
    expect((await imported({ x: { Traces: [{ Segments }] } })).spans).toMatchObject([
      { service: 'cart', operation: 'GET /items/{id}', error: false },
      { service: 'cart', kind: 'client', attributes: { 'db.system.name': 'postgresql' } },
    ]);
  });

  test("Application Insights' requests", async () => {
    const { spans, metrics } = await imported(fixture('appinsights-requests.csv'));
    expect(spans).toMatchObject([
      { service: 'cart', operation: 'POST /pay', duration_ms: 812.5, error: true, parent_id: null },
      { service: 'search', error: false, parent_id: spans[0].span_id },
    ]);
    expect(metrics).toEqual([]);
  });

  test("Application Insights' dependencies and exceptions, from a workspace", async () => {
    const common = { TimeGenerated: ISO, AppRoleName: 'cart', OperationId: 't', ParentId: 'a' };
    const Details = JSON.stringify([{ parsedStack: [{ method: 'Shop.Pay', fileName: 'Pay.cs', line: 3 }] }]);
    const { spans, logs } = await imported({
      rows: [
        {
          ...common,
          Type: 'AppDependencies',
          Id: 'b',
          DependencyType: 'SQL',
          Target: 'db1 | shop',
          DurationMs: 4,
          Success: false,
        },
        { ...common, Type: 'AppExceptions', ExceptionType: 'System.Exception', OuterMessage: 'no', Details },
      ],
    });
    expect(spans).toMatchObject([
      { kind: 'client', error: true, attributes: { 'server.address': 'db1', 'db.namespace': 'shop' } },
    ]);
    expect(briefly(logs)).toEqual(['0 cart error System.Exception: no\n   at Shop.Pay() in Pay.cs:line 3']);
  });

  test("Datadog's", async () => {
    const attributes = {
      service: 'cart',
      trace_id: '7',
      span_id: '8',
      parent_id: '0',
      start_timestamp: ISO,
      status: 'error',
    };
    const { spans } = await imported({
      x: { data: [{ type: 'spans', attributes: { ...attributes, custom: { duration: 5e6 } } }] },
    });
    expect(spans).toMatchObject([{ at: 0, service: 'cart', duration_ms: 5, error: true }]);
  });
});

describe('JSON of an unknown shape that holds times', () => {
  // biome-ignore format: a table
  test.each<[unknown, string]>([
    [[{ target: 'cart', datapoints: [[1, T / 1000], [2, T / 1000 + 60]] }], 'datapoints[][]'],
    [{ time: ISO, history: [{ seen: ISO, cpu: 1 }, { seen: ISO, cpu: 2 }] }, 'history[].seen'],
    [{ cpu: { [T]: 1, [T + 1000]: 2 } }, 'cpu.*'],
    [{ value: [{ timeseries: [{ data: [{ timeStamp: ISO, average: 1 }] }] }] }, 'value[].timeseries[].data[].timeStamp'],
    [lines({ sampledAt: T, cpu: 1 }, { sampledAt: T + 1000, cpu: 2 }), 'sampledAt'],
    [{ msg: 'refused', meta: { logged: ISO } }, 'meta.logged'],
    [{ version: '2', author: 'bo', shipped: ISO }, 'shipped'],
    [{ msg: 'refused', time: '2026-W10-1 10h00' }, 'unreadable time'],
  ])('%j is refused, with or without --time', async (content, path) => {
    for (const time of [undefined, T]) {
      const { message } = await imported({ 'x.json': content }, { service: 'cart', time }).catch((error) => error);
      expect(message).toContain(path);
      expect(message).not.toContain('--time');
    }
  });

  test('is flattened once they are excluded, and a large number is no time', async () => {
    const status = { started: ISO, heap_bytes: 1_700_000_000 };
    const { samples } = await imported({ status }, { service: 'cart', time: T, exclude: ['started'] });
    expect(samples).toEqual([[0, 'cart', 'heap_bytes', 1_700_000_000]]);
  });
});
