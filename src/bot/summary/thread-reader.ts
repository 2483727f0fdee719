/**
 * Reads a thread, or a channel and its threads, for a summary. Slack may allow one page a minute, so each page, or each few names, is a task of its
 * own that carries the reading so far. A rate limit or a restart then loses nothing.
 *
 *     the channel's pages → each thread's pages → the permalink → people's names → finished
 */
import { WebAPIRateLimitedError } from '@slack/web-api';
import { InputError } from '../../common/input-error.js';
import type { Place } from '../../store/message.js';
import type { Mark, OwnWords, Thread } from '../../summary/model.js';
import { sentence } from '../blocks.js';
import type { Bot, BotTask } from '../feature.js';
import { isRetryable, refusalOf } from '../slack-client.js';
import { isSpoken, type ReadMessage, type SlackMessage, toReadMessage } from './slack-messages.js';

export interface Reading {
  place: Place & { threadTs: string };
  startedAt: number;
  /** The draft as it was when the reading began. */
  revision?: number;
  period?: Thread['period'];
  ownWords?: OwnWords;
  marks?: Mark[];
  /** It is for an edit of the latest summary, and not for a new one. */
  isUpdate?: boolean;
  /** In a channel: the thread whose pages are being read, and those that are still to come. */
  within?: string;
  unread?: string[];
  /** Slack's cursor for the next page: empty before the first, and null after the last that will be read. */
  cursor: string | null;
  complete: boolean;
  messages: ReadMessage[];
  /** By user id. */
  names: Record<string, string>;
  /** The permalink of the thread's first message. */
  url?: string | null;
}

/** What one task learnt and how long Slack says to wait, or null when the reading is finished. */
type Progress = { learnt?: Partial<Reading>; waitSeconds?: number } | null;

const MAX_MESSAGES = 5000;
const MAX_CHARACTERS = 10_000_000;
const NAMES_AT_ONCE = 10;
/** Enough for 600 messages at the 15 a minute that Slack allows some apps. */
const PATIENCE_MS = 45 * 60_000;
const NOTICEABLE_WAIT_S = 20;

async function readPage(bot: Bot, reading: Reading): Promise<Partial<Reading>> {
  const { place, period, within, unread = [] } = reading;
  const range = period && {
    oldest: (period.from / 1000).toFixed(6),
    latest: (period.to / 1000).toFixed(6),
    inclusive: true,
  };
  const query = { channel: place.channel, limit: 1000, cursor: reading.cursor || undefined, ...range };
  const ts = period ? within : place.threadTs;
  const page = await (ts ? bot.slack.conversations.replies({ ...query, ts }) : bot.slack.conversations.history(query));
  const all = (page.messages ?? []) as SlackMessage[];
  // Slack may repeat the thread's first message on every page.
  const known = new Set(reading.messages.map((message) => message.ts));
  const fresh = all.filter(
    (message) => message.user !== bot.userId && !known.has(message.ts ?? '') && isSpoken(message),
  );
  const messages = [...reading.messages, ...fresh.map(toReadMessage)];
  const threads = [
    ...unread,
    ...(ts ? [] : all.filter(({ reply_count }) => reply_count).map((root) => String(root.ts))),
  ];
  const next = page.response_metadata?.next_cursor;
  const complete = !next && threads.length === 0;
  const characters = messages.reduce((sum, { text }) => sum + text.length, 0);
  if (complete || messages.length >= MAX_MESSAGES || characters >= MAX_CHARACTERS)
    return { messages, complete, cursor: null };
  return next
    ? { messages, cursor: next, unread: threads }
    : { messages, cursor: '', within: threads[0], unread: threads.slice(1) };
}

/** A name or a link is worth waiting out a rate limit for, and no other failure. */
function unlessLimited(error: unknown): undefined {
  if (error instanceof WebAPIRateLimitedError) throw error;
  return undefined;
}

