/** What goes into a summary and what comes out. All of it is plain data, since it passes between bot and worker. */
import type { LinkTemplates } from '../snapshot/links.js';
import type { Snapshot } from '../snapshot/snapshot.js';

/** One message from a person or another app, as plain text. */
export interface ThreadMessage {
  time: number;
  author: string;
  text: string;
  url: string | null;
}

export interface Thread {
  /** Oldest first. */
  messages: ThreadMessage[];
  /** False when only the first part could be read. */
  complete: boolean;
  /** A replay's thread is never on the incident's clock, however soon after the incident it runs. */
  isReplay: boolean;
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

export interface Entry extends Line {
  time: number;
  /** Such as `Deploy` or `Rolled back`. */
  kind: string;
  /** Null for what the telemetry shows. */
  who: string | null;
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
}

export interface Summary {
  title: string;
  /** What was read, and what a reader must know before trusting the rest. */
  notes: string[];
  impact: Line;
  onset: Measured;
  timeToDetect: Measured;
  timeToRecover: Measured;
  cause: Cause;
  timeline: Entry[];
  /** Null where there is no such data, which is not the same as there having been none. */
  deploys: Entry[] | null;
  newLogs: Entry[] | null;
  actionItems: Entry[] | null;
  evidence: Evidence[];
}
