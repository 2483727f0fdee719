import stringWidth from 'string-width';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { CHANNELS, USERS } from '../../src/practice/directory.js';
import { type Driver, textOf } from '../../src/practice/driver.js';
import type { Message } from '../../src/practice/model.js';
import { ask, type Served, serveHere } from '../support/bot.js';

let served: Served;
let slack: Driver;

beforeAll(async () => {
  served = await serveHere();
  slack = served.slack;
});
afterAll(() => served.stop());

const shows = (root: Message, pattern: RegExp) => slack.waitFor(() => pattern.test(textOf(slack.current(root))));

function askInThread(root: Message, text: string, match: RegExp) {
  const { ts } = slack.post(`@faultline sql ${text}`, { thread: root.ts, channel: root.channel });
  return slack.waitForMessage(match, { thread: root.ts, after: ts });
}

test('with no query it explains itself, and with no incident it lists them or asks for one', async () => {
  expect(textOf(await ask(slack, 'sql'))).toContain('*exceptions*');
  expect(textOf(await ask(slack, "sql select name from incidents where name like 'gu%'"))).toMatch(/guided\ngull/);
  expect(textOf(await ask(slack, 'sql select * from spans'))).toContain('Name an incident');
});

test('a result is a table, through curly quotes, a code block and escaped signs', async () => {
  const message = await ask(
    slack,
    'sql guided ```SELECT service, ‘<!channel> & `x`’ AS “a b” FROM deployments WHERE 1 < 2```',
  );
  expect(message.visibleTo).toBeUndefined();
  expect(textOf(message)).toContain('inventory  &lt;!channel&gt; &amp; ˋxˋ');
  expect(JSON.stringify(message)).not.toContain('<!channel>');
});

test('a long time series has a chart and a CSV file with no formulas', async () => {
  const message = await ask(
    slack,
    "sql guided select tumble(time, 10s) t, '=' || service s, p99(duration_ms) from spans group by all",
  );
  expect(textOf(message)).toMatch(/20 shown; the file has all \d+ rows/);
  expect(textOf(message)).toContain('Source: guided: A guided first incident.');
  expect((await slack.filesOf(message))[0].bytes.toString('latin1', 1, 4)).toBe('PNG');
  const [csv] = await slack.filesOf(await slack.waitForMessage((each) => each.fileIds?.length, { after: message.ts }));
  expect(csv.bytes.toString()).toMatch(/^\ufefft,s,p99\(duration_ms\)\r\n2026-03-03T14:00:00.000Z,'=\w+,\d/);
});

test('rows too wide for a table are shown one under another', async () => {
  const text = textOf(await ask(slack, 'sql guided select * from spans limit 9'));
  expect(text.match(/^trace_id +\w+$/gm)).toHaveLength(4);
  expect(text).toContain('4 shown; the file has all 9 rows');
});

test.each([
  'select tumble(time, 10s) t, service, p99(duration_ms) from spans group by all',
  'select service, count(*), max(duration_ms) from spans group by all',
  "select '支付服务' as service, 12 as n union all select 'cart', 3",
  'select service, operation, count(*), avg(duration_ms), max(duration_ms) from spans group by all',
  'select time, service, operation, duration_ms, trace_id from spans where duration_ms > 100 and servce = 1',
])('nothing that must line up is wider than a phone: %s', async (query) => {
  const { blocks } = await ask(slack, `sql guided ${query}`);
  const lines = (blocks![1] as any).text.text.slice(3, -3).replaceAll('&gt;', '>').split('\n');
  expect(Math.max(...lines.map((line: string) => stringWidth(line)))).toBeLessThanOrEqual(36);
  if (query.includes('支付')) expect(lines.slice(2)).toEqual(['支付服务  12', 'cart       3']);
  if (query.includes('servce')) expect(lines[0].indexOf('servce')).toBe(lines[1].indexOf('^^^^^^'));
});

test('a mistake is told privately, with its place and the nearest name', async () => {
  const message = await ask(slack, 'sql guided select servce from spans');
  expect(message.visibleTo).toBe(USERS.onCall);
  expect(textOf(message)).toMatch(/Did you mean service\?.*select servce from spans\n {7}\^{6}/s);
  expect(textOf(await ask(slack, 'sql selct 1'))).toContain('Did you mean SELECT?');
  expect(textOf(await ask(slack, 'sql guidde select 1'))).toContain('Did you mean guided?');
});

test("in a replay's thread it sees up to the cursor, and a runaway query is stopped while the replay goes on", async () => {
  const root = await ask(slack, 'replay guided 0.1x');
  await shows(root, /Playing/);
  const query = "select 'deploys: ' || count(*) from deployments";
  expect(textOf(await askInThread(root, query, /deploys: \d/))).toContain('deploys: 0');

  // At the start there are no spans, and so nothing to run away with.
  slack.post('@faultline seek 30s', { thread: root.ts });
  await shows(root, /14:00:3\d/);
  const limits = vi.spyOn(served.bot.config, 'section').mockReturnValue({ seconds: 2, megabytes: 500 });
  const stopped = askInThread(root, 'select count(*) from spans a, spans b, spans c', /stopped at its limit of 2 s/);
  slack.post('@faultline seek 60s', { thread: root.ts });
  await Promise.all([stopped, shows(root, /14:01:0\d/)]);
  limits.mockRestore();

  expect(textOf(await askInThread(root, query, /deploys: \d/))).toContain('deploys: 1');
  await slack.command(`/faultline sql ${query}`);
  await slack.waitForMessage((message) => !message.thread_ts && /deploys: 1.*`guided`/s.test(textOf(message)));
});

test('nothing can be queried that would give a game away', async () => {
  const channel = CHANNELS.private;
  const root = await ask(slack, 'game crane', { channel });
  await shows(root, /Playing/);
  await askInThread(root, 'select * from anomalies', /give away/);
  for (const text of ['crane select * from anomalies', 'select * from anomalies', 'select * from incidents']) {
    const after = slack.post('', { channel }).ts;
    await slack.command(`/faultline sql ${text}`, { channel });
    await slack.waitForMessage(/give away/, { channel, after, visibleTo: USERS.onCall });
  }
});
