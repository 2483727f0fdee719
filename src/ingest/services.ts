/** Works out the service, instance and resource of a row from its labels, its fields or its pod. */
import { splitResource } from './attributes.js';
import type { ORIGIN_NAMES } from './fields.js';
import { type Json, textOf } from './json.js';

export const SERVICE_LABELS = ['service.name', 'service_name', 'service', 'app', 'container', 'job'];
export const POD_LABELS = ['k8s.pod.name', 'k8s_pod_name', 'pod', 'pod_name', 'kubernetes_pod_name'];
const INSTANCE_LABELS = [
  ...['service.instance.id', 'service_instance_id', 'instance'],
  ...['host.name', 'host_name', 'hostname', 'host'],
];
const WORKLOAD_LABELS = ['deployment', 'statefulset', 'daemonset', 'cronjob'].flatMap((kind) => [
  `k8s.${kind}.name`,
  `k8s_${kind}_name`,
]);
/** Many charts give every pod's container one of these names, which then tells no service from another. */
const GENERIC_CONTAINERS = new Set(['server', 'main', 'app', 'POD']);
/** What OpenTelemetry's SDKs and Loki call a service that nobody named. */
const UNNAMED = /^unknown_service(?::|$)/;

// Kubernetes spells its suffixes without vowels; older versions used hexadecimal for the first.
const SUFFIX = '[bcdfghjklmnpqrstvwxz2456789]';
const DEPLOYMENT_POD = new RegExp(
  `^(.+)-(?:${SUFFIX}{6,10}-${SUFFIX}{5}|(?=[a-z]*\\d)[\\da-f${SUFFIX.slice(1)}{8,10}-[a-z\\d]{5})$`,
);
const OTHER_POD = new RegExp(`-(?:${SUFFIX}{5}|\\d+)$`);

/** Where a row came from. `--service` outranks a guess but not a name. */
export interface Origin {
  service?: string;
  guess?: string;
  instance?: string;
  /** Its environment, namespace, host and version, as {@link splitResource} gives them. Rows share it. */
  resource?: Json;
}

/** `cart-5f6585d649-fnmft` is a pod of `cart`. Undefined for a name that is not surely a pod's. */
export function deploymentOf(name: string): string | undefined {
  return name.length <= 253 ? DEPLOYMENT_POD.exec(name)?.[1] : undefined;
}

/** The Deployment, StatefulSet, DaemonSet or Job of a name that is known to be a pod's. */
export function workloadOf(pod: string): string {
  return deploymentOf(pod) ?? pod.replace(OTHER_POD, '');
}

type OriginFields = Partial<Record<keyof typeof ORIGIN_NAMES, unknown>>;

/** Neighbouring rows mostly share a resource, and one object for all of them is written only once. */
let last: OriginFields & { resource?: Json } = {};

function resourceOfFields({ environment, serviceNamespace, namespace, node, host }: OriginFields): Json | undefined {
  if ((environment ?? serviceNamespace ?? namespace ?? node ?? host) === undefined) return undefined;
  const isSamePlace =
    environment === last.environment && serviceNamespace === last.serviceNamespace && namespace === last.namespace;
  if (isSamePlace && node === last.node && host === last.host) return last.resource;
  const resource = {
    'deployment.environment.name': textOf(environment),
    'service.namespace': textOf(serviceNamespace),
    'k8s.namespace.name': textOf(namespace),
    'k8s.node.name': textOf(node),
    'host.name': textOf(host),
  };
  last = { environment, serviceNamespace, namespace, node, host, resource };
  return resource;
}

export function originOf(fields: OriginFields): Origin {
  const pod = textOf(fields.pod);
  const named = textOf(fields.service);
  const service = pod && named && GENERIC_CONTAINERS.has(named) ? undefined : named;
  const guess = service ?? textOf(fields.guess) ?? (pod && workloadOf(pod));
  const instance = pod ?? textOf(fields.instance) ?? textOf(fields.host);
  return { service, guess, instance, resource: resourceOfFields(fields) };
}

/** The origin that labels or resource attributes give, and the labels that it leaves. */
export function splitLabels(labels: Json): { origin: Origin; rest: Json } {
  const find = (list: readonly string[]): string | undefined => list.find((label) => textOf(labels[label]));
  const [pod, instance, workload] = [POD_LABELS, INSTANCE_LABELS, WORKLOAD_LABELS].map(find);
  const named = SERVICE_LABELS.find((label) => textOf(labels[label]) && !UNNAMED.test(String(labels[label])));
  const service = named ?? (pod || workload ? undefined : find(SERVICE_LABELS));
  // OpenTelemetry and the Prometheus Operator both write a job as `NAMESPACE/NAME`.
  const job = service === 'job' ? /^([^/]+)\/([^/]+)$/.exec(String(labels.job)) : null;
  const origin = originOf({
    service: job?.[2] ?? (service && labels[service]),
    guess: workload && labels[workload],
    pod: pod && labels[pod],
    instance: instance && labels[instance],
  });
  const { resource, rest } = splitResource(labels, {
    'service.namespace': job?.[1],
    'host.name': (pod ?? instance) === 'host' ? labels.host : undefined,
  });
  for (const used of [pod ?? instance, origin.service && service]) if (used) delete rest[used];
  origin.resource = resource;
  return { origin, rest };
}
