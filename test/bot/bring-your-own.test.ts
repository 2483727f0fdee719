import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { isOnSlack } from '../../src/bot/download.js';
import { linkBlocks } from '../../src/bot/links.js';
import { run as runImport } from '../../src/jobs/tasks/import.js';
import { CHANNELS, USERS } from '../../src/practice/directory.js';
import { textOf } from '../../src/practice/driver.js';
import { linkSettings } from '../../src/snapshot/links.js';
import { standIn } from '../ingest/servers/support.js';
import { folderWith, pitfall, T } from '../ingest/support.js';
import { ask, type Served, serveHere } from '../support/bot.js';
import { scratch } from '../support/paths.js';

let served: Served;
const asked: string[] = [];

beforeAll(async () => {
  const loki = await standIn((url, { headers }) => {
    asked.push(
      `${headers.authorization} ${(BigInt(url.searchParams.get('end')!) - BigInt(url.searchParams.get('start')!)) / 60_000_000_000n}m`,
    );
    return {
      data: {
        resultType: 'streams',
        result: [{ stream: { app: 'cart' }, values: [[url.searchParams.get('start'), 'up']] }],
      },
    };
  });
  const settings = {
    capture: { baseline: '5m', sources: [{ type: 'loki', url: loki, token: 'abc', query: '{app="cart"}' }] },
    links: {
      metrics: 'https://grafana.example/d/x?var-service={service}&from={from}',
      trace: 'https://jaeger.example/trace/{traceId}',
    },
  };
  vi.stubEnv('FAULTLINE_CONFIG', join(folderWith({ 'faultline.yaml': settings }), 'faultline.yaml'));
  served = await serveHere();
});
afterAll(() => served.stop());

const derived = (kind: string) => (existsSync(join(served.data, kind)) ? readdirSync(join(served.data, kind)) : []);

test("dropped files become an incident in the uploader's zone; it ranks; delete leaves nothing", async () => {
  const { slack } = served;
  const files = { 'Night.csv': readFileSync(pitfall('06-grafana-clock-change.csv')), '<!channel>.txt': 'hello' };
  const thread = slack.upload(files, '@faultline have a look', { user: USERS.support }).ts;
  const receipt = await slack.waitForMessage(/is ready/, { thread });
  expect(textOf(receipt)).toMatch(
    /`night` is ready. Everyone.*6 metric samples, from 2025-10-25T23:30:00.000Z.*Europe\/Berlin/s,
  );
  expect(JSON.stringify(receipt)).not.toContain('<!channel>');
  expect(derived('uploads')).toEqual([]);
  await slack.click(receipt, 'Verdict now');
  await slack.waitForMessage(/the engine's verdict at/, { thread });
  expect(derived('charts')).not.toEqual([]);

  const question = await ask(slack, 'delete “Night”');
  await slack.click(question, 'Keep it');
  await slack.waitFor(() => !slack.ephemerals().includes(question));
  await slack.click(await ask(slack, 'delete night'), 'Delete for good');
  await slack.waitForMessage('deleted `night`');
  expect([derived('charts'), derived('checkpoints'), await served.bot.db.first('select * from thread_links')]).toEqual([
    [],
    [],
    undefined,
  ]);
  expect(textOf(await ask(slack, 'rank night'))).toContain('no incident called');
  expect(textOf(await ask(slack, 'delete guided'))).toContain('only the operator');
});

test('a missing flag can be given in the thread, and a private channel keeps its incident', async () => {
  const { slack } = served;
  const as = { channel: CHANNELS.private };
  const thread = slack.upload({ 'app.log': '2026-03-02T10:00:00Z ERROR no' }, '@faultline', as).ts;
  await slack.waitForMessage(/imported nothing. app.log: .*--service/, { thread });
  expect(derived('uploads')).toEqual([]);
  slack.post('@faultline import --no-redact', { ...as, thread });
  await slack.waitForMessage(/unknown option/, { thread });
  slack.post('@faultline import —service cart --title “Big leak”', { ...as, thread });
  expect(textOf(await slack.waitForMessage(/is ready/, { thread }))).toMatch(
    /`big-leak` is ready. Only this channel.*1 service: cart/s,
  );
  expect(textOf(await ask(slack, 'delete big-leak'))).toContain('no incident called');
});

test('capture takes only a window from the message', async () => {
  const { slack } = served;
  expect(textOf(await ask(slack, 'capture last 30m --url=x'))).toContain('Give a window');
  await slack.command('/faultline capture last 20m');
  expect(textOf(await slack.waitForMessage(/`capture-.*is ready/))).toMatch(
    /Stored 1 log event.*Baseline: 1 log event/s,
  );
  expect(asked).toEqual(['Bearer abc 20m', 'Bearer abc 5m']);
});

test('an import job that runs twice gives the same receipt', async () => {
  const input = {
    name: 'x',
    dir: join(scratch(), 'x'),
    uploads: '',
    files: { [pitfall('14-log-templates.log')]: 'a.log' },
    words: [],
  };
  const first = await runImport(input, { id: '1' } as any);
  expect(await runImport(input, { id: '1' } as any)).toEqual(first);
  await expect(runImport(input, { id: '2' } as any)).rejects.toThrow('already exists');
});

test("the token is only for Slack's file host", () => {
  const urls = ['https://files.slack.com/a', 'https://files.slack.com.example/a', 'http://files.slack.com/a', ''];
  expect(urls.map((url) => isOnSlack(url, 'https://slack.com/api/'))).toEqual([true, false, false, false]);
});

test('links fill the templates, and data cannot change their host or end them', () => {
  const facts = [
    { signal: 'metrics', time: T },
    { signal: 'spans', time: T, traceId: 'ab' },
    { signal: 'logs', time: T },
  ] as any;
  expect((linkBlocks(served.bot, { service: 'a|b>&', facts })[0] as any).elements[0].text).toBe(
    `Open: <https://grafana.example/d/x?var-service=a%7Cb%3E%26&amp;from=${T - 900_000}|metrics>, <https://jaeger.example/trace/ab|trace>`,
  );
  expect(linkSettings.safeParse({ logs: 'https://{service}.example/' }).success).toBe(false);
});
