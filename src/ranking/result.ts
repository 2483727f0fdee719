/** What a ranking gives: a verdict, and the suspects and facts behind it. All of it is plain JSON. */
import type { TableName } from '../engine/tables.js';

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
