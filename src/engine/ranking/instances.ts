/** A new instance has no past of its own, so its older siblings stand in for one. */
import { poolSeries, type Series } from '../series.js';
import type { Source, State } from '../state.js';
import type { Scene } from './finding.js';

/** Instances that were all running from the start are first seen within about this long of each other. */
const TOGETHER_MS = 5000;

function slowestCadence(source: Source): number {
  return (
    source.partitions.metrics?.interval ??
    Math.max(source.partitions.spans?.interval ?? 0, source.partitions.logs?.interval ?? 0)
  );
}

export function findNewSources(state: State): Set<Source> {
  const deployedAt = new Map(state.deployments.map(({ service, instance, time }) => [`${service}\n${instance}`, time]));
  const found = new Set<Source>();
  for (const service of state.services) {
    if (service.sources.size < 2) continue;
    const sources = [...service.sources.values()];
    const first = Math.min(
      ...sources.map(({ firstSeen, inBaseline }) => (inBaseline ? Number.NEGATIVE_INFINITY : firstSeen)),
    );
    const fresh = sources.filter((source) => {
      if (source.inBaseline || source.instance === null) return false;
      const slack = Math.max(TOGETHER_MS, slowestCadence(source));
      return (
        source.firstSeen > first + slack ||
        source.firstSeen >= (deployedAt.get(`${service.name}\n${source.instance}`) ?? Number.NaN) - slack
      );
    });
    if (fresh.length < sources.length) for (const source of fresh) found.add(source);
  }
  return found;
}

/** The same series of the service's old instances as one, or null if this instance is not new or they have none. */
export function oldSiblings(
  { state, newSources }: Scene,
  source: Source,
  pick: (sibling: Source) => Series | null | undefined,
): Series | null {
  if (!newSources.has(source)) return null;
  const members = [...state.services[source.service].sources]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([, sibling]) => (newSources.has(sibling) ? [] : (pick(sibling) ?? [])));
  return members.length > 0 ? poolSeries(members) : null;
}

/** All that a series has of normal, for a series that is taken to be healthy throughout. */
export function wholeHistory(series: Series): number[] {
  return [...series.baseline, ...series.windows];
}
