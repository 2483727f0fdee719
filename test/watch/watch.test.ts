/**
 * Half an hour of watching, on a clock that the test moves: the real intake, engine, watcher and bot, without their
 * threads and timers. So a busy machine changes nothing that the engine sees. test/lab/watch.test.ts is in real time.
 */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import type { Bot } from '../../src/bot/feature.js';
import { takeAlerts, Watcher } from '../../src/bot/recording/watcher.js';
import { startServer } from '../../src/cli/server.js';
import { Shutdown } from '../../src/cli/shutdown.js';
import { importSettings } from '../../src/ingest/settings.js';
import { type Driver, textOf } from '../../src/practice/driver.js';
import { startPractice } from '../../src/practice/server.js';
import { parseAlerts } from '../../src/recorder/alerts.js';
import { Intake } from '../../src/recorder/intake/intake.js';
import type { RecorderStatus } from '../../src/recorder/recorder.js';
import { recorderSettings } from '../../src/recorder/settings.js';
import { createRecording, recordingDir } from '../../src/recorder/storage/layout.js';
import { firingAlerts } from '../../src/store/outages.js';
import { LiveEngine } from '../../src/watch/live-engine.js';
import { recordingArchive } from '../../src/watch/recording-archive.js';
import { ask, dataFolder, testLog } from '../support/bot.js';
import { scratch } from '../support/paths.js';
import { freePort } from '../support/servers.js';
import { type Faults, otlpOf, spansOf } from './shop.js';

// The recorder would not believe a clock that ran ahead of the machine's uptime.
vi.mock('node:os', async (original) => ({ ...(await original()), uptime: () => Date.now() / 1000 }));

const LOOK_MS = 10_000;
const MINUTE = 60_000;
const shutdown = new Shutdown(testLog, 60_000);
let bot: Bot;
let slack: Driver;
let intake: Intake;
let watcher: Watcher;

let restart: () => void;

/** The same error each time, in the log of each service that fails. */
function errorLines(faults: Faults) {
  const message = 'TypeError: basket is undefined\n    at pay (/app/pay.js:1:20)';
  return Object.keys(faults)
    .filter((service) => faults[service] === 'fails')
    .map((service) => ({ time: new Date().toISOString(), service, level: 'error', message }));
}

async function pass(ms: number, faults: Faults = {}, staging: Faults = {}) {
  const take = (kind: any, value: unknown) =>
    intake.take({ kind, source: 'test', body: Buffer.from(JSON.stringify(value)) });
  for (let left = ms; left > 0; left -= LOOK_MS) {
    const from = Date.now() - 1000;
    vi.setSystemTime(Date.now() + LOOK_MS);
    const spans = [
      ...spansOf(from, from + LOOK_MS, { faultsAt: () => faults }),
      ...spansOf(from, from + LOOK_MS, { faultsAt: () => staging, environment: 'staging' }),
    ];
    await take('traces', otlpOf(spans));
    if (errorLines(faults).length > 0) await take('events', errorLines(faults));
    await intake.seal();
    await watcher.look();
  }
}

beforeAll(async () => {
  const config = join(scratch(), 'faultline.yaml');
  writeFileSync(config, 'recorder: {enabled: false}');
  vi.stubEnv('FAULTLINE_CONFIG', config);
  vi.setSystemTime('2026-03-02T10:00:00Z');
  // In HTTP mode, since Socket Mode's client takes a jump of the clock for a lost connection.
  const practice = await startPractice({ rateLimits: false, fileProcessingMs: 0, ackDeadlineMs: 60_000 });
  shutdown.add(() => practice.close());
  const { botToken, signingSecret, apiUrl: slackApiUrl } = practice;
  const [host, slackPort] = ['127.0.0.1', await freePort()];
  ({ bot } = await startServer(
    {
      host,
      port: 0,
      slackHost: host,
      slackPort,
      data: dataFolder(),
      incidents: [],
      scorer: 'default',
      worker: true,
      capacity: 1,
      pacing: false,
    },
    { botToken, signingSecret, slackApiUrl, logLevel: 'silent' },
    testLog,
    shutdown,
  ));
  slack = practice.driver;
  slack.deliverTo(`http://${host}:${slackPort}/slack/events`);
  const dir = recordingDir(bot.dataDir, bot.workspace);
  const { limits, calm } = recorderSettings.parse({});
  await createRecording(dir);
  intake = await Intake.open({ dir, limits, importing: importSettings.parse({}) });
  const status = async () => ({ ...intake.status(), warnings: [] }) as unknown as RecorderStatus;
  bot.recorderStatus = status;
  restart = () => {
    const live = new LiveEngine(recordingArchive(dir), 'default');
    const [look, caveats] = [live.look.bind(live), async () => live.caveats()];
    watcher = new Watcher(bot, { look, caveats, status, close: async () => {} }, calm);
  };
  restart();
});
afterAll(async () => {
  await intake?.seal();
  vi.useRealTimers();
  await shutdown.run();
});

const shows = (message: any, text: RegExp) =>
  slack.waitFor(() => text.test(textOf(slack.current(message))), `an edit to ${text}`);
const threads = () => slack.messages().filter((message) => /^(Outage|Recovered|Alert):/.test(message.text));
const outages = () => bot.db.query('select from outages');

const threadOf = (service: string) => slack.waitFor(() => threads().find(({ text }) => text.includes(`: ${service}.`)));
const answerTo = (root: any, question: string, answer: RegExp) =>
  slack.waitForMessage(answer, {
    thread: root.ts,
    after: slack.post(`@faultline ${question}`, { thread: root.ts }).ts,
  });
