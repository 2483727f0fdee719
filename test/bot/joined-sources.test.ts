/** What is sent to faultline and what is kept in a server make one incident. */
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { USERS } from '../../src/practice/directory.js';
import { textOf } from '../../src/practice/driver.js';
import { standIn } from '../ingest/servers/support.js';
import { folderWith, rowsOf } from '../ingest/support.js';
import { gauge, nanos, otlpMetrics, otlpSpans, post } from '../recorder/support.js';
import { ask, type Served, serveHere } from '../support/bot.js';
import { faultline } from '../support/cli.js';

const NOW = Math.floor(Date.now() / 1000) * 1000;
const THEN = NOW - 30_000;
let served: Served;
let cwd: string;
let asked = 0;

beforeAll(async () => {
  const sample = (job: string) => ({ metric: { job }, values: [[THEN / 1000, '7']] });
  const url = await standIn(({ pathname }, _, response) => {
    asked++;
    if (pathname === '/api/v1/query_range') return { data: { result: [sample('cart'), sample('stock')] } };
    if (!pathname.startsWith('/loki')) return response.writeHead(401).end();
    const values = ['sent to both', 'only in Loki'].map((line) => [nanos(THEN + 400), line]);
    return { data: { resultType: 'streams', result: [{ stream: { app: 'cart' }, values }] } };
  });
  const sources = [
    { type: 'prometheus', url, defaults: false, queries: { heap_bytes: 'heap_bytes' } },
    { type: 'loki', url, query: '{app="cart"}' },
    { type: 'jaeger', url },
  ];
  const access = { capture: [USERS.support], recorder: ['everyone'] };
  cwd = folderWith({ 'faultline.yaml': { capture: { baseline: 0, sources }, access } });
  vi.stubEnv('FAULTLINE_CONFIG', join(cwd, 'faultline.yaml'));
  served = await serveHere();
  await post(`${served.url}/v1/traces`, otlpSpans('web', [{ id: 1, start: THEN, end: THEN + 5 }]));
  await post(`${served.url}/v1/metrics`, otlpMetrics('cart', [gauge('heap', THEN, 7)]));
  await post(`${served.url}/v1/events`, { time: THEN, service: 'cart', level: 'info', message: 'sent to both' });
});
afterAll(() => served.stop());

test('capture --server stores both, and what is in both only once', async () => {
  const args = ['capture', '--from', '10m', '--baseline', '0', '--server', served.url, '--out', 'x', '--json'];
  const { stdout, status } = await faultline(args, { cwd });
  expect([status, JSON.parse(stdout)]).toMatchObject([1, { spans: 1, logs: 2, services: ['cart', 'stock', 'web'] }]);
  const metrics = await rowsOf(join(cwd, 'x'), 'metrics');
  expect(metrics.map(({ service, name }) => `${service} ${name}`)).toEqual(['cart heap', 'stock heap_bytes']);
});

test('the recording keeps environments apart', async () => {
  const changes = ['prod', 'staging'].map((env) => ({ time: NOW - 3_600_000, service: 'mail', version: '2', env }));
  await post(`${served.url}/v1/changes`, changes);
  const args = ['capture', '--from', '70m', '--to', '20m', '--server', served.url, '--out', 'x', '--json'];
  const alone = folderWith({ 'faultline.yaml': {} });
  const { stdout } = await faultline(args, { cwd: alone, env: { FAULTLINE_CONFIG: join(alone, 'faultline.yaml') } });
  expect(JSON.parse(stdout).services).toEqual(['mail', 'mail (staging)']);
});

test('capture in Slack stores both', async () => {
  await served.slack.command('/faultline capture last 10m', { user: USERS.support });
  expect(textOf(await served.slack.waitForMessage(/is ready/))).toContain('3 services: cart, stock and web');
});

test('now asks the servers too, for those who may capture, and says what they failed to give', async () => {
  asked = 0;
  expect(textOf(await ask(served.slack, 'now'))).not.toContain('jaeger');
  expect(asked).toBe(0);
  const answer = textOf(await ask(served.slack, 'now', { user: USERS.support }));
  expect(answer.match(/Nothing came from jaeger: it refused the credentials/g)).toHaveLength(1);
});

test('the incident that a watch keeps has both, if whoever started it may capture', async () => {
  const { slack, url } = served;
  await ask(slack, 'watch', { user: USERS.support });
  await post(`${url}/v1/alerts`, { alerts: [{ status: 'firing', labels: { alertname: 'Slow', service: 'web' } }] });
  const { ts: thread } = await slack.waitForMessage(/^Alert: Slow/);
  const kept = textOf(await slack.waitForMessage(/The outage so far is kept as/, { thread }));
  expect(kept.match(/Nothing came from jaeger/g)).toHaveLength(1);
  const { dir } = await served.bot.catalogue.find(
    { workspace: served.bot.workspace, channel: '' },
    /outage-[\w-]+/.exec(kept)![0],
  );
  expect((await rowsOf(dir, 'metrics')).map(({ name }) => name)).toEqual(['heap', 'heap_bytes']);
});
