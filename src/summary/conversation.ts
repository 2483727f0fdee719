/** Turns a thread into the events of a timeline. It only ever quotes, so that a reader can check each one. */
import type { Entry, Thread, ThreadMessage } from './model.js';
import { type Act, actsOf } from './phrases.js';
import { isBlame, splitMessage } from './sentences.js';
import { excerpt, quoted } from './wording.js';

/** Past this a sentence is pasted output, and only its start is judged. */
const LONGEST_SENTENCE = 600;

/** How each act is named in the timeline, and how many are kept: forty people saying "same here" is one fact. */
const ACTS: Record<Act, { kind: string; most: number }> = {
  noticed: { kind: 'Noticed', most: 1 },
  investigating: { kind: 'Investigating', most: 1 },
  impact: { kind: 'Impact reported', most: 3 },
  suspected: { kind: 'Suspected', most: 5 },
  cause: { kind: 'Cause named', most: 5 },
  decided: { kind: 'Decided', most: Infinity },
  'rolling-back': { kind: 'Rolling back', most: Infinity },
  'rolled-back': { kind: 'Rolled back', most: Infinity },
  mitigation: { kind: 'Mitigation', most: Infinity },
  recovering: { kind: 'Recovering', most: 1 },
  resolved: { kind: 'Resolved', most: Infinity },
  ongoing: { kind: 'Not over', most: Infinity },
};

const SIGNS_OF_TROUBLE: Act[] = ['noticed', 'investigating', 'impact', 'ongoing'];
const TOO_LATE: Act[] = ['rolled-back', 'recovering', 'resolved'];

interface Statement {
  acts: Act[];
  sentence: string;
  message: ThreadMessage;
}

/** What a thread says happened. */
export interface Conversation {
  timeline: Entry[];
  actionItems: Entry[];
  /** The first sign that anyone knew. */
  noticed: Entry | null;
  /** The all-clear that nobody took back. */
  resolved: Entry | null;
  /** The last word on each. */
  impact: Entry | null;
  cause: Entry | null;
}

function entryOf({ time, author, url }: ThreadMessage, kind: string, text: string): Entry {
  return { time, kind, who: excerpt(author, 80), text, sources: [{ label: 'message', url }] };
}

function quote(statement: Statement | undefined, act?: Act): Entry | null {
  if (!statement) return null;
  return entryOf(statement.message, ACTS[act ?? statement.acts[0]].kind, quoted(statement.sentence));
}

export function readConversation(thread: Thread): Conversation {
  const statements: Statement[] = [];
  const actionItems = new Map<string, Entry>();
  for (const message of thread.messages) {
    const parts = splitMessage(message.text);
    for (const item of parts.actionItems.map((each) => excerpt(each, LONGEST_SENTENCE))) {
      const key = item.toLowerCase();
      if (!isBlame(item) && !actionItems.has(key)) actionItems.set(key, entryOf(message, 'Action item', item));
    }
    for (const sentence of parts.sentences.map((each) => each.slice(0, LONGEST_SENTENCE))) {
      const acts = isBlame(sentence) ? [] : actsOf(sentence);
      if (acts.length > 0) statements.push({ acts, sentence, message });
    }
  }

  const does = (act: Act) => (statement: Statement) => statement.acts.includes(act);
  // A report of trouble that comes after the response began is not when it was noticed.
  const noticed = statements.find(({ acts }) => acts[0] !== 'suspected' || acts.length > 1);
  const isReport =
    noticed?.acts.some((act) => SIGNS_OF_TROUBLE.includes(act)) && !noticed.acts.some((act) => TOO_LATE.includes(act));
  const sinceLastSetback = statements.slice(statements.findLastIndex(does('ongoing')) + 1);
  return {
    timeline: withOpening(thread, timelineOf(statements, isReport ? noticed : undefined)),
    actionItems: [...actionItems.values()],
    noticed: isReport ? quote(noticed, 'noticed') : null,
    resolved: thread.complete ? quote(sinceLastSetback.find(does('resolved')), 'resolved') : null,
    impact: quote(statements.findLast(does('impact')), 'impact'),
    cause: quote(statements.findLast(does('cause')), 'cause'),
  };
}

/** How a thread began always belongs in its story, whether or not its words were understood. */
function withOpening({ messages: [first], isReplay }: Thread, timeline: Entry[]): Entry[] {
  if (!first || isReplay || timeline[0]?.time === first.time) return timeline;
  const text = first.text.trim() && !isBlame(first.text) ? quoted(first.text) : 'The first message';
  return [entryOf(first, 'Thread opened', text), ...timeline];
}

function timelineOf(statements: Statement[], noticed: Statement | undefined): Entry[] {
  const entries: Entry[] = [];
  const counts = new Map<Act, number>();
  const said = new Set<string>();
  let state: Act | undefined;
  for (const statement of statements) {
    const act = statement === noticed ? 'noticed' : statement.acts[0];
    const words = statement.sentence.toLowerCase();
    const isState = act === 'resolved' || act === 'ongoing';
    // "Still down" and "all clear" are news only when the thread last said the other, or tried something since.
    const isRepeat = isState ? state === act : said.has(words) || (act === 'noticed' && statement !== noticed);
    if (isRepeat || (counts.get(act) ?? 0) >= ACTS[act].most) continue;
    if (isState || (state === 'ongoing' && ACTS[act].most === Infinity)) state = act;
    said.add(words);
    counts.set(act, (counts.get(act) ?? 0) + 1);
    const alsoRolledBack = act !== 'rolled-back' && statement.acts.includes('rolled-back');
    if (alsoRolledBack) entries.push(quote(statement, 'rolled-back') as Entry);
    entries.push(quote(statement, act) as Entry);
  }
  return entries;
}
