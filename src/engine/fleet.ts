/** Finds the service and instance that an event belongs to, and keeps their clocks. */
import { InputError } from '../common/input-error.js';
import { createSeries, type Series } from './series/series.js';
import type { Instance, Metric, Service, State } from './state.js';
import type { TableName } from './tables.js';
import { admit, createPartition } from './time/watermarks.js';
import { tumble } from './time/windows.js';

const MAX_SERVICES = 10_000;
/** Further instances of a service are pooled, which also absorbs an `instance` column that holds request ids. */
const MAX_INSTANCES = 1000;

export function neverQuiet(): Service['quiet'] {
  return { from: 0, to: 0, nextLongest: 0 };
}

export function serviceNamed(state: State, name: string): Service {
  const known = state.serviceIds.get(name);
  if (known !== undefined) return state.services[known];
  if (state.services.length >= MAX_SERVICES) {
    throw new InputError(`The incident names more than ${MAX_SERVICES} services: check what its service column holds.`);
  }
  const service: Service = {
    id: state.services.length,
    name,
    observed: false,
    sources: new Map(),
    operations: new Map(),
    logKinds: new Map(),
    lines: createSeries(),
    latency: new Map(),
    baselineP99s: [],
    criticalPath: createSeries(),
    failedRequests: createSeries(),
    quiet: neverQuiet(),
    lastSeen: Number.NaN,
  };
  state.serviceIds.set(name, service.id);
  state.services.push(service);
  return service;
}

export function sourceOf(state: State, service: Service, instance: string | null): Instance {
  const known = service.sources.get(instance ?? '');
  if (known) return known;
  if (instance !== null && service.sources.size >= MAX_INSTANCES) return sourceOf(state, service, null);
  const source: Instance = {
    id: state.sources.length,
    service: service.id,
    instance,
    firstSeen: Number.POSITIVE_INFINITY,
    inBaseline: state.inBaseline,
    partitions: { deployments: null, metrics: null, spans: null, logs: null },
    metrics: new Map(),
    sites: new Map(),
    spellings: new Map(),
    failures: createSeries(),
    ownFailures: createSeries(),
    links: new Map(),
  };
  service.observed = true;
  service.sources.set(instance ?? '', source);
  state.sources.push(source);
  return source;
}

function noteActivity(service: Service, time: number): void {
  const { quiet, lastSeen } = service;
  if (time <= lastSeen) return;
  service.lastSeen = time;
  if (!(time - lastSeen > quiet.nextLongest)) return;
  quiet.nextLongest = Math.min(time - lastSeen, quiet.to - quiet.from);
  if (time - lastSeen > quiet.to - quiet.from) {
    quiet.from = lastSeen;
    quiet.to = time;
  }
}

/** Moves the source's clocks for an event, and says whether the event came in time to be used. */
export function clockIn(state: State, source: Instance, signal: TableName, time: number, arrival: number): boolean {
  source.partitions[signal] ??= createPartition(signal);
  const timeliness = admit(source.partitions[signal], time, arrival, state.windowMs);
  if (timeliness === 'late') return false;
  if (timeliness === 'revision') state.revisedWindows.add(tumble(time, state.windowMs));
  if (time < source.firstSeen) source.firstSeen = time;
  noteActivity(state.services[source.service], time);
  return true;
}

export function forEachSeries(state: State, visit: (series: Series) => void): void {
  visit(state.requests);
  for (const { lines, criticalPath, failedRequests } of state.services)
    [lines, criticalPath, failedRequests].forEach(visit);
  for (const { selfTime, duration } of state.sites) [selfTime, duration].forEach(visit);
  for (const { runs, steps, paths } of state.operations)
    [runs, ...steps.values(), ...[...paths.values()].map((path) => path.runs)].forEach(visit);
  for (const { lines } of state.logKinds) visit(lines);
  for (const source of state.sources) {
    [source.failures, source.ownFailures].forEach(visit);
    for (const { gap, failures, unanswered } of source.links.values()) [gap, failures, unanswered].forEach(visit);
    for (const { levels, rates } of metricsOf(source)) {
      if (levels) visit(levels);
      if (rates) visit(rates);
    }
  }
}

export function metricsOf(source: Instance): Metric[] {
  const metrics: Metric[] = [];
  for (const variants of source.metrics.values()) for (const metric of variants.values()) metrics.push(metric);
  return metrics;
}
