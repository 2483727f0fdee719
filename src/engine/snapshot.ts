import type { TableName } from './tables.js';

/** Everything that the engine knows at one cursor, as plain JSON. Lists with no stated order are sorted by name. */
export interface Snapshot {
  start: number;
  cursor: number;
  /** Signals with at least one event by the cursor, and the others. */
  signals: { present: TableName[]; missing: TableName[] };
  verdict: Verdict;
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

export const SCORER_NAMES = ['default', 'classic'] as const;
export type ScorerName = (typeof SCORER_NAMES)[number];

export type VerdictKind = 'culprit' | 'too-close' | 'nothing-abnormal' | 'not-enough-data';

export type FaultKind = 'cpu' | 'memory' | 'disk' | 'network' | 'latency' | 'errors' | 'behaviour' | 'deploy' | 'other';

export interface Verdict {
  kind: VerdictKind;
  /** The culprit alone, or those that are too close, best first. Otherwise empty. */
  contenders: string[];
  /** The leader's likely kind of fault. */
  fault: FaultKind | null;
  /** The verdict as one plain sentence. */
  summary: string;
  /** Why the runner-up lost, what would tell the contenders apart, or what data is lacking. */
  reason: string | null;
}

export interface Suspect {
  service: string;
  /** The sum of `parts`. */
  score: number;
  /** Named parts, in the same order for every service. Penalties are negative. */
  parts: Record<string, number>;
  /** `abnormal`: its own evidence is strong. `affected`: it went wrong too, but far less, or because of another. */
  state: 'abnormal' | 'affected' | 'healthy' | 'no-data';
  /** When it first went wrong. */
  since: number | null;
  /** True for a database or queue seen only in its callers' spans. */
  inferred: boolean;
  /** What the parts rest on, strongest first. */
  facts: Fact[];
}

export interface Fact {
  /** The key in `parts` that this supports. */
  part: string;
  signal: TableName;
  /** What was measured: a metric's name, or a phrase such as `self time of GET /cart`. */
  measure: string;
  time: number;
  value: number;
  usual: number | null;
  /** Of `value` and `usual`; see `formatValue`. */
  unit: string;
  /** A plain sentence with units and no full stop, such as `cart CPU 94%, usually 6%`. */
  text: string;
  /** Other services that the fact involves, such as the callers that suffered. At most 50. */
  related: string[];
  instance?: string;
  /** An example of the abnormal behaviour. */
  traceId?: string;
  /** A normal trace of the same operation, from before the onset or from `baseline/`. */
  usualTraceId?: string;
  logLine?: string;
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

export interface Call {
  caller: string;
  callee: string;
  /** Both are 0 for a call known only from `incident.json`. */
  count: number;
  errors: number;
}

export interface Deployment {
  time: number;
  service: string;
  version: string;
  instance: string | null;
  author: string | null;
  url: string | null;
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

/** What users felt: the worst latency, error or traffic change at a service that nothing else calls. */
export interface Impact {
  service: string;
  fact: Fact;
  since: number;
  /** When it was back to usual for good, or null if it is not by the cursor. */
  recoveredAt: number | null;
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
