import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../support/paths.js';
import { imported, T } from './support.js';

const [OLD, NEW] = ['cart-5f6585d649', 'cart-7c9d8b6f54'];
const POD = `${NEW}-x2k8p`;
const at = (seconds: number) => new Date(T + seconds * 1000).toISOString();
const event = (seconds: number, kind: string, name: string, reason: string, message: string, more = {}) => ({
  involvedObject: { kind, name, namespace: 'shop' },
  lastTimestamp: at(seconds),
  reason,
  message,
  count: 1,
  ...more,
});
const scaled = (seconds: number, how: string) =>
  event(seconds, 'Deployment', 'cart', 'ScalingReplicaSet', `Scaled ${how}`);
const list = (...items: object[]) => ({ list: { apiVersion: 'v1', kind: 'List', items } });
const briefly = (logs: any[]) =>
  logs.map(({ at, service, level, attributes }) =>
    [at / 1000, service, level, attributes['k8s.event.reason'], attributes['k8s.node.name']].join(' ').trim(),
  );

test("kubectl's events are logs of their workloads", async () => {
  const { logs } = await imported(join(ROOT, 'test/fixtures/exports/kubernetes-events.json'));
  expect(briefly(logs)).toEqual(['0 cart info Scheduled', '1 cart warn BackOff', '2 search warn Unhealthy']);
});

test('repeats, nodes, the newer API and what a pod remembers', async () => {
  const warning = { type: 'Warning', source: { host: 'n1' } };
  const terminated = (seconds: number) => ({
    terminated: { reason: 'OOMKilled', exitCode: 137, finishedAt: at(seconds) },
  });
  const { logs } = await imported(
    list(
      event(50, 'Pod', 'db-0', 'Unhealthy', 'Liveness probe failed', { ...warning, firstTimestamp: at(10), count: 5 }),
      event(20, 'Node', 'n2', 'NodeNotReady', 'Node n2 is not ready'),
      {
        regarding: { kind: 'Pod', name: POD },
        reason: 'FailedScheduling',
        note: 'no room',
        type: 'Warning',
        eventTime: at(30),
      },
      {
        kind: 'Pod',
        metadata: { name: POD },
        spec: { nodeName: 'n2' },
        status: { containerStatuses: [{ lastState: terminated(40) }, { lastState: terminated(-86_400) }] },
      },
    ),
  );
  expect(briefly(logs)).toEqual([
    '10 db warn Unhealthy n1',
    '20 n2 info NodeNotReady n2',
    '30 cart warn FailedScheduling',
    '40 cart warn OOMKilled n2',
    '50 db warn Unhealthy n1',
  ]);
});

describe('rollouts from events', () => {
  const pulled = (image: string) => event(5, 'Pod', POD, 'Pulling', `Pulling image "${image}"`);
  const oldSet = (annotations = {}) => ({
    kind: 'ReplicaSet',
    metadata: { name: OLD, creationTimestamp: at(-86_400), annotations },
  });
  test('that come one at a time are told from an autoscaler too', async () => {
    const events = [
      `down replica set ${OLD} from 1 to 0`,
      `up replica set ${OLD} from 0 to 1`,
      `up replica set ${NEW} from 0 to 1`,
    ];
    const { deployments } = await imported({
      watch: events.map((how, n) => JSON.stringify(scaled(n, how))).join('\n'),
    });
    expect(deployments.map(({ version }) => version)).toEqual(['7c9d8b6f54']);
  });

  // biome-ignore format: a table
  test.each<[string, object[], string[]]>([
    ['have their image as the version', [scaled(0, `up replica set ${NEW} from 0 to 1`), pulled('istio/proxyv2:1.20'), pulled('r:5000/cart:2.4.0'), scaled(9, `up replica set ${NEW} from 1 to 2`)], ['0 2.4.0']],
    ['and a rollback are two', [scaled(0, `up replica set ${NEW} to 1 from 0`), scaled(5, `down replica set ${OLD} to 0 from 1`), scaled(9, `up replica set ${OLD} to 1 from 0`)], ['0 7c9d8b6f54', '9 5f6585d649']],
    ['in the oldest wording', [scaled(0, `up replica set ${NEW} to 1`), scaled(9, `up replica set ${NEW} to 2`)], ['0 7c9d8b6f54']],
    ['are not an autoscaler', [scaled(0, `down replica set ${OLD} from 1 to 0`), scaled(5, `up replica set ${OLD} from 0 to 1`), scaled(9, `up replica set ${OLD} from 1 to 4`)], []],
    ['are not KEDA waking a Deployment', [scaled(0, `up replica set ${OLD} from 0 to 1`), event(1, 'ScaledObject', 'cart', 'KEDAScaleTargetActivated', 'Scaled apps/v1.Deployment shop/cart from 0 to 1')], []],
    ['are not an old set that wakes', [scaled(0, `up replica set ${OLD} from 0 to 1`), oldSet()], []],
    ['are a rollback to an old set', [scaled(0, `up replica set ${OLD} from 0 to 1`), oldSet({ 'deployment.kubernetes.io/revision-history': '3' })], ['0 5f6585d649']],
  ])('%s', async (_, events, expected) => {
    const { deployments } = await imported(list(...events));
    expect(deployments.map(({ at, service, version }) => `${service} ${at / 1000} ${version}`)).toEqual(expected.map((row) => `cart ${row}`));
  });
});

