import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { otlpRequestType } from '../../src/ingest/formats/otlp-protobuf.js';
import { ISO, imported, T } from './support.js';

const RESOURCE = {
  'deployment.environment.name': 'prod',
  'k8s.namespace.name': 'shop',
  'k8s.node.name': 'n1',
  'host.name': 'vm1',
};
const OLDER = {
  'deployment.environment': 'prod',
  'k8s.namespace.name': 'shop',
  'k8s.node.name': 'n1',
  'host.name': 'vm1',
};
const LABELS = { env: 'prod', namespace: 'shop', node: 'n1', host_name: 'vm1' };
const [TRACE, OTHER, SPAN] = ['a'.repeat(32), 'b'.repeat(32), 'c'.repeat(16)];

const nanos = (seconds: number) => `${T + seconds * 1000}000000`;
const pairs = (values: object) => Object.entries(values).map(([key, stringValue]) => ({ key, value: { stringValue } }));
const tags = (values: object) => Object.entries(values).map(([key, value]) => ({ key, value }));
const resource = (values: object) => ({ attributes: pairs({ 'service.name': 'cart', ...values }) });
const spanOf = (values: object, span: object = {}) => ({
  resource: resource(values),
  scopeSpans: [{ spans: [{ traceId: TRACE, startTimeUnixNano: nanos(0), endTimeUnixNano: nanos(1), ...span }] }],
});
const counterOf = (values: object, totals: number[], name = 'requests', labels = {}) => ({
  resource: resource(values),
  scopeMetrics: [
    {
      metrics: [
        {
          name,
          sum: {
            isMonotonic: true,
            dataPoints: totals.map((asDouble, n) => ({
              asDouble,
              timeUnixNano: nanos(n * 10),
              attributes: pairs(labels),
            })),
          },
        },
      ],
    },
  ],
});
const matrix = (...metrics: object[]) => ({
  resultType: 'matrix',
  result: metrics.map((metric) => ({ metric, values: [0, 10].map((n) => [T / 1000 + n, String(n)]) })),
});
const jaegerSpan = { traceID: TRACE, spanID: SPAN, startTime: T * 1000, duration: 5 };

// biome-ignore format: a table
test.each<[string, 'spans' | 'logs' | 'metrics' | 'deployments', unknown]>([
  ['OTLP spans', 'spans', { resourceSpans: [spanOf(OLDER)] }],
  ['OTLP metrics', 'metrics', { resourceMetrics: [counterOf(OLDER, [1, 2])] }],
  ['OTLP logs', 'logs', { resourceLogs: [{ resource: resource(OLDER), scopeLogs: [{ logRecords: [{ timeUnixNano: nanos(0) }] }] }] }],
  ['Jaeger', 'spans', { ...jaegerSpan, process: { serviceName: 'cart', tags: tags(OLDER) } }],
  ['Zipkin', 'spans', [{ traceId: TRACE, id: SPAN, timestamp: T * 1000, localEndpoint: { serviceName: 'cart' }, tags: OLDER }]],
  ['a span record', 'spans', { time: ISO, traceId: TRACE, spanId: SPAN, durationMs: 1, service: 'cart', resource: { attributes: OLDER } }],
  ['Prometheus', 'metrics', matrix({ __name__: 'depth', job: 'cart', ...LABELS })],
  ['Loki', 'logs', { streams: [{ stream: { app: 'cart', ...LABELS }, values: [[nanos(0), '{"msg":"hi","namespace":"db"}']] }] }],
  ['ECS', 'logs', { '@timestamp': ISO, message: 'hi', service: { name: 'cart', environment: 'prod' }, host: { name: 'vm1' }, kubernetes: { namespace: 'shop', node: { name: 'n1' } } }],
  ['a table of metrics', 'metrics', `Time,Service,Environment,Namespace,Node,Host,cpu\n${ISO},cart,prod,shop,n1,vm1,3`],
  ['a snapshot', 'metrics', { time: ISO, service: 'cart', ...LABELS, heap: { used: 4 } }],
  ['a deployment', 'deployments', { time: ISO, service: 'cart', version: '2', ...LABELS }],
])('%s keeps environment, namespace, node and host', async (_, table, content) => {
  const rows = (await imported({ input: content }))[table];
  expect(rows[0]).toMatchObject({ service: 'cart', attributes: RESOURCE });
});

