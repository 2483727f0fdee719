/** A slow or failing call has two ends. The fault is at the end whose other calls suffer too, or that is sick itself. */

import { compareText } from '../../common/compare-text.js';
import { groupBy } from '../../common/group-by.js';
import { type Series, totalsBetween } from '../../engine/series/series.js';
import type { Instance, Link } from '../../engine/state.js';
import { type Finding, isResourceFault, overlap, type Scene, TROUBLE } from '../finding.js';

export interface CallEvidence {
  source: Instance;
  callee: number;
  series: Series;
  /** Against the caller, or null if these calls are as usual. */
  finding: Finding | null;
}

/** With nothing to tell the ends apart, the callee is the likelier. */
const CALLER_HANDICAP = 0.85;
/** An end that is short of a resource, or has gone silent, is this much likelier. */
const SICK_END = 2;
/** The end that loses keeps this share, so that it still ranks above services with no evidence. */
const OTHER_END = 0.25;
/** It takes this many ordinary calls for an edge to be a full witness that all is well. */
const CALLS_TO_WITNESS = 3;
/** Every call to a database that thousands use would otherwise be compared with every other. */
const MAX_WITNESSES = 200;

/** One measure of each instance's calls to each service, with what `find` makes of it. */
export function evidenceOfCalls(
  { state }: Scene,
  measure: keyof Link,
  find: (source: Instance, callee: number, series: Series) => Finding | null,
): CallEvidence[] {
  const calls: CallEvidence[] = [];
  for (const source of state.sources) {
    for (const [callee, { [measure]: series }] of source.links)
      calls.push({ source, callee, series, finding: find(source, callee, series) });
  }
  return calls;
}

/** How far the other calls at one end suffered like this one, from 0 to 1. With no others it is a half. */
function agreement(others: CallEvidence[], { since, strength }: Finding): number {
  let suffered = 0.5;
  let witnesses = 1;
  for (const { series, finding } of others) {
    const voice = finding
      ? 1
      : Math.min(1, totalsBetween(series.windows, since, Number.POSITIVE_INFINITY).count / CALLS_TO_WITNESS);
    witnesses += voice;
    suffered += voice * Math.min(1, (finding?.strength ?? 0) / (strength / 2));
  }
  return suffered / witnesses;
}

/** Each finding about a call becomes one against each of its ends. `known` is what else has been found. */
export function blameCalls({ state }: Scene, calls: CallEvidence[], known: readonly Finding[]): Finding[] {
  if (!calls.some(({ finding }) => finding)) return [];
  const nameOf = (service: number): string => state.services[service].name;
  const touching: CallEvidence[][] = state.services.map(() => []);
  const inOrder = calls.toSorted(
    (a, b) =>
      compareText(nameOf(a.source.service), nameOf(b.source.service)) ||
      compareText(a.source.instance ?? '', b.source.instance ?? '') ||
      compareText(nameOf(a.callee), nameOf(b.callee)),
  );
  for (const call of inOrder) {
    touching[call.source.service].push(call);
    touching[call.callee].push(call);
  }
  const witnesses = touching.map((all) =>
    all.filter((_, index) => index % Math.ceil(all.length / MAX_WITNESSES) === 0),
  );
  const sickness = groupBy(
    known.filter(
      (finding) => finding.part === 'silence' || (isResourceFault(finding) && finding.strength >= TROUBLE / 2),
    ),
    ({ service }) => service,
  );

  return inOrder.flatMap((call): Finding[] => {
    const { source, callee, finding } = call;
    if (!finding) return [];
    const caller = source.service;
    const likelihood = (end: number, others: CallEvidence[]): number =>
      agreement(others, finding) * (sickness.get(end)?.some((sick) => overlap(sick, finding)) ? SICK_END : 1);
    // The caller's other instances clear the callee if they are well, but if they suffer too they fit either end.
    const sameEdge = (other: CallEvidence): boolean => other.source.service === caller && other.callee === callee;
    const atCallee = likelihood(
      callee,
      witnesses[callee].filter(
        (other) => !(sameEdge(other) && other.finding && other.finding.strength >= finding.strength / 4),
      ),
    );
    const atCaller =
      CALLER_HANDICAP *
      likelihood(
        caller,
        witnesses[caller].filter((other) => !sameEdge(other) && (other.source === source || other.callee === caller)),
      );
    const blamed = (own: number, other: number): Pick<Finding, 'strength' | 'bystander'> => ({
      strength: finding.strength * (own >= other ? 1 : Math.max(OTHER_END, (own / other) ** 3)),
      bystander: own < other,
    });
    const { instance, ...factOfCallee } = finding.fact;
    return [
      { ...finding, ...blamed(atCaller, atCallee), fact: { ...finding.fact, related: [nameOf(callee)] } },
      {
        ...finding,
        ...blamed(atCallee, atCaller),
        service: callee,
        part: finding.fault === 'errors' ? 'errors' : 'network',
        fact: { ...factOfCallee, related: [nameOf(caller)] },
      },
    ];
  });
}
