/** Merges a thread and its telemetry into one account: the impact, the durations, the cause and the timeline. */
import { counted, formatDuration, formatList } from '../common/format.js';
import { HOUR_MS } from '../common/time-units.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { causeOf } from './cause.js';
import { type Conversation, readConversation } from './conversation.js';
import type { Entry, Line, Measured, Summary, SummaryInput, Telemetry, Thread } from './model.js';
import { Observed } from './observed.js';
import { excerpt, formatMoment } from './wording.js';

/** A thread that starts later than this after the telemetry ends is a review of the incident, not the response to it. */
const RESPONSE_GRACE_MS = HOUR_MS;
const RECOVERY_LAG_MS = 120_000;

function unknown(why: string): Measured {
  return { value: null, text: `Unknown: ${why}`, sources: [] };
}

/** One account of an incident, from its telemetry, its thread, or both. The same input gives the same summary. */
export function summarize({ thread, telemetry, confirmation }: SummaryInput): Summary {
  const observed = telemetry ? new Observed(telemetry.snapshot, telemetry.links) : null;
  const conversation = thread ? readConversation(thread) : null;
  const sharesClock = !thread || !telemetry || isResponse(thread, telemetry);
  const response = sharesClock ? conversation : null;

  // In the order of reading, so that the evidence is numbered that way too.
  const impact = impactOf(observed, conversation);
  const onset = onsetOf(observed);
  const timeToDetect = detectionOf(onset, response?.noticed, whyUndetected(thread, sharesClock));
  const timeToRecover = recoveryOf(onset, observed, response);
  const cause = causeOf(observed, conversation?.cause ?? null, confirmation);
  const timeline = [...(observed?.timeline() ?? []), ...(conversation?.timeline ?? [])].sort((a, b) => a.time - b.time);
  const [deploys, newLogs] = [observed?.deploys() ?? null, observed?.newLogs() ?? null];
  const notes = [...threadNotes(thread, sharesClock), ...telemetryNotes(telemetry, newLogs)];
  return {
    title: titleOf(telemetry, thread),
    notes,
    impact,
    onset,
    timeToDetect,
    timeToRecover,
    cause,
    timeline,
    deploys,
    newLogs,
    actionItems: conversation?.actionItems ?? null,
    evidence: observed?.evidence() ?? [],
  };
}

function isResponse({ messages, isReplay }: Thread, { snapshot, end }: Telemetry): boolean {
  if (isReplay || messages.length === 0) return false;
  return messages[0].time <= end + RESPONSE_GRACE_MS && (messages.at(-1)?.time as number) >= snapshot.start;
}

function titleOf(telemetry?: Telemetry, thread?: Thread): string {
  const first = thread?.messages[0];
  return telemetry ? excerpt(telemetry.title, 120) : first ? `Incident of ${formatMoment(first.time)}` : 'Incident';
}

function impactOf(observed: Observed | null, conversation: Conversation | null): Line {
  const [measured, said] = [observed?.impact(), conversation?.impact];
  if (measured && said) {
    return { text: `${measured.text}. Reported: ${said.text}`, sources: [...measured.sources, ...said.sources] };
  }
  if (said) return { text: `Reported, not measured: ${said.text}`, sources: said.sources };
  return measured ?? unknown(observed ? 'the engine measured none where users call' : 'nobody described it');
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
    ? 'the thread does not open with a report of trouble'
    : 'this thread is not from the time of the incident';
}

function detectionOf(onset: Measured, noticed: Entry | null | undefined, otherwise: string): Measured {
  if (!noticed) return unknown(otherwise);
  const report = `the first report, by ${noticed.who} at ${formatMoment(noticed.time)}`;
  if (onset.value === null)
    return { ...unknown(`there is no onset to set against ${report}`), sources: noticed.sources };
  const value = noticed.time - onset.value;
  if (value < 0) {
    return {
      ...unknown(`${report}, is ${formatDuration(-value)} before the measured onset`),
      sources: noticed.sources,
    };
  }
  return { value, text: `${formatDuration(value)}, from the onset to ${report}`, sources: noticed.sources };
}

function recoveryOf(onset: Measured, observed: Observed | null, response: Conversation | null): Measured {
  const recoveredAt = observed?.snapshot.impact?.recoveredAt ?? null;
  const { noticed, resolved } = response ?? {};
  const allClear = resolved && `the all-clear from ${resolved.who} at ${formatMoment(resolved.time)}`;
  if (observed && onset.value !== null && recoveredAt !== null && recoveredAt >= onset.value) {
    const value = recoveredAt - onset.value;
    return {
      value,
      text: `${formatDuration(value)}, from the onset until the telemetry was back to usual${allClear ? `; see also ${allClear}` : ''}`,
      sources: [...(observed.impact()?.sources ?? []), ...(resolved?.sources ?? [])],
    };
  }
  if (!resolved) {
    const { impact } = observed?.snapshot ?? {};
    const reasons = [
      observed && (impact ? 'the telemetry ends before any recovery' : 'no impact was measured'),
      response && 'no lasting all-clear was found in the thread',
    ];
    return unknown(reasons.filter(Boolean).join(', and '));
  }
  if (observed && outlasts(observed.snapshot, resolved.time)) {
    return { ...unknown(`the telemetry still shows the impact after ${allClear}`), sources: resolved.sources };
  }
  if (onset.value !== null && resolved.time >= onset.value) {
    const value = resolved.time - onset.value;
    return { value, text: `${formatDuration(value)}, from the onset to ${allClear}`, sources: resolved.sources };
  }
  if (!noticed) return { ...unknown(`there is no onset to set against ${allClear}`), sources: resolved.sources };
  const text = `At least ${formatDuration(resolved.time - noticed.time)}, from the first report to ${allClear}`;
  return { value: null, text, sources: [...noticed.sources, ...resolved.sources] };
}

/** The engine calls a recovery only once it has held, so the last stretch of the data contradicts nobody. */
function outlasts({ impact, start, cursor }: Snapshot, allClear: number): boolean {
  return impact?.recoveredAt === null && allClear < cursor - Math.min(RECOVERY_LAG_MS, (cursor - start) / 10);
}

function threadNotes(thread: Thread | undefined, sharesClock: boolean): string[] {
  if (!thread) return [];
  const { messages, complete } = thread;
  const count = counted(messages.length, 'message');
  const notes = [
    complete
      ? `Read the whole thread: ${count}, not counting those from or to faultline.`
      : `Read only the start of the thread, ${count}. Whatever was said later is missing here.`,
  ];
  if (!sharesClock && messages.length > 0) {
    notes.push('The thread is not from the time of the incident, so its messages give no time to detect or recover.');
  }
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
