/** Findings about calls, each held against both of its ends in proportion to how likely they are. */

import { groupBy } from '../../common/group-by.js';
import { type Series, totalsBetween } from '../../engine/series/series.js';
import type { Instance } from '../../engine/state.js';
import { CallEnds } from '../call-ends.js';
import { type Finding, isSickness, overlap } from '../finding.js';
import type { Scene } from '../scene.js';

export interface CallEvidence {
  instance: Instance;
  callee: number;
  series: Series;
  /** Against the caller, or null if these calls are as usual. */
  finding: Finding | null;
}

/** The end that loses keeps this share, so that it still ranks above services with no evidence. */
const OTHER_END = 0.25;
/** One measure of each instance's calls to each service, with what `find` makes of it. */
export function evidenceOfCalls(
  { state }: Scene,
  measure: 'gap' | 'unanswered',
  find: (instance: Instance, callee: number, series: Series) => Finding | null,
): CallEvidence[] {
  const calls: CallEvidence[] = [];
  for (const instance of state.instances) {
    for (const [callee, { [measure]: series }] of instance.links)
      calls.push({ instance, callee, series, finding: find(instance, callee, series) });
  }
  return calls;
}

/** Each finding about a call becomes one against each of its ends. `known` is what else has been found. */
export function blameCalls({ state }: Scene, evidence: CallEvidence[], known: readonly Finding[]): Finding[] {
  if (!evidence.some(({ finding }) => finding)) return [];
  const nameOf = (service: number): string => state.services[service].name;
  const calls = evidence.map(({ instance, callee, series, finding }) => ({
    instance,
    callee,
    finding,
    strength: finding?.strength ?? 0,
    madeSince: (time: number) => totalsBetween(series.windows, time).count,
  }));
  const ends = new CallEnds(state, calls);
  const sickness = groupBy(known.filter(isSickness), ({ service }) => service);
  return calls.flatMap((call): Finding[] => {
    const { callee, finding } = call;
    if (!finding) return [];
    const caller = call.instance.service;
    const isSick = (end: number): boolean => sickness.get(end)?.some((sick) => overlap(sick, finding)) ?? false;
    const { caller: atCaller, callee: atCallee } = ends.likelihoods(
      call,
      finding.since,
      isSick,
      finding.fault === 'errors',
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
