/** Metrics seldom say which call a request waited for or failed on. These rules find the callee from what is around it. */

import { formatList } from '../../common/format.js';
import { sumOf } from '../../common/sum-of.js';
import type { Episode } from '../harm/episodes.js';
import { HARM, SCORING } from '../parameters.js';
import type { Scene } from '../scene.js';
import type { Contribution, Share } from './contribution.js';

/** A callee is suspected when this share of its measured callers wait for no reason of their own. */
const CALLERS_WAITING = 0.6;
/** Callers keep this much, since it is an inference. */
const LEFT_WITH_CALLER = 0.2;

/**
 * A delay on the way to a service shows in all of its callers, and not in its own latency. `waiting` are the services
 * whose added time nothing explains, and `isMeasured` tells a caller that is seen to be well from one that is unseen.
 */
export function withSharedCalleeBlamed(
  { graph, state }: Scene,
  contributions: readonly Contribution[],
  waiting: ReadonlySet<number>,
  isMeasured: (service: number) => boolean,
): Contribution[] {
  const candidates = [...new Set([...waiting].flatMap((caller) => graph.callees[caller]))].flatMap((callee) => {
    const callers = graph.callers[callee].filter(isMeasured);
    const waiters = callers.filter((caller) => waiting.has(caller));
    const fits = waiters.length >= Math.max(2, CALLERS_WAITING * callers.length) && !waiting.has(callee);
    return fits ? [{ callee, waiters, fit: waiters.length ** 2 / callers.length }] : [];
  });
  const best = candidates.reduce((most, { fit }) => Math.max(most, fit), 0);
  const likeliest = candidates.filter(({ fit }) => fit === best);
  return contributions.flatMap((own): Contribution[] => {
    const shared = own.route === 'own' ? likeliest.filter(({ waiters }) => waiters.includes(own.service)) : [];
    if (shared.length === 0) return [own];
    const ofCallees = shared.map(({ callee, waiters }): Contribution => {
      const related = waiters.map((waiter) => state.services[waiter].name).sort();
      const text = `${formatList(related)} all call ${state.services[callee].name}, and slowed down together: ${own.fact.text}`;
      return {
        service: callee,
        other: own.service,
        part: own.part,
        route: 'network',
        amount: ((1 - LEFT_WITH_CALLER) * own.amount) / shared.length,
        fact: { ...own.fact, instance: undefined, text, related },
      };
    });
    return [{ ...own, amount: (LEFT_WITH_CALLER * own.amount) / shared.length }, ...ofCallees];
  });
}

function isStalled({ part, fact }: Share): boolean {
  return part === 'added_time' && fact.value >= HARM.graveRatio * (fact.usual ?? Infinity);
}

/** A request that its caller gave up on fails nowhere further down. Such failures are the doing of whoever took the time. */
export function withTimeoutsAccounted({ graph }: Scene, { harms }: Episode, shares: readonly Share[]): Share[] {
  const left =
    1 -
    sumOf(
      shares.filter(({ part }) => part === 'failed_requests'),
      'share',
    );
  const failing = [...new Set(harms.flatMap(({ kind, service }) => (kind === 'errors' ? service : [])))];
  const awaited = (left > 0.5 ? shares : []).filter(
    (each) =>
      isStalled(each) &&
      each.share >= SCORING.secondCulprit &&
      failing.some((caller) => graph.below(caller).marks[each.service] === 1),
  );
  return [...shares, ...awaited.map((each): Share => ({ ...each, part: 'failed_requests', share: left * each.share }))];
}

/** A service that begins to fail while one of its callees takes many times as long has given up waiting for it. */
export function withTimeoutsPassedOn({ graph, state }: Scene, shares: readonly Share[]): Share[] {
  const stalled = shares.filter(isStalled);
  return shares.map((own) => {
    if (own.part !== 'failed_requests' || own.route !== 'own' || own.fact.signal === 'spans') return own;
    const callee = graph.callees[own.service].find(
      (each) =>
        sumOf(
          stalled.filter(({ service, other = own.service }) => service === each && other === own.service),
          'share',
        ) >=
        2 * SCORING.secondCulprit,
    );
    if (callee === undefined) return own;
    const fact = { ...own.fact, instance: undefined, related: [state.services[own.service].name] };
    return { ...own, service: callee, other: own.service, instance: undefined, route: 'call', fact };
  });
}
