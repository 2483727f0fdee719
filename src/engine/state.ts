/**
 * Everything that the engine remembers, as plain data that structured cloning keeps whole.
 * It grows with the number of services, operations and metrics, never with the number of events.
 * Things refer to each other by index, because a chain of references through a deep call graph cannot be serialised.
 */

import { createMiner, type Miner } from '../templates/miner.js';
import type { Nature } from './series/metric-nature.js';
import { createSeries, type Series } from './series/series.js';
import type { Sketch } from './series/sketch.js';
import type { TableName } from './tables.js';
import type { Partition } from './time/watermarks.js';
import { BASE_WINDOW_MS } from './time/windows.js';

/** Raise it whenever the shape or meaning of the state changes: an older checkpoint is then rebuilt, not misread. */
export const STATE_VERSION = 1;

export interface State {
  start: number;
  /** Every event known by now has been counted. */
  cursor: number;
  /** When open traces are next checked and windows next widened. */
  nextTick: number;
  /** The heatmap's column width, which is also the window that lateness is judged by. */
  windowMs: number;
  /** A time in the heatmap's first column. */
  gridStart: number;
  inBaseline: boolean;
  services: Service[];
  serviceIds: Map<string, number>;
  sources: Instance[];
  operations: Operation[];
  sites: Site[];
  logKinds: LogKind[];
  miner: Miner;
  openTraces: Map<string, OpenTrace>;
  /** How long a trace must wait for the spans and logs that are still on their way. */
  traceLag: number;
  /** One event for each whole trace: 1 if any span of it failed. */
  requests: Series;
  declaredCalls: [caller: number, callee: number][];
  deployments: DeploymentEvent[];
  events: Record<TableName, number>;
  duplicates: number;
  /** The starts of the windows that were revised. */
  revisedWindows: Set<number>;
  metricCount: number;
}

export interface DeploymentEvent {
  time: number;
  service: string;
  version: string;
  instance: string | null;
  author: string | null;
  url: string | null;
}

export interface Service {
  id: number;
  name: string;
  /** Whether it has telemetry of its own, rather than being named in another's. */
  observed: boolean;
  /** By instance; '' where none is given. */
  sources: Map<string, Instance>;
  operations: Map<string, Operation>;
  /** By fingerprint for exceptions; otherwise by template, doubled, plus one for lines at an error level. */
  logKinds: Map<number | string, LogKind>;
  /** Its log lines. */
  lines: Series;
  /** Span durations, by heatmap column. */
  latency: Map<number, LatencyCell>;
  baselineP99s: number[];
  /** Its own milliseconds on the critical path of each request that it served. */
  criticalPath: Series;
  /** One event for each failed request that passed through it. */
  failedRequests: Series;
  /** The longest stretch with no event of any signal, and the length of the next longest. */
  quiet: { from: number; to: number; nextLongest: number };
  lastSeen: number;
}

export interface LatencyCell {
  sketch: Sketch;
  /** NaN until it is asked for. */
  p99: number;
}

/** One instance of a service. */
export interface Instance {
  id: number;
  service: number;
  instance: string | null;
  firstSeen: number;
  inBaseline: boolean;
  partitions: Record<TableName, Partition | null>;
  /** By name, then by attributes. */
  metrics: Map<string, Map<string, Metric>>;
  /** By operation. */
  sites: Map<number, Site>;
  /** Finds a site again from its operation's name as the spans spell it. It only saves work. */
  spellings: Map<string, { kind: string | null; peer: string | null; site: Site }[]>;
  /** One event for each request that it served: 1 if it failed; 1 if the failure began here. */
  failures: Series;
  ownFailures: Series;
  /** By callee. */
  links: Map<number, Link>;
}

export interface Metric {
  name: string;
  attributes: string;
  unit: string;
  nature: Nature;
  /** `unsure`: no kind was given, and so far it could be either. */
  kind: 'gauge' | 'counter' | 'unsure';
  levels: Series | null;
  /** Increases per second. */
  rates: Series | null;
  lastTime: number;
  lastValue: number;
  steps: number;
  rises: number;
}

export type SpanKind = 'server' | 'client' | 'producer' | 'consumer' | 'internal' | 'unknown';

export interface Operation {
  id: number;
  service: number;
  name: string;
  kind: SpanKind;
  /** The service that its spans' attributes say it calls, or -1. */
  peer: number;
  /** The services that have answered it. */
  callees: Map<number, true>;
  /** One event each time that a request entered the service here. */
  runs: Series;
  /** One event for each run that included the step. See `stepKey`. */
  steps: Map<number, Series>;
  /** The sets of spans and errors that its runs have had, by hash, each with the service that it called last, or -1. */
  paths: Map<number, { runs: Series; lastCallee: number }>;
}

/** One operation on one instance. Times are the logarithms of milliseconds, so that their mean resists outliers. */
export interface Site {
  id: number;
  source: number;
  operation: number;
  selfTime: Series;
  duration: Series;
}

/** One instance's calls to one service. */
export interface Link {
  /** Log milliseconds of each call not spent inside the callee's span: all of it, for a callee with no spans. */
  gap: Series;
  /** One event for each call: 1 if it failed; 1 if it failed and the callee left no span. */
  failures: Series;
  unanswered: Series;
}

export interface LogKind {
  id: number;
  service: number;
  template: number;
  isError: boolean;
  exception: { fingerprint: string; type: string } | null;
  example: string;
  lines: Series;
}

export interface OpenTrace {
  /** Several numbers a span; see `trace-tree.ts`. */
  spans: number[];
  /** Pairs of a span's id and a log kind. */
  logs: number[];
  hasRoot: boolean;
  lastEvent: number;
}

export function noEvents(): Record<TableName, number> {
  return { deployments: 0, metrics: 0, spans: 0, logs: 0 };
}

export function createState(start: number): State {
  return {
    start,
    cursor: Number.NEGATIVE_INFINITY,
    nextTick: Number.NEGATIVE_INFINITY,
    windowMs: BASE_WINDOW_MS,
    gridStart: Number.NaN,
    inBaseline: true,
    services: [],
    serviceIds: new Map(),
    sources: [],
    operations: [],
    sites: [],
    logKinds: [],
    miner: createMiner(),
    openTraces: new Map(),
    traceLag: 0,
    requests: createSeries(),
    declaredCalls: [],
    deployments: [],
    events: noEvents(),
    duplicates: 0,
    revisedWindows: new Set(),
    metricCount: 0,
  };
}
