/** A slow or failing call has two ends. The fault is at the end whose other calls suffer too. */
import { compareText } from '../robust.js';
import { type Series, totalsBetween } from '../series.js';
import type { Source } from '../state.js';
import type { Finding, Scene } from './finding.js';

export interface CallEvidence {
  source: Source;
  callee: number;
  series: Series;
  /** Against the caller, or null if these calls are as usual. */
  finding: Finding | null;
}

/** With nothing to tell the ends apart, the callee is the likelier. */
const CALLER_HANDICAP = 0.85;
/** The end that loses keeps this share, so that it still ranks above services with no evidence. */
const OTHER_END = 0.3;

/** How far the other calls at one end suffered like this one, from 0 to 1. With no others, we cannot tell. */
function agreement(others: CallEvidence[], { since, strength }: Finding): number {
  let suffered = 0.5;
  let witnesses = 1;
  for (const { series, finding } of others) {
    // Calls that nobody made after the onset are no witnesses to it.
    const voice = finding ? 1 : Math.min(1, totalsBetween(series.windows, since, Number.POSITIVE_INFINITY).count / 3);
    witnesses += voice;
    suffered += voice * Math.min(1, (finding?.strength ?? 0) / (0.6 * strength));
  }
  return suffered / witnesses;
}

export function blameCalls({ state }: Scene, calls: CallEvidence[]): Finding[] {
  if (!calls.some(({ finding }) => finding)) return [];
  const key = ({ source, callee }: CallEvidence): string =>
    `${state.services[source.service].name}\n${source.instance}\n${state.services[callee].name}`;
  const touching: CallEvidence[][] = state.services.map(() => []);
  for (const call of calls.toSorted((a, b) => compareText(key(a), key(b)))) {
    touching[call.source.service].push(call);
    touching[call.callee].push(call);
  }
  return calls.flatMap((call) => {
    const { source, callee, finding } = call;
    if (!finding) return [];
    // Other instances of the caller that share the symptom show that it is not this instance, but not which end it is.
    const sameEdge = (other: CallEvidence): boolean =>
      other.source.service === source.service && other.callee === callee;
    const atCallee = agreement(
      touching[callee].filter((other) => other !== call && !(sameEdge(other) && other.finding)),
      finding,
    );
    const atCaller =
      CALLER_HANDICAP *
      agreement(
        touching[source.service].filter(
          (other) => !sameEdge(other) && (other.source === source || other.callee === source.service),
        ),
        finding,
      );
    const share = (own: number, other: number): number => (own >= other ? 1 : Math.max(OTHER_END, (own / other) ** 2));
    const { instance, ...fact } = finding.fact;
    return [
      {
        ...finding,
        strength: finding.strength * share(atCaller, atCallee),
        fact: { ...finding.fact, related: [state.services[callee].name] },
      },
      {
        ...finding,
        service: callee,
        part: finding.part === 'instances' ? (finding.fault === 'errors' ? 'errors' : 'network') : finding.part,
        strength: finding.strength * share(atCallee, atCaller),
        fact: { ...fact, related: [state.services[source.service].name] },
      },
    ];
  });
}
