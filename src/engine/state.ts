/**
 * Everything that the engine remembers, as plain data that structured cloning keeps whole.
 * It grows with the number of services, operations and metrics, never with the number of events.
 * Things refer to each other by index, because a chain of references through a deep call graph cannot be serialised.
 */

import { createMiner, type Miner } from '../templates/miner.js';
import type { Thrown } from './logs/thrown.js';
import type { SuspectKind } from './peers.js';
import type { Resource } from './resource.js';
import type { Nature } from './series/metric-nature.js';
import { createDetailedSeries, createSeries, type Series } from './series/series.js';
import type { Sketch } from './series/sketch.js';
import type { TableName } from './tables.js';
import { TABLE_NAMES } from './tables.js';
import type { Clock } from './time/clock.js';
import type { Partition } from './time/watermarks.js';
import { BASE_WINDOW_MS } from './time/windows.js';
import type { SpanKind, SpanRole } from './traces/span-meaning.js';

/** Raise it whenever the shape or meaning of the state changes: an older checkpoint is then rebuilt, not misread. */
export const STATE_VERSION = 3;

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
  /** By the name in the telemetry, which several environments or namespaces may share. */
  namesakes: Map<string, Service[]>;
  namesAreStale: boolean;
  instances: Instance[];
  /** By host, the first service that was seen on it. */
  firstTenants: Map<string, number>;
  operations: Operation[];
  sites: Site[];
  logKinds: LogKind[];
  miner: Miner;
  openTraces: Map<string, OpenTrace>;
  /** How long a trace must wait for the spans and logs that are still on their way. */
  traceLag: number;
  /** A few traces that were measured lately, with when they ended. Spans that come after all show how long to wait. */
  measuredTraces: Map<string, number>;
  /** Recent messages, by the span that sent them, so that a consumer's span finds its producer in another trace. */
  messages: Map<number, { site: number; sent: number }>;
  /** Whether any instance's clock has been found to be off. */
  hasSkew: boolean;
  /** One event for each whole trace: 1 if any span of it failed. */
  requests: Series;
  deployments: DeploymentEvent[];
  events: Record<TableName, number>;
  duplicates: number;
  /** The starts of the windows that were revised. */
  revisedWindows: Set<number>;
  metricCount: number;
}

export interface DeploymentEvent {
  time: number;
  service: number;
  version: string;
  instance: string | null;
  author: string | null;
  url: string | null;
}

/** Requests to one place: one event for each in both series. */
export interface Requests {
  /** The logarithms of milliseconds, so that their mean resists outliers. */
  duration: Series;
  /** 1 if it failed. */
  failures: Series;
}

/** Anything that can be blamed. */
export interface Service {
  id: number;
  /** With its environment or namespace, where those tell it from a namesake. */
  name: string;
  kind: SuspectKind;
  environment: string | null;
  namespace: string | null;
  /** The environment and namespace that each signal gives it. One signal often has labels that another lacks. */
  labelled: Partial<Record<TableName, Pick<Resource, 'environment' | 'namespace'>>>;
  /** The callees that `incident.json` or the labels of metrics give it. */
  declaredCallees: Set<number>;
  /** Each version that its telemetry has named, with when it was first seen. */
  versions: Map<string, number>;
  /** What it served, by its spans and by its access log. */
  served: Requests;
  logged: Requests;
  /** What it served, by the name and value of an attribute such as a region or a customer. */
  cohorts: Map<string, Map<string, Requests>>;
  /** Whether it has telemetry of its own, rather than being named in another's. */
  observed: boolean;
  /** By instance; '' where none is given. */
  instances: Map<string, Instance>;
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
  name: string | null;
  host: string | null;
  version: string | null;
  clock: Clock;
  firstSeen: number;
  inBaseline: boolean;
  partitions: Record<TableName, Partition | null>;
  /** By name, then by attributes. */
  metrics: Map<string, Map<string, Metric>>;
  /** By operation. */
  sites: Map<number, Site>;
  /** Finds a site again from its operation's name as the spans spell it. It only saves work. */
  spellings: Map<string, { kind: string | null; target: string; site: Site }[]>;
  /** One event for each request that it served: 1 if it failed; 1 if the failure began here. */
  failures: Series;
  ownFailures: Series;
  /** By callee. */
  links: Map<number, Link>;
  /** The requests that its access log says it passed on, by callee. */
  proxied: Map<number, Requests>;
}

export interface Metric {
  name: string;
  attributes: string;
  unit: string;
  nature: Nature;
  percentile: number | null;
  /** The same on every instance that has this metric: its name, and the labels that are not about the process. */
  key: string;
  /** The service at the other end of the calls that it measures, or -1. */
  callee: number;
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

export interface Operation {
  id: number;
  service: number;
  name: string;
  kind: SpanKind;
  /** The service that its spans' attributes say it calls, or -1. */
  peer: number;
  role: SpanRole;
  /** The address that it calls, the query with its values masked, and the queue or topic. */
  address: string | null;
  statement: string | null;
  destination: string | null;
  /** The services that have answered it, and those that have taken its messages. */
  callees: Map<number, true>;
  consumers: Map<number, true>;
  /** The requests that it served or, for a call that no span answers, made. */
  requests: Requests;
  /** For a consumer, the logarithms of the milliseconds that messages waited for it. */
  queueWait: Series;
  /** Why its spans failed, by the reason's text. */
  errors: Map<string, { thrown: Thrown; spans: Series }>;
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
  instance: number;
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
  /** The calls are messages, which the sender does not wait for. */
  isAsync: boolean;
  /** The operations that make these calls. */
  operations: Map<number, true>;
}

export interface LogKind {
  id: number;
  service: number;
  template: number;
  isError: boolean;
  exception: (Thrown & { fingerprint: string }) | null;
  /** The first line of an exception whose frames, if it has any, are lines of their own. */
  uncaught: Thrown | null;
  /** It has no level of its own, as when a runtime prints it, or has the level of a process's last words. */
  isFatal: boolean;
  /** It is at a warning's level, or tells of trouble in its words. */
  isWarning: boolean;
  example: string;
  lines: Series;
}

export interface OpenTrace {
  /** Several numbers a span; see `trace-tree.ts`. */
  spans: number[];
  /** Pairs of a span's id and a log kind. */
  logs: number[];
  /** Pairs of a consumer span's place and the key of a message that it took. */
  received: number[];
  hasRoot: boolean;
  hasFailure: boolean;
  lastEvent: number;
}

export function createRequests(): Requests {
  return { duration: createDetailedSeries(), failures: createDetailedSeries() };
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
    namesakes: new Map(),
    namesAreStale: false,
    instances: [],
    firstTenants: new Map(),
    operations: [],
    sites: [],
    logKinds: [],
    miner: createMiner(),
    openTraces: new Map(),
    traceLag: 0,
    measuredTraces: new Map(),
    messages: new Map(),
    hasSkew: false,
    requests: createSeries(),
    deployments: [],
    events: noEvents(),
    duplicates: 0,
    revisedWindows: new Set(),
    metricCount: 0,
  };
}

/** By name. */
export function missingSignals({ events }: State): TableName[] {
  return TABLE_NAMES.filter((table) => events[table] === 0).sort();
}
