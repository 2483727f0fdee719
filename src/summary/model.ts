/** What goes into a summary and what comes out. All of it is plain data, since it passes between bot and worker. */
import type { LinkTemplates } from '../snapshot/links.js';
import type { Snapshot } from '../snapshot/snapshot.js';

/** What a message can be to a postmortem. The names are those of `report --json`. */
export const ROLES = ['first_report', 'impact', 'cause', 'mitigation', 'all_clear', 'action_items'] as const;

export type Role = (typeof ROLES)[number];

/** A person's word on a message or, to strike it, on any line of the timeline. */
export interface Mark {
  /** A message's `ts`, or an entry's `id`. */
  id: string;
  as: Role | 'struck';
  by: string;
}

/** The parts that a person may write in place of the draft's. */
export type OwnWords = Partial<Record<'title' | 'impact' | 'cause', { text: string; by: string }>>;

/** One message from a person or another app, as plain text. */
export interface ThreadMessage {
  /** Slack's id for it, and that of the message under which it was posted. */
  ts: string;
  threadTs?: string;
  time: number;
  author: string;
  isApp: boolean;
  text: string;
  url: string | null;
}

export interface Thread {
  /** Oldest first. */
  messages: ThreadMessage[];
  /** False when only a part could be read. */
  complete: boolean;
  /** A replay's thread is never on the incident's clock, however soon after the incident it runs. */
  isReplay: boolean;
  /** Set when this is a whole channel between two times, and not one thread. */
  period?: { from: number; to: number };
  marks?: Mark[];
  ownWords?: OwnWords;
}

export interface Telemetry {
  title: string;
  alert?: string;
  synthetic?: boolean;
  /** Where the incident's data ends. The snapshot's cursor may be earlier. */
  end: number;
  snapshot: Snapshot;
  links?: LinkTemplates;
}

/** The answer as a person gave it. */
export interface Confirmation {
  service: string;
  by: string | null;
  url: string | null;
}

export interface SummaryInput {
  thread?: Thread;
  telemetry?: Telemetry;
  confirmation?: Confirmation;
}

/** Where a line comes from: a message, a deploy's page, or an entry of `Summary.evidence`, whose `url` is `#id`. */
export interface Citation {
  label: string;
  url: string | null;
}

/** Plain text, to be escaped by whoever shows it. */
export interface Line {
  text: string;
  sources: Citation[];
}

/** A time or a duration in milliseconds. Where it is null, the line says why. */
export interface Measured extends Line {
  value: number | null;
}

export interface Duration extends Measured {
  /** It rests only on telemetry and on messages that a person marked. */
  confirmed: boolean;
}

export interface Entry extends Line {
  /** The `ts` of the message that it quotes. `idOf` gives one for telemetry too. */
  id?: string;
  time: number;
  /** Such as `Deploy` or `Mitigation`. */
  kind: string;
  /** Null for what the telemetry shows. */
  who: string | null;
  /** Who marked the message as this kind. Without it, the kind of a message is the classifier's guess. */
  markedBy?: string;
}

/** A measurement that lines rest on. Its sources open it in the team's own tools. */
export interface Evidence extends Line {
  id: string;
  details: [name: string, value: string][];
}

export interface Cause extends Line {
  confidence: 'confirmed' | 'likely' | 'uncertain' | 'unknown';
  /** What the confidence rests on. */
  basis: string;
  support: Line[];
  /** What the engine would do about it. */
  advice: string | null;
}

export interface Summary {
  title: string;
  /** What was read, and what a reader must know before trusting the rest. */
  notes: string[];
  impact: Line;
  onset: Measured;
  timeToDetect: Duration;
  timeToRecover: Duration;
  cause: Cause;
  timeline: Entry[];
  /** Null where there is no such data, which is not the same as there having been none. */
  deploys: Entry[] | null;
  newLogs: Entry[] | null;
  actionItems: Entry[] | null;
  evidence: Evidence[];
  /** The `ts` of the messages shown in each role, or null with no thread. */
  thread: Record<Role, string[]> | null;
  /** The messages that no other part quotes in full. */
  rest: Entry[];
}
