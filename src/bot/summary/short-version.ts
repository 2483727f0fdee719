/** The part of a summary that fits in a message. People's words go in plain text, and only our links in mrkdwn. */
import type { Entry, Source, Summary } from '../../summary/model.js';
import { addressOf, clockFor, headlines, keyMoments } from '../../summary/outline.js';
import { type Block, escapeText, header, notice, plain, smallPrint } from '../blocks.js';

const MOST_ACTION_ITEMS = 3;
const LONGEST_ADDRESS = 200;

/** Evidence is named by its number in the attached postmortem, as Slack cannot link into a file. */
function citation(source: Source): string | null {
  const address = addressOf(source);
  if (address?.startsWith('#')) return source.label;
  return address && address.length <= LONGEST_ADDRESS ? `<${escapeText(address)}|${source.label}>` : null;
}

function words(text: string, most: number): Block {
  return { type: 'section', text: plain(text, most) };
}

function entryLine(lead: string, { who, text, sources }: Entry): Block {
  const ours = [lead, citation(sources[0])]
    .filter(Boolean)
    .map((part) => ({ type: 'mrkdwn' as const, text: `${part}`, verbatim: true }));
  return { type: 'context', elements: [ours[0], plain(who ? `${who}: ${text}` : text, 180), ...ours.slice(1)] };
}

function heading(title: string, shown: number, all: number): Block[] {
  return [
    { type: 'divider' },
    smallPrint(`*${title}*`, shown < all && `${shown} of ${all}; the postmortem has the rest`),
  ];
}

export function shortVersion(summary: Summary): { text: string; blocks: Block[] } {
  const { title, cause, timeline, notes } = summary;
  const moments = keyMoments(summary);
  const clock = clockFor(moments);
  const actionItems = summary.actionItems ?? [];
  const shownItems = actionItems.slice(0, MOST_ACTION_ITEMS);
  const blocks: Block[] = [
    header(`Summary: ${title}`),
    ...headlines(summary).flatMap(({ label, text, sources }) => [
      smallPrint(`*${label}*`, ...sources.slice(0, 2).map(citation)),
      words(text, 360),
    ]),
    { type: 'context', elements: [plain(cause.basis, 300)] },
    ...(moments.length > 0 ? heading('Timeline (UTC)', moments.length, timeline.length) : []),
    ...moments.map((entry) => entryLine(`${clock(entry.time)} *${entry.kind}*`, entry)),
    ...(actionItems.length > 0 ? heading('Action items', shownItems.length, actionItems.length) : []),
    ...shownItems.map((entry) => entryLine('•', entry)),
    { type: 'divider' },
    { type: 'context', elements: [plain(notes.join(' '), 600)] },
  ];
  return { text: notice(`Summary: ${title}`), blocks };
}
