import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { textOf } from '../../src/practice/driver.js';
import { ask, type Served, serveHere } from '../support/bot.js';
import { hasRedis, startRedis } from '../support/servers.js';

let served: Served;

beforeAll(async () => {
  served = await serveHere();
});
afterAll(() => served.stop());

function healthBecomes(expected: RegExp, { url } = served) {
  return vi.waitFor(
    async () => {
      const response = await fetch(`${url}/healthz`);
      expect(`${response.status} ${await response.text()}`).toMatch(expected);
    },
    { timeout: 60_000, interval: 100 },
  );
}

test('after a dropped socket it reconnects through refusals and 503s, and is unhealthy until then', async () => {
  const { slack } = served;
  await healthBecomes(/^200 ok/);
  for (const fault of [{ error: 'invalid_auth' }, 503, 'lost-reply'] as const)
    slack.fail('apps.connections.open', fault);
  slack.dropSockets();
  await healthBecomes(/^503 .*(Not connected|SLACK_APP_TOKEN: invalid_auth)/);
  await healthBecomes(/^200/);
  expect(textOf(await ask(slack, 'list guided'))).toContain('1 incident');
});

test.each([503, { error: 'invalid_auth' }] as const)('a refresh of the socket outlasts %j', async (fault) => {
  const { slack } = served;
  slack.fail('apps.connections.open', fault);
  slack.refreshSockets();
  await slack.connected();
  expect(textOf(await ask(slack, 'list guided'))).toContain('1 incident');
});

test('a machine that stalls for some seconds keeps its socket, and so the command that comes next', async () => {
  const { slack } = served;
  // The client's first pong must have come.
  await setTimeout(5500);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 6000);
  await setTimeout(0);
  expect(textOf(await ask(slack, 'list guided'))).toContain('1 incident');
});

test('a bot token that Slack has revoked is unhealthy', async () => {
  served.slack.fail('auth.test', { error: 'token_revoked' });
  await healthBecomes(/^503 .*SLACK_BOT_TOKEN: token_revoked/);
});

test('with no room on the disk it is unhealthy, and a command is acknowledged, explained and done later', async () => {
  const { slack, bot, data } = served;
  const inbox = join(data, 'inbox');
  rmSync(inbox, { recursive: true, force: true });
  writeFileSync(inbox, 'in the way');
  const full = vi
    .spyOn(bot.db, 'first')
    .mockRejectedValue(Object.assign(new Error('No space left'), { code: '53100' }));
  onTestFinished(() => full.mockRestore());
  await healthBecomes(/^503 .*data folder cannot be written/s);
  const warning = await ask(slack, 'list zebra');
  expect(textOf(warning)).toContain('disk is full');

  full.mockRestore();
  rmSync(inbox);
  await slack.waitForMessage('No incidents', { after: warning.ts });
  await healthBecomes(/^200/);
});

test.skipIf(!hasRedis())('it is unhealthy while Redis is down', async () => {
  const redis = await startRedis();
  const onRedis = await serveHere({}, { redisUrl: redis.url });
  onTestFinished(() => onRedis.stop().then(redis.stop));
  await healthBecomes(/^200/, onRedis);
  await redis.crash();
  await healthBecomes(/^503 .*queue does not answer/, onRedis);
  await redis.restart();
  await healthBecomes(/^200/, onRedis);
});
