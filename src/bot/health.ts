/** Whether the bot is able to work. Each thing that it needs is really tried, since a live process proves nothing. */
import { randomUUID } from 'node:crypto';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { Bot } from './feature.js';
import type { Connection } from './listeners.js';
import { refusalOf } from './slack-client.js';

/** A server that is down may not fail, but leave a call waiting. */
const PATIENCE_MS = 3000;
/** More than a request, so that a disk with a few bytes left does not pass. */
const PROBE_BYTES = 64 * 1024;

interface Probe {
  /** How long its result stands, so that asking often costs no more than asking seldom. */
  everyMs: number;
  run(): Promise<unknown>;
  trouble(error?: unknown): string;
}

async function writeSomething(folder: string): Promise<void> {
  const path = join(folder, `.health-${randomUUID()}`);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await writeFile(path, Buffer.alloc(PROBE_BYTES)).finally(() => rm(path, { force: true }));
}

function probesOf({ dataDir, db, queues, slack }: Bot): Probe[] {
  const queue = queues.queue('health');
  return [
    {
      everyMs: 1000,
      run: () => writeSomething(join(dataDir, 'inbox')),
      trouble: (error) =>
        `The data folder cannot be written: ${(error as NodeJS.ErrnoException)?.code ?? 'no answer'}.`,
    },
    { everyMs: 1000, run: () => db.query('select 1'), trouble: () => 'The store does not answer.' },
    { everyMs: 1000, run: () => queue.getWaitingCount(), trouble: () => 'The queue does not answer.' },
    {
      everyMs: 5000,
      run: () => slack.auth.test(),
      trouble: (error) =>
        refusalOf(error) ? `Slack refuses SLACK_BOT_TOKEN: ${refusalOf(error)}.` : "Slack's API does not answer.",
    },
  ];
}

async function troublesFrom({ run, trouble }: Probe): Promise<string[]> {
  const outcome = run().then(
    () => [],
    (error) => [trouble(error)],
  );
  return Promise.race([outcome, setTimeout(PATIENCE_MS, [trouble()], { ref: false })]);
}

/** Gives a function that lists, in sentences, whatever stops the bot from working. They hold no paths or secrets. */
export function healthCheck(bot: Bot, connection: Connection): () => Promise<string[]> {
  const probes = probesOf(bot);
  const results = new LRUCache<Probe, string[]>({ max: probes.length, fetchMethod: troublesFrom });
  return async () => {
    const found = await Promise.all(probes.map((probe) => results.forceFetch(probe, { ttl: probe.everyMs })));
    return [connection.trouble() ?? [], ...found].flat();
  };
}
