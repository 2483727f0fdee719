import { chmodSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { judgeRoom } from '../../src/cli/doctor/machine.js';
import { Jira } from '../../src/exceptions/tickets/jira.js';
import { CHANNELS } from '../../src/practice/directory.js';
import { startPractice } from '../../src/practice/server.js';
import { startJira } from '../bot/exceptions/jira-stand-in.js';
import { standIn, startProgram } from '../ingest/servers/support.js';
import { hasKcat, startKafka } from '../recorder/kafka.js';
import { dataFolder, slackEnv } from '../support/bot.js';
import { faultline } from '../support/cli.js';
import { scratch } from '../support/paths.js';
import { freePort, hasPostgres, hasRedis, program, startPostgres, startRedis } from '../support/servers.js';

/** Each check's status, detail and fix on one line, by its name. */
async function doctor(env: Record<string, string> = {}, files: Record<string, unknown> = {}, args: string[] = []) {
  const cwd = scratch();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), JSON.stringify(content));
  const { status, stdout, stderr } = await faultline(['doctor', '--json', ...args], { cwd, env });
  expect(stderr).toBe('');
  const findings: any[] = JSON.parse(stdout);
  for (const { status, fix } of findings) expect(Boolean(fix)).toBe(status !== 'ok');
  expect(status).toBe(findings.some(({ status }) => status === 'problem') ? 1 : 0);
  return Object.fromEntries(
    findings.map(({ check, status, detail, fix }) => [check, `${status}: ${detail} ${fix ?? ''}`]),
  );
}

test('an empty folder is ready, and stays empty', async () => {
  const cwd = scratch();
  const { status, stdout } = await faultline(['doctor'], { cwd });
  expect(stdout).toMatch(/ok +Slack +No tokens.*ok +store.*ok +charts.*Ready for faultline serve/s);
  expect([status, readdirSync(cwd)]).toEqual([0, []]);
});

test('tokens are tried, and never shown', async () => {
  const practice = await startPractice();
  onTestFinished(() => practice.close());
  const env = slackEnv(practice);
  expect(await doctor(env)).toMatchObject({
    'bot token': expect.stringMatching(/^ok: It is @faultline/),
    'app token': expect.stringMatching(/^ok/),
  });
  const swapped = await doctor({ ...env, SLACK_BOT_TOKEN: env.SLACK_APP_TOKEN, SLACK_APP_TOKEN: env.SLACK_BOT_TOKEN });
  expect(swapped['bot token']).toMatch(/^problem.*starts with xoxb-/);
  expect(swapped['app token']).toMatch(/^problem.*invalid_auth.*connections:write/);
  expect(JSON.stringify(swapped)).not.toMatch(/-practice-/);
  const revoked = await doctor({ ...env, SLACK_BOT_TOKEN: 'xoxb-revoked', SLACK_APP_TOKEN: '' });
  expect(revoked['bot token']).toMatch(/^problem.*invalid_auth.*Install App/);
  expect(revoked['app token']).toMatch(/^problem.*SLACK_SIGNING_SECRET/);
  expect(practice.driver.calls.map(({ method }) => method).join()).toMatch(
    /^(auth\.test,?|apps\.connections\.open,?)+$/,
  );
});

test('in a channel that is named, everything that the bot needs is tried and reported', async () => {
  const practice = await startPractice({ fileProcessingMs: 1200 });
  onTestFinished(() => practice.close());
  const { driver } = practice;
  const statuses = async (channel: string) => {
    const found = await doctor(slackEnv(practice), {}, ['--channel', channel]);
    const checks = ['post', 'upload', 'show', 'download', 'edit', 'react', 'read'];
    return checks.map((check) => found[check].split(':')[0]).join(' ');
  };
  expect(await statuses('#General')).toBe('ok ok ok ok ok ok ok');
  const [root] = driver.messages(CHANNELS.unjoined);
  expect(root).toMatchObject({ edited: true, reactions: [{ name: 'mag' }] });
  expect(await driver.filesOf(driver.replies(root)[0])).toMatchObject([{ mimetype: 'image/png' }]);

  Object.assign(practice.settings, { downloads: false, fileProcessingMs: 0 });
  driver.fail('reactions.add', { error: 'missing_scope' });
  expect(await statuses(CHANNELS.private)).toBe('ok ok ok problem ok problem ok');
  expect(await statuses('nowhere')).toBe('problem warning warning warning warning warning warning');
});

