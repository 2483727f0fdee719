/** Slack's messages, from its API or from an export, as the plain text and marks that a summary takes. */
import type { ConversationsRepliesResponse } from '@slack/web-api';
import type { Mark, ThreadMessage } from '../../summary/model.js';
import { unescapeText } from '../blocks.js';

export type SlackMessage = NonNullable<ConversationsRepliesResponse['messages']>[number] & {
  subtype?: string;
  username?: string;
};

/** A message with its text still in Slack's markup. */
export interface ReadMessage {
  ts: string;
  threadTs?: string;
  /** A person's id, or else an app's name. */
  user?: string;
  app?: string;
  text: string;
  /** From its reactions. `by` is a user's id. */
  marks?: Mark[];
}

/** People's names, by user id. */
export type Names = Record<string, string>;

/** Emoji that people seldom use for anything else: a casual ✅ or 📌 must not become a confirmed fact. */
export const MARKS: Record<Mark['as'], { emoji: string; name: string }> = {
  first_report: { emoji: 'mega', name: 'First report' },
  impact: { emoji: 'busts_in_silhouette', name: 'Impact' },
  cause: { emoji: 'jigsaw', name: 'Cause' },
  mitigation: { emoji: 'wrench', name: 'Fix' },
  all_clear: { emoji: 'checkered_flag', name: 'All-clear' },
  action_items: { emoji: 'clipboard', name: 'Action item' },
  struck: { emoji: 'wastebasket', name: 'Strike' },
};

export const MARK_KINDS = Object.keys(MARKS) as Mark['as'][];

/** Slack's own limit. Only an app's attachments can add up to more. */
const LONGEST_TEXT = 40_000;
const UNSPOKEN = ['channel_join', 'channel_leave', 'tombstone'];

export function isSpoken({ subtype = '' }: SlackMessage): boolean {
  return !UNSPOKEN.includes(subtype);
}

/** Alerting apps often leave `text` empty and say everything in attachments or blocks. */
function wordsOfApp({ text, blocks = [], attachments = [] }: SlackMessage): (string | undefined)[] {
  return [
    ...(text ? [text] : blocks.map((block) => block.text?.text)),
    ...attachments.map((each) => each.title ?? each.fallback ?? each.text),
  ];
}

export function toReadMessage(message: SlackMessage): ReadMessage {
  const { ts = '', thread_ts, user, bot_id, bot_profile, username, reactions = [], files = [] } = message;
  const isPerson = user && !bot_id;
  const words = (isPerson ? [message.text] : wordsOfApp(message)).filter(Boolean).join('\n');
  const text = words || files.map(({ name }) => `(file: ${name})`).join(' ');
  return {
    ts,
    threadTs: thread_ts,
    ...(isPerson ? { user } : { app: username ?? bot_profile?.name ?? 'An app' }),
    text: text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text,
    marks: MARK_KINDS.flatMap((as) => {
      const reaction = reactions.find(({ name }) => name === MARKS[as].emoji);
      return reaction ? [{ id: ts, as, by: reaction.users?.[0] ?? 'someone' }] : [];
    }),
  };
}

export function nameOf(user: string, names: Names): string {
  return Object.hasOwn(names, user) ? names[user] : user;
}

export function plainText(text: string, names: Names): string {
  const named = text.replace(/<([@#!])([^<>|]*)(?:\|([^<>]*))?>/g, (_, sigil: string, id: string, label?: string) => {
    if (sigil === '!') return label ?? `@${id}`;
    return sigil + (Object.hasOwn(names, id) ? names[id] : label || id);
  });
  return unescapeText(named);
}

export function toThreadMessage(message: ReadMessage, names: Names, url: string | null): ThreadMessage {
  const { ts, threadTs, user = '', app, text } = message;
  return {
    ts,
    threadTs,
    time: Math.round(Number(ts) * 1000),
    author: app ?? nameOf(user, names),
    isApp: app !== undefined,
    text: plainText(text, names),
    url,
  };
}
