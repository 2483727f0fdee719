/** `import`: downloads the files that someone shared, and has a worker make an incident of them. */
import { mkdir, mkdtemp, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { ConversationsRepliesResponse } from '@slack/web-api';
import { InputError } from '../../common/input-error.js';
import { namesIn } from '../../common/listing.js';
import { repeat } from '../../common/repeat.js';
import { HOUR_MS } from '../../common/time-units.js';
import { parseFlags, wordsOf } from '../../ingest/typed-flags.js';
import type { ImportInput } from '../../jobs/tasks/import.js';
import type { Message, Place } from '../../store/message.js';
import type { SharedFile } from '../../store/thread-imports.js';
import { importDraftOf, saveImportDraft } from '../../store/thread-imports.js';
import { code, notice, paragraph, smallPrint } from '../blocks.js';
import { download, MAX_BYTES, sharedFileOf, withDetails } from '../download.js';
import type { Bot, Feature, Request, Task } from '../feature.js';
import { describeDraft, isPicture, withFiles, withFlags } from '../import-draft.js';
import { destinationFor, type NewIncident, postReceipt, zoneOf } from '../new-incident.js';

/** Downloads are not redacted, so they go as soon as their import has ended, however it ended. */
const discard = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true });

const needsFlag = (reason: string): boolean => /(?<!\S)--[a-z]/.test(reason);

function failureMessage(reason: string, damaged: SharedFile[], others: number): Message {
  const advice = needsFlag(reason)
    ? 'Reply here with `@faultline import` and the flag. The files and the other flags are kept.'
    : damaged.length > 0 &&
      others > 0 &&
      `The other files are kept. Mention me here with a mended copy, or reply ${code(`@faultline import --without ${damaged[0].name}`, 300)}.`;
  const news = `I imported nothing. ${reason}`;
  return { text: notice(news), blocks: [paragraph(news), ...(advice ? [smallPrint(advice)] : [])] };
}

/** Says why, and notes which of the files that were tried are to blame. A reason starts with its file's name. */
async function refuse(bot: Bot, place: Place, tried: SharedFile[], reason: string): Promise<void> {
  const named = tried.filter(
    ({ name }) =>
      [':', '/', ' is '].some((after) => reason.startsWith(name + after)) || reason.includes(`give me ${name}.`),
  );
  const damaged = needsFlag(reason) ? [] : named;
  await saveImportDraft(bot.db, place, {
    ...(await importDraftOf(bot.db, place)),
    damaged: damaged.map(({ id }) => id),
  });
  await bot.outbox.post(place, failureMessage(reason, damaged, tried.length - damaged.length));
}

const importTask: Task<ImportInput & NewIncident & { shared?: SharedFile[] }, string[]> = {
  name: 'import',
  async done(result) {
    await discard(result.input.uploads);
    await postReceipt(result);
  },
  async failed({ bot, input, place, reason }) {
    await discard(input.uploads);
    await refuse(bot, place, input.shared ?? [], reason);
  },
};

/** The files that a person last shared in this thread, which need not have mentioned the bot. */
async function filesInThread({ bot, place: { channel, threadTs } }: Request): Promise<SharedFile[]> {
  if (!threadTs) return [];
  let files: SharedFile[] = [];
  const pages = bot.slack.paginate('conversations.replies', { channel, ts: threadTs, limit: 1000 });
  let latest = '';
  for await (const { messages = [] } of pages as AsyncIterable<ConversationsRepliesResponse>) {
    for (const { ts = '', bot_id, user, files: shared = [] } of messages) {
      const offered = shared.map(sharedFileOf);
      // Slack may repeat the thread's first message on every page.
      if (bot_id || user === bot.userId || ts < latest || offered.every(isPicture)) continue;
      [files, latest] = [offered, ts];
    }
  }
  return Promise.all(files.map((file) => withDetails(bot.slack, file)));
}

/** Gives each file's path with its name in Slack. All have ended before it throws, so the folder can then go. */
async function downloadAll(bot: Bot, shared: SharedFile[], folder: string): Promise<Record<string, string>> {
  if (shared.reduce((sum, { size }) => sum + size, 0) > MAX_BYTES) {
    const [{ name }] = shared.toSorted((a, b) => b.size - a.size);
    throw new InputError(
      `${name} is the largest of files that are over 1 GiB in all. Use faultline import in a terminal.`,
    );
  }
  const pathOf = (index: number): string => join(folder, String(index));
  const outcomes = await Promise.allSettled(shared.map((file, index) => download(bot, file, pathOf(index))));
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  return Object.fromEntries(shared.map(({ name }, index) => [pathOf(index), name]));
}

async function importShared(request: Request): Promise<void> {
  const { bot, place, commit } = request;
  const before = await importDraftOf(bot.db, place);
  let draft = withFiles(before, request.files.length > 0 ? request.files : await filesInThread(request));
  if (draft.files.length === 0)
    throw new InputError('Drop the files in a message that mentions me, or ask this in their thread.');
  await mkdir(join(bot.dataDir, 'uploads'), { recursive: true });
  const uploads = await mkdtemp(join(bot.dataDir, 'uploads', 'files-'));
  try {
    draft = withFlags(draft, request.text);
    const { files: shared } = draft;
    if (shared.length === 0) throw new InputError('That leaves no file.');
    await request.tell(
      `Reading ${shared.length === 1 ? 'the file' : `${shared.length} files`}. The receipt will be in the thread.`,
    );
    const [files, words] = [await downloadAll(bot, shared, uploads), wordsOf(draft.flags)];
    const [destination, zone] = await Promise.all([
      destinationFor(request, parseFlags(words).title ?? shared[0].name.replace(/(?:\.\w+)+$/, '')),
      zoneOf(request),
    ]);
    const notes = describeDraft(before, draft);
    await commit(async () => {
      await saveImportDraft(bot.db, place, { ...draft, damaged: [] });
      await bot.run(importTask, { ...destination, uploads, files, words, zone, shared, notes }, place);
    });
  } catch (error) {
    await discard(uploads);
    if (!(error instanceof InputError)) throw error;
    // The files are kept in mind all the same, so that the next message need only mend what was wrong.
    await commit(() =>
      saveImportDraft(bot.db, place, draft).then(() => refuse(bot, place, draft.files, error.message)),
    );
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
      help: 'Make an incident from the files on this message and the earlier ones in its thread',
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
