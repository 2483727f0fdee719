/** Block Kit pieces that escape other people's text and keep within Slack's limits. */
import type { types } from '@slack/bolt';
import { splitQuoted } from '../ranking/wording.js';

export type Block = types.KnownBlock;

const MAX_SECTION = 3000;
const MAX_HEADER = 150;
const MAX_LABEL = 75;
const MAX_QUOTED = 700;
const QUOTED_LINES = 3;
/** A context block holds ten elements, and its caller needs a few. */
const MAX_SMALL_PARTS = 7;
/** Whatever copies rich text out as mrkdwn must not find a mention or a link in it either. */
const OPENS_MARKUP = /<(?=[!@#]|\w+:)/g;
const UNPRINTABLE = /[\p{Cs}\p{Bidi_Control}\0]/gu;
/** Slack refuses a message whose blocks come to about 13,000 characters. */
export const MAX_MESSAGE = 11_000;

/** Disarms `<!channel>`, mentions and disguised links. The result is at most `most` characters long. */
export function escapeText(text: string, most = MAX_SECTION): string {
  const escaped = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  const fitted = escaped.length <= most ? escaped : `${escaped.slice(0, most - 1).replace(/&\w*$/, '')}…`;
  return fitted.replace(UNPRINTABLE, '');
}

/** What a person typed, from the form in which Slack sends it. */
export function unescapeText(text: string): string {
  return text
    .replace(/<(?:https?|mailto):[^|>]*\|([^>]*)>|<(https?:[^|>]*)>/g, '$1$2')
    .replaceAll('&lt;', '<')
    .replaceAll('&gt;', '>')
    .replaceAll('&amp;', '&');
}

/** A name inside mrkdwn. As code, its asterisks, underscores and colons stay what they are. */
export function code(text: string, most = 100): string {
  return `\`${escapeText(text.replaceAll('`', 'ˋ').replace(/\s+/g, ' '), most)}\``;
}

export function mention(user: string): string {
  return `<@${user}>`;
}

/** For a top-level `text`, which is mrkdwn with no `verbatim`: there Slack would act on a bare `@here`. */
export function notice(text: string, most = 300): string {
  return escapeText(text.replace(/@(?=here|channel|everyone)/gi, '@\u2060'), most);
}

export function plain(text: string, most: number): types.PlainTextElement {
  return { type: 'plain_text', text: escapeText(text, most).trim() || '(blank)', emoji: false };
}

/** Text that we did not write. Each line has an equal share of the room, so a long one cannot push out the rest. */
export function paragraph(...lines: string[]): Block {
  const share = Math.floor(MAX_SECTION / lines.length) - 1;
  const text = lines.map((line) => escapeText(line, share)).join('\n');
  return { type: 'section', text: { type: 'plain_text', text: text.trim() || '(blank)', emoji: false } };
}

/** Words and code by turns, of at most `most` characters in all. It is split first, so that a cut leaves code as code. */
function partsOf(sentence: string, most: number): { text: string; isCode: boolean }[] {
  let room = most;
  return splitQuoted(sentence).flatMap((part, index) => {
    const text = part.length <= room ? part : room > 0 ? `${part.slice(0, room - 1)}…` : '';
    room -= part.length;
    return text ? [{ text: text.replace(UNPRINTABLE, ''), isCode: index % 2 === 1 }] : [];
  });
}

/**
 * The engine's sentences, in which routes, queries and messages read as code. Each line has an equal share of `most`.
 * Rich text is never parsed, so it needs no escapes: a mention, link or style would take an element of its own.
 */
export function prose(lines: readonly string[], most = MAX_SECTION): Block {
  const share = Math.floor(most / lines.length) - 1;
  const elements = lines
    .flatMap((line, index) => partsOf(index === 0 ? line : `\n${line}`, share))
    .flatMap(({ text, isCode }): types.RichTextText[] =>
      text
        ? [{ type: 'text', text: text.replace(OPENS_MARKUP, '<\u2060'), ...(isCode && { style: { code: true } }) }]
        : [],
    );
  if (elements.length === 0) return paragraph('');
  return { type: 'rich_text', elements: [{ type: 'rich_text_section', elements }] };
}

/** The same as elements of a context block, which cannot hold rich text. */
export function smallProse(sentence: string, most: number): types.ContextBlockElement[] {
  const parts = partsOf(sentence, most).filter(({ text }) => text.trim());
  const rest = parts.splice(MAX_SMALL_PARTS - 1).map(({ text }) => text);
  return [...parts, ...(rest.length > 0 ? [{ text: rest.join(''), isCode: false }] : [])].map(({ text, isCode }) =>
    isCode ? { type: 'mrkdwn', text: code(text, most), verbatim: true } : plain(text, most),
  );
}

/** Our own mrkdwn. Anything in it that we did not write must have been through `code` or `escapeText`. */
export function markdown(text: string): Block {
  return { type: 'section', text: { type: 'mrkdwn', text, verbatim: true } };
}

/** Small print: our own mrkdwn, with its parts joined by dots. */
export function smallPrint(...parts: (string | false | null)[]): Block {
  return { type: 'context', elements: [{ type: 'mrkdwn', text: parts.filter(Boolean).join(' · '), verbatim: true }] };
}

export function header(text: string): Block {
  return { type: 'header', text: plain(text.replace(/\s+/g, ' '), MAX_HEADER) };
}

function codeBlock(lines: string[], most: number): Block {
  return markdown(`\`\`\`${escapeText(lines.join('\n').replaceAll('`', 'ˋ'), most) || ' '}\`\`\``);
}

/** Lines that we did not write, as many as one section holds. */
export function fixedWidth(lines: string[]): Block {
  return codeBlock(lines, MAX_SECTION - 10);
}

/** The start of a log line or a stack trace. */
export function quotation(text: string): Block {
  const lines = text.split('\n');
  return codeBlock(lines.length > QUOTED_LINES ? [...lines.slice(0, QUOTED_LINES), '…'] : lines, MAX_QUOTED);
}

/** A feature's `actions` are found by the part of `actionId` before any colon. */
export function button(label: string, actionId: string, value?: string, style?: 'primary' | 'danger'): types.Button {
  return { type: 'button', text: plain(label, MAX_LABEL), action_id: actionId, value, style };
}

export interface Choice {
  label: string;
  /** At most 75 characters. */
  value: string;
}

function optionOf({ label, value }: Choice): types.PlainTextOption {
  const text = plain(label, MAX_SECTION);
  if (text.text.length <= MAX_LABEL) return { text, value };
  // Long names often differ only at the end, so the cut is in the middle.
  const tail = text.text.slice(-30).replace(/^\w{0,3};|\p{Cs}/u, '');
  return { text: { ...text, text: escapeText(label, MAX_LABEL - 30) + tail }, value };
}

export function menu(placeholder: string, actionId: string, choices: Choice[]): types.StaticSelect {
  return {
    type: 'static_select',
    placeholder: plain(placeholder, 150),
    action_id: actionId,
    options: choices.map(optionOf),
  };
}

/** Splits items into runs of at most `most` whose sizes add up to at most `room`. */
export function runsOf<Item>(
  items: Item[],
  sizeOf: (item: Item) => number,
  room: number,
  most = items.length,
): Item[][] {
  const runs: Item[][] = [];
  let used = Number.POSITIVE_INFINITY;
  for (const item of items) {
    if (used + sizeOf(item) > room || runs[runs.length - 1].length >= most) {
      runs.push([]);
      used = 0;
    }
    runs[runs.length - 1].push(item);
    used += sizeOf(item);
  }
  return runs;
}

/** Splits choices so that each run fits in one menu of at most `room` characters. */
export function menuRuns(choices: Choice[], room: number): Choice[][] {
  return runsOf(choices, (choice) => JSON.stringify(optionOf(choice)).length + 1, room, 100);
}

/** Lines of our own mrkdwn, in as many sections as they need. */
export function markdownLines(lines: string[]): Block[] {
  return runsOf(lines, (line) => line.length + 1, MAX_SECTION).map((run) => markdown(run.join('\n')));
}

export function controls(...elements: types.ActionsBlockElement[]): Block {
  return { type: 'actions', elements };
}

/** A whole message that is one sentence which we did not write, such as an error's. */
export function sentence(text: string): { text: string; blocks: Block[] } {
  return { text: notice(text, 1000), blocks: [paragraph(text)] };
}
