/** Works out the service and instance of a row from its labels or its pod. */
import { type Json, textOf } from './json.js';

export const SERVICE_LABELS = ['service.name', 'service_name', 'service', 'app', 'container', 'job'];
const POD_LABELS = ['k8s.pod.name', 'pod', 'pod_name'];
const INSTANCE_LABELS = ['service.instance.id', 'instance', 'host.name', 'hostname', 'host'];
/** Many charts give every pod's container one of these names, which then tells no service from another. */
const GENERIC_CONTAINERS = new Set(['server', 'main', 'app', 'POD']);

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
}

/** `cart-5f6585d649-fnmft` is a pod of `cart`. Undefined for a name that is not surely a pod's. */
export function deploymentOf(name: string): string | undefined {
  return name.length <= 253 ? DEPLOYMENT_POD.exec(name)?.[1] : undefined;
}

export function originOf(fields: Partial<Record<'service' | 'guess' | 'pod' | 'instance', unknown>>): Origin {
  const pod = textOf(fields.pod);
  const named = textOf(fields.service);
  const service = pod && named && GENERIC_CONTAINERS.has(named) ? undefined : named;
  const guess = service ?? textOf(fields.guess) ?? (pod && (deploymentOf(pod) ?? pod.replace(OTHER_POD, '')));
  return { service, guess, instance: pod ?? textOf(fields.instance) };
}

/** The origin that labels or resource attributes give, and the labels that it leaves. */
export function splitLabels(labels: Json): { origin: Origin; rest: Json } {
  const [service, pod, instance] = [SERVICE_LABELS, POD_LABELS, INSTANCE_LABELS].map((list) =>
    list.find((label) => textOf(labels[label]) !== undefined),
  );
  const origin = originOf({
    service: service && labels[service],
    pod: pod && labels[pod],
    instance: instance && labels[instance],
  });
  const rest: Json = {};
  for (const label in labels) {
    if (label !== (pod ?? instance) && !(label === service && origin.service)) rest[label] = labels[label];
  }
  return { origin, rest };
}