test('a Jira token that is taken as anonymous fails, in a search too', async () => {
  const jira = await startJira();
  onTestFinished(() => jira.close());
  const settings = { ...jira.settings, token: 'expired' };
  expect((await doctor({}, { 'faultline.yaml': { exceptions: { jira: settings } } })).Jira).toMatch(/^problem/);
  await expect(new Jira(settings).withLabels(['faultline'])).rejects.toThrow('did not accept the token');
});

test('scopes that the app lacks are named', async () => {
  const url = await standIn((_url, _request, response) => {
    response.setHeader('x-oauth-scopes', 'chat:write,commands');
    return { ok: true, user: 'faultline', team: 'Shop' };
  });
  const found = await doctor({ SLACK_API_URL: url, SLACK_BOT_TOKEN: 'xoxb-1', SLACK_SIGNING_SECRET: 'too short' });
  expect(found.scopes).toMatch(/^problem: Missing: app_mentions:read, .*users:read.*reinstall/);
  expect(found.scopes).not.toContain('chat:write');
  expect(found['signing secret']).toMatch(/^warning/);
});

test('servers that are down are all reported, without their passwords', async () => {
  const host = `127.0.0.1:${await freePort()}`;
  const found = await doctor(
    {
      SLACK_API_URL: `http://${host}`,
      SLACK_BOT_TOKEN: 'xoxb-1',
      SLACK_APP_TOKEN: 'xapp-1',
      REDIS_URL: `redis://:hunter2@${host}`,
      DATABASE_URL: `postgres://me:hunter2@${host}/db`,
    },
    {
      'faultline.yaml': {
        capture: { sources: [{ type: 'jaeger', url: `http://${host}` }] },
        recorder: {
          kafka: {
            brokers: [host],
            topics: { lines: 'events' },
            sasl: { mechanism: 'plain', username: 'me', password: 'hunter2' },
          },
          pollers: [{ url: `http://${host}/stats?key=hunter2`, service: 'db' }],
        },
      },
    },
  );
  for (const check of ['bot token', 'app token', 'queue', 'store', 'jaeger', 'Kafka', `Poller ${host}/stats`])
    expect(found[check]).toMatch(/^problem/);
  expect(JSON.stringify(found)).not.toContain('hunter2');
});

test.runIf(hasRedis())('Redis must not evict', async () => {
  const server = await startRedis();
  onTestFinished(async () => void (await server.stop()));
  expect((await doctor({ REDIS_URL: server.url })).queue).toMatch(/^ok: (Redis|Valkey) \d/);
  const redis = new Redis(server.url);
  await redis.config('SET', 'maxmemory-policy', 'allkeys-lru').finally(() => redis.disconnect());
  expect((await doctor({ REDIS_URL: server.url })).queue).toMatch(/^problem.*allkeys-lru.*noeviction/);
});

test.runIf(hasPostgres())('PostgreSQL is left as it is, and the fix for a lack of rights works', async () => {
  const server = await startPostgres();
  const client = new pg.Client(server.url);
  await client.connect();
  onTestFinished(() => client.end().then(async () => void (await server.stop())));
  await client.query('create user bot');
  const env = { DATABASE_URL: server.url.replace('faultline@', 'bot@') };
  await client.query(/^problem.*(ALTER .*)/.exec((await doctor(env)).store)![1]);
  expect((await doctor(env)).store).toMatch(/^ok: PostgreSQL \d+, with \d+ migrations/);
  await client.query("create table migrations as select '999-later' as name; grant select on migrations to bot");
  expect((await doctor(env)).store).toMatch(/^problem.*newer faultline/);
});

test('the embedded store, the data folder and incidents', async () => {
  const data = dataFolder();
  expect((await doctor({}, {}, ['--data', data])).store).toMatch(/^ok: Embedded, with \d+ migrations/);
  writeFileSync(join(data, 'store', 'global', 'pg_control'), 'after a power cut');
  chmodSync(data, 0o755);
  mkdirSync(join(data, 'bad'));
  writeFileSync(join(data, 'bad', 'incident.json'), '{');
  const found = await doctor({}, {}, ['--data', data, '--incidents', join(data, 'bad')]);
  expect(found.store).toMatch(/^problem.*damaged.*backup/);
  expect(found.privacy).toMatch(/^warning.*chmod 700/);
  expect(found.incidents).toMatch(/^warning.*incident\.json/);
  expect((await doctor({}, { file: '' }, ['--data', 'file/data'])).disk).toMatch(/^problem.*--data/);
  expect([1e8, 1e9, 1e10].map((free) => judgeRoom('data', free).status)).toEqual(['problem', 'warning', 'ok']);
});

