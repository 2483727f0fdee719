/** Shares an episode's harm out among the suspects, by every kind of accounting that the telemetry allows. */

import { compareText } from '../../common/compare-text.js';
import { groupBy } from '../../common/group-by.js';
import { sumOf } from '../../common/sum-of.js';
import { totalsOver } from '../../engine/series/series.js';
import type { Episode } from '../harm/episodes.js';
import { msPer } from '../harm/flows.js';
import type { HarmKind } from '../harm/harm.js';
import { gravityOfWaiting } from '../harm/harm.js';
import { HARM, SCORING } from '../parameters.js';
import type { Scene } from '../scene.js';
import type { Contribution, HarmPart, Share } from './contribution.js';
import { asShares } from './contribution.js';
import { accountFlows } from './flow-accounting.js';
import { blameHosts } from './hosts.js';
import { ofErrorLines, withoutRelayedFailures } from './log-accounting.js';
import { addedFailures, type Period } from './period.js';
import { TraceAccounting } from './trace-accounting.js';
import { withTimeoutsAccounted, withTimeoutsPassedOn } from './unmeasured-calls.js';

/** A consumer or a logger only passes on trouble if something that it calls has this share of the harm. */
const EXPLAINS = 0.3;

/** A proxy's log seldom names what it calls. If it fails requests that no longer reach the first traced service, that one is down. */
function unreachedEntry({ graph, now, isJudged }: Scene, period: Period, failing: Contribution[]): Contribution[] {
  const proxy = failing.find(({ fact }) => fact.signal === 'logs');
  if (!proxy) return [];
  const length = (period.until ?? now) - period.since;
  const entries = graph.services.filter(
    ({ id }) => isJudged(id) && graph.callers[id].length === 0 && graph.callees[id].length > 0,
  );
  return entries.flatMap(({ id, served: { failures } }) => {
    const before = Math.max(length, HARM.pauseMs);
    const expected = (totalsOver(failures.windows, period.since - before, period.since).count * length) / before;
    const requests = period.compare(failures);
    const missing = expected - requests.during.count;
    const isUnreached =
      addedFailures(requests).added < missing / 2 &&
      missing >= HARM.leastMissing / 2 &&
      missing >= 0.7 * proxy.fact.value * expected;
    return isUnreached
      ? [{ ...proxy, service: id, instance: undefined, route: 'call', other: proxy.service, amount: missing }]
      : [];
  });
}

/** Those that are hurt and all that they depend on, or null where calls are not known. Others cannot have done the harm. */
function reachOf({ graph }: Scene, { harms }: Episode): Set<number> | null {
  const reached = new Set(harms.map(({ service }) => service));
  const callers = new Set(harms.flatMap(({ fact }) => fact.related));
  for (const { id, name } of graph.services) if (callers.has(name)) reached.add(id);
  if (![...reached].every((service) => graph.callers[service].length + graph.callees[service].length > 0)) return null;
  for (const service of reached)
    for (const next of [...graph.callees[service], ...graph.consumers[service]]) reached.add(next);
  return reached;
}

function ofRequests(scene: Scene, episode: Episode, period: Period, isSick: (service: number) => boolean): Share[] {
  const reach = reachOf(scene, episode);
  const judged = (all: Contribution[]): Contribution[] =>
    all.filter(
      ({ service, other = service }) => scene.isJudged(service) && (!reach || reach.has(service) || reach.has(other)),
    );
  const traced = asShares(judged(new TraceAccounting(scene, period, isSick).contributions()));
  const all = (['added_time', 'failed_requests'] as const).flatMap((part) => {
    const { linked, unlinked, inherited } = accountFlows(scene, period, part, isSick);
    // A callee with no spans gets all that its callers waited, though its metrics may show that it only passed that on.
    const exact = traced
      .filter((each) => each.part === part)
      .map((each) => ({ ...each, share: each.share * (1 - (inherited.get(each.service) ?? 0)) }));
    const rest = 1 - sumOf(exact, 'share');
    const shares = [...exact, ...asShares(judged(linked), exact.length > 0 ? Math.max(rest, SCORING.withoutCalls) : 1)];
    if (shares.length > 0) return shares;
    const behindProxy = part === 'failed_requests' ? unreachedEntry(scene, period, unlinked) : [];
    return behindProxy.length > 0 ? asShares(behindProxy) : asShares(judged(unlinked), SCORING.withoutCalls);
  });
  return withTimeoutsAccounted(scene, episode, withTimeoutsPassedOn(scene, all));
}

