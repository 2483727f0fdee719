/** Two bots and two workers on Redis and PostgreSQL, with stand-ins for Slack and Jira. */
import { spawnSync } from 'node:child_process';
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { SHIPPED_INCIDENTS } from '../../src/incident/catalogue.js';
import { IncidentWriter } from '../../src/incident/writer.js';
import { startPractice } from '../../src/practice/server.js';
import { openStore } from '../../src/store/store.js';
import { startJira } from '../bot/exceptions/jira-stand-in.js';
import { javaTrace } from '../support/exceptions.js';
import { scratch } from '../support/paths.js';
import { end, launchIn, slackEnv } from '../support/processes.js';
import { startPostgres, startRedis } from '../support/servers.js';

export const REPLAYED = ['guided', 'finch'];
export const GUESSED = ['crane', 'dove'];
const EXCEPTIONS = 200;

/** A volume that is quick to fill. Mounting takes root on Linux; elsewhere it is a plain folder. */
function smallVolume() {
  const folder = scratch();
  const isSmall = spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=256m', 'tmpfs', folder]).status === 0;
  if (isSmall) onTestFinished(() => void spawnSync('umount', ['--lazy', folder]));
  else console.warn('Skipping the full disk: a tmpfs could not be mounted.');
  return { folder, isSmall };
}

async function writeIncidents() {
  const folder = scratch();
  for (const name of [...REPLAYED, ...GUESSED]) {
    cpSync(join(SHIPPED_INCIDENTS, name), join(folder, `our-${name}`), { recursive: true });
  }
  const writer = await IncidentWriter.create(join(folder, 'throwing'));
  for (let count = 0; count < EXCEPTIONS; count++) {
    const method = `do${[...String(count)].map((digit) => 'abcdefghij'[Number(digit)]).join('')}`;
    writer.add('logs', { time: Date.now() - count * 1000, service: 'cart', message: javaTrace(method) });
  }
  await writer.commit({ title: 'Many exceptions' });
  return folder;
}

export async function startInstallation() {
  const volume = smallVolume();
  const [practice, jira, redis, postgres, incidents] = await Promise.all([
    startPractice({ rateLimits: false }),
    startJira(),
    startRedis(),
    startPostgres(),
    writeIncidents(),
  ]);
  const store = await openStore({ dataDir: volume.folder, databaseUrl: postgres.url, onError() {} });
  onTestFinished(async () => {
    jira.close();
    await Promise.all([practice.close(), store.close(), redis.stop(), postgres.stop()]);
  });
  const cwd = scratch();
  writeFileSync(join(cwd, 'faultline.yaml'), JSON.stringify({ exceptions: { jira: jira.settings } }));
  const logs: (() => string)[] = [];

  async function kept(args: string[], env: Record<string, string>) {
    const begin = async () => {
      const { child, output } = await launchIn(cwd, args, { REDIS_URL: redis.url, ...env });
      logs.push(output);
      return child;
    };
    let child = await begin();
    onTestFinished(async () => void (await end(child, 'SIGKILL')));
    return {
      async restart() {
        if (child.exitCode !== null) throw new Error(`faultline ${args[0]} ended by itself`);
        await end(child, 'SIGKILL');
        child = await begin();
      },
      terminate: () => end(child, 'SIGTERM'),
    };
  }
  const serve = [
    'serve',
    '--port',
    '0',
    '--data',
    volume.folder,
    '--incidents',
    incidents,
    '--no-pacing',
    '--no-worker',
  ];
  const [bots, workers] = await Promise.all([
    Promise.all([0, 1].map(() => kept(serve, { ...slackEnv(practice), DATABASE_URL: postgres.url }))),
    Promise.all([0, 1].map(() => kept(['worker', '--concurrency', '1'], {}))),
  ]);
  const log = () => logs.map((output) => output()).join('');
  return { slack: practice.driver, db: store.db, jira, redis, postgres, bots, workers, volume, incidents, log };
}

export type Installation = Awaited<ReturnType<typeof startInstallation>>;
