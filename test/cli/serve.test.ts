import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, type TestContext, test } from 'vitest';
import { type Driver, textOf } from '../../src/practice/driver.js';
import type { Message } from '../../src/practice/model.js';
import { startPractice } from '../../src/practice/server.js';
import { ask, dataFolder, launch, slackEnv } from '../support/bot.js';
import { faultline } from '../support/cli.js';
import { scratch } from '../support/paths.js';
import { end, hasPostgres, hasRedis, startPostgres, startRedis } from '../support/servers.js';

const [redis, postgres] = [hasRedis(), hasPostgres()];

/** These tests mostly wait, for locks and steps, so they run side by side, each stopping what it started. */
function startersFor({ onTestFinished }: TestContext) {
  async function started<Running extends { stop(): unknown }>(starting: Promise<Running>) {
    const running = await starting;
    onTestFinished(async () => void (await running.stop()));
    return running;
  }
  async function slackStandIn() {
    const practice = await startPractice({ rateLimits: false, ackDeadlineMs: 60_000 });
    onTestFinished(() => practice.close());
    return practice;
  }
  async function run(args: string[], env: Record<string, string>, cwd?: string) {
    const launched = await launch(args, env, cwd);
    onTestFinished(async () => void (await end(launched.child, 'SIGKILL')));
    return launched;
  }
  const serve = (data: string, env: Record<string, string>, ...options: string[]) =>
    run(['serve', '--port', '0', '--data', data, '--no-pacing', ...options], env);
  return { started, slackStandIn, run, serve };
}

async function wholeStory(slack: Driver, root: Message) {
  await slack.waitForMessage("The engine's verdict", { thread: root.ts, timeoutMs: 90_000 });
  return slack.replies(root).map(textOf);
}

function corruptNewestCheckpoint(data: string) {
  const folder = join(data, 'checkpoints', readdirSync(join(data, 'checkpoints'))[0]);
  const newest = Math.max(...readdirSync(folder).map(Number).filter(Number.isFinite));
  writeFileSync(join(folder, String(newest), 'state.bin'), 'junk', { flag: 'r+' });
}

describe.concurrent.each(['PGlite', ...(redis && postgres ? ['Redis and PostgreSQL'] : [])])('on %s', (backend) => {
  test('after kill -9, and again with a corrupt checkpoint, no post is missing or doubled', async (context) => {
    const { started, slackStandIn, serve } = startersFor(context);
    const practice = await slackStandIn();
    const slack = practice.driver;
    const env: Record<string, string> = slackEnv(practice);
    if (backend !== 'PGlite') {
      env.REDIS_URL = (await started(startRedis())).url;
      env.DATABASE_URL = (await started(startPostgres())).url;
    }
    const data = dataFolder();
    let { child } = await serve(data, env);
    const root = await ask(slack, 'replay guided 15x');
    // Killing it as a post arrives leaves that post sent and not recorded.
    await slack.waitForMessage('Nothing is wrong yet', { thread: root.ts });
    await end(child, 'SIGKILL');
    ({ child } = await serve(data, env));
    await slack.waitForMessage('A deploy has landed', { thread: root.ts, timeoutMs: 60_000 });
    await end(child, 'SIGKILL');
    corruptNewestCheckpoint(data);
    ({ child } = await serve(data, env));
    // With a shared store there can be a second bot, which must not post what the first does.
    if (env.DATABASE_URL) await serve(data, env);

    const undisturbed = await ask(slack, 'replay guided 15x');
    const expected = await wholeStory(slack, undisturbed);
    expect(expected.length).toBeGreaterThan(10);
    expect(await wholeStory(slack, root)).toEqual(expected);
    expect(await end(child, 'SIGTERM')).toBe(0);
  }, 240_000);
});

