/** The request that an access-log line tells of, and how its parts are read in every layout. */

export interface LoggedRequest {
  /** Empty, like the path, where a framework logs the answer on a line of its own, as Rails does. */
  method: string;
  /** Without the host and the query. */
  path: string;
  /** 0 where no answer was sent. */
  status: number;
  durationMs: number | null;
  /** The service or host that a proxy passed it to. Null where the line gives only an address. */
  upstream: string | null;
}

export const METHODS = 'GET|POST|PUT|DELETE|PATCH|HEAD|OPTIONS';

const MS_IN_UNIT: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, μs: 1e-3, ms: 1, msecs: 1, s: 1000 };
const DURATION = /^(?:(\d+)m(?=\d))?(\d+(?:\.\d+)?(?:e-?\d+)?) ?(ns|[uµμ]s|ms|msecs|s)?$/;

/** Milliseconds, from `12ms`, `1m2.5s`, or a bare number of units that are each `unitMs` long. */
export function durationOf(written: unknown, unitMs = 1): number | null {
  const match = DURATION.exec(String(written));
  if (!match) return null;
  const ms = Number(match[1] ?? 0) * 60_000 + Number(match[2]) * (match[3] ? MS_IN_UNIT[match[3]] : unitMs);
  return Math.round(ms * 1e6) / 1e6;
}

export function pathOf(target: string): string {
  return target.replace(/^\w+:\/\/[^/]*|[?#].*$/g, '') || '/';
}

const NO_UPSTREAM = /^(?:|-|[\d.]+|\[.*|.*:.*|localhost|unix|(?:Passthrough|BlackHole|InboundPassthrough)Cluster.*)$/;

/** The service in a proxy's name for where it sent a request. */
export function upstreamOf(written: string | undefined): string | null {
  if (written === undefined || written.startsWith('inbound|')) return null;
  const name = written
    // Istio's `outbound|80|v1|HOST;`, a URL's scheme, or an AWS target group's ARN.
    .replace(/^outbound\|[^|]*\|[^|]*\||^\w+:\/\/|^arn:.*:targetgroup\//, '')
    // A port, a path, nginx's list of retries, or Traefik's `@provider`.
    .replace(/(?::\d+)?(?:[/,;@ ].*)?$/, '')
    .replace(/\.[\w-]+\.svc(?:\..*)?$/, '')
    .replace(/^(?:be|bk)[_-]|[_-](?:backend|cluster|upstream|servers)$/, '');
  return NO_UPSTREAM.test(name) ? null : name;
}

/** Kubernetes ingresses write `NAMESPACE-SERVICE-PORT`. A hyphen in the namespace cannot be told from one in the name. */
export function ingressUpstreamOf(written: string): string | null {
  return /^[^-]+-(.+)-\w+(?:@\w+)?$/.exec(written)?.[1] ?? null;
}

/** Envoy's upstream host is mostly an address. The authority helps if it is a name inside the cluster, not the site's. */
export function internalAuthority(authority: string | undefined): string | null {
  return authority !== undefined && /^[\w-]+(?:\.[\w-]+\.svc[\w.]*)?(?::\d+)?$/.test(authority)
    ? upstreamOf(authority)
    : null;
}