function ofQueues({ graph, state }: Scene, { harms }: Episode, known: readonly Share[]): Share[] {
  const lost = harms.filter(({ kind }) => kind === 'throughput' || kind === 'backlog');
  const own = [...groupBy(lost, ({ service }) => service)].flatMap(
    ([service, [{ kind, fact, gravity }]]): Contribution[] => {
      const isInherited =
        kind === 'backlog' &&
        known.some(
          // A consumer does not call its broker, but gets no messages without it.
          (other) =>
            other.share >= EXPLAINS &&
            (graph.below(service).marks[other.service] === 1 || state.services[other.service].kind === 'queue'),
        );
      return isInherited
        ? []
        : [{ service, part: 'lost_work', route: kind === 'backlog' ? 'queue' : 'stopped', amount: gravity, fact }];
    },
  );
  return asShares(own);
}

/** A large share of the waiting is still slight if it comes from a step that takes a millisecond longer. */
function ownGravity({ part, route, fact: { value, usual, unit } }: Share): number {
  if (part !== 'added_time' || route === 'repeats' || !usual) return 1;
  const ms = msPer(unit);
  return (
    gravityOfWaiting(value / usual, ms === null ? null : ms * (value - usual)) *
    (ms === null ? 1 : Math.min(1, (ms * (value - usual)) / HARM.leastAddedMs))
  );
}

/** The kinds of harm that each part is a share of. */
export const KINDS_OF: Record<HarmPart, HarmKind[]> = {
  added_time: ['latency', 'backlog'],
  failed_requests: ['errors'],
  lost_work: ['throughput', 'backlog'],
  new_errors: ['error-lines'],
};

/** A share of the harm, with how much that counts: a share of grave harm counts for more. */
export type Blame = Share & { weight: number };

/** Largest first. */
export function account(
  scene: Scene,
  episode: Episode,
  period: Period,
  isSick: (service: number) => boolean = () => false,
): Blame[] {
  const { graph, symptom } = scene;
  const gravityOf = (part: HarmPart): number | undefined =>
    episode.harms.find(({ kind }) => KINDS_OF[part].includes(kind))?.gravity;
  const requests = blameHosts(
    scene,
    period,
    withoutRelayedFailures(episode, ofRequests(scene, episode, period, isSick)).filter(
      ({ part }) => gravityOf(part) !== undefined,
    ),
  );
  const isAccounted = requests.some(({ part, share }) => part === 'failed_requests' && share > SCORING.withoutCalls);
  const shares = [
    ...requests,
    ...ofQueues(scene, episode, requests),
    ...(isAccounted ? [] : ofErrorLines(scene, episode)),
  ];
  const largest = new Map(shares.toSorted((a, b) => a.share - b.share).map((share) => [share.part, ownGravity(share)]));
  const below = symptom && graph.callees[symptom.service].length > 0 ? graph.below(symptom.service).marks : null;
  const otherPart = symptom?.kind === 'latency' ? 'failed_requests' : symptom?.kind === 'errors' ? 'added_time' : null;
  return shares
    .filter(({ service }) => service === (episode.foundAt ?? service))
    .map((share): Blame => {
      const isElsewhere =
        below !== null && share.route !== 'host' && share.service !== symptom?.service && below[share.service] === 0;
      const isNoticed = episode.harms.some((harm) => harm.isNoticed && KINDS_OF[share.part].includes(harm.kind));
      const least = isNoticed ? SCORING.noticedHarm : SCORING.slightHarm;
      const gravity = least + (1 - least) * Math.min(gravityOf(share.part) ?? 0, largest.get(share.part) as number);
      return {
        ...share,
        weight:
          share.share *
          gravity *
          (isElsewhere ? SCORING.besideSymptom : 1) *
          (share.part === otherPart ? SCORING.besideSymptom : 1),
      };
    })
    .sort((a, b) => Math.round(1e6 * (b.weight - a.weight)) || compareText(a.fact.text, b.fact.text));
}

/** By service, the weight of all its shares. Largest first. */
export function totalsOf(blames: readonly Blame[]): [service: number, weight: number][] {
  return [...groupBy(blames, ({ service }) => service)]
    .map(([service, own]): [number, number] => [service, sumOf(own, 'weight')])
    .sort((a, b) => b[1] - a[1]);
}
