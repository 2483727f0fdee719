import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { takeWindow } from '../../src/incident/typed-window.js';
import { USERS } from '../../src/practice/directory.js';
import { textOf } from '../../src/practice/driver.js';
import { fixture } from '../exceptions/support.js';
import { ask, type Served, serveHere } from '../support/bot.js';
import { sendSeconds } from './fleet.js';
import { jsonLines, nanos, otlpMetrics, otlpSpans, post } from './support.js';

let served: Served;
const answerTo = async (command: string) => textOf(await ask(served.slack, command));

beforeAll(async () => {
  served = await serveHere();
  const { url } = served;
  const now = Date.now();
  await sendSeconds(url, now - 240_000, now - 90_000);
  await sendSeconds(url, now - 90_000, now, { hot: 'cart' });
  const dataPoints = [0, 1, 2].map((n) => ({ timeUnixNano: nanos(now - 30_000 + n * 10_000), asInt: 5000 + n * 70 }));
  await post(`${url}/v1/metrics`, otlpMetrics('web', [{ name: 'orders', sum: { isMonotonic: true, dataPoints } }]));
  const lines = Array.from({ length: 15 }, (_, n) => ({
    time: now - 200_000 + n * 13_000,
    service: n % 3 ? 'web' : 'stock',
    level: 'info',
    message: `Request ${n} Timed Out <!here>`,
  }));
  await post(`${url}/v1/events`, jsonLines(lines));
  const stack = 'TypeError: basket is undefined\n    at pay (/app/pay.js:1:20)';
  await post(
    `${url}/v1/crashes`,
    [1, 2].map((n) => ({ service: 'cart', message: 'failed', stack, time: now - n })),
  );
});
afterAll(() => served.stop());

test.each([
  ['cpu cart 20m', 'cpu cart', 1_200_000],
  ['last 2 hours', '', 7_200_000],
  ['timeout in the last hour', 'timeout', 3_600_000],
  ['1h30m', '', 5_400_000],
  ['k8s', 'k8s', 5],
  ['"took 5s"', '"took 5s"', 5],
])('the window of "%s"', (text, rest, ms) => expect(takeWindow(text, 5)).toEqual([rest, ms]));

test('now names the culprit, and leaves no incident behind', async () => {
  expect(await answerTo('now')).toMatch(/Cause: cart uses far more CPU/);
  const { entries } = await served.bot.catalogue.list({ workspace: served.bot.workspace, channel: 'C1' });
  expect(entries.filter(({ imported }) => imported)).toEqual([]);
});

test('replay last plays the recording to its verdict', async () => {
  const root = await ask(served.slack, 'replay last 20m 1000x');
  await served.slack.waitForMessage(/verdict: .*The culprit is cart/s, { thread: root.ts });
});

test('plot finds a metric by part of its name, and draws a counter as a rate', async () => {
  const cpu = await ask(served.slack, 'plot CPU 10m');
  expect(cpu.text).toMatch(/^cpu_percent: cart reached 96/);
  expect(textOf(cpu)).toMatch(/Source: The live recording\.$/);
  expect(await served.slack.filesOf(cpu)).toHaveLength(1);
  expect(await answerTo('plot orders web')).toMatch(/web reached 7\/s/);
  expect(await answerTo('plot ordres')).toMatch(/Did you mean orders/);
  expect(await answerTo('plot cpu nobody')).toMatch(/No metrics were recorded for nobody/);
});

test('logs counts by service, takes a last word as a service only if it is one, and escapes', async () => {
  const all = await ask(served.slack, 'logs timed out');
  expect(textOf(all)).toMatch(/15 log lines.*web \(10\) and stock \(5\).*Request 14 Timed/s);
  expect(JSON.stringify(all.blocks)).not.toContain('<!here>');
  expect(await answerTo('logs timed out stock')).toMatch(/^5 log lines from stock/);
  expect(await answerTo('logs "out stock"')).toMatch(/^No log line/);
});

test('logs tells a wrong service from no match, and a length in the text from a window', async () => {
  expect(await answerTo('logs "timed out" stok')).toMatch(/^No service called "stok" has logged.*Did you mean stock\?/);
  expect(await answerTo('logs timed out stok')).toMatch(/^No log line.*Did you mean stock\?/);
  expect(await answerTo('logs "nothing" stock')).toMatch(/^No log line from stock/);
  const messages = ['timeout after 30s', 'timeout after 5s', 'slow query 45s'];
  const lines = messages.map((message) => ({ time: Date.now() - 150_000, service: 'web', level: 'info', message }));
  await post(`${served.url}/v1/events`, jsonLines(lines));
  for (const text of ['timeout after 30s', 'slow query 45s', '30s']) {
    expect(await answerTo(`logs ${text}`)).toContain(`1 log line in the last 1 h has "${text}"`);
  }
  expect(await answerTo('logs timeout after 9s')).toContain('No log line in the last 1 h has "timeout after 9s"');
  for (const window of ['20m', 'in 20m', 'in the last 20m']) {
    expect(await answerTo(`logs timeout ${window}`)).toContain('2 log lines in the last 20 min have "timeout"');
  }
  expect(await answerTo('logs slow query 40s')).toContain('No log line in the last 40 s has "slow query"');
});

