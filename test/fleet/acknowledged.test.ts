import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CHANNELS, TEAM } from '../../src/practice/directory.js';
import { textOf } from '../../src/practice/driver.js';
import { startPractice } from '../../src/practice/server.js';
import { openStore } from '../../src/store/store.js';
import { launch, slackEnv } from '../support/bot.js';
import { scratch } from '../support/paths.js';
import { end } from '../support/processes.js';
import { hasPostgres, startPostgres } from '../support/servers.js';

const PATIENCE = { timeout: 90_000, interval: 100 };

test.runIf(hasPostgres())('each kind of request survives a bot that is killed while the store is down', async () => {
  const [practice, postgres] = await Promise.all([
    startPractice({ rateLimits: false, ackDeadlineMs: 60_000 }),
    startPostgres(),
  ]);
  onTestFinished(async () => void (await Promise.all([practice.close(), postgres.stop()])));
  const [slack, data] = [practice.driver, scratch()];
  const serve = async () => {
    const env = { ...slackEnv(practice), DATABASE_URL: postgres.url };
    const { child } = await launch(['serve', '--port', '0', '--data', data, '--no-pacing'], env);
    onTestFinished(async () => void (await end(child, 'SIGKILL')));
    return child;
  };
  const waiting = () => readdirSync(join(data, 'inbox', TEAM.id));
  const first = await serve();
  await slack.command('/faultline replay dove 1x');
  const root = await slack.waitForMessage('Faster', { timeoutMs: PATIENCE.timeout });
  await vi.waitFor(() => expect(waiting()).toEqual([]), PATIENCE);

  await postgres.crash();
  await slack.command('/faultline replay crane 1x');
  slack.post('@faultline speed 3x', { thread: root.ts });
  await vi.waitFor(() => expect(waiting()).toHaveLength(2), PATIENCE);
  await slack.click(root, /Faster/);
  await slack.shortcut(root, 'summarize');
  slack.react(root, 'mag');
  await vi.waitFor(() => expect(waiting()).toHaveLength(5), PATIENCE);
  await end(first, 'SIGKILL');
  // A start also finds reactions by reading them, which must not be what saves this one.
  slack.react(root, 'mag', { on: false });

  await postgres.restart();
  await serve();
  await vi.waitFor(() => expect(waiting()).toEqual([]), PATIENCE);
  const { db, close } = await openStore({ dataDir: data, databaseUrl: postgres.url, onError() {} });
  onTestFinished(close);
  const replays = await db.query(`select incident ->> 'name' as name, speed from replays order by created_at`);
  expect(replays).toEqual([
    { name: 'dove', speed: 6 },
    { name: 'crane', speed: 1 },
  ]);
  const saying = (words: string) => slack.replies(root).filter((reply) => textOf(reply).includes(words));
  await vi.waitFor(() => expect([saying('The answer').length, saying('Summary').length]).toEqual([1, 1]), PATIENCE);
  expect(slack.messages(CHANNELS.public).filter(({ thread_ts, ts }) => (thread_ts ?? ts) === ts)).toHaveLength(2);
});
