/** What can go wrong. Each fault resolves once whatever it stopped has been started again. */

import { once } from 'node:events';
import { readdirSync, readFileSync, statSync, utimesSync, watch } from 'node:fs';
import { appendFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Random } from '../../generator/random.js';
import { namesIn } from '../../src/common/listing.js';
import { TEAM } from '../../src/practice/directory.js';
import type { Fault } from '../../src/practice/web-api.js';
import { GUESSED, type Installation, REPLAYED } from './installation.js';

const WRITES = ['chat.postMessage', 'chat.postMessage', 'chat.update', 'files.completeUploadExternal'];
const CALLS = [...WRITES, 'files.getUploadURLExternal', 'files.info', 'conversations.replies'];
/** Longer than the queue's own retries last. */
const FULL_MS = 5000;
const LONGEST_WATCH_MS = 3000;

async function damageCheckpoints({ volume }: Installation, damage: (state: Buffer) => Buffer) {
  const root = join(volume.folder, 'checkpoints');
  const folders = (await namesIn(root)).map((name) => join(root, name));
  // The newest folder of each incident is the one in use.
  const inUse = folders.sort((a, b) => statSync(b).birthtimeMs - statSync(a).birthtimeMs);
  for (const folder of inUse.slice(0, REPLAYED.length + GUESSED.length)) {
    for (const cursor of readdirSync(folder).filter(Number)) {
      const file = join(folder, cursor, 'state.bin');
      try {
        await writeFile(file, damage(readFileSync(file)));
      } catch (error) {
        // A worker has just found an earlier damage, and removed it.
        if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
      }
    }
  }
}

async function fillDisk({ volume, incidents }: Installation) {
  const filler = join(volume.folder, 'filler');
  const block = Buffer.alloc(2 ** 22);
  try {
    for (;;) await appendFile(filler, block);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOSPC') throw error;
  }
  // Touching an incident voids its cached charts and checkpoints, so that there is something to write.
  for (const name of [...REPLAYED, ...GUESSED]) {
    utimesSync(join(incidents, `our-${name}`, 'incident.json'), new Date(), new Date());
  }
  await setTimeout(FULL_MS);
  await rm(filler);
}

/** A kill at a random time would hardly ever land between an acknowledgement and its effect. */
async function killAtRequest({ volume, bots }: Installation, random: Random) {
  const [bot, delayMs] = [random.pick(bots), random.integer(0, 30)];
  const watcher = watch(join(volume.folder, 'inbox', TEAM.id));
  await Promise.race([once(watcher, 'change'), setTimeout(LONGEST_WATCH_MS)]).finally(() => watcher.close());
  await setTimeout(delayMs);
  await bot.restart();
}

export function faultsOf(installation: Installation, random: Random): Record<string, () => unknown> {
  const { slack, bots, workers, redis, postgres, jira, volume } = installation;
  const failing = (methods: string[], fault: Fault) => () => slack.fail(random.pick(methods), fault);
  const damaging = (damage: (state: Buffer, at: number) => Buffer) => () => {
    const share = random.unit();
    return damageCheckpoints(installation, (state) => damage(state, Math.floor(share * state.length)));
  };
  return {
    'kill a worker': () => random.pick(workers).restart(),
    'kill a bot': () => random.pick(bots).restart(),
    'kill a bot as a request arrives': () => killAtRequest(installation, random),
    'restart Redis': () => redis.restart(random.integer(0, 1500)),
    'restart PostgreSQL': () => postgres.restart(random.integer(0, 1500)),
    'corrupt checkpoints': damaging((state, at) => state.map((byte, index) => (index === at ? ~byte : byte)) as Buffer),
    'truncate checkpoints': damaging((state, at) => state.subarray(0, at)),
    ...(volume.isSmall && { 'fill the disk': () => fillDisk(installation) }),
    'Slack drops the sockets': () => slack.dropSockets(),
    'Slack loses a reply': failing(WRITES, 'lost-reply'),
    'Slack answers 429': failing(CALLS, 429),
    'Slack answers 500': failing(CALLS, 500),
    'Slack delivers an event twice': () => slack.duplicateNextEvent(),
    'Jira loses a reply': () => {
      jira.faults.loseReply = true;
    },
  };
}
