/** Finds the instance that an event belongs to, and keeps their clocks. */
import { NO_RESOURCE } from './attributes.js';
import { createDetailedSeries, type Series } from './series/series.js';
import { serviceNamed } from './services.js';
import type { Instance, Metric, Requests, Service, State } from './state.js';
import type { TableName } from './tables.js';
import { createClock } from './time/clock.js';
import { admit, createPartition } from './time/watermarks.js';
import { tumble } from './time/windows.js';

/** Further instances of a service are pooled, which also absorbs an `instance` column that holds request ids. */
const MAX_INSTANCES = 1000;

export function instanceOf(state: State, service: Service, name: string | null, resource = NO_RESOURCE): Instance {
  // Where rows name no instance, their host still tells replicas apart.
  const key = name ?? resource.host ?? '';
  const instance = service.instances.get(key) ?? addInstance(state, service, name, key);
  if (resource.host !== null && instance.host === null) placeOnHost(state, instance, resource.host);
  return instance;
}

function addInstance(state: State, service: Service, name: string | null, key: string): Instance {
  if (key !== '' && service.instances.size >= MAX_INSTANCES) return instanceOf(state, service, null);
  const instance: Instance = {
    id: state.instances.length,
    service: service.id,
    name,
    host: null,
    version: null,
    clock: createClock(),
    firstSeen: Number.POSITIVE_INFINITY,
    inBaseline: state.inBaseline,
    partitions: { deployments: null, metrics: null, spans: null, logs: null },
    metrics: new Map(),
    sites: new Map(),
    spellings: new Map(),
    failures: createDetailedSeries(),
    ownFailures: createDetailedSeries(),
    links: new Map(),
    proxied: new Map(),
  };
  service.observed = true;
  service.instances.set(key, instance);
  state.instances.push(instance);
  return instance;
}

/** A host is a suspect once two services share it. A container's host name is only another name for its instance. */
function placeOnHost(state: State, instance: Instance, host: string): void {
  instance.host = host;
  const first = state.firstTenants.get(host);
  if (first === undefined) state.firstTenants.set(host, instance.service);
  else if (first !== instance.service) serviceNamed(state, host).kind = 'host';
}

export function noteVersion(state: State, instance: Instance, version: string | null, time: number): void {
  if (version === null || version === instance.version) return;
  instance.version = version;
  const { versions } = state.services[instance.service];
  if (!versions.has(version) && versions.size < MAX_INSTANCES)
    versions.set(version, state.inBaseline ? -Infinity : time);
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

/** Moves the instance's clocks for an event. Gives its time on the common clock, or NaN if it came too late to be used. */
export function clockIn(state: State, instance: Instance, signal: TableName, given: number, arrival: number): number {
  instance.partitions[signal] ??= createPartition(signal);
  const { clock } = instance;
  if (given - arrival > clock.lead) clock.lead = given - arrival;
  const timeliness = admit(instance.partitions[signal], given, arrival, state.windowMs);
  if (timeliness === 'late') return Number.NaN;
  const time = given - clock.offset;
  if (timeliness === 'revision') state.revisedWindows.add(tumble(time, state.windowMs));
  if (time < instance.firstSeen) instance.firstSeen = time;
  noteActivity(state.services[instance.service], time);
  return time;
}

export function forEachSeries(state: State, visit: (series: Series) => void): void {
  const visitRequests = ({ duration, failures }: Requests): void => [duration, failures].forEach(visit);
  visit(state.requests);
  for (const { lines, criticalPath, failedRequests, served, logged, cohorts } of state.services) {
    [lines, criticalPath, failedRequests].forEach(visit);
    [served, logged].forEach(visitRequests);
    for (const values of cohorts.values()) values.forEach(visitRequests);
  }
  for (const { selfTime, duration } of state.sites) [selfTime, duration].forEach(visit);
  for (const { runs, steps, paths, requests, queueWait, errors } of state.operations) {
    [runs, queueWait, ...steps.values(), ...[...paths.values()].map((path) => path.runs)].forEach(visit);
    visitRequests(requests);
    for (const { spans } of errors.values()) visit(spans);
  }
  for (const { lines } of state.logKinds) visit(lines);
  for (const instance of state.instances) {
    [instance.failures, instance.ownFailures].forEach(visit);
    instance.proxied.forEach(visitRequests);
    for (const { gap, failures, unanswered } of instance.links.values()) [gap, failures, unanswered].forEach(visit);
    for (const { levels, rates } of metricsOf(instance)) {
      if (levels) visit(levels);
      if (rates) visit(rates);
    }
  }
}

export function metricsOf(instance: Instance): Metric[] {
  const metrics: Metric[] = [];
  for (const variants of instance.metrics.values()) for (const metric of variants.values()) metrics.push(metric);
  return metrics;
}
