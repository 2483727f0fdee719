import { expect, onTestFinished, test, vi } from 'vitest';
import { TEAM } from '../../src/practice/directory.js';
import { startPractice } from '../../src/practice/server.js';
import { recordingDir } from '../../src/recorder/storage/layout.js';
import { openStore } from '../../src/store/store.js';
import { jsonLines, post, recorded } from '../recorder/support.js';
import { launch, slackEnv } from '../support/bot.js';
import { javaTrace } from '../support/exceptions.js';
import { scratch } from '../support/paths.js';
import { end, hasPostgres, startPostgres } from '../support/servers.js';

const PATIENCE = { timeout: 60_000, interval: 200 };

test.runIf(hasPostgres())('of two recorders on one volume one records, and the other takes over from it', async () => {
  const [practice, postgres, data] = [
    await startPractice({ rateLimits: false, ackDeadlineMs: 60_000 }),
    await startPostgres(),
    scratch(),
  ];
  const store = await openStore({ dataDir: data, databaseUrl: postgres.url, onError() {} });
  onTestFinished(() => Promise.all([practice.close(), store.close()]).then(postgres.stop));
  async function serve() {
    const env = { ...slackEnv(practice), DATABASE_URL: postgres.url };
    const { child, output } = await launch(['serve', '--port', '0', '--data', data], env);
    onTestFinished(async () => void (await end(child, 'SIGKILL')));
    return { child, url: /ready at (\S+)/.exec(output())![1] };
  }
  const accepted: string[] = [];
  /** Offers each an event of its own, and gives those that took it. */
  async function offer(bots: Awaited<ReturnType<typeof serve>>[]) {
    const takers = [];
    for (const bot of bots) {
      const message = javaTrace('pay', accepted.length);
      const event = { time: Date.now(), service: 'cart', level: 'error', message };
      const { status } = await post(`${bot.url}/v1/events`, jsonLines([event]));
      expect([200, 503]).toContain(status);
      if (status === 200) accepted.push(message);
      if (status === 200) takers.push(bot);
    }
    return takers;
  }
  const takesOver = (bot: Awaited<ReturnType<typeof serve>>) =>
    vi.waitUntil(async () => (await offer([bot])).length === 1, PATIENCE);

  const both = await Promise.all([serve(), serve()]);
  const takers = await vi.waitUntil(() => offer(both).then((some) => some.length > 0 && some), PATIENCE);
  expect(takers).toHaveLength(1);
  const standby = both.find((bot) => bot !== takers[0])!;
  await end(takers[0].child, 'SIGKILL');
  await takesOver(standby);

  // One that hangs loses the lock, and must not write when it wakes.
  const third = await serve();
  expect(await offer([third])).toEqual([]);
  standby.child.kill('SIGSTOP');
  await takesOver(third);
  standby.child.kill('SIGCONT');
  expect(await offer([standby])).toEqual([]);
  await end(third.child, 'SIGTERM');
  await takesOver(standby);

  const rows = await recorded(recordingDir(data, TEAM.id), 'logs');
  expect(rows.filter(({ service }) => service === 'cart').map(({ message }) => message)).toEqual(accepted);
  const counted = 'select sum(count)::int as sum from exception_counts, unnest(minutes) count';
  await vi.waitFor(async () => expect(await store.db.first(counted)).toEqual({ sum: accepted.length }), PATIENCE);
});
