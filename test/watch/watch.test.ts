/**
 * Twenty minutes of watching, on a clock that the test moves: the real intake, engine, watcher and bot, without their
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
import { alertsFor } from '../../src/store/outages.js';
import { LiveEngine } from '../../src/watch/live-engine.js';
import { type How, secondsOf } from '../recorder/fleet.js';
import { ask, dataFolder, testLog } from '../support/bot.js';
import { scratch } from '../support/paths.js';
import { freePort } from '../support/servers.js';

const LOOK_MS = 10_000;
const MINUTE = 60_000;
const shutdown = new Shutdown(testLog, 60_000);
let bot: Bot;
let slack: Driver;
let intake: Intake;
let watcher: Watcher;

async function pass(ms: number, how?: How) {
  for (let left = ms; left > 0; left -= LOOK_MS) {
    const body = new TextEncoder().encode(JSON.stringify(secondsOf(Date.now(), Date.now() + LOOK_MS, how)));
    vi.setSystemTime(Date.now() + LOOK_MS);
    await intake.take({ kind: 'metrics', source: 'test', body });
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
  const live = new LiveEngine({ dir, scorer: 'default' });
  const status = async () => ({ ...intake.status(), warnings: [] }) as unknown as RecorderStatus;
  bot.recorderStatus = status;
  watcher = new Watcher(bot, { look: (bounds) => live.look(bounds), status, close: async () => {} }, calm);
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

test('a quiet sender is missing data, and ten healthy minutes open no thread', async () => {
  const watching = await ask(slack, 'watch');
  await pass(4 * MINUTE);
  await shows(watching, /Watching 4 services/);
  await pass(3 * MINUTE, { paused: 'mail' });
  await shows(watching, /Missing data: nothing from mail/);
  await pass(3 * MINUTE);
  await shows(watching, /^(?!.*Missing data)/s);
  expect(await outages()).toEqual([]);
});

test('a fault is one thread, which an alert joins and which ends', async () => {
  await pass(2 * MINUTE, { hot: 'cart' });
  const root = await slack.waitFor(() => threads()[0]);
  const inThread = { thread: root.ts };
  await shows(root, /Outage: cart.*The culprit is cart, probably a CPU fault/s);
  const frozen = await slack.waitForMessage(/The outage so far is kept as/, inThread);
  expect(await slack.filesOf(frozen)).toHaveLength(1);

  const alert = { labels: { alertname: 'Slow', service: 'web' }, annotations: { summary: '<!channel> p99' } };
  const notify = (status: string) =>
    takeAlerts(bot, parseAlerts(Buffer.from(JSON.stringify({ alerts: [{ ...alert, status }] }))));
  for (const _ of [1, 2]) {
    await notify('firing');
    await pass(LOOK_MS, { hot: 'cart' });
  }
  await slack.waitForMessage(/Also firing: Slow on web: &lt;!channel/, inThread);
  await slack.click(slack.current(root), 'Acknowledge');
  await shows(root, /Acknowledged by/);
  await slack.click(slack.current(root), 'Wrong verdict');
  await slack.waitForMessage(/says that it is not `cart`/, inThread);

  await notify('resolved');
  await pass(3 * MINUTE);
  await shows(root, /Recovered: cart.*Back to normal/s);
  await slack.waitForMessage(/The whole outage is kept as/, inThread);
  await pass(LOOK_MS);
  const after = slack.post('@faultline why', inThread).ts;
  await slack.waitForMessage(/cart/, { ...inThread, after });
  expect(threads()).toHaveLength(1);
  expect(slack.replies(root).filter(({ text }) => text.includes('Also firing'))).toHaveLength(1);
});

test('a relapse is the same thread, and a snoozed channel hears no more of it', async () => {
  const [root] = threads();
  await pass(2 * MINUTE, { hot: 'cart' });
  await slack.waitForMessage(/It is back/, { thread: root.ts });
  await shows(root, /^Outage: cart/);
  await slack.click(slack.current(root), /Snooze/);
  await shows(root, /Snoozed by/i);
  await pass(3 * MINUTE);
  await shows(root, /^Recovered: cart/);
  expect(slack.replies(root).filter(({ text }) => text.includes('Back to normal'))).toHaveLength(1);
  expect(threads()).toHaveLength(1);
});

test('every alert of a storm is heard, and one past the limit is refused', async () => {
  const storm = (length: number) =>
    Buffer.from(
      JSON.stringify({ alerts: Array.from({ length }, (_, n) => ({ labels: { alertname: `Storm\0${n}` } })) }),
    );
  await takeAlerts(bot, [...parseAlerts(storm(1500)), ...parseAlerts(storm(1))]);
  expect(await alertsFor(bot.db, bot.workspace, undefined)).toHaveLength(1500);
  expect(() => parseAlerts(storm(10_001))).toThrow(/over 10000 alerts/);
});
