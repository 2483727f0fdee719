/** What a ranking gives: a verdict, and the suspects and facts behind it. All of it is plain JSON. */
import type { SuspectKind } from '../engine/peers.js';
import type { TableName } from '../engine/tables.js';

export const SCORER_NAMES = ['default', 'classic'] as const;
export type ScorerName = (typeof SCORER_NAMES)[number];

export type VerdictKind = 'culprit' | 'too-close' | 'nothing-abnormal' | 'not-enough-data';

export type FaultKind =
  | 'cpu'
  | 'memory'
  | 'disk'
  | 'network'
  | 'latency'
  | 'errors'
  | 'behaviour'
  | 'deploy'
  | 'crash'
  | 'pool'
  | 'backlog'
  | 'surge'
  | 'host'
  | 'other';

export interface Verdict {
  kind: VerdictKind;
  /** The culprit, the culprits of faults that overlap, or those that are too close, best first. Otherwise empty. */
  contenders: string[];
  /** The leader's likely kind of fault. */
  fault: FaultKind | null;
  /** The verdict as one plain sentence. */
  summary: string;
  /** Why the runner-up lost, what would tell the contenders apart, or what data is lacking. */
  reason: string | null;
  /** What else a reader should know, such as a clock that is off or a rise in traffic. */
  notes: string[];
}

/** Three short texts, each resting on the facts of the suspects that they name. */
export interface Diagnosis {
  /** Who is hurt, and how much. */
  harm: string;
  /** What broke. */
  what: string;
  /** What to do. faultline advises, and never acts. */
  next: string;
}

/** A stretch of harm. */
export interface EpisodeSummary {
  start: number;
  /** Null while it goes on. */
  end: number | null;
  /** Empty where the cause is not known. */
  culprits: string[];
  /** What people felt. */
  harm: string;
  /** It is the one that the verdict is on. */
  isJudged: boolean;
}

/** What users felt: the gravest harm at the services nearest to them. */
export interface Impact {
  service: string;
  fact: Fact;
  /** The whole of it as a clause, with slowness beside failures where there were both. */
  text: string;
  since: number;
  /** When it was back to usual for good, or null if it is not by the cursor. */
  recoveredAt: number | null;
}

export interface Suspect {
  service: string;
  kind: SuspectKind;
  /** The sum of `parts`. */
  score: number;
  /** Named parts, in the same order for every service. Penalties are negative. */
  parts: Record<string, number>;
  /** `abnormal`: the verdict names it. `affected`: it suffered too, but is not the cause. */
  state: 'abnormal' | 'affected' | 'healthy' | 'no-data';
  /** When it first went wrong. */
  since: number | null;
  /** The gravest harm that shows at it, whoever caused that. */
  harm: Fact | null;
  /** True for a database or queue seen only in its callers' spans. */
  inferred: boolean;
  /** What the parts rest on, strongest first. */
  facts: Fact[];
  /** For one that the verdict names: its own part of the diagnosis, and the facts that this rests on. */
  explanation?: Pick<Diagnosis, 'what' | 'next'> & { facts: Fact[] };
}

export interface Fact {
  /** The key in `parts` that this supports, or else `harm` or `diagnosis`. */
  part: string;
  signal: TableName;
  /** What was measured: a metric's name, or a phrase such as `self time of GET /cart`. */
  measure: string;
  /** `value` is the level over the stretch from `time` to `until`, which is null while that goes on. */
  time: number;
  until: number | null;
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
  /** A deploy's own page, as the data gave it. */
  url?: string;
}

export const SYMPTOM_KINDS = ['latency', 'errors'] as const;

/** Where and how the trouble was noticed. */
export interface Symptom {
  service: string;
  kind?: (typeof SYMPTOM_KINDS)[number];
}
