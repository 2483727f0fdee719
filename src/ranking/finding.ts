/** A finding is something odd about one service. Findings say what a fault is, and order the suspects where harm cannot be seen. */

import { compareText } from '../common/compare-text.js';
import { STRIDE } from '../engine/series/layout.js';
import type { Series } from '../engine/series/series.js';
import type { Instance } from '../engine/state.js';

import type { Fact, FaultKind } from './result.js';

/** The parts of the default score that rest on a service's own telemetry. */
export const EVIDENCE_PARTS = [
  'anomaly',
  'self_time',
  'network',
  'errors',
  'behaviour',
  'logs',
  'instances',
  'silence',
] as const;
export type EvidencePart = (typeof EVIDENCE_PARTS)[number];

/** One thing that is abnormal about one service. */
export interface Finding {
  service: number;
  part: EvidencePart;
  fault: FaultKind;
  /** The log of how far it strayed, weighted by how much that kind of thing says, and by how sure we are. Above 0. */
  strength: number;
  /** Callers inherit slowness and errors, and callees inherit a change in traffic, so trouble on that side may explain it away. */
  explainedBy: 'callees' | 'callers' | null;
  since: number;
  until: number | null;
  /** The change came at most this long before `since`, which is when it was first seen. */
  vagueness: number;
  /** It was already so at the first sample. */
  fromStart: boolean;
  fact: Omit<Fact, 'part'>;
  /** It is the less likely end of a call that went wrong, so it explains nothing else. */
  bystander?: boolean;
  /** For the heatmap, which draws only one finding of each service. */
  plot?: () => Plot;
}

/** The windows that a finding was found in, laid out as in a Series. */
export interface Plot {
  windows: readonly number[];
  /** For a new instance, the same on the older ones, which show the time before it started. */
  before?: readonly number[];
  logarithmic: boolean;
  spread: number;
  /** Draws how often the events come, and not their level. */
  rate?: { unit: '/s' | '/min'; usual: number };
}

/** A finding this strong makes its service count as having gone wrong. */
export const TROUBLE = 1;

/** Weaker than this, a shift is not worth putting into words. */
export const NEGLIGIBLE = 0.05;

/** A fact names no more other services than this. */
const MAX_RELATED = 50;

/** How many of the services pass a test, and the names of the first of them, for `Fact.related`. */
export function relatedAmong<Named extends { name: string }>(
  services: readonly Named[],
  test: (service: Named) => boolean,
): { count: number; related: string[] } {
  const related: string[] = [];
  let count = 0;
  for (const service of services) if (test(service) && count++ < MAX_RELATED) related.push(service.name);
  return { count, related };
}

export function isResourceFault({ fault }: Finding): boolean {
  return fault === 'cpu' || fault === 'memory' || fault === 'disk';
}

/** A service that is short of a resource, or has gone silent. */
export function isSickness(finding: Finding): boolean {
  return finding.part === 'silence' || (isResourceFault(finding) && finding.strength >= TROUBLE / 2);
}

type Stretch = Pick<Finding, 'since' | 'until'> & { vagueness?: number };

export function overlap(a: Stretch, b: Stretch): boolean {
  return a.since - (a.vagueness ?? 0) <= (b.until ?? Infinity) && b.since - (b.vagueness ?? 0) <= (a.until ?? Infinity);
}

/** Strengths that differ only in their last bits, such as one metric's in two units, count as equal. */
export function strongestFirst(a: Finding, b: Finding): number {
  return (
    Math.round(1e6 * b.strength) - Math.round(1e6 * a.strength) ||
    compareText(a.fact.text, b.fact.text) ||
    a.since - b.since
  );
}

/** Of findings that come strongest first: the strongest, or one nearly as strong that clearly began before and runs into it. */
export function firstOfTheStrong(findings: readonly Finding[]): Finding | undefined {
  const [strongest] = findings;
  if (!strongest) return undefined;
  const strong = findings.filter(
    (finding) => finding.strength >= strongest.strength / 2.5 && overlap(finding, strongest),
  );
  const seen = strong.filter(({ fromStart }) => !fromStart);
  return (seen.length > 0 ? seen : strong).reduce((first, finding) =>
    finding.since < first.since - first.vagueness ? finding : first,
  );
}

/** How a fact's sentence ends. */
export function comparedWith(usual: string, againstSiblings = false): string {
  return againstSiblings ? `against ${usual} on its other instances` : `usually ${usual}`;
}

/** The fields of a fact that name the instance, if there is one. */
export function instanceField({ name }: Instance): Pick<Fact, 'instance'> {
  return name === null ? {} : { instance: name };
}

/** The fields of a fact that point at example traces. */
export function examplesOf(
  series: Series,
  since: number,
  until: number | null,
  usualFrom: Series = series,
): Pick<Fact, 'traceId' | 'usualTraceId'> {
  const isDuring = (time: number): boolean => time >= since && time <= (until ?? Infinity);
  const traceId = isDuring(series.peakTime)
    ? series.peakTrace
    : isDuring(series.windows[series.windows.length - STRIDE])
      ? series.lastTrace
      : null;
  const sawNormal = usualFrom.baseline.length > 0 || usualFrom.windows[0] < since;
  return {
    ...(traceId === null ? {} : { traceId }),
    ...(sawNormal && usualFrom.firstTrace !== null ? { usualTraceId: usualFrom.firstTrace } : {}),
  };
}
