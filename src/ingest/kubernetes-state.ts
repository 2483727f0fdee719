/**
 * What kube-state-metrics says only across several series: which node each pod is on, and when a workload's pods
 * began to come from another image or replica set.
 */
import { groupBy } from '../common/group-by.js';
import type { Block } from '../engine/columns/block.js';
import type { Row } from '../engine/tables.js';
import { placementIn } from './attributes.js';
import { versionOfImage } from './formats/kubernetes.js';
import { objectOf, parseJson, textOf } from './json.js';

const NODE = 'k8s.node.name';
const MAX_SERIES = 250_000;
/** Several sources tell of one rollout, each with its own delay and its own name for the version. */
const SAME_ROLLOUT_MS = 3 * 60_000;

export class KubernetesState {
  /** The first sample of each series that matters here. */
  private readonly firsts = new Map<string, Row<'metrics'>>();
  private nodes: Map<string | null | undefined, string | undefined> | undefined;

  note(row: Row<'metrics'>): void {
    const { name, instance, attributes } = row;
    if (name !== 'kube_pod_info' && name !== 'kube_pod_container_info' && name !== 'kube_replicaset_created') return;
    const key = `${name}\0${instance}\0${attributes}`;
    const first = this.firsts.get(key);
    if (first ? row.time < first.time : this.firsts.size < MAX_SERIES) this.firsts.set(key, row);
  }

  /** The rollouts since `start` that are not among those `known` from elsewhere. */
  rollouts(start: number, known: readonly Row<'deployments'>[]): Row<'deployments'>[] {
    const byContainer = groupBy(this.seriesNamed('kube_pod_container_info'), ({ service, attributes, labels }) =>
      [service, placementIn(attributes ?? ''), labels.container].join('\0'),
    );
    const newImages = [...byContainer.values()].flatMap((pods) =>
      pods
        .sort((a, b) => a.time - b.time)
        .filter(({ time, labels }, index) => time > pods[0].time && labels.image !== pods[index - 1].labels.image)
        .map((pod) => ({ ...pod, version: versionOfImage(String(pod.labels.image)) })),
    );
    // These show a change of configuration too, and a rollout whose pods never came.
    const newSets = this.seriesNamed('kube_replicaset_created')
      .map((set) => ({ ...set, time: set.value * 1000, version: String(set.labels.replicaset).replace(/^.*-/, '') }))
      .filter(({ time }) => time >= start);
    const found: Row<'deployments'>[] = [];
    const byService = groupBy(known, ({ service }) => service);
    for (const candidates of [newImages, newSets]) {
      for (const { time, service, version, attributes: written } of candidates) {
        const placement = placementIn(written ?? '');
        const attributes = placement ? `${placement}}` : undefined;
        const others = byService.get(service) ?? [];
        const isSame = (other: Row<'deployments'>): boolean =>
          Math.abs(other.time - time) < SAME_ROLLOUT_MS &&
          (!found.includes(other) ||
            (other.attributes === attributes && (candidates === newSets || other.version === version)));
        if (others.some(isSame)) continue;
        found.push({ time, service, version, attributes });
        byService.set(service, [...others, found[found.length - 1]]);
      }
    }
    return found;
  }

  /** Gives the rows of each pod its node, which only `kube_pod_info` has. */
  addNodes({ length, columns }: Block): void {
    this.nodes ??= this.nodesByPod();
    const { instance, attributes } = columns as Record<string, (string | null)[] | undefined>;
    if (this.nodes.size === 0 || !instance || !attributes) return;
    for (let row = 0; row < length; row++) {
      const node = this.nodes.get(instance[row]);
      const text = attributes[row];
      if (node === undefined || !text || text.includes(`"${NODE}"`)) continue;
      attributes[row] = `${text.slice(0, -1)},"${NODE}":${JSON.stringify(node)}}`;
    }
  }

  /** A StatefulSet's pod keeps its name when it moves. One that was on two nodes gets neither. */
  private nodesByPod(): Map<string | null | undefined, string | undefined> {
    const scheduled = this.seriesNamed('kube_pod_info').filter(({ instance, labels }) => instance && labels[NODE]);
    return new Map(
      [...groupBy(scheduled, ({ instance }) => instance)].map(([pod, [first, ...others]]) => [
        pod,
        others.every(({ labels }) => labels[NODE] === first.labels[NODE]) ? textOf(first.labels[NODE]) : undefined,
      ]),
    );
  }

  private seriesNamed(name: string): (Row<'metrics'> & { labels: Record<string, unknown> })[] {
    return [...this.firsts.values()]
      .filter((row) => row.name === name)
      .map((row) => ({ ...row, labels: objectOf(parseJson(row.attributes ?? '')) }));
  }
}