test('crashes reach the exception tables, and the window that was replayed does not count them again', async () => {
  await vi.waitFor(
    async () => expect(await served.bot.db.query('select from exception_counts')).not.toEqual([]),
    30_000,
  );
  expect(await answerTo('exceptions cart 1h')).toMatch(/\*2×\* `TypeError: basket is undefined/);
});

test('.NET, Ruby, PHP and Rust traces that are sent a line at a time reach the canary', async () => {
  const now = Date.now() - 20_000;
  const work = Array(30).fill('served');
  const crashes = ['dotnet/crash', 'ruby/crash', 'php/crash', 'rust/backtrace'].map((name) => fixture(`${name}.log`));
  const rows = Object.entries({ 1: work, 2: [...work, ...crashes.join('\n').split('\n')] }).flatMap(
    ([version, lines]) =>
      lines.map((message, at) => ({
        time: now + at,
        service: 'stock',
        version,
        instance: `stock-${version}`,
        message,
      })),
  );
  await post(`${served.url}/v1/events`, jsonLines(rows.filter(({ message }) => message !== '')));
  await vi.waitUntil(() => served.bot.db.first(`select 1 from exceptions where language = 'rust'`), 30_000);
  const answer = await answerTo('canary stock 1 2');
  expect(answer).toContain('fails on its exceptions: 5 new.');
  for (const title of ['InvalidOperationException', 'Shop::SaleFailed', 'RuntimeException', 'panic: index out'])
    expect(answer).toContain(title);
});

test('status tells what is held, and the recorder can be replayed itself', async () => {
  expect(await answerTo('status')).toMatch(/Services: 4\..*Open connections.*Refusals: 0/s);
  // The recorder takes its own first sample a few seconds after it starts.
  const replaysItself = async () => expect(await answerTo('replay last 5m faultline')).toMatch(/The recorder itself/);
  await vi.waitFor(replaysItself, { timeout: 60_000, interval: 2000 });
});

test('status names each sender, and what a good verdict lacks', async () => {
  const spans = otlpSpans('web', [{ id: 1, start: Date.now() - 5, end: Date.now() }]);
  await post(`${served.url}/v1/traces`, spans, {
    'user-agent': 'OpenTelemetry Collector Contrib/0.120.0 (linux/amd64)',
  });
  const text = await answerTo('status');
  expect(text).toContain('OpenTelemetry Collector Contrib (OTLP over HTTP): traces from web, last heard');
  expect(text).toMatch(/No traces from cart, mail and stock\..*No logs from mail\..*No deploys since/s);
  expect(text).not.toContain('No metrics');
});

test('a path that nothing answers gets 404, though the practice channel is on the same port, and status says so', async () => {
  const paths = ['/', '/healthz', '/archives/x', '/files-pri/x', '/api/put', '/api/a.b', '/api/prom/push?key=hunter2'];
  for (const path of paths) expect([path, (await post(served.url + path, {})).status]).toEqual([path, 404]);
  expect((await fetch(`${served.url}/favicon.ico`)).status).toBe(404);
  expect(await answerTo('status')).toMatch(/Refusals: 7\..*Nothing is at POST \/api\/prom\/push\. /s);
});

test("Alertmanager's webhook opens a thread in the channel that watches", async () => {
  const alerts = [{ status: 'firing', labels: { alertname: 'Slow', service: 'web' } }];
  const send = async () => (await post(`${served.url}/v1/alerts`, { alerts })).json;
  expect(await send()).toEqual({ watching: 0 });
  await ask(served.slack, 'watch');
  expect([await send(), await send()]).toEqual([{ watching: 1 }, { watching: 1 }]);
  const root = await served.slack.waitForMessage(({ text }) => /^(Outage|Alert):/.test(text));
  expect(textOf(root)).toContain('Slow on web');
  await served.slack.waitForMessage(/The outage so far is kept as/, { thread: root.ts });
  await ask(served.slack, 'watch off');
});

test.each(['now', 'replay last', 'plot cpu', 'logs a', 'status', 'watch', 'watch off'])(
  'a guest cannot use %s',
  async (verb) => {
    expect(textOf(await ask(served.slack, verb, { user: USERS.support }))).toMatch(/only for full members/);
  },
);
