/** Run once for each release: WRITE_FIXTURE=1.2.0 npx vitest run test/store/write-fixture.test.ts */
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { writeLabels } from '../../src/incident/labels.js';
import { CHANNELS, USERS } from '../../src/practice/directory.js';
import { textOf } from '../../src/practice/driver.js';
import { listSegments, recordingDir } from '../../src/recorder/storage/layout.js';
import { BACKUP_NAME } from '../../src/store/backup.js';
import { rowCounts } from '../../src/store/copy.js';
import { saveIncidentOwner } from '../../src/store/incident-owners.js';
import { openStore } from '../../src/store/store.js';
import { linkThread } from '../../src/store/thread-links.js';
import { startJira } from '../bot/exceptions/jira-stand-in.js';
import { sendSeconds } from '../recorder/fleet.js';
import { jsonLines, post } from '../recorder/support.js';
import { ask, type Served, serveHere } from '../support/bot.js';
import { writeRelease } from '../support/exceptions.js';
import { scratch } from '../support/paths.js';
import { FIXTURES, HOME, rehome, WORKSPACE } from './fixtures.js';

const VERSION = process.env.WRITE_FIXTURE;
const PATIENCE = { timeout: 300_000, interval: 500 };
const place = { workspace: WORKSPACE, channel: CHANNELS.public };

async function useIncident({ slack, bot }: Served) {
  const { dir } = await bot.catalogue.placeFor(place, 'workspace', 'release');
  await writeRelease(dir, Date.parse('2026-03-02T10:00:00Z'));
  await writeLabels(dir, { culprits: ['cart'], fault: 'a bad release' });
  await saveIncidentOwner(bot.db, dir, USERS.onCall);
  const game = await ask(slack, 'game release');
  await slack.waitFor(() => textOf(slack.current(game)).includes('Playing'));
  await slack.choose(game, 'cart', { user: USERS.lead });
  slack.react(game, 'mag');
  await slack.waitForMessage('The culprit was', { thread: game.ts });
  await ask(slack, 'schedule friday 15:00 Europe/Berlin');
  const [fingerprint] = /(?<=`)[\da-f]{8}(?=`)/.exec(textOf(await ask(slack, 'exceptions release')))!;
  await ask(slack, `exceptions ticket ${fingerprint}`);
  const threadTs = slack.post('Checkout is failing').ts;
  await linkThread(bot.db, { ...place, threadTs }, await bot.catalogue.find(place, 'release'));
}

/** Leaves both kinds of segment: a compacted one, and a log. */
async function record({ slack, url, data }: Served) {
  await sendSeconds(url, Date.now() - 10_000, Date.now());
  await ask(slack, 'watch');
  await post(`${url}/v1/alerts`, { alerts: [{ status: 'firing', labels: { alertname: 'Slow', service: 'web' } }] });
  await slack.waitForMessage(/^Alert:/);
  const segments = () => listSegments(recordingDir(data, WORKSPACE));
  await vi.waitUntil(async () => (await segments()).some(({ compacted }) => compacted), PATIENCE);
  await post(`${url}/v1/events`, jsonLines([{ time: Date.now(), service: 'cart', level: 'info', message: 'kept' }]));
}

test.runIf(VERSION)('a data folder with rows in every table is written', { timeout: 600_000 }, async () => {
  const jira = await startJira();
  onTestFinished(jira.close);
  const config = join(scratch(), 'faultline.yaml');
  writeFileSync(config, JSON.stringify({ exceptions: { jira: jira.settings } }));
  vi.stubEnv('FAULTLINE_CONFIG', config);
  const served = await serveHere();
  await useIncident(served);
  await record(served);
  const playing = await ask(served.slack, 'replay release 0.1x');
  await served.slack.waitFor(() => textOf(served.slack.current(playing)).includes('Playing'));
  await served.stop();

  const store = await openStore({ dataDir: served.data, onError() {} });
  const counts = await rowCounts(store.db).finally(store.close);
  expect(Object.keys(counts).filter((table) => counts[table] === 0)).toEqual(['thread_readings']);
  rehome(served.data, served.data, HOME);
  for (const part of [BACKUP_NAME, 'incidents', 'recording', 'practice']) {
    cpSync(join(served.data, part), join(FIXTURES, VERSION!, part), {
      recursive: true,
      errorOnExist: true,
      force: false,
    });
  }
});
