/**
 * What Kubernetes says of workloads: its events, and the pods and replica sets beside them. They come from
 * `kubectl get -o json`, from event exporters, and from the Collector's receivers, so no access to a cluster is needed.
 */
import type { Feed } from '../feed.js';
import { isObject, type Json, listOf, objectOf, objectsOf, textOf } from '../json.js';
import { scalingIn } from '../scalings.js';
import { type Origin, workloadOf } from '../services.js';
import type { ExportFormat } from './export-format.js';

export interface KubernetesEvent {
  time: number;
  /** What it is about, as in `Pod` and `cart-5f6585d649-fnmft`. */
  kind: string;
  name: string;
  namespace?: string;
  node?: string;
  reason: string;
  message: string;
  isWarning: boolean;
  count?: number;
  /** What the Collector added, such as the environment. */
  resource?: Json;
}

/** Kubernetes keeps events this long. What it says of older things would only stretch the incident. */
const EVENT_LIFETIME_MS = 3_600_000;
const WOKEN_BY_KEDA = /^Scaled \S+Deployment (\S+\/\S+) from 0 to /;
const PULLED = /\bimage "([^"]+)"/;
const SIDECAR = /\b(?:istio|linkerd|envoy|fluent|otel|opentelemetry|vault|cloud-?sql|busybox)/;

/** `registry:5000/shop/cart:2.4.0@sha256:…` is version `2.4.0`. */
export function versionOfImage(image: string): string {
  return /:([\w.-]+)(?:@|$)/.exec(image.replace(/^([^@:]*)@sha256(:\w{12}).*/, '$1$2'))?.[1] ?? 'latest';
}

const withoutHash = (replicaSet: string): string => replicaSet.replace(/-\w+$/, '');

function originOf({ kind, name, namespace, node, resource = {} }: KubernetesEvent): Origin {
  const isNumbered = kind === 'ReplicaSet' || (kind === 'Job' && /-\d{8,}$/.test(name));
  return {
    service: kind === 'Pod' ? workloadOf(name) : isNumbered ? withoutHash(name) : name,
    instance: kind === 'Pod' ? name : undefined,
    resource: {
      'deployment.environment.name': resource['deployment.environment.name'],
      'k8s.namespace.name': namespace,
      'k8s.node.name': kind === 'Node' ? name : node,
    },
  };
}

function keyOf({ resource, namespace, name }: KubernetesEvent, deployment = `${namespace}/${name}`): string {
  return `${resource?.['deployment.environment.name']} ${deployment}`;
}

/** A rollout starts when a Deployment scales a replica set up from nothing. `images` has each set's, where known. */
function addRollouts(events: readonly KubernetesEvent[], images: ReadonlyMap<string, string[]>, feed: Feed): void {
  for (const event of events) {
    const woken = WOKEN_BY_KEDA.exec(event.message)?.[1];
    if (woken) feed.scalings.noteWaking(keyOf(event, woken), event.time);
  }
  for (const event of events) {
    const scaling = scalingIn(event.message);
    if (!scaling || !feed.scalings.startsRollout(keyOf(event), scaling, event.time)) continue;
    const { replicaSet } = scaling;
    const own = (images.get(replicaSet) ?? []).filter((image) => !SIDECAR.test(image));
    const image = own.find((name) => name.includes(event.name)) ?? own.at(0);
    const version = image ? versionOfImage(image) : replicaSet.slice(withoutHash(replicaSet).length + 1);
    feed.deployment({ ...originOf({ ...event, node: undefined }), time: event.time, version });
  }
}

export function addKubernetesEvents(events: KubernetesEvent[], feed: Feed, images = new Map<string, string[]>()): void {
  events.sort((a, b) => a.time - b.time);
  for (const event of events) {
    const { time, kind, name, reason, message, count } = event;
    const image = kind === 'Pod' && /^Pull/.test(reason) ? PULLED.exec(message)?.[1] : undefined;
    if (image)
      images.set(withoutHash(name), [...new Set([...(images.get(withoutHash(name)) ?? []), image])].slice(0, 20));
    const { service, instance, resource } = originOf(event);
    feed.log({
      service,
      instance,
      resource,
      time,
      message,
      level: event.isWarning ? 'warn' : 'info',
      attributes: { 'k8s.event.reason': reason, 'k8s.object.kind': kind, 'k8s.event.count': count },
    });
  }
  addRollouts(events, images, feed);
}

function isKubernetesEvent(document: Json): boolean {
  return typeof document.reason === 'string' && isObject(document.involvedObject ?? document.regarding);
}

/** An Event of either API group, at the time when it last happened. */
export function eventOf(event: Json, feed: Feed): KubernetesEvent {
  const { kind, name, namespace } = objectOf(event.involvedObject ?? event.regarding);
  const series = objectOf(event.series);
  const last = series.lastObservedTime ?? event.lastTimestamp ?? event.deprecatedLastTimestamp ?? event.eventTime;
  const message = textOf(event.message ?? event.note) ?? String(event.reason);
  const isKubelet = (event.reportingComponent ?? event.reportingController) === 'kubelet';
  return {
    time: feed.times.read(last ?? objectOf(event.metadata).creationTimestamp),
    kind: String(kind),
    name: textOf(name) ?? '',
    namespace: textOf(namespace),
    node:
      textOf(objectOf(event.source ?? event.deprecatedSource).host) ??
      (isKubelet ? textOf(event.reportingInstance) : /^Successfully assigned \S+ to (\S+)/.exec(message)?.[1]),
    reason: String(event.reason),
    message,
    isWarning: event.type === 'Warning',
    count: Number(series.count ?? event.count ?? event.deprecatedCount) || undefined,
  };
}

