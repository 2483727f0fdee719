/** The part of a summary that fits in a message. People's words never go in mrkdwn. */
import { formatClock } from '../../common/format.js';
import { splitQuoted } from '../../ranking/wording.js';
import type { Citation, Entry, Summary } from '../../summary/model.js';
import { addressOf, clockFor, headlines, idOf, keyMoments } from '../../summary/outline.js';
import { excerpt } from '../../summary/wording.js';
import {
  type Block,
  controls,
  escapeText,
  header,
  MAX_MESSAGE,
  menu,
  menuRuns,
  notice,
  plain,
  prose,
  smallPrint,
  smallProse,
} from '../blocks.js';
import { MARK_KINDS, MARKS } from './slack-messages.js';

const MAX_ACTION_ITEMS = 3;
const LONGEST_ENTRY = 180;
/** With a link on every line, longer ones could take the message past Slack's limit. */
const LONGEST_LINK = 250;

function linkTo(source: Citation): string | null {
  const address = addressOf(source);
  if (!address || address.startsWith('#')) return null;
  const link = `<${escapeText(address)}|${source.label}>`;
  return link.length <= LONGEST_LINK ? link : null;
}

/**
 * Links to where a line comes from: its message, its deploy's page, or its evidence in the team's own tools. Slack
 * cannot link into a file, so evidence that opens nowhere else is named by its number in the postmortem.
 */
function citations({ evidence }: Summary, sources: Citation[]): string[] {
  const cited = sources.map((source) => {
    const found = evidence.find(({ id }) => id === source.label);
    const link = (found?.sources ?? [source]).map(linkTo).find(Boolean);
    return { link, number: found && `${found.id} in the postmortem` };
  });
  return [
    ...cited.flatMap(({ link }) => link ?? []),
    ...cited.flatMap(({ link, number }) => (link ? [] : (number ?? []))),
  ];
}

function entryLine(summary: Summary, lead: string, { who, text, sources }: Entry): Block {
  const ours = [lead, citations(summary, sources)[0]]
    .filter(Boolean)
    .map((part) => ({ type: 'mrkdwn' as const, text: `${part}`, verbatim: true }));
  return {
    type: 'context',
    elements: [
      ours[0],
      ...(who ? [plain(`${who}: ${text}`, LONGEST_ENTRY)] : smallProse(text, LONGEST_ENTRY)),
      ...ours.slice(1),
    ],
  };
}

function heading(title: string, shown: number, all: number): Block[] {
  return [
    { type: 'divider' },
    smallPrint(`*${title}*`, shown < all && `${shown} of ${all}; the postmortem has the rest`),
  ];
}

/** How to correct the draft, and a menu of as many of its lines as there is room for. */
function corrections({ timeline, actionItems }: Summary, room: number): Block[] {
  const legend = MARK_KINDS.map((as) => `:${MARKS[as].emoji}: ${MARKS[as].name.toLowerCase()}`).join('  ');
  const help = smallPrint(
    `To correct this, react to a message: ${legend}`,
    'or tell me the `title`, `impact` or `cause`',
  );
  const lines = new Map([...timeline, ...(actionItems ?? [])].map((entry) => [idOf(entry), entry]));
  const choices = [...lines].map(([id, { time, kind, text }]) => ({
    label: excerpt(`${formatClock(time)} ${kind}: ${splitQuoted(text).join('')}`, 60),
    value: `struck ${id}`,
  }));
  const [fitting] = menuRuns(choices, room - JSON.stringify(help).length);
  return fitting ? [help, controls(menu('Strike a line', 'mark:line', fitting))] : [help];
}

export function shortVersion(summary: Summary): { text: string; blocks: Block[] } {
  const { title, cause, timeline, notes } = summary;
  const moments = keyMoments(summary);
  const clock = clockFor(moments);
  const actionItems = summary.actionItems ?? [];
  const shownItems = actionItems.slice(0, MAX_ACTION_ITEMS);
  const blocks: Block[] = [
    header(`Summary: ${title}`),
    ...headlines(summary).flatMap(({ label, text, sources }) => [
      smallPrint(`*${label}*`, ...citations(summary, sources).slice(0, 2)),
      prose([text], label.startsWith('Cause') ? 900 : 450),
    ]),
    { type: 'context', elements: [plain(cause.basis, 300)] },
    ...(moments.length > 0 ? heading('Timeline (UTC)', moments.length, timeline.length) : []),
    ...moments.map((entry) =>
      entryLine(summary, `${clock(entry.time)} *${entry.kind}*${entry.markedBy ? ' ✓' : ''}`, entry),
    ),
    ...(actionItems.length > 0 ? heading('Action items', shownItems.length, actionItems.length) : []),
    ...shownItems.map((entry) => entryLine(summary, '•', entry)),
    { type: 'divider' },
    { type: 'context', elements: [plain(notes.join(' '), 600)] },
  ];
  if (summary.thread) blocks.push(...corrections(summary, MAX_MESSAGE - JSON.stringify(blocks).length));
  return { text: notice(`Summary: ${title}`), blocks };
}
