import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { textOf } from '../../src/practice/driver.js';
import { recordingDir } from '../../src/recorder/storage/layout.js';
import { BACKUP_NAME, readBackup } from '../../src/store/backup.js';
import { copyOf, rowCounts } from '../../src/store/copy.js';
import { openStore } from '../../src/store/store.js';
import { startJira } from '../bot/exceptions/jira-stand-in.js';
import { recorded } from '../recorder/support.js';
import { ask, type Served, serveHere } from '../support/bot.js';
import { faultline } from '../support/cli.js';
import { hasPostgres, startPostgres } from '../support/servers.js';
import { copyOfFixture, fixtureVersions, WORKSPACE } from './fixtures.js';

const onError = () => {};

async function expectToCarryOn({ slack }: Served) {
  expect(textOf(await ask(slack, 'leaderboard'))).toMatch(/<@U0LEAD>.*1 of 1 right/);
  expect(textOf(await ask(slack, 'schedule'))).toContain('Friday at 15:00, Europe/Berlin');
  expect(textOf(await ask(slack, 'exceptions release'))).toMatch(/60×.*Cart\.add/s);
  const root = slack.messages().findLast(({ text }) => text.startsWith('Replay:'))!;
  slack.react(root, 'mag');
  await slack.waitForMessage('The culprit was cart. The fault: a bad release.', { thread: root.ts });
}

test.each(fixtureVersions())('the data folder of %s opens, with every row', async (version) => {
  const data = copyOfFixture(version);
  const recording = recordingDir(data, WORKSPACE);
  expect((await recorded(recording, 'metrics')).filter(({ name }) => name === 'cpu_percent')).toHaveLength(40);
  expect(await recorded(recording, 'logs')).toContainEqual(expect.objectContaining({ message: 'kept' }));
  const { tables } = (await readBackup(join(data, BACKUP_NAME)))!;
  const store = await openStore({ dataDir: data, onError });
  expect(await rowCounts(store.db).finally(store.close)).toMatchObject(
    Object.fromEntries(Object.entries(tables).map(([table, rows]) => [table, JSON.parse(rows).length])),
  );
  const served = await serveHere({ data });
  onTestFinished(served.stop);
  await expectToCarryOn(served);
});

test('a reading and a ticket write that 0.1.0 left unfinished are carried on with', async () => {
  const jira = await startJira();
  onTestFinished(jira.close);
  const data = copyOfFixture('0.1.0');
  writeFileSync(join(data, 'faultline.yaml'), JSON.stringify({ exceptions: { jira: jira.settings } }));
  vi.stubEnv('FAULTLINE_CONFIG', join(data, 'faultline.yaml'));
  onTestFinished(() => void vi.unstubAllEnvs());
  const store = await openStore({ dataDir: data, onError });
  await store.db.exec(`update ticket_writes set done = false, body = 'unsent', place = null, not_before = 0`);
  await store.db.exec('update exception_tickets set issue = null');
  const [{ thread }] = await store.db.query<{ thread: string }>('select thread_ts as thread from thread_readings');
  await store.close();

  const served = await serveHere({ data });
  onTestFinished(served.stop);
  await served.slack.waitForMessage(/Summary:/, { thread });
  await vi.waitUntil(() => served.bot.db.first('select 1 from ticket_writes where done'), 60_000);
  expect(jira.issues.map(({ fields }) => fields.description)).toEqual(['unsent']);
});

test.runIf(hasPostgres())('move-store takes every row to PostgreSQL, as a user with no special rights', async () => {
  const postgres = await startPostgres();
  onTestFinished(postgres.stop);
  const data = copyOfFixture(fixtureVersions().at(-1)!);
  const copyIn = async (databaseUrl?: string) => {
    const store = await openStore({ dataDir: data, databaseUrl, onError });
    await store.db.exec(`set time zone 'UTC'`);
    return copyOf(store.db).finally(store.close);
  };
  const admin = await openStore({ dataDir: data, databaseUrl: postgres.url, onError });
  for (const statement of ['create role bot login', 'create database bot owner bot']) await admin.db.exec(statement);
  await admin.close();
  const databaseUrl = postgres.url.replace('faultline@', 'bot@').replace(/postgres$/, 'bot');
  const move = (dir: string) => faultline(['move-store', '--data', dir], { env: { DATABASE_URL: databaseUrl } });
  const before = await copyIn();

  expect(await move(data)).toMatchObject({ status: 0, stdout: expect.stringMatching(/\d+ +replays/) });
  expect(await copyIn(databaseUrl)).toEqual(before);
  expect((await move(data)).stderr).toContain('There is no embedded store');
  const other = copyOfFixture(fixtureVersions().at(-1)!);
  expect(await move(other)).toMatchObject({ status: 1, stderr: expect.stringContaining('Give an empty database') });
  expect(existsSync(join(other, BACKUP_NAME))).toBe(true);

  const served = await serveHere({ data }, { databaseUrl });
  onTestFinished(served.stop);
  await expectToCarryOn(served);
});
