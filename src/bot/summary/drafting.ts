/**
 * Keeps a thread's summary up to date. Asking posts a new summary, and a correction edits the latest one and replaces
 * its file. Either reads the thread afresh, so reactions, edits and deletions need no copy of ours.
 *
 *     read the thread → a worker writes the summary → post or edit
 *
 * A correction that comes during a reading raises the draft's revision, and another reading follows that one.
 */
import { randomUUID } from 'node:crypto';
import { InputError } from '../../common/input-error.js';
import type { SummarizeInput, SummarizeOutput } from '../../jobs/tasks/summarize.js';
import { linkSettings } from '../../snapshot/links.js';
import { shortHash } from '../../store/data-folder.js';
import type { Place } from '../../store/message.js';
import { notePrecedent } from '../../store/precedents.js';
import { type Draft, draftsIn, lockDraft, marksIn, saveDraft } from '../../store/summary-drafts.js';
import { unfinishedTasks } from '../../store/tasks.js';
import type { Mark } from '../../summary/model.js';
import { fixIn } from '../../summary/outline.js';
import type { Bot, Task } from '../feature.js';
import { beforeShowingAnswer, momentOf } from '../incidents.js';
import { offerLink } from './link-offer.js';
import { confirmationIn, threadOf } from './plain-thread.js';
import { shortVersion } from './short-version.js';
import { threadSubject } from './subject.js';
import { newReading, type Reading, readingTask } from './thread-reader.js';

export type InThread = Place & { threadTs: string };

export const summarizeTask: Task<SummarizeInput & Pick<Reading, 'revision' | 'isUpdate'>, SummarizeOutput> = {
  name: 'summarize',
  async done({ bot, input, place, output: { summary, postmortem, picture } }) {
    const { db, outbox } = bot;
    const { moment, isUpdate, revision = 0 } = input;
    if (moment) await beforeShowingAnswer(bot, place, moment.dir);
    const draft = await lockDraft(db, place);
    const { posted } = draft;
    const isStale = posted !== null && posted.revision > revision;
    if (!isStale) await notePrecedent(db, place, 'fix', fixIn(summary));
    const latest = { revision, digest: shortHash(summary), fileKey: randomUUID() };
    const state = posted && (await outbox.status(posted.key))?.state;
    if (isUpdate && posted && state && state !== 'failed') {
      if (isStale || posted.digest === latest.digest) return;
      await outbox.edit(posted.key, shortVersion(summary), true);
      await outbox.postFile(place, { ...postmortem, replaces: posted.fileKey }, latest.fileKey);
      return saveDraft(db, place, { ...draft, posted: { ...posted, ...latest } });
    }
    const key = await outbox.post(place, shortVersion(summary));
    await outbox.postFile(place, postmortem, latest.fileKey);
    // An edit would take the chart off the summary's own message.
    if (picture) await outbox.post(place, { text: 'How each service did', picture });
    await saveDraft(db, place, { ...draft, posted: { key, ...latest } });
    if (!moment && !isUpdate) await offerLink(bot, place);
    if (isStale) await revise(bot, place as InThread);
  },
};

export const readTask = readingTask(async (bot, reading) => {
  const { place, revision = 0, isUpdate } = reading;
  const { replay, entry, link } = await threadSubject(bot, place);
  const moment = replay ? momentOf(bot, replay) : entry && { dir: entry.dir, scorer: bot.scorer };
  const thread = threadOf(reading, bot.userId, replay !== undefined);
  if (!moment && thread.messages.length === 0) {
    throw new InputError(
      reading.period
        ? 'Nobody said anything in this channel in that period.'
        : 'There is nothing here to summarize. Ask in the thread of an incident or of a replay, or say: summarize channel last 3h',
    );
  }
  const confirmation = confirmationIn(reading, bot.userId, link);
  const links = bot.config.section('links', linkSettings);
  const revealed = replay?.reveal === 'shown';
  await bot.run(summarizeTask, { thread, moment, confirmation, links, revealed, revision, isUpdate }, place);
  const draft = await lockDraft(bot.db, place);
  if (draft.revision > revision) await read(bot, place, draft, true);
});

async function read(
  bot: Bot,
  place: InThread,
  { revision, period, ownWords }: Draft,
  isUpdate: boolean,
): Promise<void> {
  const marks = (await marksIn(bot.db, place)) as Mark[];
  await bot.run(
    readTask,
    { ...newReading(place), revision, period: period ?? undefined, ownWords, marks, isUpdate },
    place,
  );
}

async function readingsOf(bot: Bot, { channel, threadTs }: Place): Promise<Reading[]> {
  const tasks = await unfinishedTasks(bot.db, bot.workspace, readTask.name);
  return tasks
    .filter(({ place }) => place.channel === channel && place.threadTs === threadTs)
    .map(({ input }) => input as Reading);
}

async function changeDraft(bot: Bot, place: Place, change: (draft: Draft) => Partial<Draft>): Promise<Draft> {
  const before = await lockDraft(bot.db, place);
  const draft = { ...before, ...change(before), revision: before.revision + 1 };
  await saveDraft(bot.db, place, draft);
  return draft;
}

/** Posts a new summary, of the channel if there is a period. False if one is on its way already. */
export async function startSummary(bot: Bot, place: InThread, period?: Draft['period']): Promise<boolean> {
  const draft = await (period ? changeDraft(bot, place, () => ({ period })) : lockDraft(bot.db, place));
  if ((await readingsOf(bot, place)).some(({ isUpdate }) => !isUpdate)) return false;
  await read(bot, place, draft, false);
  return true;
}

/** Brings the thread's summary up to date, or posts its first. */
export async function revise(
  bot: Bot,
  place: InThread,
  change: (draft: Draft) => Partial<Draft> = () => ({}),
): Promise<void> {
  const draft = await changeDraft(bot, place, change);
  if ((await readingsOf(bot, place)).length === 0) await read(bot, place, draft, true);
}

/** Updates the summary of the thread, and any of the channel that covers the message at `ts`. False if there is none. */
export async function reviseAround(bot: Bot, place: Place, ts?: string): Promise<boolean> {
  const time = Number(ts) * 1000;
  const drafts = (await draftsIn(bot.db, place)).filter(
    ({ threadTs, period }) =>
      threadTs === (place.threadTs ?? ts) || (period && time >= period.from && time <= period.to),
  );
  for (const { threadTs } of drafts)
    await revise(bot, { workspace: place.workspace, channel: place.channel, threadTs });
  return drafts.length > 0;
}
