import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { textOf } from '../../src/practice/driver.js';
import { ask, type Served, serveHere } from '../support/bot.js';
import { scratch } from '../support/paths.js';
import { startFleet } from './fleet.js';
import { post } from './support.js';

const PATIENCE = { timeout: 90_000, interval: 200 };
let served: Served;
let fleet: Awaited<ReturnType<typeof startFleet>>;

beforeAll(async () => {
  const config = join(scratch(), 'faultline.yaml');
  writeFileSync(config, 'recorder: {calm: 1s}');
  vi.stubEnv('FAULTLINE_CONFIG', config);
  served = await serveHere();
  fleet = await startFleet(served.url, 100_000);
});
afterAll(async () => {
  fleet.stop();
  await served.stop();
});

test('a quiet sender is missing data; a fault is one thread, which an alert joins and which ends', {
  timeout: 240_000,
}, async () => {
  const { slack, url } = served;
  const shows = (message: any, text: RegExp) =>
    vi.waitFor(() => expect(textOf(slack.current(message))).toMatch(text), PATIENCE);
  const threads = () => slack.messages().filter((message) => /^(Outage|Recovered|Alert):/.test(message.text));
  const watching = await ask(slack, 'watch');
  await shows(watching, /Watching 4 services/);

  await vi.waitFor(
    async () => expect(await (await fetch(`${url}/metrics`)).text()).toMatch(/batch_events_count ([3-9]|\d\d)/),
    PATIENCE,
  );
  fleet.how.paused = 'mail';
  await shows(watching, /Missing data: nothing from mail/);
  expect(threads()).toEqual([]);

  Object.assign(fleet.how, { paused: undefined, hot: 'cart' });
  await vi.waitFor(() => expect(threads()).toHaveLength(1), PATIENCE);
  const [root] = threads();
  const inThread = { thread: root.ts };
  expect(root.text).toMatch(/^Outage: cart\. The culprit is cart, probably a CPU fault/);
  fleet.how.hot = undefined;

  const alert = {
    status: 'firing',
    labels: { alertname: 'Slow', service: 'web' },
    annotations: { summary: '<!channel> p99' },
  };
  for (const _ of [1, 2]) expect((await post(`${url}/v1/alerts`, { alerts: [alert] })).json).toEqual({ watching: 1 });
  await slack.waitForMessage(/Also firing: Slow on web: &lt;!channel/, inThread);
  await slack.click(slack.current(root), 'Acknowledge');
  await shows(root, /Acknowledged by/);
  await slack.click(slack.current(root), 'Wrong verdict');
  await slack.waitForMessage(/says that it is not `cart`/, inThread);
  const frozen = await slack.waitForMessage(/The outage so far is kept as/, inThread);
  expect(await slack.filesOf(frozen)).toHaveLength(1);

  await post(`${url}/v1/alerts`, { alerts: [{ ...alert, status: 'resolved' }] });
  await shows(root, /Recovered: cart.*Back to normal/s);
  await slack.waitForMessage(/The whole outage is kept as/, inThread);
  const after = slack.post('@faultline why', inThread).ts;
  await slack.waitForMessage(/cart/, { ...inThread, after });
  expect(threads()).toHaveLength(1);
  expect(slack.replies(root).filter(({ text }) => text.includes('Also firing'))).toHaveLength(1);
});
