/** Accounts for failures by who logged what, where no trace says where each began. */

import { groupBy } from '../../common/group-by.js';
import type { Episode } from '../harm/episodes.js';
import type { Harm } from '../harm/harm.js';
import { SCORING } from '../parameters.js';
import { isRelayed, serviceNamedIn } from '../relayed-errors.js';
import type { Scene } from '../scene.js';
import type { Contribution, Share } from './contribution.js';
import { asShares } from './contribution.js';

/** A service that logged its first error after another did has this share of that one's say. */
const LATER = 0.4;

/** Each service's error lines, those that began first coming first. */
function errorLinesOf({ harms }: Episode): Map<number, Harm[]> {
  const logged = harms.filter(({ kind }) => kind === 'error-lines').sort((a, b) => a.since - b.since);
  return groupBy(logged, ({ service }) => service);
}

function linesIn(harms: readonly Harm[]): number {
  return harms.reduce((total, { fact }) => total + fact.value, 0);
}

function mostlyRelays(harms: readonly Harm[]): boolean {
  return 2 * linesIn(harms.filter(({ fact }) => isRelayed(fact.logLine))) > linesIn(harms);
}

/** A metric counts a failure as the service's own, although its log says that a call got no answer. */
export function withoutRelayedFailures(episode: Episode, shares: readonly Share[]): Share[] {
  const logged = errorLinesOf(episode);
  return shares.map((each) => {
    const isOwn = each.part === 'failed_requests' && each.route === 'own' && each.fact.signal !== 'spans';
    return isOwn && mostlyRelays(logged.get(each.service) ?? [])
      ? { ...each, share: SCORING.relayed * each.share }
      : each;
  });
}

/** A caller logs its callee's failure too, and does so later. */
export function ofErrorLines({ graph, state }: Scene, episode: Episode): Share[] {
  const byService = [...errorLinesOf(episode)];
  const deepest = byService.filter(
    ([service]) =>
      !byService.some(([other]) => graph.below(service).marks[other] === 1 && graph.below(other).marks[service] === 0),
  );
  const firstOwn = deepest.find(([, own]) => !mostlyRelays(own))?.[1][0].since ?? deepest[0]?.[1][0].since;
  return asShares(
    deepest.map(([service, own]): Contribution => {
      const [{ since, fact }] = own;
      const amount = linesIn(own) ** 0.25;
      const say = since > firstOwn ? LATER : 1;
      const common = { service, part: 'new_errors', route: 'own', fact } as const;
      if (!mostlyRelays(own)) return { ...common, amount: say * amount };
      for (const { fact: relayed } of own.filter((harm) => isRelayed(harm.fact.logLine))) {
        const named = serviceNamedIn(relayed.logLine as string, service, graph.services);
        if (!named) continue;
        const related = [state.services[service].name];
        return { ...common, service: named.id, route: 'call', other: service, amount, fact: { ...relayed, related } };
      }
      return { ...common, amount: SCORING.relayed * say * amount };
    }),
  );
}
