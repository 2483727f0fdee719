/**
 * Accounts for harm where only metrics and access logs measure requests. Those give a service's whole time and all of
 * its failures, so what its callees added is taken off along the call graph.
 */

import { groupBy } from '../../common/group-by.js';
import { memoized } from '../../common/memoized.js';
import { sumOf } from '../../common/sum-of.js';
import type { Series } from '../../engine/series/series.js';
import type { Instance, Requests, Service } from '../../engine/state.js';
import { CallEnds } from '../call-ends.js';
import { instanceField } from '../finding.js';
import type { Flow, Measured } from '../harm/flows.js';
import { isTraced, msPer } from '../harm/flows.js';
import { peakOf } from '../harm/metric-harm.js';
import { EPISODES, HARM } from '../parameters.js';
import type { Fact } from '../result.js';
import type { Scene } from '../scene.js';
import { logarithmicAbove, varianceOf } from '../statistics/rises.js';
import {
  failedSentence,
  failuresSentence,
  possessive,
  requestsPhrase,
  statisticOf,
  statisticPhrase,
  tookSentence,
} from '../wording.js';
import type { Contribution } from './contribution.js';
import { periodFact } from './contribution.js';
import type { Change, Comparison } from './period.js';
import { addedFailures, addedTime, certaintyOf, meanOf, NO_CHANGE, type Period } from './period.js';
import { withSharedCalleeBlamed } from './unmeasured-calls.js';

type Part = 'added_time' | 'failed_requests';

/** How one flow of requests changed. */
interface FlowChange {
  instance: Instance;
  service: number;
  callee: number | null;
  /** For each request, less what chance may explain. */
  added: number;
  strength: number;
  /** In a unit that all flows share, or null if nothing counts them. */
  requests: number | null;
  /** Where it is one instance's alone. */
  isOneInstance: boolean;
  fact: Omit<Fact, 'part'> | null;
}

/** A high percentile moves by this many times the mean. */
const OVER_THE_MEAN = { mean: 1, median: 1, tail: 3, extreme: 10 };
/** Both ends of a call measure the same requests, but in buckets of their own. */
const EDGE_TOLERANCE = 1.25;
/** Even one calm sample of a metric's own says what is usual better than another day does. */
const ENOUGH_SAMPLES = 1;

/**
 * Percentiles do not add up and callers retry, so a callee explains more than it adds itself: up to two and a half
 * times, if it changed by as large a ratio as its caller did.
 */
function toleranceFor(ratioToCaller: number): number {
  return 1.1 + 1.4 * Math.min(1, ratioToCaller) ** 2;
}

function sampledChange(comparison: Comparison, series: Series, knee: number): Change {
  const scale = logarithmicAbove(knee);
  const [value, usual] = [meanOf(comparison.during), meanOf(comparison.usual)];
  const contrast = scale.to(value) - scale.to(usual);
  if (!(contrast > 0)) return NO_CHANGE;
  // Neighbouring samples are alike, so many are no more evidence than a few.
  const sampling = 1 / Math.min(6, comparison.during.count) + 1 / Math.min(6, comparison.usual.count);
  const certainty = certaintyOf(
    contrast / Math.sqrt(varianceOf([series.baseline, series.windows], scale) * sampling) + 0.5,
  );
  return { value, usual, added: certainty * (value - usual), strength: certainty * contrast };
}

function latencyChange(
  scene: Scene,
  period: Period,
  flow: Flow,
): Pick<FlowChange, 'instance' | 'added' | 'strength' | 'fact' | 'isOneInstance'> | null {
  const hasMean = flow.latency.some(({ metric }) => statisticOf(metric) === 'mean');
  const members = flow.latency.filter(({ metric }) => !hasMean || statisticOf(metric) === 'mean');
  const areCounted = members.every(({ requests }) => requests);
  const weightOf = ({ requests }: Measured): number =>
    areCounted && requests ? meanOf(period.compare(requests.series).during) || 0 : 1;
  const all = [...groupBy(members, ({ metric }) => metric.key).values()].flatMap((same) =>
    period
      .compareAll(
        same.map(({ series }) => series),
        ENOUGH_SAMPLES,
      )
      .flatMap((comparison, index) => {
        const measured = same[index];
        const change = sampledChange(comparison, measured.series, Number.MIN_VALUE);
        const added = (change.added * (msPer(measured.unit) ?? 1)) / OVER_THE_MEAN[statisticOf(measured.metric)];
        return comparison.during.count > 0
          ? [{ ...measured, change, added: added * weightOf(measured), weight: weightOf(measured) }]
          : [];
      }),
  );
  if (all.length === 0) return null;
  const perRequest = (some: typeof all): number => sumOf(some, 'added') / sumOf(some, 'weight') || 0;
  // A delay to every request shows best in the median, and one to a few of them only in the tail.
  const changes = [...groupBy(all, ({ metric }) => statisticOf(metric)).values()].reduce((a, b) =>
    perRequest(b) > perRequest(a) ? b : a,
  );
  const total = sumOf(changes, 'added');
  const { instance, metric, unit, change } = changes.reduce((a, b) => (b.added > a.added ? b : a));
  const text = tookSentence(
    requestsPhrase(scene.state, flow.service, metric),
    change.value,
    change.usual,
    unit,
    statisticPhrase(metric),
  );
  const fact = periodFact(period, change, {
    signal: 'metrics',
    measure: `latency${statisticPhrase(metric)}`,
    unit,
    text,
  });
  const itsOwn = changes.reduce((sum, each) => sum + (each.instance === instance ? each.added : 0), 0);
  return {
    instance,
    added: perRequest(changes),
    strength: change.strength,
    fact,
    isOneInstance: itsOwn > 0.8 * total,
  };
}