test("an access log's host is the site, and no machine", async () => {
  const { logs } = await imported({
    log: { time: ISO, app: 'edge', host: 'shop.example', method: 'GET', status: 200 },
  });
  expect(logs[0].attributes).toEqual({ host: 'shop.example', method: 'GET', status: 200 });
});

test('links are kept from OTLP, its protobuf, Jaeger and records', async () => {
  const links = [{ traceId: OTHER, spanId: SPAN }];
  const bytes = { traceId: Buffer.from(OTHER, 'hex'), spanId: Buffer.from(SPAN, 'hex') };
  const type = otlpRequestType('traces');
  const references = [{ refType: 'FOLLOWS_FROM', traceID: OTHER, spanID: SPAN }];
  const { spans } = await imported({
    'a.json': { resourceSpans: [spanOf({}, { links: [...links, { traceId: TRACE, spanId: SPAN }] })] },
    'b.pb': type.encode(type.fromObject({ resourceSpans: [spanOf({}, { links: [bytes] })] })).finish(),
    'c.json': { ...jaegerSpan, references, process: { serviceName: 'mail' } },
    'd.json': { time: ISO, traceId: TRACE, spanId: SPAN, durationMs: 1, service: 'sms', links },
  });
  const link = `${OTHER}:${SPAN}`;
  expect(spans.map(({ attributes }) => attributes.links)).toEqual([`${link} ${TRACE}:${SPAN}`, link, link, link]);
  expect(spans[2].parent_id).toBeUndefined();
});

describe('services are told apart', () => {
  test.each([
    ['deployment.environment', ['prod', 'staging'], ['cart', 'cart (staging)']],
    ['service.namespace', ['shop', 'bank'], ['shop/cart', 'bank/cart']],
    ['k8s.node.name', ['n1', 'n2'], ['cart', 'cart']],
  ])('by %s, and their counters are not mixed', async (key, [first, second], names) => {
    const resourceMetrics = [counterOf({ [key]: first }, [5e6, 5e6 + 100]), counterOf({ [key]: second }, [0, 10])];
    const { dir, samples, receipt } = await imported({ 'metrics.json': { resourceMetrics } });
    const expected = names.map((name, n) => [10, name, 'requests', [10, 1][n]]);
    expect(samples).toEqual(expected);
    expect(receipt.services).toEqual([...new Set(names)].sort());
    expect((await imported(join(dir, 'metrics.parquet'))).samples).toEqual(expected);
  });

  test('where only staging names its environment', async () => {
    const { receipt } = await imported({ t: { resourceSpans: [spanOf({}), spanOf({ env: 'staging' })] } });
    expect(receipt.services).toEqual(['cart', 'cart (staging)']);
  });

  test('but not from their own logs or metrics, which say less', async () => {
    const { receipt, spans } = await imported({
      traces: {
        resourceSpans: [spanOf({ env: 'staging', 'service.namespace': 'shop' }, { attributes: pairs({ a: 'b' }) })],
      },
      metrics: matrix({ job: 'cart', namespace: 'team-a' }),
      log: `${ISO} INFO [cart] started`,
    });
    expect(receipt.services).toEqual(['cart']);
    expect(spans[0].attributes).toMatchObject({ 'service.namespace': 'shop', 'k8s.namespace.name': 'team-a', a: 'b' });
  });
});

