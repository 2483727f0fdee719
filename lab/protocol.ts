/** What the shop's supervisor and its processes say to each other. */

export const LOOPBACK = '127.0.0.1';

export const SERVICES = ['gateway', 'catalog', 'cart', 'checkout', 'inventory', 'payments', 'shipping'] as const;
export type ServiceName = (typeof SERVICES)[number];

/** The port of each service's proxy, which outlives the processes behind it. */
export type Ports = Record<ServiceName, number>;

/** Something wrong inside a service's own process. */
export type Defect = 'cpu' | 'leak' | 'exception' | 'early-return' | 'crash-loop' | 'repeated-query';

/** Sent to a service whenever it changes. */
export interface Condition {
  defect: Defect | null;
  /** It goes on serving, and its telemetry is lost. */
  paused: boolean;
}

/** A service's one argument, as JSON. */
export interface Launch extends Condition {
  service: ServiceName;
  instance: string;
  version: string;
  ports: Ports;
  recorder: string;
}

/** Sent to the proxies: where a service listens now, or how long its answers are held back. */
export interface ProxyChange {
  service: ServiceName;
  port?: number | null;
  delayMs?: number;
}
