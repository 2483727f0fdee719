/**
 * Where a row came from, beyond its service's name: environment, namespace, host and version. They are kept among a
 * row's attributes, which other tools also write, so every usual spelling is known here.
 */

export interface Resource {
  environment: string | null;
  namespace: string | null;
  /** The Kubernetes node, or else the machine. */
  host: string | null;
  version: string | null;
}

/** Prometheus and Loki write OpenTelemetry's dots as underscores. */
function spellings(otelKeys: readonly string[], others: readonly string[] = []): string[] {
  return [...otelKeys.flatMap((key) => [key, key.replaceAll('.', '_')]), ...others];
}

/** Each current OpenTelemetry key with all of its spellings, the most trusted first. */
export const RESOURCE_SPELLINGS = {
  'deployment.environment.name': spellings(
    ['deployment.environment.name', 'deployment.environment', 'service.environment'],
    ['environment', 'env'],
  ),
  'service.namespace': spellings(['service.namespace']),
  // Prometheus puts `exported_` before a label that clashes with one of the exporter's own.
  'k8s.namespace.name': spellings(
    ['k8s.namespace.name', 'kubernetes.namespace', 'kubernetes.namespace_name'],
    ['exported_namespace', 'namespace'],
  ),
  'k8s.node.name': spellings(['k8s.node.name', 'kubernetes.node.name'], ['kubernetes_node', 'node_name', 'node']),
  // A bare `host` is left out: in access logs and proxies' metrics it is the site that was asked for.
  'host.name': spellings(['host.name'], ['hostname']),
  'service.version': spellings(['service.version'], ['app_kubernetes_io_version']),
} as const;

export type ResourceKey = keyof typeof RESOURCE_SPELLINGS;

const ALL_SPELLINGS = new Set(Object.values(RESOURCE_SPELLINGS).flat());

export function isResourceKey(key: string): boolean {
  return ALL_SPELLINGS.has(key);
}

function spelledValue(attributes: Record<string, unknown>, key: ResourceKey): string | null {
  for (const spelling of RESOURCE_SPELLINGS[key]) {
    const value = attributes[spelling];
    if (typeof value === 'number' || (typeof value === 'string' && value !== '')) return String(value);
  }
  return null;
}

export function resourceOf(attributes: Record<string, unknown>): Resource {
  return {
    environment: spelledValue(attributes, 'deployment.environment.name'),
    // Traces may have both, but scraped metrics and collected logs have only Kubernetes's, and all three must agree.
    namespace: spelledValue(attributes, 'k8s.namespace.name') ?? spelledValue(attributes, 'service.namespace'),
    host: spelledValue(attributes, 'k8s.node.name') ?? spelledValue(attributes, 'host.name'),
    version: spelledValue(attributes, 'service.version'),
  };
}

const OUTSIDE_PRODUCTION = new RegExp(
  `(?<![a-z])(?:${[
    'stag(?:e|ing)?|stg|(?:pre|non)[-_ ]?(?:prod(?:uction)?|prd|live)|preview|review|pr|feature|beta',
    'dev(?:el(?:op(?:ment)?)?)?|local(?:host)?|sandbox|sbx|playground|lab|demo|training|experiment(?:al)?',
    '(?:load|perf|stress|smoke)?test(?:s|ing)?|tst|qa|uat|sit|ci|e2e|int|integration|acc|acceptance|perf(?:ormance)?',
  ].join('|')})(?![a-z])`,
);

/** A name that says neither, such as `eu-west` or `blue`, is production: to overlook a real outage is the worse mistake. */
export function isProduction(environment: string | null): boolean {
  return (
    environment === null || !OUTSIDE_PRODUCTION.test(environment.replace(/(?<=[a-z])(?=[A-Z])/g, '-').toLowerCase())
  );
}

export interface PlacedService {
  name: string;
  environment: string | null;
  namespace: string | null;
}

/**
 * The name that each service goes by: `cart (staging)` outside production where there are several environments, and
 * `shop/cart` where two namespaces of one environment have a `cart`. Several entries may get one name. Applied to its
 * own result, it changes nothing.
 *
 * Rows that name no environment or namespace do not count as one more, since a service's logs often lack what its
 * traces say.
 */
export function serviceNames(services: readonly PlacedService[]): string[] {
  const environments = new Set(services.flatMap(({ environment }) => environment?.toLowerCase() ?? []));
  const names = services.map(({ name, environment }) => {
    const ending = ` (${environment?.toLowerCase()})`;
    return environments.size < 2 || isProduction(environment) || name.endsWith(ending) ? name : name + ending;
  });
  const namespaces = new Map(names.map((name) => [name, new Set<string>()]));
  for (const [index, { namespace }] of services.entries()) {
    if (namespace !== null) namespaces.get(names[index])?.add(namespace);
  }
  return names.map((name, index) => {
    const { namespace } = services[index];
    const isShared = namespace !== null && (namespaces.get(name)?.size ?? 0) > 1;
    return isShared && !name.startsWith(`${namespace}/`) ? `${namespace}/${name}` : name;
  });
}

/** Takes `cart (staging)` apart again. A name with no environment has none. */
export function partsOfName(name: string): { bare: string; environment?: string } {
  const suffix = / \(([^()]+)\)$/.exec(name);
  return { bare: name.slice(0, suffix?.index), environment: suffix?.[1] };
}
