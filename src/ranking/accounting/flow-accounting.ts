/**
 * Accounts for harm where only metrics and access logs measure requests. Those give a service's whole time and all of
 * its failures, so what its callees added is taken off along the call graph.
 */

import { groupBy } from '../../common/group-by.js';
import { memoized } from '../../common/memoized.js';
import type { Service } from '../../engine/state.js';
import { CallEnds } from '../call-ends.js';
import { instanceField } from '../finding.js';
import { isTraced } from '../harm/flows.js';
import { EPISODES, HARM } from '../parameters.js';
import type { Scene } from '../scene.js';
import type { Contribution } from './contribution.js';
import { type FlowChange, loggedChanges, metricChanges, type Part, tracedChange } from './flow-changes.js';
import type { Period } from './period.js';
import { withSharedCalleeBlamed } from './unmeasured-calls.js';

/** Both ends of a call measure the same requests, but in buckets of their own. */
const EDGE_TOLERANCE = 1.25;
/**
 * Percentiles do not add up and callers retry, so a callee explains more than it adds itself: up to two and a half
 * times, if it changed by as large a ratio as its caller did.
 */
function toleranceFor(ratioToCaller: number): number {
  return 1.1 + 1.4 * Math.min(1, ratioToCaller) ** 2;
}

/** Whether a service whose metrics came until the period has sent none since, for longer than it ever waits. */
function fellSilent(service: Service, period: Period, now: number): boolean {
  const intervals = [...service.instances.values()].flatMap(({ partitions }) => partitions.metrics?.interval ?? []);
  const wait = 2.5 * Math.min(...intervals);
  const { lastSeen, quiet } = service;
  const silences = [
    { since: lastSeen, until: now },
    { since: quiet.from, until: quiet.to },
  ];
  return silences.some(
    ({ since, until }) => until - since > wait && Math.abs(since - period.since) <= wait + EPISODES.togetherMs,
  );
}

export interface FlowAccount {
  /** Of services and calls that have a place in the call graph, and of those that have none. */
  linked: Contribution[];
  unlinked: Contribution[];
  /** By service, the share of its harm that it only inherits. */
  inherited: Map<number, number>;
}

export function accountFlows(
  scene: Scene,
  period: Period,
  part: Part,
  isSick: (service: number) => boolean,
): FlowAccount {
  const { state, graph } = scene;
  const traced = memoized((service: number) => isTraced(state.services[service], period.since, period.until));
  const changes = [...metricChanges(scene, period, part, traced), ...loggedChanges(scene, period, part, traced)];
  const served = new Map(
    changes
      .filter(({ callee }) => callee === null)
      .sort((a, b) => a.added - b.added)
      .map((change) => [change.service, change]),
  );
  const edges = changes.filter(({ callee }) => callee !== null);
  const edgesOf = groupBy(edges, ({ service }) => service);
  const isCounted = changes.every(({ added, requests }) => added <= 0 || requests !== null);
  const total = ({ added, requests }: Pick<FlowChange, 'added' | 'requests'>): number =>
    added * (isCounted ? (requests ?? 0) : 1);

  const visited = new Map<number, Pick<FlowChange, 'added' | 'strength' | 'requests'> | undefined>();
  /** What a caller may inherit from a service. One that is not measured passes on the worst that it calls. */
  const passedOn = (service: number): ReturnType<typeof visited.get> => {
    if (visited.has(service)) return visited.get(service);
    visited.set(service, undefined);
    const own = traced(service) ? tracedChange(scene, period, state.services[service], part) : served.get(service);
    const below = own
      ? [own]
      : [...(edgesOf.get(service) ?? []), ...graph.callees[service].flatMap((callee) => passedOn(callee) ?? [])];
    visited.set(service, below.sort((a, b) => total(b) - total(a))[0]);
    return visited.get(service);
  };

  const wentSilent = memoized(
    (service: number): boolean => !traced(service) && fellSilent(state.services[service], period, scene.now),
  );
  const account: FlowAccount = { linked: [], unlinked: [], inherited: new Map() };
  const waiting = new Set<number>();
  for (const change of served.values()) {
    const { service, instance, fact, strength } = change;
    if (!fact || total(change) <= 0) continue;
    const below = graph.callees[service].flatMap((callee) => {
      const measured = edgesOf.get(service)?.filter((edge) => edge.callee === callee) ?? [];
      return measured.length > 0 ? measured : (passedOn(callee) ?? []);
    });
    const explained =
      below.reduce((sum, each) => sum + total(each) * toleranceFor(each.strength / strength), 0) / total(change);
    // With no counts, a callee that changed by a larger ratio may be called any number of times.
    const byRatio = isCounted ? 0 : below.reduce((most, each) => Math.max(most, each.strength / strength), 0) ** 2;
    const inherited = Math.min(1, Math.max(explained, byRatio));
    account.inherited.set(service, inherited);
    const isUnexplained = inherited < 0.5 && strength >= Math.log(HARM.statisticRatios.mean) && !isSick(service);
    if (part === 'added_time' && isUnexplained && !edgesOf.has(service)) waiting.add(service);
    const dead = graph.callees[service].find(wentSilent);
    if (dead !== undefined) {
      const related = [state.services[service].name];
      account.linked.push({
        service: dead,
        other: service,
        part,
        route: 'call',
        amount: total(change) * (1 - inherited),
        fact: { ...fact, related },
      });
      continue;
    }
    const own = {
      service,
      part,
      route: 'own',
      plot: change.plot,
      ...(change.isOneInstance ? { instance, fact: { ...fact, ...instanceField(instance) } } : { fact }),
    } as const;
    if (graph.callees[service].length + graph.callers[service].length > 0)
      account.linked.push({ ...own, amount: total(change) * (1 - inherited) });
    // Harm is diluted on its way up through the callers, so the service that changed most is nearest the cause.
    else account.unlinked.push({ ...own, amount: part === 'added_time' ? strength ** 2 : change.added ** 2 });
  }
  account.linked = withSharedCalleeBlamed(
    scene,
    account.linked,
    waiting,
    (service) => served.has(service) || traced(service),
  );
  const calls = edges.map((edge) => {
    const callee = edge.callee as number;
    const passed = edge.added > 0 ? (passedOn(callee)?.added ?? 0) / edge.added : 1;
    // Both ends measure the same calls, so here the callee must explain nearly all.
    const left = Math.max(0, 1 - EDGE_TOLERANCE * passed);
    return {
      ...edge,
      callee,
      amount: left * total(edge),
      strength: Math.max(0, edge.added * (1 - passed)),
      madeSince: () => Infinity,
    };
  });
  const ends = new CallEnds(state, calls);
  for (const each of calls) {
    const { service, callee, amount, fact } = each;
    if (!fact || amount <= 0) continue;
    const likely = ends.likelihoods(each, period.since, isSick, part === 'failed_requests');
    const [blamed, other] = likely.callee >= likely.caller ? [callee, service] : [service, callee];
    const route = blamed === service || (part === 'added_time' && served.has(callee)) ? 'network' : 'call';
    account.linked.push({
      service: blamed,
      other,
      part,
      route,
      amount,
      fact: { ...fact, related: [state.services[other].name] },
    });
  }
  return account;
}
