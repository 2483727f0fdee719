/** `import`: downloads the files that someone shared, and has a worker make an incident of them. */
import { mkdir, mkdtemp, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../../common/input-error.js';
import { namesIn } from '../../common/listing.js';
import { repeat } from '../../common/repeat.js';
import { HOUR_MS } from '../../common/time-units.js';
import type { ImportInput } from '../../jobs/tasks/import.js';
import { notice, paragraph, smallPrint } from '../blocks.js';
import { download, MAX_BYTES } from '../download.js';
import type { Bot, Feature, Request, SharedFile, Task } from '../feature.js';
import { destinationFor, type NewIncident, postReceipt, zoneOf } from '../new-incident.js';

/** Downloads are not redacted, so they go as soon as their import has ended, however it ended. */
const discard = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true });

const importTask: Task<ImportInput & NewIncident, string[]> = {
  name: 'import',
  async done(result) {
    await discard(result.input.uploads);
    await postReceipt(result);
  },
  async failed({ bot, input, place, reason }) {
    await discard(input.uploads);
    const advice =
      reason.includes('--') && 'Reply here with `@faultline import` and the flag. The files need no second upload.';
    const blocks = [paragraph(`I imported nothing. ${reason}`), ...(advice ? [smallPrint(advice)] : [])];
    await bot.outbox.post(place, { text: notice(`I imported nothing. ${reason}`), blocks });
  },
};

/** Keyboards turn two hyphens into a dash, and curl quotes. */
function wordsOf(text: string): string[] {
  const words = text.replace(/(?<=^|\s)[—–](?=[a-z])/g, '--').match(/(?:["“][^"“”]*["”]|[^\s"“])+/g) ?? [];
  return words.map((word) => word.replace(/["“”`]/g, '')).filter((word) => word !== '-' && word !== '--');
}

/** The files that a person last shared in this thread. */
async function filesInThread({ bot, place: { channel, threadTs } }: Request): Promise<SharedFile[]> {
  if (!threadTs) return [];
  const { messages = [] } = await bot.slack.conversations.replies({ channel, ts: threadTs, limit: 1000 });
  const latest = messages.findLast(({ bot_id, user, files }) => !bot_id && user !== bot.userId && files?.length);
  return (latest?.files ?? []).map(({ id = '', name = id, size = 0, url_private: url = '' }) => ({
    id,
    name,
    size,
    url,
  }));
}

/** Gives each file's path with its name in Slack. All have ended before it throws, so the folder can then go. */
async function downloadAll(bot: Bot, shared: SharedFile[], folder: string): Promise<Record<string, string>> {
  const pathOf = (index: number): string => join(folder, String(index));
  const outcomes = await Promise.allSettled(shared.map((file, index) => download(bot, file, pathOf(index))));
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  return Object.fromEntries(shared.map(({ name }, index) => [pathOf(index), name]));
}

async function importShared(request: Request): Promise<void> {
  const { bot } = request;
  const shared = request.files.length > 0 ? request.files : await filesInThread(request);
  if (shared.length === 0)
    throw new InputError('Drop the files in a message that mentions me, or ask this in their thread.');
  if (shared.reduce((sum, { size }) => sum + size, 0) > MAX_BYTES) {
    throw new InputError('Those files are over 1 GiB. Use faultline import in a terminal.');
  }
  await request.tell(
    `Reading ${shared.length === 1 ? 'the file' : `${shared.length} files`}. The receipt will be in the thread.`,
  );
  await mkdir(join(bot.dataDir, 'uploads'), { recursive: true });
  const uploads = await mkdtemp(join(bot.dataDir, 'uploads', 'files-'));
  try {
    const files = await downloadAll(bot, shared, uploads);
    const words = wordsOf(request.text);
    const title = words.includes('--title') ? words[words.indexOf('--title') + 1] : undefined;
    const [destination, zone] = await Promise.all([
      destinationFor(request, title ?? shared[0].name.replace(/(?:\.\w+)+$/, '')),
      zoneOf(request),
    ]);
    await request.run(importTask, { ...destination, uploads, files, words, zone });
  } catch (error) {
    await discard(uploads);
    throw error;
  }
}

/** Clears what a crash between the download and the queue left behind. */
async function sweep({ dataDir }: Bot): Promise<void> {
  for (const name of await namesIn(join(dataDir, 'uploads'))) {
    const folder = join(dataDir, 'uploads', name);
    if ((await stat(folder)).mtimeMs < Date.now() - 6 * HOUR_MS) await discard(folder);
  }
}

export const feature: Feature = {
  files: importShared,
  // A slash command has no files, so this only says how to bring them.
  commands: { import: { run: importShared } },
  mentions: {
    import: {
      usage: '[--service NAME] [--tz ZONE] [--time TIME]',
      help: 'Make an incident from the files on this message, or from the last ones in this thread',
      run: importShared,
    },
  },
  tasks: [importTask],
  async start(bot) {
    const sweeper = repeat('clear old uploads', HOUR_MS, bot.log, () => sweep(bot));
    sweeper.wake();
    return sweeper.stop;
  },
};