/** One Event stands for all of its repeats, and the first tells when the trouble began. */
function firstAndLast(object: Json, feed: Feed): KubernetesEvent[] {
  const last = eventOf(object, feed);
  const time = feed.times.read(object.firstTimestamp ?? object.deprecatedFirstTimestamp ?? object.eventTime);
  return time < last.time && time > last.time - EVENT_LIFETIME_MS ? [{ ...last, time, count: 1 }, last] : [last];
}

/** A container that is killed for its memory, or that crashes, leaves no event. Its pod remembers the last time. */
function terminationsOf({ metadata, spec, status }: Json, feed: Feed): KubernetesEvent[] {
  const { name, namespace } = objectOf(metadata);
  const pod = { kind: 'Pod', name: String(name), namespace: textOf(namespace), node: textOf(objectOf(spec).nodeName) };
  return objectsOf(objectOf(status).containerStatuses).flatMap((container) =>
    [container.lastState, container.state]
      .map((state) => objectOf(objectOf(state).terminated))
      .filter(({ finishedAt, exitCode }) => finishedAt && exitCode !== 0)
      .map(({ finishedAt, exitCode, reason = 'Error' }) => ({
        ...pod,
        time: feed.times.read(finishedAt),
        reason: String(reason),
        message: `Container ${container.name} ended: ${reason}, exit code ${exitCode}`,
        isWarning: true,
      })),
  );
}

/** A rollout makes its replica set just then, and a rollback lists the set's earlier revisions. Any other was asleep. */
function noteSleepers(events: readonly KubernetesEvent[], replicaSets: readonly Json[], feed: Feed): void {
  const sets = new Map(replicaSets.map(({ metadata }) => objectOf(metadata)).map((set) => [set.name, set]));
  for (const event of events) {
    const scaling = scalingIn(event.message);
    const set = scaling?.isUp && !scaling.from ? sets.get(scaling.replicaSet) : undefined;
    if (!set || 'deployment.kubernetes.io/revision-history' in objectOf(set.annotations)) continue;
    if (feed.times.read(set.creationTimestamp) < event.time - EVENT_LIFETIME_MS)
      feed.scalings.noteAsleep(keyOf(event), String(set.name));
  }
}

function decodeList({ items, kind: listKind }: Json, feed: Feed): void {
  const objects = objectsOf(items);
  // The API's own lists give the kind once, and kubectl's with each item.
  const ofKind = (kind: string): Json[] =>
    objects.filter((object) => (object.kind ?? String(listKind).slice(0, -4)) === kind);
  const [pods, replicaSets, eventObjects] = [ofKind('Pod'), ofKind('ReplicaSet'), objects.filter(isKubernetesEvent)];
  const imagesIn = (spec: unknown): string[] => objectsOf(objectOf(spec).containers).map(({ image }) => String(image));
  const nameOf = ({ metadata }: Json): string => String(objectOf(metadata).name);
  const images = new Map([
    ...pods.map((pod) => [withoutHash(nameOf(pod)), imagesIn(pod.spec)] as const),
    ...replicaSets.map((set) => [nameOf(set), imagesIn(objectOf(objectOf(set.spec).template).spec)] as const),
  ]);
  const events = [
    ...eventObjects.flatMap((object) => firstAndLast(object, feed)),
    ...pods.flatMap((pod) => terminationsOf(pod, feed)),
  ];
  const earliest = events.reduce(
    (least, { time, count }) => (count && time < least ? time : least),
    Number.POSITIVE_INFINITY,
  );
  const recent = events.filter(
    ({ time }) => earliest === Number.POSITIVE_INFINITY || !(time < earliest - EVENT_LIFETIME_MS),
  );
  feed.skip('end of a container long before the events', events.length - recent.length);
  feed.skip(
    'Kubernetes object that is no event, pod or replica set',
    objects.length - pods.length - replicaSets.length - eventObjects.length,
  );
  noteSleepers(recent, replicaSets, feed);
  addKubernetesEvents(recent, feed, images);
}

/** The Event in a record, which a watch wraps in `object` and Google Cloud Logging in `jsonPayload`. */
export function eventObjectIn(record: Json): Json | undefined {
  const inner = record.object ?? record.jsonPayload;
  return isKubernetesEvent(record) ? record : isObject(inner) && isKubernetesEvent(inner) ? inner : undefined;
}

export const KUBERNETES: readonly ExportFormat[] = [
  {
    recognises: ({ apiVersion, items }) => apiVersion !== undefined && listOf(items).length > 0,
    decode: (list, { feed }) => decodeList(list, feed),
  },
  {
    recognises: (record) => eventObjectIn(record) !== undefined,
    decode: (record, { feed }) => addKubernetesEvents([eventOf(eventObjectIn(record) ?? record, feed)], feed),
  },
];
