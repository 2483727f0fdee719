/** One host is a smaller suspect than all of its tenants. */

import { formatList } from '../../common/format.js';
import { groupBy } from '../../common/group-by.js';
import { memoized } from '../../common/memoized.js';
import { metricsOf } from '../../engine/fleet.js';
import type { Scene } from '../scene.js';
import type { Share } from './contribution.js';
import type { Period } from './period.js';

/** A host is blamed when this share of its tenants suffer, and they hold this share of the harm. */
const [TENANTS_SUFFERING, HARM_HELD] = [0.7, 0.7];
/** Calls to and from its tenants may be its doing too, but this share of the harm must be seen on the host itself. */
const HARM_SEEN = 0.35;
/** A tenant suffers when it has this share of the harm of the one that has most. */
const SUFFERS = 0.02;
/** Tenants keep this much of their shares, so that they still rank above the healthy. */
const LEFT_WITH_TENANT = 0.25;

export function blameHosts({ state, graph }: Scene, period: Period, shares: Share[]): Share[] {
  const hosts = graph.services.filter(({ kind }) => kind === 'host');
  if (hosts.length === 0) return shares;
  const hostOf = memoized((share: Share): string | null => {
    const [first, ...others] = share.instance ? [share.instance] : state.services[share.service].instances.values();
    return first && others.every(({ host }) => host === first.host) ? first.host : null;
  });
  // A stalled process is slow to take calls and to hear answers, and a call does not say which replica it went to.
  const mayBeOn = (host: string, share: Share): boolean =>
    share.route === 'network' &&
    hostOf(share) !== host &&
    [share.service, share.other ?? share.service].some((end) =>
      [...state.services[end].instances.values()].some((instance) => instance.host === host),
    );
  const tenantsOf = groupBy(state.instances, ({ host }) => host);
  const onHost = groupBy(shares, hostOf);
  const sum = (some: Share[]): number => some.reduce((total, { share }) => total + share, 0);
  for (const host of hosts) {
    for (const [part, here] of groupBy(onHost.get(host.name) ?? [], (share) => share.part)) {
      const byTenant = [...groupBy(here, ({ service }) => service)].map(([service, own]) => ({
        service,
        share: sum(own),
      }));
      const most = byTenant.reduce((a, b) => Math.max(a, b.share), 0);
      const suffering = byTenant
        .filter(({ share }) => share >= SUFFERS * most)
        .map(({ service }) => state.services[service].name)
        .sort();
      const busy = (tenantsOf.get(host.name) ?? []).filter(
        (instance) =>
          period.compare(instance.failures).during.count > 0 ||
          metricsOf(instance).some(({ nature }) => nature === 'latency'),
      );
      const tenants = new Set(busy.map(({ service }) => service)).size;
      const all = sum(shares.filter((share) => share.part === part));
      const onTheWay = sum(shares.filter((share) => share.part === part && mayBeOn(host.name, share)));
      const holds = sum(here) >= Math.max(HARM_HELD * (all - onTheWay), HARM_SEEN * all);
      if (suffering.length < Math.max(2, TENANTS_SUFFERING * tenants) || !holds) continue;
      const worst = here.reduce((a, b) => (b.share > a.share ? b : a));
      const text = `${formatList(suffering)} all ${part === 'added_time' ? 'slowed down' : 'failed'} on ${host.name}: ${worst.fact.text}`;
      const ofHost: Share = {
        service: host.id,
        part,
        route: 'host',
        amount: 0,
        share: sum(here) + onTheWay,
        fact: { ...worst.fact, text, related: suffering },
      };
      const left = shares.map((share) =>
        hostOf(share) === host.name || mayBeOn(host.name, share)
          ? { ...share, share: LEFT_WITH_TENANT * share.share }
          : share,
      );
      return [ofHost, ...left];
    }
  }
  return shares;
}
