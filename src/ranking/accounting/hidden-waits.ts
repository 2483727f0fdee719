/**
 * Most drivers leave no span for the wait for a connection, and a call that hangs has none until it ends. Both look
 * like the caller's own time and failures. They give themselves away when its calls to a backend dry up.
 */

import { groupBy } from '../../common/group-by.js';
import type { Series } from '../../engine/series/series.js';
import { totalsOver } from '../../engine/series/series.js';
import type { Link, Operation, Service } from '../../engine/state.js';
import { isGraveWait } from '../harm/harm.js';
import { HARM } from '../parameters.js';
import { isRelayed } from '../relayed-errors.js';
import type { Scene } from '../scene.js';
import { possessive, tookSentence } from '../wording.js';
import type { Contribution } from './contribution.js';
import { addedFailures, addedTime, meanOf, type Period, together } from './period.js';

/** Calls have dried up when this share of the usual number for each request is left. */
const DRIED_UP = 0.5;
/** A pool has few connections, so queries that drain it take at least this share of the wait for one. */
export const OF_THE_WAIT = 0.02;
const LEAST_STUCK = 2;
const WAITS_FOR_POOL =
  /pool.{0,60}(?:time[d ]?\s?out|exhausted|limit|full)|(?:time[d ]?\s?out|unable|fail|cannot).{0,60}(?:pool|(?:acquir|get|obtain)\w* .{0,20}connection)|connection is not available/i;
const TIMES_OUT = /time[d ]?\s?out/i;

interface Backend {
  service: Service;
  links: Link[];
  operations: Operation[];
  hasDriedUp: boolean;
}

function backendsOf({ state }: Scene, period: Period, caller: Service): Backend[] {
  const served = period.compare(caller.served.failures);
  const links = [...caller.instances.values()].flatMap((instance) => [...instance.links]);
  return [...groupBy(links, ([callee]) => state.services[callee])].flatMap(([service, same]): Backend[] => {
    if (service.kind === 'service') return [];
    const calls = same.map(([, link]) => period.compare(link.failures));
    const perRequest = (side: 'during' | 'usual'): number =>
      together(calls.map((each) => each[side])).count / served[side].count;
    const expected = perRequest('usual') * served.during.count;
    return [
      {
        service,
        links: same.map(([, link]) => link),
        operations: [...caller.operations.values()].filter(({ peer }) => peer === service.id),
        hasDriedUp: expected >= HARM.leastFailures && perRequest('during') <= DRIED_UP * perRequest('usual'),
      },
    ];
  });
}

/** What the service threw or logged during the period, and hardly did before. */
function newErrorsOf({ logGroups }: Scene, period: Period, { id, operations }: Service): string[] {
  const isNew = (series: Series): boolean => {
    const { during, usual } = period.compare(series, Infinity);
    return during.count >= LEAST_STUCK && during.count > usual.count / 2;
  };
  return [
    ...[...operations.values()].flatMap(({ errors }) =>
      [...errors.values()].flatMap(({ thrown, spans }) => (isNew(spans) ? `${thrown.type} ${thrown.message}` : [])),
    ),
    ...logGroups[id].flatMap(({ first, lines }) => (first.isError && isNew(lines) ? first.example.split('\n')[0] : [])),
  ];
}

/** Callers gave up on requests that never came to fail. It is those that hold the pool, if it has not leaked. */
function hasStuckRequests({ state }: Scene, { since, until }: Period, { id, served }: Service): boolean {
  const failed = ({ windows }: Series): number => totalsOver(windows, since - HARM.failingForMs, until).sum;
  const calls = state.instances.flatMap(({ links }) => links.get(id)?.failures ?? []);
  return calls.reduce((total, each) => total + failed(each), 0) - failed(served.failures) >= LEAST_STUCK;
}

/** The backend that the service waits for, and whether the fault is in the service's own pool for it. */
function awaitedBy(
  scene: Scene,
  period: Period,
  caller: Service,
  waitedMs: number,
): { backend: Backend; hasLeaked: boolean } | null {
  const backends = backendsOf(scene, period, caller);
  const dry = backends.filter(({ hasDriedUp }) => hasDriedUp);
  if (dry.length === 0) return null;
  const errors = newErrorsOf(scene, period, caller);
  const unreached = errors.filter((error) => isRelayed(error) || TIMES_OUT.test(error));
  const isNamed = ({ operations }: Backend): boolean =>
    operations.some(({ address }) => address !== null && unreached.some((error) => error.includes(address)));
  const suffers = ({ links }: Backend): boolean =>
    links.some(({ gap, unanswered }) => {
      const { value, usual } = addedTime(period.compare(gap));
      const isSlow = value > HARM.graveRatio * usual && value >= OF_THE_WAIT * waitedMs;
      return isSlow || addedFailures(period.compare(unanswered)).added > 0;
    });
  const isOutOfConnections = errors.some((error) => WAITS_FOR_POOL.test(error));
  const mayWait = waitedMs > 0 || isOutOfConnections || unreached.length > 0;
  const sick = dry.find(isNamed) ?? (mayWait ? dry.find(suffers) : undefined);
  if (sick) return { backend: sick, hasLeaked: false };
  if (isOutOfConnections) {
    const backend = dry.find(({ service }) => service.kind === 'database') ?? dry[0];
    return { backend, hasLeaked: !hasStuckRequests(scene, period, caller) };
  }
  // Requests that hang with no error, and still make all their other calls, are stuck in the one that is missing.
  const hangs = waitedMs > 0 && errors.length === 0 && dry.length === 1 && backends.length > 1;
  return hangs ? { backend: dry[0], hasLeaked: false } : null;
}

/** `own` are a service's own time and failures. */
export function withHiddenWaits(scene: Scene, period: Period, caller: Service, own: Contribution[]): Contribution[] {
  if (own.length === 0 || own.some(({ route }) => route === 'pool')) return own;
  const isGrave = ({ part, fact: { value, usual } }: Contribution): boolean =>
    part === 'added_time' && usual !== null && isGraveWait(value, usual);
  const waitedMs = Math.max(0, ...own.filter(isGrave).map(({ fact }) => fact.value));
  const isFailing = own.some(({ part }) => part === 'failed_requests');
  const awaited = waitedMs > 0 || isFailing ? awaitedBy(scene, period, caller, waitedMs) : null;
  if (!awaited) return own;
  const { service, operations, links } = awaited.backend;
  const usualMs = Math.exp(meanOf(together(links.map(({ gap }) => period.compare(gap).usual))));
  const [operation] = operations.toSorted((a, b) => b.requests.failures.count - a.requests.failures.count);
  return own.map((each) => {
    if (each.part === 'added_time' && !isGrave(each)) return each;
    const text = `${each.fact.text}, while ${possessive(caller.name)} calls to ${service.name} dried up`;
    if (awaited.hasLeaked) return { ...each, route: 'pool', operation, fact: { ...each.fact, text } };
    const fact = { ...each.fact, instance: undefined, text, related: [caller.name] };
    if (each.part === 'added_time' && usualMs > 0) {
      fact.value += usualMs - (fact.usual ?? 0);
      fact.usual = usualMs;
      fact.text = `${tookSentence(`${possessive(caller.name)} waits for ${service.name}`, fact.value, usualMs, 'ms')}, judging by the time that it spent while those calls dried up`;
    }
    return { ...each, service: service.id, instance: undefined, route: 'call', other: caller.id, operation, fact };
  });
}
