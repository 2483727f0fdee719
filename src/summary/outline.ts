/** The postmortem's sections and their order, shared by Markdown and HTML. */
import { createHash } from 'node:crypto';
import { formatClock } from '../common/format.js';
import type { Citation, Entry, Line, Summary } from './model.js';
import { formatMoment } from './wording.js';

export interface Item extends Line {
  /** Set in bold, before the text. */
  label?: string;
}

export interface Row extends Line {
  time: number;
  /** The cells before the text. */
  cells: string[];
}

export type Section = { heading: string } & (
  | { items: Item[]; checklist?: true }
  | { columns: string[]; rows: Row[] }
  | { sentence: string }
);

export function headlines({ impact, onset, timeToDetect, timeToRecover, cause }: Summary): Required<Item>[] {
  return [
    { label: 'Impact', ...impact },
    { label: cause.confidence === 'unknown' ? 'Cause' : `Cause (${cause.confidence})`, ...cause },
    ...(cause.advice ? [{ label: 'The engine’s advice', text: cause.advice, sources: [] }] : []),
    { label: 'Onset', ...onset },
    { label: 'Time to detect', ...timeToDetect },
    { label: 'Time to recover', ...timeToRecover },
  ];
}

/** What a mark knows an entry by. It stays the same from one draft to the next. */
export function idOf({ id, time, kind, text }: Entry): string {
  return id ?? createHash('sha256').update(`${time} ${kind} ${text}`).digest('hex').slice(0, 16);
}

/** Times of day where every entry is of one day, and dates too where not. */
export function clockFor(entries: Entry[]): (time: number) => string {
  const days = new Set(entries.map(({ time }) => formatMoment(time).slice(0, 10)));
  return days.size > 1 ? (time) => formatMoment(time).replace(' UTC', '') : formatClock;
}

/** A source's address if it is safe to follow: a deploy's comes from imported data, and may be anything. */
export function addressOf({ url }: Citation): string | null {
  if (url === null || /^#e\d+$/.test(url)) return url;
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) return null;
  return new URL(url).href.replace(/[()|\\]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`);
}

export function kindOf({ kind, markedBy }: Entry): string {
  return markedBy ? `${kind} (marked by ${markedBy})` : kind;
}

function table(heading: string, entries: Entry[] | null, none: string, noData: string): Section {
  if (!entries?.length) return { heading, sentence: entries ? none : `Unknown: ${noData}.` };
  const clock = clockFor(entries);
  const hasPeople = entries.some(({ who }) => who !== null);
  return {
    heading,
    columns: ['Time (UTC)', 'Event', ...(hasPeople ? ['From'] : []), 'Detail'],
    rows: entries.map((entry) => ({
      ...entry,
      cells: [clock(entry.time), kindOf(entry), ...(hasPeople ? [entry.who ?? 'telemetry'] : [])],
    })),
  };
}

function actionItems(entries: Entry[] | null): Section {
  const heading = 'Action items';
  if (!entries) return { heading, sentence: 'Unknown: they come from the incident’s thread, and none was read.' };
  if (entries.length === 0) return { heading, sentence: 'I did not find any.' };
  return {
    heading,
    checklist: true,
    items: entries.map((entry) => ({ ...entry, text: `${entry.text} (raised by ${entry.who})` })),
  };
}

export function sectionsOf(summary: Summary): Section[] {
  const { cause } = summary;
  return [
    { heading: 'Summary', items: headlines(summary) },
    {
      heading: 'Cause',
      items: [
        { label: `Confidence: ${cause.confidence}`, text: cause.basis, sources: cause.sources },
        ...cause.support,
      ],
    },
    table('Timeline', summary.timeline, 'I did not find anything to put in it.', ''),
    ...(summary.thread && !summary.deploys && !summary.newLogs
      ? []
      : [
          table('Deploys', summary.deploys, 'None in this period.', 'there is no record of deploys'),
          table(
            'New log messages',
            summary.newLogs,
            'None: every message is of a kind seen in normal times.',
            'there are no logs',
          ),
        ]),
    actionItems(summary.actionItems),
    { heading: 'About this summary', items: summary.notes.map((text) => ({ text, sources: [] })) },
  ];
}

/** What closes a postmortem, so that a message which the draft passed over is still there to be read. */
export function restOfThread({ rest }: Summary): Section[] {
  const clock = clockFor(rest);
  const rows = rest.map((entry) => ({ ...entry, cells: [clock(entry.time), entry.who ?? ''] }));
  return rest.length > 0
    ? [{ heading: 'The rest of the thread', columns: ['Time (UTC)', 'From', 'Message'], rows }]
    : [];
}

/** The last mitigation before the all-clear. One that a person marked outranks the draft's guesses. */
export function fixIn({ timeline }: Summary): string | null {
  const over = timeline.findLast(({ kind }) => kind === 'Resolved')?.time ?? Number.POSITIVE_INFINITY;
  const tried = timeline.filter(({ kind }) => kind === 'Mitigation');
  return (tried.findLast(({ markedBy }) => markedBy) ?? tried.findLast(({ time }) => time <= over))?.text ?? null;
}

/** One entry for each turning point: the last deploy before the onset, the last fix and word, and the first of the rest. */
export function keyMoments({ timeline, onset }: Summary): Entry[] {
  const all = (kind: string): Entry[] => timeline.filter((entry) => entry.kind === kind);
  const picks = [
    all('Deploy').findLast(({ time }) => time <= (onset.value ?? Number.POSITIVE_INFINITY)),
    all('Anomaly').find(({ time }) => time >= (onset.value ?? 0)),
    all('Impact begins')[0],
    all('Noticed')[0],
    all('Mitigation')[0],
    all('Mitigation').at(-1),
    all('Impact ends')[0],
    timeline.findLast(({ kind }) => kind === 'Resolved' || kind === 'Not over'),
  ];
  return timeline.filter((entry) => picks.includes(entry));
}
