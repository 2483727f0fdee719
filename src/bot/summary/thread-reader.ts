/**
 * Reads a thread for its summary. Slack may allow one page a minute, so each page, or each few names, is a task of its
 * own that carries the reading so far. A rate limit or a restart then loses nothing.
 *
 *     pages → the permalink → people's names → finished
 */
import { WebAPIRateLimitedError } from '@slack/web-api';
import { InputError } from '../../common/input-error.js';
import type { Place } from '../../store/message.js';
import { sentence } from '../blocks.js';
import type { Bot, BotTask } from '../feature.js';
import { isRetryable, refusalOf } from '../slack-client.js';
import { isSpoken, type ReadMessage, type SlackMessage, toReadMessage } from './slack-messages.js';

export interface Reading {
  place: Place & { threadTs: string };
  startedAt: number;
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
const NAMES_AT_ONCE = 10;
/** Enough for 600 messages at the 15 a minute that Slack allows some apps. */
const PATIENCE_MS = 45 * 60_000;
const NOTICEABLE_WAIT_S = 20;

async function readPage(bot: Bot, reading: Reading): Promise<Partial<Reading>> {
  const { channel, threadTs: ts } = reading.place;
  const page = await bot.slack.conversations.replies({ channel, ts, limit: 1000, cursor: reading.cursor || undefined });
  // Slack may repeat the thread's first message on every page.
  const known = new Set(reading.messages.map((message) => message.ts));
  const fresh = ((page.messages ?? []) as SlackMessage[]).filter(
    (message) => message.user !== bot.userId && !known.has(message.ts ?? '') && isSpoken(message),
  );
  const messages = [...reading.messages, ...fresh.map(toReadMessage)];
  const next = page.response_metadata?.next_cursor;
  return { messages, complete: !next, cursor: next && messages.length < MAX_MESSAGES ? next : null };
}

/** A name or a link is worth waiting out a rate limit for, and no other failure. */
function unlessLimited(error: unknown): undefined {
  if (error instanceof WebAPIRateLimitedError) throw error;
  return undefined;
}

function strangersIn({ messages, names }: Reading): string[] {
  const authors = messages.flatMap(({ user }) => user ?? []);
  const mentioned = messages.flatMap(({ text }) => [...text.matchAll(/<@(\w+)/g)].map(([, id]) => id));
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

async function recover(bot: Bot, { place, cursor }: Reading, error: unknown, isLastTry: boolean): Promise<Progress> {
  if (error instanceof WebAPIRateLimitedError) return { waitSeconds: error.retryAfter };
  const refusal = refusalOf(error);
  const joined =
    refusal === 'not_in_channel' && (await bot.slack.conversations.join({ channel: place.channel }).catch(() => null));
  if ((joined || isRetryable(error)) && !isLastTry) throw error;
  bot.log.warn({ err: error, channel: place.channel }, 'Could not read a thread to its end');
  if (cursor) return { learnt: { cursor: null } };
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
      if (waitSeconds >= NOTICEABLE_WAIT_S) {
        const slow = sentence('Slack lets me read this thread only slowly. The summary will follow when I have.');
        await bot.outbox.post(place, slow, `reading-${place.channel}-${place.threadTs}-${input.startedAt}`);
      }
      await bot.run(task, { ...input, ...learnt }, place, Date.now() + waitSeconds * 1000);
    },
  };
  return task;
}
