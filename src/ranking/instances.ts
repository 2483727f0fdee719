/** A new instance has no past of its own, so its siblings stand in for one. */
import { compareText } from '../common/compare-text.js';
import { poolSeries, type Series } from '../engine/series/series.js';
import type { Instance, Service, State } from '../engine/state.js';
import type { Scene } from './scene.js';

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
  const instances = [...service.instances].sort(([a], [b]) => compareText(a, b)).map(([, instance]) => instance);

  const deployedAt = new Map(deployments.map(({ instance, time }) => [instance, time]));
  const first = Math.min(
    ...instances.map(({ firstSeen, inBaseline }) => (inBaseline ? Number.NEGATIVE_INFINITY : firstSeen)),
  );
  const isNew = (instance: Instance): boolean =>
    !instance.inBaseline &&
    instance.name !== null &&
    (instance.firstSeen > first + slackOf(instance) ||
      instance.firstSeen >= (deployedAt.get(instance.name) ?? Number.NaN) - slackOf(instance));
  const old = instances.filter((instance) => !isNew(instance));
  if (old.length > 0 && old.length < instances.length)
    return instances.filter(isNew).map((instance) => [instance, old]);
  // A rollout from before the recording leaves no sign of which instances are new, so each is held against the rest.
  const rolledOutEarlier =
    first > Number.NEGATIVE_INFINITY && deployments.some(({ time }) => time <= first + TOGETHER_MS);
  if (!rolledOutEarlier || instances.length > MAX_TO_CROSS_CHECK) return [];
  return instances.map((instance) => [instance, instances.filter((other) => other !== instance)]);
}

/** The instances with no normal past of their own, each with the siblings to judge it by. */
export function findStandIns(state: State, deployments: Scene['deployments']): Map<Instance, Instance[]> {
  return new Map(
    state.services
      .filter(({ instances }) => instances.size > 1)
      .flatMap((service) => standInsOf(service, deployments.get(service.id))),
  );
}

/** The same series of an instance's stand-ins as one, or null if it needs none or they have none. */
export function pooledStandIns(
  { standIns, pools, view }: Scene,
  instance: Instance,
  pick: (sibling: Instance) => Series | null | undefined,
): Series | null {
  const members = standIns
    .get(instance)
    ?.map(pick)
    .filter((series) => series !== null && series !== undefined)
    .map(view);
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
export function joinedLate({ standIns }: Scene, instance: Instance): boolean {
  return (
    standIns
      .get(instance)
      ?.some((sibling) => !standIns.has(sibling) && Object.values(sibling.partitions).some(Boolean)) ?? false
  );
}

/** All that a series has of normal, for a series that is taken to be healthy throughout. */
export function wholeHistory(series: Series): number[] {
  return [...series.baseline, ...series.windows];
}

/** `cart`, or `cart (new instance)` where that is what matters. The instance's own name goes in `Fact.instance`. */
export function subjectOf(scene: Scene, instance: Instance): string {
  const { name } = scene.state.services[instance.service];
  return joinedLate(scene, instance) ? `the new ${name} instance` : name;
}
