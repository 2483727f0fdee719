/** The one account of an incident from which every message, chart and report is drawn. */

import type { DeploymentEvent } from '../engine/state.js';
import type { TableName } from '../engine/tables.js';
import type { Call } from '../engine/traces/call-graph.js';
import type { Diagnosis, EpisodeSummary, Impact, Suspect, Verdict } from '../ranking/result.js';

/** Everything that the engine knows at one cursor, as plain JSON. Lists with no stated order are sorted by name. */
export interface Snapshot {
  start: number;
  cursor: number;
  /** Signals with at least one event by the cursor, and the others. */
  signals: { present: TableName[]; missing: TableName[] };
  verdict: Verdict;
  /** Null where nobody is named. */
  diagnosis: Diagnosis | null;
  /** Oldest first. The verdict is on the one that is still going on, or else the worst. */
  episodes: EpisodeSummary[];
  /** When things went wrong, or null while nothing has. */
  onset: number | null;
  /** Every service, best suspect first. */
  ranking: Suspect[];
  /** The rest are observations: they are the same whichever scorer ranks. */
  heatmap: Heatmap;
  calls: Call[];
  /** Oldest first. */
  deployments: Deployment[];
  /** Log templates and exceptions that normal times did not have, oldest first. */
  newLogs: NewLog[];
  impact: Impact | null;
  runtime: Runtime;
}

/** Column `i` is the tumbling window that starts at `start + i * windowMs`; windows are aligned to the epoch. */
export interface Heatmap {
  start: number;
  windowMs: number;
  /** Columns from this one on are still open: the watermark has not passed them. */
  firstOpen: number;
  /** Columns that an event revised after they had closed. */
  revised: number[];
  rows: HeatmapRow[];
}

/** The measure in which a service strayed furthest. For a healthy one, its p99 span latency, or else a metric. */
export interface HeatmapRow {
  service: string;
  measure: string;
  unit: string;
  usual: number | null;
  /** One per column; null is a gap. */
  values: (number | null)[];
  /** How far each value is from usual, in spreads: under 3 is ordinary, over 10 is severe. Null where unknown. */
  deviations: (number | null)[];
}

export interface Deployment extends Omit<DeploymentEvent, 'service'> {
  service: string;
  /** The left interval join: when the same service went wrong soon afterwards, or null if it did not. */
  anomalyAt: number | null;
}

export interface NewLog {
  service: string;
  template: string;
  example: string;
  firstSeen: number;
  count: number;
  isError: boolean;
  /** Set where the lines hold a stack trace. */
  exception: { fingerprint: string; type: string } | null;
}

export interface Runtime {
  /** Events known by the cursor, `baseline/` apart. */
  events: Record<TableName, number>;
  /** Events that came too late to change anything. */
  late: number;
  /** Events that changed a window that had closed. */
  revised: number;
  /** Spans seen twice, and counted once. */
  duplicates: number;
  /** Traces still waiting for more spans. */
  openTraces: number;
  /** The lowest watermark among partitions that are not idle. */
  watermark: number | null;
  partitions: PartitionStatus[];
}

export interface PartitionStatus {
  signal: TableName;
  service: string;
  instance: string | null;
  watermark: number;
  allowanceMs: number;
  idle: boolean;
  late: number;
  revised: number;
}
