/** The real watcher, outbox and delivery, with a scripted engine and a receiver on loopback. */
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { takeAlerts, Watcher } from '../../src/bot/recording/watcher.js';
import type { Outage } from '../../src/store/outages.js';
import { eventsOf } from '../../src/watch/outage-events.js';
import { callWebhook, webhookOf, webhookSection } from '../../src/watch/webhook.js';
import { ask, serveHere } from '../support/bot.js';
import { scratch } from '../support/paths.js';

/** It answers with `statuses` in turn, and then with 202. */
async function receiver(...statuses: number[]) {
  const calls: { path?: string; authorization?: string; body: any }[] = [];
  const server = createServer(async (request, response) => {
    calls.push({ path: request.url, authorization: request.headers.authorization, body: await json(request) });
    response.writeHead(statuses.shift() ?? 202, { location: '/elsewhere' }).end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { calls, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/hook` };
}

async function serveWith(webhook: object) {
  const config = join(scratch(), 'faultline.yaml');
  writeFileSync(config, JSON.stringify({ webhook, recorder: { enabled: false } }));
  vi.stubEnv('FAULTLINE_CONFIG', config);
  const served = await serveHere();
  onTestFinished(served.stop);
  const status = async () => ({ quiet: [], services: 0 }) as any;
  served.bot.recorderStatus = status;
  const watcher = new Watcher(
    served.bot,
    { look: async () => null, caveats: async () => [], status, close: async () => {} },
    0,
  );
  async function alert(firing: boolean) {
    await takeAlerts(served.bot, [{ key: 'slow', text: 'Slow on web', firing }]);
    await watcher.look();
  }
  return { ...served, alert };
}

const outageOf = (contenders: string[], more: Partial<Outage> = {}) =>
  ({
    id: 'o1',
    openedAt: 0,
    calmSince: null,
    ended: null,
    alerts: [],
    finding: { contenders, lines: [`The culprit is ${contenders.join(' or ')}.`], onset: 0 },
    ...more,
  }) as Outage;

test('with no channel watching, events arrive in order through failures, and no key is stored', async () => {
  const { url, calls } = await receiver(503, 429);
  const { alert, bot } = await serveWith({ url, headers: { Authorization: 'Bearer sesame' } });
  await alert(true);
  await alert(false);
  await vi.waitUntil(() => calls.length === 4, 60_000);
  expect(calls.map(({ body }) => body.event)).toEqual(['started', 'started', 'started', 'ended']);
  expect(new Set(calls.map(({ body }) => body.id)).size).toBe(2);
  expect(calls[3]).toMatchObject({
    authorization: 'Bearer sesame',
    body: { outage: { id: calls[0].body.outage.id, alerts: ['Slow on web'], outcome: 'unexplained' } },
  });
  expect(JSON.stringify(await bot.db.query('select * from outbox'))).not.toMatch(/sesame|\/hook/);
});

test('a redirect is not followed, and the outage’s thread hears that nobody was paged', async () => {
  const { url, calls } = await receiver(307);
  const { alert, slack } = await serveWith({ url });
  await ask(slack, 'watch');
  await alert(true);
  const root = await slack.waitForMessage(/^Alert:/);
  await slack.waitForMessage('The webhook answered 307, so it has not heard that this outage started', {
    thread: root.ts,
  });
  expect(calls.map(({ path }) => path)).toEqual(['/hook']);
});

test('a diagnosis is sent when the blame moves or narrows, and not when close suspects swap places', () => {
  const outage = outageOf([]);
  const after = (turn: 'opened' | 'continued' | 'relapsed', ...contenders: string[]) =>
    eventsOf(Object.assign(outage, { finding: outageOf(contenders).finding }), turn, 0).map(({ event }) => event);
  expect(after('opened')).toEqual(['started']);
  expect(after('continued', 'cart', 'db')).toEqual(['diagnosed']);
  expect(after('continued', 'db', 'cart')).toEqual([]);
  expect(after('continued', 'db')).toEqual(['diagnosed']);
  expect(after('continued', 'db')).toEqual([]);
  expect(after('continued', 'cart')).toEqual(['diagnosed']);
  expect(after('relapsed', 'cart')).toEqual(['started', 'diagnosed']);
});

test('PagerDuty gets one alert for an outage, which only an end that is not "lasting" resolves', async () => {
  const { url, calls } = await receiver();
  const webhook = webhookOf({
    config: { section: (_, schema) => schema.parse({ url, preset: 'pagerduty', routingKey: 'key' }) },
  })!;
  const ending = (how: 'lasting' | 'recovered') =>
    eventsOf(outageOf(['cart'], { notifiedCulprits: ['cart'], ended: { at: 9, how } }), 'ended', 9);
  const events = [...eventsOf(outageOf(['c'.repeat(2000)]), 'opened', 5), ...ending('lasting'), ...ending('recovered')];
  for (const event of events) expect(await callWebhook(webhook, event)).toBeNull();
  expect(calls.map(({ body }) => `${body.routing_key} ${body.dedup_key} ${body.event_action}`)).toEqual(
    ['trigger', 'trigger', 'trigger', 'resolve'].map((action) => `key faultline-o1 ${action}`),
  );
  expect(calls[0].body.payload.summary).toHaveLength(1024);
  expect(calls[2].body.payload).toMatchObject({
    source: 'cart',
    severity: 'critical',
    timestamp: '1970-01-01T00:00:00.009Z',
  });
});

test.each([
  [{ preset: 'pagerduty', routingKey: 'key' }, 'Give a url'],
  [{ url: 'https://a.example', preset: 'pagerduty' }, 'together'],
  [{ url: 'http://a.example', headers: { Authorization: 'x' } }, 'Use https'],
  [{ url: 'https://user:word@a.example' }, 'not in the URL'],
])('the settings %j are refused', (settings, why) => {
  expect(webhookSection.safeParse(settings).error?.message).toContain(why);
});