test.concurrent('HTTP mode, set up by .env, exposes only /slack/events and logs no secret', async (context) => {
  const { slackStandIn, run } = startersFor(context);
  const { driver: slack, botToken, signingSecret, apiUrl } = await slackStandIn();
  const cwd = dataFolder();
  const lines = [
    `SLACK_BOT_TOKEN=${botToken}`,
    `SLACK_SIGNING_SECRET="${signingSecret}"`,
    `SLACK_API_URL=${apiUrl.slice(0, -1)}`,
    'REDIS_URL=',
  ];
  writeFileSync(join(cwd, '.env'), `\ufeff${lines.join('\r\n')}\r\n`);
  const { child, output } = await run(
    ['serve', '--port', '0', '--slack-port', '0', '--data', '.'],
    { LOG_LEVEL: 'debug' },
    cwd,
  );
  const [exposed, own] = [/expected at (\S+)\/slack/, /ready at (\S+)/].map((pattern) => pattern.exec(output())![1]);
  const statuses = [`${own}/healthz`, `${own}/`, `${own}/slack/events`, `${exposed}/healthz`, `${exposed}/`];
  expect(await Promise.all(statuses.map(async (url) => (await fetch(url)).status))).toEqual([200, 404, 404, 404, 404]);
  expect((await fetch(`${exposed}/slack/events`, { method: 'POST', body: 'text=help' })).status).toBe(401);

  slack.deliverTo(`${exposed}/slack/events`);
  const root = await ask(slack, 'replay guided 100x');
  await slack.waitFor(() => slack.current(root).reactions?.length);
  slack.react(root, 'mag');
  await slack.waitForMessage('The culprit was inventory', { thread: root.ts });
  expect(await end(child, 'SIGTERM')).toBe(0);
  expect([botToken, signingSecret].filter((secret) => output().includes(secret))).toEqual([]);
});

test.runIf(redis).concurrent(
  'a replay outlives Redis’s data and finishes on another worker, and SIGTERM works with Redis down',
  async (context) => {
    const { started, slackStandIn, run, serve } = startersFor(context);
    const practice = await slackStandIn();
    const first = await started(startRedis());
    const env = { ...slackEnv(practice), REDIS_URL: first.url };
    const startWorker = () => run(['worker'], { REDIS_URL: first.url });
    const [bot, doomed] = await Promise.all([serve(dataFolder(), env, '--no-worker'), startWorker()]);
    const root = await ask(practice.driver, 'replay guided 20x');
    await practice.driver.waitForMessage('Nothing is wrong yet', { thread: root.ts });
    await end(doomed.child, 'SIGKILL');
    await first.restart();
    const worker = await startWorker();
    const story = await wholeStory(practice.driver, root);
    expect(story.filter((text) => text.startsWith('Guide'))).toHaveLength(8);
    await first.stop();
    expect(await Promise.all([end(bot.child, 'SIGTERM'), end(worker.child, 'SIGTERM')])).toEqual([0, 0]);
  },
  // Three processes start in it, and the wait for the story must still be what fails first, since it says why.
  240_000,
);

test.each([
  [['serve', '--incidents', 'nowhere'], {}, /incidents folder .*nowhere does not exist/],
  [['serve'], { SLACK_BOT_TOKEN: 'xoxb-1' }, /also needs SLACK_APP_TOKEN/],
  [['serve'], { SLACK_APP_TOKEN: 'xapp-1' }, /SLACK_BOT_TOKEN is missing/],
  [['serve'], { REDIS_URL: 'localhost:6379' }, /REDIS_URL must be an address/],
  [['serve', '--host', '127.0.0.2'], {}, /practice channel has no sign-in/],
  [['serve', '--no-worker'], {}, /--no-worker needs REDIS_URL/],
  [['move-store'], {}, /Set DATABASE_URL/],
  [['worker'], {}, /needs REDIS_URL/],
])('%j with %j fails with one sentence', async (args, env, reason) => {
  const { status, stderr } = await faultline(args, { cwd: scratch(), env });
  expect([status, stderr.trim().split('\n')]).toEqual([1, [expect.stringMatching(reason)]]);
});
