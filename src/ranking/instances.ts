/** A new instance has no past of its own, so its siblings stand in for one. */
import { compareText } from '../common/compare-text.js';
import { poolSeries, type Series } from '../engine/series/series.js';
import type { Instance, Service, State } from '../engine/state.js';
import type { Scene } from './finding.js';

/** Instances that were all running from the start are first seen within about this long of each other. */
const TOGETHER_MS = 5000;
/** Comparing every instance with all the others takes quadratic time. */
const MAX_TO_CROSS_CHECK = 20;

function slackOf({ partitions }: Instance): number {
  return Math.max(
    TOGETHER_MS,
    partitions.metrics?.interval ?? Math.max(partitions.spans?.interval ?? 0, partitions.logs?.interval ?? 0),
  );
}

function standInsOf(service: Service, deployments: State['deployments'] = []): [Instance, Instance[]][] {
  const sources = [...service.sources].sort(([a], [b]) => compareText(a, b)).map(([, source]) => source);

  const deployedAt = new Map(deployments.map(({ instance, time }) => [instance, time]));
  const first = Math.min(
    ...sources.map(({ firstSeen, inBaseline }) => (inBaseline ? Number.NEGATIVE_INFINITY : firstSeen)),
  );
  const isNew = (source: Instance): boolean =>
    !source.inBaseline &&
    source.instance !== null &&
    (source.firstSeen > first + slackOf(source) ||
      source.firstSeen >= (deployedAt.get(source.instance) ?? Number.NaN) - slackOf(source));
  const old = sources.filter((source) => !isNew(source));
  if (old.length > 0 && old.length < sources.length) return sources.filter(isNew).map((source) => [source, old]);
  // A rollout from before the recording leaves no sign of which instances are new, so each is held against the rest.
  const rolledOutEarlier =
    first > Number.NEGATIVE_INFINITY && deployments.some(({ time }) => time <= first + TOGETHER_MS);
  if (!rolledOutEarlier || sources.length > MAX_TO_CROSS_CHECK) return [];
  return sources.map((source) => [source, sources.filter((other) => other !== source)]);
}

/** The instances with no normal past of their own, each with the siblings to judge it by. */
export function findStandIns(state: State, deployments: Scene['deployments']): Map<Instance, Instance[]> {
  return new Map(
    state.services
      .filter(({ sources }) => sources.size > 1)
      .flatMap((service) => standInsOf(service, deployments.get(service.name))),
  );
}

/** The same series of an instance's stand-ins as one, or null if it needs none or they have none. */
export function pooledStandIns(
  { standIns, pools }: Scene,
  source: Instance,
  pick: (sibling: Instance) => Series | null | undefined,
): Series | null {
  const members = standIns
    .get(source)
    ?.map(pick)
    .filter((series) => series !== null && series !== undefined);
  if (!members?.length) return null;
  // In a large rollout, hundreds of new instances ask for the same pool.
  const known = pools.get(members[0]);
  if (known?.members.length === members.length && known.members.every((series, i) => series === members[i]))
    return known.pooled;
  const pooled = poolSeries(members);
  pools.set(members[0], { members, pooled });
  return pooled;
}

/** Whether it has run beside or after older instances, rather than merely having another name than in the baseline. */
export function joinedLate({ standIns }: Scene, source: Instance): boolean {
  return (
    standIns
      .get(source)
      ?.some((sibling) => !standIns.has(sibling) && Object.values(sibling.partitions).some(Boolean)) ?? false
  );
}

/** All that a series has of normal, for a series that is taken to be healthy throughout. */
export function wholeHistory(series: Series): number[] {
  return [...series.baseline, ...series.windows];
}

/** `cart`, or `cart (new instance)` where that is what matters. The instance's own name goes in `Fact.instance`. */
export function subjectOf(scene: Scene, source: Instance): string {
  const { name } = scene.state.services[source.service];
  return joinedLate(scene, source) ? `${name} (new instance)` : name;
}