function failureChange(
  scene: Scene,
  period: Period,
  flow: Flow,
  requests: number | null,
): ReturnType<typeof latencyChange> {
  const changes = flow.failures.map((measured) => {
    const knee = measured.isShare ? HARM.leastFailedShare / 2 : peakOf(measured.series) / 30;
    const change = sampledChange(period.compare(measured.series, ENOUGH_SAMPLES), measured.series, knee);
    return {
      ...measured,
      change,
      added: change.added / (measured.isShare ? 1 : requests || 1),
    };
  });
  const [member] = [...flow.failures, ...flow.latency, ...(flow.traffic ? [flow.traffic] : [])];
  if (changes.length === 0)
    return flow.traffic ? { instance: member.instance, added: 0, strength: 0, fact: null, isOneInstance: false } : null;
  const {
    instance,
    metric,
    isShare,
    change,
    added,
    unit: ownUnit,
  } = changes.reduce((a, b) => (b.added > a.added ? b : a));
  const unit = isShare ? 'share' : ownUnit;
  const text = failuresSentence(
    requestsPhrase(scene.state, flow.service, metric, false),
    change.value,
    change.usual,
    unit,
  );
  const fact = periodFact(period, change, { signal: 'metrics', measure: 'failed requests', unit, text });
  return { instance, added: requests === 0 ? 0 : added, strength: change.strength, fact, isOneInstance: false };
}

function metricChanges(scene: Scene, period: Period, part: Part): FlowChange[] {
  return scene.flows.flatMap((flow) => {
    const { service, callee, traffic } = flow;
    const rate = traffic && meanOf(period.compare(traffic.series).during);
    const requests = rate === null || Number.isNaN(rate) ? null : rate;
    const change =
      part === 'added_time' ? latencyChange(scene, period, flow) : failureChange(scene, period, flow, requests);
    return change && callee !== -1 ? [{ ...change, service, callee, requests }] : [];
  });
}

function loggedChanges({ state, now }: Scene, period: Period, part: Part): FlowChange[] {
  const seconds = ((period.until ?? now) - period.since) / 1000;
  const changeOf = (instance: Instance, callee: number | null, { duration, failures }: Requests): FlowChange[] => {
    const isTime = part === 'added_time';
    const comparison = period.compare(isTime ? duration : failures);
    const { count } = comparison.during;
    if (count === 0) return [];
    const change = isTime ? addedTime(comparison) : addedFailures(comparison);
    const { name } = state.services[instance.service];
    const phrase =
      callee === null ? `requests to ${name}` : `${possessive(name)} calls to ${state.services[callee].name}`;
    const text = isTime
      ? tookSentence(phrase, change.value, change.usual, 'ms')
      : failedSentence(phrase, change.value, change.usual);
    const fact = periodFact(period, change, {
      signal: 'logs',
      measure: isTime ? 'time of requests' : 'failed requests',
      unit: isTime ? 'ms' : 'share',
      text,
    });
    return [
      {
        instance,
        service: instance.service,
        callee,
        added: change.added / count,
        strength: change.strength,
        requests: count / seconds,
        isOneInstance: false,
        fact,
      },
    ];
  };
  return state.services.flatMap(({ instances, logged }) =>
    [...instances.values()].flatMap((instance, index) => [
      ...(index === 0 ? changeOf(instance, null, logged) : []),
      ...[...instance.proxied].flatMap(([callee, requests]) => changeOf(instance, callee, requests)),
    ]),
  );
}

/** A traced service, as far as its callers inherit from it. What it adds itself is known exactly, from its spans. */
function tracedChange(
  { now }: Scene,
  period: Period,
  { served }: Service,
  part: Part,
): Pick<FlowChange, 'added' | 'strength' | 'requests'> {
  const comparison = period.compare(part === 'added_time' ? served.duration : served.failures);
  const { added, strength } = part === 'added_time' ? addedTime(comparison) : addedFailures(comparison);
  return {
    added: added / comparison.during.count,
    strength,
    requests: comparison.during.count / (((period.until ?? now) - period.since) / 1000),
  };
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
  const changes = [...metricChanges(scene, period, part), ...loggedChanges(scene, period, part)].filter(
    ({ service }) => !traced(service),
  );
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
