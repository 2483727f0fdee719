/** Reads threads one page, or a few names, at a time, so that a rate limit or a restart loses nothing. */
import { type ConversationsRepliesResponse, WebAPIRateLimitedError } from '@slack/web-api';
import { claimReading, endReading, type Reading, type ReadMessage, saveReading } from '../../store/thread-readings.js';
import { sentence } from '../blocks.js';
import type { Bot } from '../feature.js';
import { refusalOf, SLACK_TIMEOUT_MS } from '../slack-client.js';

const MAX_MESSAGES = 5000;
const LONGEST_TEXT = 4000;
const NAMES_AT_ONCE = 10;
/** Enough for 600 messages at the 15 a minute that Slack allows some apps. */
const PATIENCE_MS = 45 * 60_000;
const MAX_FAILURES = 4;
const RETRY_MS = 500;
const NOTICEABLE_WAIT_S = 20;
const UNSPOKEN = ['channel_join', 'channel_leave', 'tombstone'];
const PASSING_REFUSALS = ['internal_error', 'fatal_error', 'service_unavailable', 'request_timeout'];

type SlackMessage = NonNullable<ConversationsRepliesResponse['messages']>[number] & {
  subtype?: string;
  username?: string;
};

/** Alerting apps often leave `text` empty and say everything in attachments or blocks. */
function toReadMessage({ ts = '', user, bot_id, bot_profile, username, text, ...rest }: SlackMessage): ReadMessage {
  if (user && !bot_id) return { ts, user, text: (text ?? '').slice(0, LONGEST_TEXT) };
  const attached = (rest.attachments ?? []).map((each) => each.title ?? each.fallback ?? each.text);
  const words = text ? [text] : (rest.blocks ?? []).map((block) => block.text?.text);
  const said = [...words, ...attached].filter(Boolean).join('\n');
  return { ts, app: username ?? bot_profile?.name ?? 'An app', text: said.slice(0, LONGEST_TEXT) };
}

async function readPage(bot: Bot, reading: Reading): Promise<Partial<Reading>> {
  const { channel, threadTs: ts } = reading.place;
  const page = await bot.slack.conversations.replies({ channel, ts, limit: 1000, cursor: reading.cursor || undefined });
  // Slack may repeat the thread's first message on every page.
  const known = new Set(reading.messages.map((message) => message.ts));
  const fresh = ((page.messages ?? []) as SlackMessage[]).filter(
    (message) =>
      message.user !== bot.userId && !known.has(message.ts ?? '') && !UNSPOKEN.includes(message.subtype ?? ''),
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

async function recover(bot: Bot, reading: Reading, error: unknown): Promise<void> {
  const { place } = reading;
  if (error instanceof WebAPIRateLimitedError) {
    if (error.retryAfter >= NOTICEABLE_WAIT_S) {
      const slow = sentence('Slack lets me read this thread only slowly. The summary will follow when I have.');
      await bot.outbox.post(place, slow, `reading-${place.channel}-${place.threadTs}-${reading.startedAt}`);
    }
    return saveReading(bot.db, reading, error.retryAfter * 1000);
  }
  const refusal = refusalOf(error);
  const joined =
    refusal === 'not_in_channel' && (await bot.slack.conversations.join({ channel: place.channel }).catch(() => null));
  const failures = reading.failures + 1;
  if ((joined || !refusal || PASSING_REFUSALS.includes(refusal)) && failures < MAX_FAILURES) {
    return saveReading(bot.db, { ...reading, failures }, RETRY_MS * 2 ** reading.failures);
  }
  bot.log.warn({ err: error, channel: place.channel }, 'Could not read a thread to its end');
  if (reading.cursor) return saveReading(bot.db, { ...reading, cursor: null, failures: 0 }, 0);
  await bot.db.transaction(async () => {
    const why = refusal ? `Slack said ${refusal}` : 'Slack did not answer';
    if (await endReading(bot.db, reading))
      await bot.outbox.post(place, sentence(`I could not read this thread: ${why}.`));
  });
}

/** Takes one step of one reading, and says whether there was one. `finish` runs once, in the transaction that ends it. */
export async function readOn(bot: Bot, finish: (reading: Reading) => Promise<void>): Promise<boolean> {
  const reading = await claimReading(bot.db, bot.workspace, SLACK_TIMEOUT_MS + 5000);
  if (!reading) return false;
  let learnt: Partial<Reading> | null;
  try {
    learnt = await step(bot, reading);
  } catch (error) {
    await recover(bot, reading, error);
    return true;
  }
  if (learnt) await saveReading(bot.db, { ...reading, ...learnt, failures: 0 }, 0);
  else await bot.db.transaction(async () => (await endReading(bot.db, reading)) && finish(reading));
  return true;
}
