/**
 * Turns a thread into the lines of a postmortem. The classifier drafts, and people's marks overrule it. It only ever
 * quotes, so that a reader can check each line.
 */
import { groupBy } from '../common/group-by.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { type Choice, chooseRoles } from './classifier/choose.js';
import { scoreThread } from './classifier/classifier.js';
import { LABELS, type Label, type Scores } from './classifier/labels.js';
import { weighedByTelemetry } from './classifier/telemetry-context.js';
import { type Entry, ROLES, type Role, type Thread, type ThreadMessage } from './model.js';
import { headedRoles, splitActionItems, withoutBlame } from './sentences.js';
import { excerpt, quoted } from './wording.js';

/** Slack cuts a message at this length, so nothing is lost to it. */
const LONGEST_MESSAGE = 40_000;
const LONGEST_QUOTE = 700;
/** There is one of each of these, so a mark takes the place of the draft's choice. */
const SINGLE_ROLES: Label[] = ['first_report', 'impact', 'cause', 'all_clear'];
const NO_SCORES = Object.fromEntries(LABELS.map((label) => [label, 0])) as Scores;

const KINDS: Record<Label, string> = {
  first_report: 'Noticed',
  impact: 'Impact reported',
  cause: 'Cause named',
  mitigation: 'Mitigation',
  all_clear: 'Resolved',
  action_items: 'Action item',
  setback: 'Not over',
};

/** What a thread says happened. */
export interface Conversation {
  /** The `ts` of the messages shown in each role. */
  roles: Record<Role, string[]>;
  timeline: Entry[];
  actionItems: Entry[];
  /** Every message that is not quoted in full elsewhere. */
  rest: Entry[];
  noticed: Entry | null;
  /** The all-clear that nobody took back. */
  resolved: Entry | null;
  impact: Entry | null;
  cause: Entry[];
  hasOmissions: boolean;
}

/** A message, with what must not be shown taken out of it. */
interface Remark extends ThreadMessage {
  headedItems: string[];
  /** Its words apart from those items. */
  prose: string;
  markedBy: Partial<Record<Label, string>>;
  isStruck: boolean;
}

function remarksOf({ messages, marks = [] }: Thread): Remark[] {
  const marksOn = groupBy(marks, ({ id }) => id);
  return messages.map((message) => {
    const text = withoutBlame(message.text.slice(0, LONGEST_MESSAGE));
    const { actionItems, rest } = splitActionItems(text);
    const own = marksOn.get(message.ts) ?? [];
    const isStruck = own.some(({ as }) => as === 'struck');
    const markedBy = isStruck ? {} : Object.fromEntries(own.map(({ as, by }) => [as, excerpt(by, 80)]));
    return { ...message, text, headedItems: actionItems, prose: rest, markedBy, isStruck };
  });
}

function draftOf(remarks: Remark[], { complete }: Thread, snapshot: Snapshot | undefined): Choice {
  const scores = scoreThread(remarks.map((remark) => ({ ...remark, text: remark.prose || remark.text }))).map(
    (own, at): Scores => {
      const remark = remarks[at];
      if (remark.isStruck || Object.keys(remark.markedBy).length > 0) return NO_SCORES;
      const weighed = snapshot ? weighedByTelemetry(own, remark, snapshot) : own;
      return {
        ...(remark.prose ? weighed : NO_SCORES),
        ...Object.fromEntries(headedRoles(remark.prose).map((role) => [role, 1])),
        ...(remark.headedItems.length > 0 && { action_items: 1 }),
        // What was not read may have taken it back.
        ...(!complete && { all_clear: 0 }),
      };
    },
  );
  return chooseRoles(scores);
}

function withMarks(draft: Choice, remarks: Remark[]): Record<Label, Remark[]> {
  const entries = LABELS.map((label) => {
    const isMarked = ({ markedBy }: Remark): boolean => label in markedBy;
    const drafted = new Set(SINGLE_ROLES.includes(label) && remarks.some(isMarked) ? [] : draft[label]);
    return [label, remarks.filter((remark, at) => isMarked(remark) || drafted.has(at))];
  });
  return Object.fromEntries(entries);
}

function entryOf({ ts, time, author, url }: Remark, kind: string, text: string): Entry {
  return { id: ts, time, kind, who: excerpt(author, 80), text, sources: [{ label: 'message', url }] };
}

function quote(remark: Remark, label: Label, text = quoted(remark.text, LONGEST_QUOTE)): Entry {
  return { ...entryOf(remark, KINDS[label], text), markedBy: remark.markedBy[label] };
}

/** `snapshot` is the telemetry, if it is on the thread's clock. */
export function readConversation(thread: Thread, snapshot?: Snapshot): Conversation {
  const remarks = remarksOf(thread);
  const shown = withMarks(draftOf(remarks, thread, snapshot), remarks);
  const quotes = (label: Label): Entry[] => shown[label].map((remark) => quote(remark, label));
  const events = LABELS.filter((label) => label !== 'action_items');
  const quotedWhole = new Set([
    ...events.flatMap((label) => shown[label]),
    ...shown.action_items.filter(({ headedItems, prose }) => headedItems.length === 0 || !prose),
  ]);
  return {
    roles: Object.fromEntries(ROLES.map((role) => [role, shown[role].map(({ ts }) => ts)])) as Conversation['roles'],
    timeline: events.flatMap(quotes),
    actionItems: shown.action_items.flatMap((remark) =>
      remark.headedItems.length > 0
        ? remark.headedItems.map((item) => quote(remark, 'action_items', excerpt(item, LONGEST_QUOTE)))
        : quote(remark, 'action_items'),
    ),
    rest: remarks
      .filter((remark) => !quotedWhole.has(remark) || remark.text.length > LONGEST_QUOTE)
      .map((remark) => entryOf(remark, 'Message', excerpt(remark.text, LONGEST_MESSAGE) || '(no text)')),
    noticed: quotes('first_report')[0] ?? null,
    resolved: quotes('all_clear').at(-1) ?? null,
    impact: quotes('impact').at(-1) ?? null,
    cause: quotes('cause'),
    hasOmissions: remarks.some(({ text }, at) => text !== thread.messages[at].text),
  };
}
