/** Merges a thread and its telemetry into one account: the impact, the durations, the cause and the timeline. */
import { counted, formatDuration, formatList } from '../common/format.js';
import { causeOf } from './cause.js';
import { type Conversation, readConversation } from './conversation.js';
import { timeToDetect, timeToRecover, unknown } from './durations.js';
import type { Entry, Line, Measured, Summary, SummaryInput, Telemetry, Thread } from './model.js';
import { Observed } from './observed.js';
import { idOf } from './outline.js';
import { excerpt, formatMoment, quoted } from './wording.js';

/** A thread that starts later than this after the telemetry ends is a review of the incident, not the response to it. */
const RESPONSE_GRACE_MS = 3_600_000;

/** One account of an incident, from its telemetry, its thread, or both. The same input gives the same summary. */
export function summarize({ thread, telemetry, confirmation }: SummaryInput): Summary {
  const observed = telemetry ? new Observed(telemetry.snapshot, telemetry.links) : null;
  const sharesClock = !thread || !telemetry || isResponse(thread, telemetry);
  const conversation = thread ? readConversation(thread, sharesClock ? telemetry?.snapshot : undefined) : null;
  const response = sharesClock ? conversation : null;
  const struck = new Set(thread?.marks?.filter(({ as }) => as === 'struck').map(({ id }) => id));
  const stands = (entry: Entry): boolean => !struck.has(idOf(entry));

  // In the order of reading, so that the evidence is numbered that way too.
  const impact = impactOf(observed, conversation, thread);
  const onset = onsetOf(observed);
  const detection = timeToDetect(onset, response?.noticed, whyUndetected(thread, sharesClock));
  const recovery = timeToRecover(onset, observed, response);
  const cause = causeOf(observed, { said: conversation?.cause, written: thread?.ownWords?.cause, confirmation });
  const timeline = [...(observed?.timeline() ?? []), ...(conversation?.timeline ?? [])];
  const [deploys, newLogs] = [observed?.deploys() ?? null, observed?.newLogs() ?? null];
  return {
    title: titleOf(telemetry, thread),
    notes: [
      ...(thread && conversation ? threadNotes(thread, conversation, sharesClock) : []),
      ...telemetryNotes(telemetry, newLogs),
    ],
    impact,
    onset,
    timeToDetect: detection,
    timeToRecover: recovery,
    cause,
    timeline: timeline.filter(stands).sort((a, b) => a.time - b.time),
    deploys,
    newLogs,
    actionItems: conversation?.actionItems ?? null,
    evidence: observed?.evidence() ?? [],
    thread: conversation?.roles ?? null,
    rest: conversation?.rest ?? [],
  };
}

function isResponse({ messages, isReplay }: Thread, { snapshot, end }: Telemetry): boolean {
  if (isReplay || messages.length === 0) return false;
  return messages[0].time <= end + RESPONSE_GRACE_MS && (messages.at(-1)?.time as number) >= snapshot.start;
}

function titleOf(telemetry?: Telemetry, thread?: Thread): string {
  const first = thread?.messages[0];
  const given = thread?.ownWords?.title?.text ?? telemetry?.title;
  return given ? excerpt(given, 120) : first ? `Incident of ${formatMoment(first.time)}` : 'Incident';
}

function impactOf(observed: Observed | null, conversation: Conversation | null, thread?: Thread): Line {
  const [measured, said, written] = [observed?.impact(), conversation?.impact, thread?.ownWords?.impact];
  if (written) {
    const text = `${quoted(written.text, 2000)} (written by ${excerpt(written.by, 80)})`;
    return { text: measured ? `${text}. Measured: ${measured.text}` : text, sources: measured?.sources ?? [] };
  }
  if (measured && said) {
    return { text: `${measured.text}. Reported: ${said.text}`, sources: [...measured.sources, ...said.sources] };
  }
  if (said) return { text: `Reported, not measured: ${said.text}`, sources: said.sources };
  if (measured) return measured;
  const unmeasured = observed?.snapshot.diagnosis?.harm;
  if (observed && unmeasured) return { text: unmeasured, sources: observed.rankingSources() };
  const reasons = [
    observed && 'the engine measured none where users call',
    thread && 'I did not find it in the thread',
  ];
  return { text: `Unknown: ${reasons.filter(Boolean).join(', and ')}`, sources: [] };
}

function onsetOf(observed: Observed | null): Measured {
  if (!observed) return unknown('no telemetry is linked');
  const { onset } = observed.snapshot;
  if (onset === null) return unknown('the telemetry shows no onset');
  return { value: onset, text: formatMoment(onset), sources: observed.onsetSources(onset) };
}

function whyUndetected(thread: Thread | undefined, sharesClock: boolean): string {
  if (!thread) return 'telemetry does not show when people noticed';
  return sharesClock
    ? 'I did not find the first report of trouble'
    : 'this thread is not from the time of the incident';
}

function threadNotes(thread: Thread, conversation: Conversation, sharesClock: boolean): string[] {
  const { messages, complete, period } = thread;
  const count = counted(messages.length, 'message');
  const whole = period
    ? `the channel from ${formatMoment(period.from)} to ${formatMoment(period.to)}`
    : 'the whole thread';
  const notes = [
    complete
      ? `Read ${whole}: ${count}, not counting those from or to faultline.`
      : period
        ? `Read only part of ${whole}, ${count}. The others are missing here.`
        : `Read only the start of the thread, ${count}. Whatever was said later is missing here.`,
  ];
  if (messages.length === 0) return notes;
  notes.push('This is a draft. I chose the messages that nobody has marked, and may have chosen wrongly.');
  if (!sharesClock) {
    notes.push('The thread is not from the time of the incident, so its messages give no time to detect or recover.');
  }
  if (conversation.hasOmissions) notes.push('Words that blame a person are left out, and shown as […].');
  return notes;
}

function telemetryNotes(telemetry: Telemetry | undefined, shownLogs: Entry[] | null): string[] {
  if (!telemetry) return ['No incident is linked, so nothing here was measured.'];
  const { start, cursor, signals, newLogs } = telemetry.snapshot;
  const kinds = formatList(signals.present) || 'no events';
  const lacking =
    signals.missing.length > 0 ? ` It has no ${formatList(signals.missing).replace(' and ', ' or ')}.` : '';
  const notes = [`Telemetry: ${kinds} from ${formatMoment(start)} to ${formatMoment(cursor)}.${lacking}`];
  if (cursor < telemetry.end)
    notes.push(`The last ${formatDuration(telemetry.end - cursor)} of the incident is not counted.`);
  if (telemetry.alert) notes.push(`The alert said: ${excerpt(telemetry.alert)}`);
  if (shownLogs && shownLogs.length < newLogs.length) {
    notes.push(`${shownLogs.length} of ${newLogs.length} new log messages are listed, errors first.`);
  }
  if (telemetry.synthetic) notes.push('This incident is synthetic.');
  return notes;
}
