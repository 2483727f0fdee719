/** What 0.1.0 stored of its watch: a channel with no scope, and an outage that an alert opened and that never ended. */
import { expect, onTestFinished, test } from 'vitest';
import { textOf } from '../../src/practice/driver.js';
import { migrate } from '../../src/store/migrate.js';
import { recentOutages } from '../../src/store/outages.js';
import { post } from '../recorder/support.js';
import { copyOfFixture } from '../store/fixtures.js';
import { serveHere } from '../support/bot.js';

test('its open outage is ended in its own thread, and its channel hears of the next', async () => {
  const { slack, url, stop } = await serveHere({ data: copyOfFixture('0.1.0') });
  onTestFinished(stop);
  const root = slack.messages().find(({ text }) => text.startsWith('Alert: Slow'))!;
  await slack.waitFor(() => /stopped following this alert/.test(textOf(slack.current(root))), 'the end');
  await post(`${url}/v1/alerts`, { alerts: [{ status: 'firing', labels: { alertname: 'Next', service: 'web' } }] });
  await slack.waitForMessage(/^Alert: Next/);
});

test('an outage that had ended is not taken to be open', async () => {
  const { bot, stop } = await serveHere();
  onTestFinished(stop);
  await bot.db.exec(`alter table outages drop ended_at; alter table alerts drop subject;
    delete from migrations where name = '100-outages-side-by-side'`);
  for (const [id, ended] of Object.entries({ over: { at: 2000.5, how: 'recovered' }, open: null })) {
    // Users' text may hold a NUL, which PostgreSQL's JSON operators refuse.
    const state = JSON.stringify({ id, alerts: ['\0"ended":{"at":1'], ended });
    await bot.db.query(`insert into outages values ($1, 'T9', 1000, $2::text::json)`, [id, state]);
  }
  await migrate(bot.db);
  const since = async (time: number) => (await recentOutages(bot.db, 'T9', time)).map(({ id }) => id);
  expect([await since(2000), await since(2001)]).toEqual([['open', 'over'], ['open']]);
});