test('sources and Jira are asked with their credentials', async () => {
  const jira = await startJira();
  onTestFinished(() => jira.close());
  const url = await standIn(({ pathname }, { headers }, response) => {
    if (headers.authorization !== 'Bearer right') response.statusCode = 401;
    return pathname.endsWith('_search') ? { hits: { total: { value: 0 } } } : { data: ['app'] };
  });
  const sources = [
    { type: 'loki', url, token: 'right' },
    { type: 'jaeger', url, token: 'wrong' },
    { type: 'opensearch', url, token: 'right' },
  ];
  const exceptions = { jira: jira.settings, symbols: ['absent'] };
  const found = await doctor({}, { 'faultline.yaml': { capture: { sources }, exceptions } });
  expect(found.loki).toMatch(/^ok/);
  expect(found.jaeger).toMatch(/^problem.*refused the credentials.*source 2/);
  expect(found.opensearch).toMatch(/^warning.*no documents/);
  expect(found.Jira).toMatch(/^ok/);
  expect(found.symbols).toMatch(/^problem/);
  expect((await doctor({}, { 'faultline.yaml': { sql: { second: 1 } } })).settings).toMatch(/^problem.*"second"/s);
});

test('a poller is asked with its credentials, and its numbers are counted as they would be stored', async () => {
  const url = await standIn((_url, { headers }, response) => {
    if (headers.authorization !== 'Bearer right') response.statusCode = 401;
    return { status: 'green', pool: { busy: 3, idle: 1 } };
  });
  const pollers = [
    { name: 'good', token: 'right', exclude: ['*.idle'] },
    { name: 'locked', token: 'wrong' },
    { name: 'narrow', token: 'right', include: ['heap.*'] },
  ].map((poller) => ({ ...poller, url, service: 'db' }));
  const found = await doctor({}, { 'faultline.yaml': { recorder: { pollers } } });
  expect(found['Poller good']).toMatch(/^ok: It gives 1 series of db/);
  expect(found['Poller locked']).toMatch(/^problem.*refused the credentials.*poller 2/);
  expect(found['Poller narrow']).toMatch(/^warning.*include and exclude of poller 3/);
});

test.runIf(hasKcat())('Kafka must have every topic, and none is created', async () => {
  const { brokers, client, send } = await startKafka();
  await send('spans', ['{}']);
  const withTopic = async (topic: string) =>
    (await doctor({}, { 'faultline.yaml': { recorder: { kafka: { brokers, topics: { [topic]: 'traces' } } } } })).Kafka;
  expect(await withTopic('spans')).toMatch(/^ok: It has spans/);
  expect(await withTopic('span')).toMatch(/^problem.*no topic span\. Did you mean spans.*recorder\.kafka\.topics/);
  const admin = client.admin();
  expect(await admin.listTopics().finally(() => admin.disconnect())).not.toContain('span');
});

test("what would stop the recorder from starting: its port's settings, and a newer recording", async () => {
  const data = scratch();
  mkdirSync(join(data, 'recording', 'T1'), { recursive: true });
  writeFileSync(join(data, 'recording', 'T1', 'recording.json'), '{"format": 2}');
  const withPort = (listen: object) =>
    doctor({}, { 'faultline.yaml': { recorder: { listen: { port: 4318, ...listen } } }, pem: 'not PEM' }, [
      '--data',
      data,
    ]);
  const open = await withPort({ host: '0.0.0.0' });
  expect(open['recorder port']).toMatch(/^problem.*needs tokens/);
  expect(open.recording).toMatch(/^problem.*format 2/);
  const damaged = await withPort({ host: '127.0.0.1', tls: { cert: 'pem', key: 'pem' } });
  expect(damaged['recorder port']).toMatch(/^problem.*PEM certificate/);
});

const prometheus = program('prometheus');

test.runIf(prometheus)('a real Prometheus that scrapes nothing is a warning', async () => {
  const [address, config] = [`127.0.0.1:${await freePort()}`, join(scratch(), 'prometheus.yml')];
  writeFileSync(config, '{}');
  const args = [`--config.file=${config}`, `--web.listen-address=${address}`, `--storage.tsdb.path=${scratch()}`];
  await startProgram(prometheus!, args, `http://${address}/-/ready`);
  const sources = [{ type: 'prometheus', url: `http://${address}` }];
  expect((await doctor({}, { 'faultline.yaml': { capture: { sources } } })).prometheus).toMatch(/^warning.*no metrics/);
});