test("the Collector's two receivers", async () => {
  const anyValue = (value: any): object =>
    typeof value === 'object' ? { kvlistValue: { values: pairs(value) } } : { stringValue: String(value) };
  const pairs = (values: object) => Object.entries(values).map(([key, value]) => ({ key, value: anyValue(value) }));
  const logsOf = (resource: object, record: object) => ({
    resource: { attributes: pairs({ 'deployment.environment': 'prod', ...resource }) },
    scopeLogs: [{ logRecords: [{ timeUnixNano: `${T}000000`, ...record }] }],
  });
  const resourceLogs = [
    logsOf(
      { 'k8s.object.kind': 'Pod', 'k8s.object.name': POD, 'k8s.node.name': 'n1' },
      { severityNumber: 13, body: anyValue('low on memory'), attributes: pairs({ 'k8s.event.reason': 'Evicted' }) },
    ),
    logsOf({}, { body: anyValue({ type: 'ADDED', object: scaled(7, `up replica set ${NEW} from 0 to 1`) }) }),
  ];
  const { logs, deployments } = await imported({ otlp: { resourceLogs } });
  expect(briefly(logs)).toEqual(['0 cart warn Evicted n1', '7 cart info ScalingReplicaSet']);
  expect(deployments).toMatchObject([
    { at: 7000, service: 'cart', attributes: { 'deployment.environment.name': 'prod' } },
  ]);
});

describe('kube-state-metrics', () => {
  const series = (__name__: string, labels: object, seconds: number[], value = 1) => ({
    metric: { __name__, job: 'kube-state-metrics', namespace: 'shop', ...labels },
    values: seconds.map((second) => [T / 1000 + second, String(value)]),
  });
  const container = (pod: string, image: string, seconds: number[]) =>
    series('kube_pod_container_info', { pod, container: 'php', image }, seconds);
  const result = [
    container(`${OLD}-fnmft`, 'cart:2.3.1', [0, 60]),
    container(`${OLD}-bbbbb`, 'cart:2.3.1', [30]),
    container(POD, 'cart:2.4.0', [60, 90]),
    container(`${NEW}-ccccc`, 'cart:2.4.0', [90]),
    container(`${OLD}-ddddd`, 'cart:2.3.1', [120]),
    series('kube_replicaset_created', { replicaset: NEW }, [60], T / 1000 + 50),
    series('kube_replicaset_created', { replicaset: OLD }, [0], T / 1000 - 86_400),
    series('kube_replicaset_created', { replicaset: 'search-6d4b' }, [60], T / 1000 + 40),
    series('kube_pod_info', { pod: POD, node: 'n1' }, [60]),
    series('kube_pod_container_status_restarts_total', { pod: POD, container: 'php' }, [60, 90]),
  ];
  const metrics = { resultType: 'matrix', result };
  const rows = (deployments: any[]) =>
    deployments.map(({ at, service, version }) => `${at / 1000} ${service} ${version}`);

  test('gives rollouts, rollbacks and the node of each pod', async () => {
    const { deployments, metrics: stored } = await imported({ metrics });
    expect(rows(deployments)).toEqual(['40 search 6d4b', '60 cart 2.4.0', '120 cart 2.3.1']);
    expect(stored.find(({ name }) => name.endsWith('restarts_total'))).toMatchObject({
      service: 'cart',
      instance: POD,
      attributes: { 'k8s.node.name': 'n1' },
    });
  });

  test('does not repeat a deploy that is known', async () => {
    const { deployments } = await imported({ metrics, deploys: { time: at(20), service: 'search', version: '7' } });
    expect(rows(deployments).filter((row) => row.includes('search'))).toEqual(['20 search 7']);
  });
});
