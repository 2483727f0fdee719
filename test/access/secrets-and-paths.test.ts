import { cpSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { pack } from 'tar-stream';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { createLog, secretRemover } from '../../src/cli/log.js';
import { Jira } from '../../src/exceptions/tickets/jira.js';
import { IncidentWriter } from '../../src/incident/writer.js';
import { USERS } from '../../src/practice/directory.js';
import { textOf } from '../../src/practice/driver.js';
import { startPractice } from '../../src/practice/server.js';
import { specToSvg } from '../../src/render/image.js';
import { seriesChart } from '../../src/render/series.js';
import { standIn } from '../ingest/servers/support.js';
import { ask, dataFolder, GUIDED, launch, type Served, serveHere, slackEnv } from '../support/bot.js';
import { scratch } from '../support/paths.js';
import { end } from '../support/servers.js';

const LINE = '2026-03-02T10:00:00Z ERROR no';
const TOKEN = ['xoxb', '1234567890', 'notarealtoken'].join('-');
let served: Served;

beforeAll(async () => {
  const dir = join(scratch(), 'unredacted');
  const writer = await IncidentWriter.create(dir);
  for (let row = 0; row < 30; row++)
    writer.add('logs', { time: 1e12 + row * 1000, service: 'bot', message: `using ${TOKEN}` });
  for (let row = 0; row < 30; row++) {
    const [time, attributes] = [1e12 + row * 1000, '{"password":"hunter2","card":{"cvv":123}}'];
    const ids = { trace_id: `t${row}`, span_id: 's', duration_ms: 5 };
    writer.add('spans', { time, service: 'bot', ...ids, operation: 'GET /?token=hunter2', attributes });
    writer.add('logs', { time, service: 'bot', level: 'error', message: 'login failed, password=hunter2' });
  }
  await writer.commit({ title: 'Written by the operator' });
  served = await serveHere({ incidents: [dir] });
});
afterAll(() => served.stop());

test('no title, file name or archive entry leaves the folder of its channel', async () => {
  const { slack, data } = served;
  const outside = scratch();
  const escapes = [
    join(outside, 'out.log'),
    `${'../'.repeat(12)}${outside}/out.log`,
    `../${basename(outside)}/out.log`,
  ];
  const archive = pack();
  archive.entry({ name: 'link', type: 'symlink', linkname: outside });
  for (const name of [...escapes, 'link/out.log']) archive.entry({ name }, LINE);
  archive.finalize();
  const uploads: [Record<string, string | Buffer>, string][] = [
    [{ 'bundle.tar': await buffer(archive) }, ''],
    ...escapes.map((name): [Record<string, string>, string] => [{ [name]: LINE }, '']),
    ...[escapes[1], '..', '𠀀'.repeat(200)].map((title): [Record<string, string>, string] => [
      { 'a.log': LINE },
      `--title ${title}`,
    ]),
  ];
  for (const [files, flags] of uploads) {
    await slack.waitForMessage(/is ready/, { thread: slack.upload(files, `@faultline --service a ${flags}`).ts });
  }
  expect(readdirSync(outside)).toEqual([]);
  const names = readdirSync(join(data, 'incidents', 'T0PRACTICE', 'everyone'));
  expect(names.filter((name) => /^[\p{L}\d-]+$/u.test(name))).toHaveLength(uploads.length);
  for (const name of ['..', '../everyone', outside])
    expect(textOf(await ask(slack, `delete ${name}`))).toMatch(/no incident|Name the incident/);
});

test('an incident that breaks or vanishes is named by its name, and never by its path', async () => {
  const { slack, data } = served;
  const home = join(data, 'incidents', 'T0PRACTICE', 'everyone');
  for (const name of ['vanishing', 'unlisted', 'unranked']) cpSync(GUIDED, join(home, name), { recursive: true });
  writeFileSync(join(home, 'unlisted', 'incident.json'), '{');
  writeFileSync(join(home, 'unranked', 'logs.parquet'), 'no');
  for (const command of ['list', 'rank unlisted', 'rank unranked']) {
    expect(textOf(await ask(slack, command))).toMatch(/(?<!\/)un(listed|ranked)\//);
  }
  const root = await ask(slack, 'replay vanishing 1x');
  await slack.waitFor(() => textOf(slack.current(root)).includes('Playing'));
  renameSync(join(home, 'vanishing'), join(data, 'elsewhere'));
  await slack.waitForMessage('The incident folder vanishing no longer exists', { thread: root.ts });
  expect(JSON.stringify(slack.calls)).not.toContain(basename(data));
  for (const name of ['unlisted', 'unranked']) rmSync(join(home, name), { recursive: true });
});

test('a token in a thread, a command or an incident reaches no message or file', async () => {
  const { slack } = served;
  const root = slack.post(`Root cause: we rotated ${TOKEN} and set password=hunter2`);
  slack.post('@faultline summarize', { thread: root.ts });
  await slack.command(`/faultline rank ${TOKEN}`);
  await slack.command('/faultline sql unredacted select message from logs');
  const shared = () =>
    slack
      .messages()
      .flatMap((each) => [each, ...slack.replies(each)])
      .filter(({ user, fileIds }) => fileIds && user === USERS.bot);
  await slack.waitFor(() => shared().length === 2);
  await slack.waitForMessage('no incident called "xoxb-###');
  const files = (await Promise.all(shared().map((message) => slack.filesOf(message)))).flat();
  const sent = JSON.stringify(slack.calls) + files.map(({ bytes }) => bytes).join();
  expect(sent).toContain('we rotated');
  expect(sent).not.toMatch(/notarealtoken|hunter2/);
});

test('sql and charts see an operator’s incident without its secrets, however the text is cut', async () => {
  const { slack } = served;
  const queries = [
    'select distinct upper(message), substr(message, 12) from logs',
    'select distinct operation, attributes from spans',
  ];
  for (const query of queries) {
    const answer = textOf(await ask(slack, `sql unredacted ${query}`));
    expect(answer).toContain('[redacted]');
    expect(answer).not.toMatch(/hunter2|notarealtoken|123}/i);
  }
  const guess = textOf(await ask(slack, "sql unredacted select count(*) as n from logs where message like '%hunter%'"));
  expect(guess).toMatch(/-\s+0```/);
  const waterfall = textOf(await ask(slack, 'waterfall unredacted'));
  expect(waterfall).toContain('token=[redacted]');
  const lines = [TOKEN, 'b'].map((name) => ({ name, points: [{ time: 0, value: 1 }] }));
  const chart = seriesChart({ measure: TOKEN, lines }, TOKEN);
  expect(await specToSvg(chart.spec)).not.toMatch(/realtoken|xoxb-1234/);
});

test('a secret in the settings file stays out of the log, whatever its variable is called', () => {
  const config = join(scratch(), 'faultline.yaml');
  writeFileSync(config, `webhook: { headers: { Authorization: "Bearer \${HOOK}" }, routingKey: written-in-the-file }`);
  vi.stubEnv('FAULTLINE_CONFIG', config).stubEnv('HOOK', 'plainly-named');
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(secretRemover()('plainly-named, written-in-the-file')).toBe('[secret], [secret]');
});

test('a server that quotes the credentials does not get them into a message', async () => {
  const url = await standIn((_, { headers }, response) => {
    response.setHeader('content-type', 'application/json').statusCode = 401;
    return { errorMessages: [`Bad header ${headers.authorization}`] };
  });
  for (const email of [undefined, 'bot@example.com']) {
    const jira = new Jira({ url, project: 'SHOP', issueType: 'Bug', email, token: 'sesame-street' });
    await expect(jira.withLabels(['a'])).rejects.toThrow(/Bad header \w+ \[secret\]$/);
  }
});

test('the secrets that the settings file takes from the environment stay out of the log', () => {
  vi.stubEnv('JIRA_TOKEN', 'open "sesame"');
  let line = '';
  createLog({ logLevel: 'info' }, { write: (text) => (line = text) }).warn({ err: new Error('Bad: open "sesame"') });
  expect(JSON.parse(line).err.message).toBe('Bad: [secret]');
});

test('with tokens set there is no practice channel, and failures at Slack log no token', async () => {
  const practice = await startPractice({ rateLimits: false, ackDeadlineMs: 60_000 });
  onTestFinished(() => practice.close());
  const { child, output } = await launch(['serve', '--port', '0', '--data', dataFolder()], {
    ...slackEnv(practice),
    LOG_LEVEL: 'debug',
  });
  onTestFinished(async () => void (await end(child, 'SIGKILL')));
  const [, url] = /ready at (\S+)/.exec(output())!;
  for (const path of ['/', '/practice/main.js', '/api/auth.test']) expect((await fetch(url + path)).status).toBe(404);
  practice.driver.fail('users.info', 'lost-reply');
  expect(textOf(await ask(practice.driver, 'capture'))).toContain('your role');
  await end(child, 'SIGTERM');
  expect(output()).toContain('would not say who someone is');
  expect(output()).not.toMatch(/-practice-/);
});