const POD = 'cart-5f6585d649-fnmft';
const CALL = {
  source_workload: 'web',
  destination_workload: 'cart-v1',
  destination_service_name: 'cart',
  response_code: '503',
};
const COLLECTOR = { job: 'otel-collector', instance: '10.0.0.9:8889' };
const STATE = { job: 'kube-state-metrics', service: 'kube-state-metrics', instance: '10.0.0.8:8080' };

// biome-ignore format: a table
test.each<[string, object, string, string | undefined, object]>([
  ['istio_requests_total', { job: 'envoy-stats', reporter: 'source', ...CALL }, 'web', undefined, { reporter: 'source', ...CALL }],
  ['istio_requests_total', { container: 'istio-proxy', pod: POD, reporter: 'destination', ...CALL }, 'cart', POD, CALL],
  ['response_total', { job: 'linkerd-proxy', direction: 'outbound', deployment: 'web', dst_service: 'cart' }, 'web', undefined, { dst_service: 'cart' }],
  ['traces_service_graph_request_total', { ...COLLECTOR, client: 'web', server: 'cart' }, 'cart', undefined, { client: 'web', server: 'cart' }],
  ['traces_span_metrics_calls_total', { ...COLLECTOR, service_name: 'cart', status_code: 'STATUS_CODE_ERROR' }, 'cart', COLLECTOR.instance, { status_code: 'STATUS_CODE_ERROR' }],
  ['http_client_requests_total', { job: 'shop/web', destination_service: 'cart' }, 'web', undefined, { 'service.namespace': 'shop', destination_service: 'cart' }],
  ['depth', { ...COLLECTOR, service: 'otel-collector', exported_job: 'shop/cart', exported_instance: 'c1' }, 'cart', 'c1', { 'service.namespace': 'shop' }],
  ['kube_pod_container_status_restarts_total', { ...STATE, pod: 'kube-state-metrics-0', namespace: 'monitoring', exported_pod: POD, exported_namespace: 'shop', exported_container: 'php' }, 'cart', POD, { 'k8s.namespace.name': 'shop', container: 'php' }],
  ['kube_deployment_status_replicas', { ...STATE, deployment: 'cart' }, 'cart', undefined, {}],
  ['container_memory_rss', { job: 'kubelet', service: 'kubelet', pod: 'db-0', container: 'exporter', node: 'n1' }, 'db', 'db-0', { 'k8s.node.name': 'n1' }],
])('a series of %s belongs to the service that it describes', async (name, labels, service, instance, attributes) => {
  const { metrics } = await imported({ input: matrix({ __name__: name, ...labels }) });
  expect([metrics[0].service, metrics[0].instance]).toEqual([service, instance]);
  expect(metrics[0].attributes).toMatchObject(attributes);
});

test("the Collector's service graph is not the Collector's own", async () => {
  const edge = { client: 'web', server: 'pay' };
  const resourceMetrics = [
    counterOf({ 'service.name': 'otelcol' }, [0, 1], 'traces_service_graph_request_total', edge),
  ];
  expect((await imported({ input: { resourceMetrics } })).metrics).toMatchObject([
    { service: 'pay', attributes: edge },
  ]);
});

test("a logger's or a database's own namespace is kept, and splits no service", async () => {
  const line = (namespace: string, more = {}) =>
    JSON.stringify({ time: ISO, app: 'cart', msg: 'hi', namespace, ...more });
  const queries = ['shop.carts', 'shop.items'].map((namespace) => spanOf({}, { attributes: pairs({ namespace }) }));
  const own = await imported({ log: `${line('db')}\n${line('http')}`, a: { resourceSpans: queries } });
  expect(own.receipt.services).toEqual(['cart']);
  expect(own.logs.map(({ attributes }) => attributes['app.namespace']).sort()).toEqual(['db', 'http']);
  const pods = await imported({ log: ['shop', 'bank'].map((name) => line(name, { pod: 'cart-0' })).join('\n') });
  expect(pods.receipt.services).toEqual(['bank/cart', 'shop/cart']);
});