function strangersIn({ messages, names, marks = [], ownWords = {} }: Reading): string[] {
  const written = Object.values(ownWords);
  const corrections = [...marks, ...messages.flatMap((message) => message.marks ?? []), ...written];
  const authors = [...messages.flatMap(({ user }) => user ?? []), ...corrections.map(({ by }) => by)];
  const mentioned = [...messages, ...written].flatMap(({ text }) => [...text.matchAll(/<@(\w+)/g)].map(([, id]) => id));
  return [...new Set([...authors, ...mentioned])].filter((id) => !Object.hasOwn(names, id));
}

/** The names that Slack gives before it says to wait. */
async function readNames(bot: Bot, ids: string[]): Promise<Reading['names']> {
  const answers = await Promise.allSettled(
    ids.map(async (id) => {
      const user = (await bot.slack.users.info({ user: id }).catch(unlessLimited))?.user;
      return [id, user?.real_name || user?.profile?.display_name || user?.name || id];
    }),
  );
  if (answers.every((answer) => answer.status === 'rejected')) throw answers[0].reason;
  return Object.fromEntries(answers.flatMap((answer) => (answer.status === 'fulfilled' ? [answer.value] : [])));
}

/** Makes the next calls that the reading needs and returns what it learnt, or returns null when none is left. */
async function step(bot: Bot, reading: Reading): Promise<Partial<Reading> | null> {
  if (Date.now() - reading.startedAt > PATIENCE_MS && reading.messages.length > 0) return null;
  if (reading.cursor !== null) return readPage(bot, reading);
  if (reading.url === undefined) {
    const { channel, threadTs } = reading.place;
    const found = await bot.slack.chat.getPermalink({ channel, message_ts: threadTs }).catch(unlessLimited);
    return { url: found?.permalink ?? null };
  }
  const strangers = strangersIn(reading).slice(0, NAMES_AT_ONCE);
  return strangers.length > 0 ? { names: { ...reading.names, ...(await readNames(bot, strangers)) } } : null;
}

async function recover(
  bot: Bot,
  { place, cursor, within }: Reading,
  error: unknown,
  isLastTry: boolean,
): Promise<Progress> {
  if (error instanceof WebAPIRateLimitedError) return { waitSeconds: error.retryAfter };
  const refusal = refusalOf(error);
  const joined =
    refusal === 'not_in_channel' && (await bot.slack.conversations.join({ channel: place.channel }).catch(() => null));
  if ((joined || isRetryable(error)) && !isLastTry) throw error;
  bot.log.warn({ err: error, channel: place.channel }, 'Could not read a thread to its end');
  if (cursor || within) return { learnt: { cursor: null } };
  throw new InputError(`I could not read this thread: ${refusal ? `Slack said ${refusal}` : 'Slack did not answer'}.`);
}

export function newReading(place: Reading['place']): Reading {
  return { place, startedAt: Date.now(), cursor: '', complete: false, messages: [], names: {} };
}

/** `finish` runs once, in the transaction that ends the reading. */
export function readingTask(finish: (bot: Bot, reading: Reading) => Promise<void>): BotTask<Reading, Progress> {
  const task: BotTask<Reading, Progress> = {
    name: 'read-thread',
    work: ({ bot, input, isLastTry }) =>
      step(bot, input).then(
        (learnt) => learnt && { learnt },
        (error) => recover(bot, input, error, isLastTry),
      ),
    async done({ bot, input, place, output }) {
      if (!output) return finish(bot, input);
      const { learnt, waitSeconds = 0 } = output;
      if (waitSeconds >= NOTICEABLE_WAIT_S && !input.isUpdate) {
        const slow = sentence('Slack lets me read this thread only slowly. The summary will follow when I have.');
        await bot.outbox.post(place, slow, `reading-${place.channel}-${place.threadTs}-${input.startedAt}`);
      }
      await bot.run(task, { ...input, ...learnt }, place, Date.now() + waitSeconds * 1000);
    },
  };
  return task;
}