const notify = (labels: object, status = 'firing') =>
  takeAlerts(
    bot,
    parseAlerts(Buffer.from(JSON.stringify({ alerts: [{ labels, annotations: { summary: '<!channel>' }, status }] }))),
  );

test('healthy minutes open no thread, and neither do harm or an alert in staging', async () => {
  const watching = await ask(slack, 'watch');
  await pass(3 * MINUTE);
  await shows(watching, /Watching 3 services in production/);
  await notify({ alertname: 'Slow', service: 'cart', env: 'staging' });
  await pass(MINUTE, {}, { cart: 'fails' });
  expect(await outages()).toEqual([]);
});

test('a fault is one thread, which an alert joins, and which a restart does not lose', async () => {
  await pass(MINUTE, { cart: 'fails' });
  const root = await threadOf('cart');
  const inThread = { thread: root.ts };
  const frozen = await slack.waitForMessage(/The outage so far is kept as/, inThread);
  expect(await slack.filesOf(frozen)).toHaveLength(1);
  await slack.waitForMessage(/cart threw a new exception, TypeError/, inThread);

  restart();
  for (const _ of [1, 2]) {
    await notify({ alertname: 'Errors', service: 'web' });
    await pass(LOOK_MS, { cart: 'fails' });
  }
  await slack.waitForMessage(/Also firing: Errors on web: &lt;!channel/, inThread);
  await slack.click(slack.current(root), 'Acknowledge');
  await shows(root, /Live.*Acknowledged by/s);
  await slack.click(slack.current(root), 'Wrong verdict');
  await slack.waitForMessage(/says that it is not `cart`/, inThread);
  await notify({ alertname: 'Errors', service: 'web' }, 'resolved');
  expect(threads()).toHaveLength(1);
  expect(slack.replies(root).filter(({ text }) => text.includes('Also firing'))).toHaveLength(1);
});

test('a second fault has its own thread, and each thread answers about its own outage as it is now', async () => {
  await pass(MINUTE, { cart: 'fails', stock: 8 });
  const [cart, stock] = [await threadOf('cart'), await threadOf('stock')];
  await answerTo(cart, 'why', /cart ranks 1/);
  await answerTo(stock, 'why', /stock ranks 1/);
  const lastMinute = new Date(Date.now() - 2000).toISOString().slice(11, 16);
  await answerTo(cart, 'sql SELECT max(time) FROM spans', new RegExp(`max.*${lastMinute}`, 's'));
  await answerTo(cart, 'exceptions', /since this outage began/);
});

test('the threads end with their outages, and `now` says that the trouble is over', async () => {
  await pass(3 * MINUTE);
  const root = await threadOf('cart');
  await shows(root, /Recovered: cart.*Back to normal/s);
  await slack.waitForMessage(/The whole outage is kept as/, { thread: root.ts });
  await pass(LOOK_MS);
  await answerTo(root, 'why', /cart ranks 1/);
  await slack.command('/faultline now');
  await slack.waitForMessage(/^Nobody is hurt now. This trouble ended at/);
});

test('the back-test lists the same threads, and opens none', async () => {
  await slack.command('/faultline watch back-test 1h');
  await slack.waitForMessage(/would have opened 2 threads.* cart \(closed.* stock \(closed/s);
  expect(threads()).toHaveLength(2);
});

test('a relapse is the same thread, and a snoozed channel hears no more of it', async () => {
  const root = await threadOf('cart');
  await pass(MINUTE, { cart: 'fails' });
  await slack.waitForMessage(/It is back/, { thread: root.ts });
  await shows(root, /^Outage: cart/);
  await slack.click(slack.current(root), /Snooze/);
  await shows(root, /Snoozed by/i);
  await pass(3 * MINUTE);
  await shows(root, /^Recovered: cart/);
  expect(slack.replies(root).filter(({ text }) => text.includes('Back to normal'))).toHaveLength(1);
  expect(threads()).toHaveLength(2);
});

test('an alert that no harm explains is a thread of its own, which is not called recovered', async () => {
  await ask(slack, 'watch');
  await notify({ alertname: 'DiskFull' });
  await pass(LOOK_MS);
  const root = await slack.waitForMessage(/^Alert: DiskFull/);
  await notify({ alertname: 'DiskFull' }, 'resolved');
  await pass(3 * MINUTE);
  await shows(root, /^Alert: DiskFull.*stopped following this alert/s);
});

test('a channel can watch staging, and `watch off` does not leave its outage live', async () => {
  await ask(slack, 'watch staging');
  await pass(MINUTE, { cart: 8 }, { stock: 'fails' });
  const root = await threadOf('stock (staging)');
  await shows(root, /Live/);
  await answerTo(root, 'why', /stock \(staging\) ranks 1/);
  await ask(slack, 'watch off');
  await shows(root, /^(?!.*(Live|Acknowledge)).*Not followed since/s);
  expect(threads()).toHaveLength(4);
});

test('every alert of a storm is heard, in one thread, and one past the limit is refused', async () => {
  const storm = (length: number) =>
    Buffer.from(
      JSON.stringify({ alerts: Array.from({ length }, (_, n) => ({ labels: { alertname: `Storm\0${n}` } })) }),
    );
  await pass(3 * MINUTE);
  await ask(slack, 'watch');
  await takeAlerts(bot, [...parseAlerts(storm(1500)), ...parseAlerts(storm(1))]);
  expect(await firingAlerts(bot.db, bot.workspace, Date.now())).toHaveLength(1500);
  const { length } = await outages();
  await pass(LOOK_MS);
  expect(await outages()).toHaveLength(length + 1);
  expect(() => parseAlerts(storm(10_001))).toThrow(/over 10000 alerts/);
});
