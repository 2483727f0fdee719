import type { TableName } from '../src/engine/tables.js';
import type { Fault } from './faults.js';
import type { Fleet, Service } from './fleet.js';
import type { MetricSpec } from './metric-styles.js';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const DAY = 24 * 60 * MINUTE;

export interface Change {
  service: Service;
  at: number;
  /**
   * `rolling` replaces every instance, `canary` adds as many again beside the old ones, and `config` brings none.
   * A `restart` is no deployment: it only empties one instance's counters and heap.
   */
  kind: 'rolling' | 'canary' | 'config' | 'restart';
}

/** A stretch in which the recorder lost one table, for one service or for all. */
export interface Gap {
  table: TableName;
  service?: Service;
  from: number;
  until: number;
}

/** Everything that decides a recording. Times other than `start` are milliseconds since `start`, in whole seconds. */
export interface Scenario {
  seed: string;
  start: number;
  durationMs: number;
  fleet: Fleet;
  /** Simulated user requests. Metrics summarise all of them; spans and logs come from `tracedShare` of them. */
  requestsPerSecond: number;
  tracedShare: number;
  /** The share of traced work that writes its routine log lines. */
  loggedShare: number;
  spans: boolean;
  logs: boolean;
  metrics: MetricSpec[];
  sampleMs: number;
  /** CPU and latency gauges trail the truth by about this long, as a `rate()` over a window does. */
  smoothingMs: number;
  /** Whether an idle instance reports a latency of 0, rather than none. */
  zeroWhenIdle: boolean;
  namesInstances: boolean;
  /** Whether `incident.json` lists who calls whom. */
  listsCalls: boolean;
  /** Scales all background noise: 1 is an ordinary cluster. */
  noise: number;
  /** The log-normal spread of each service's memory around the fleet's usual level, as after days of running. */
  memoryDrift: number;
  /** A process that has just started is this much slower and busier: 1 doubles both. */
  warmUp: number;
  fault?: Fault;
  distractions: Fault[];
  changes: Change[];
  gaps: Gap[];
  lateStarts: Map<Service, number>;
  /** Whether rows have an `arrival_time`, some of them long after the event. */
  lateEvents: boolean;
  baseline?: { earlierMs: number; durationMs: number; memoryDrift: number };
}
