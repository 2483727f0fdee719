/** Finds the service that a row belongs to. Namesakes in other environments and namespaces are other services. */
import { InputError } from '../common/input-error.js';
import { NO_RESOURCE } from './attributes.js';
import type { Peer } from './peers.js';
import { isProduction, partsOfName, type Resource, serviceNames } from './resource.js';
import { createSeries } from './series/series.js';
import { createRequests, type Service, type State } from './state.js';
import type { TableName } from './tables.js';

const MAX_SERVICES = 10_000;

type Labels = Pick<Resource, 'environment' | 'namespace'>;

export function neverQuiet(): Service['quiet'] {
  return { from: 0, to: 0, nextLongest: 0 };
}

function addService(state: State, name: string): Service {
  if (state.services.length >= MAX_SERVICES) {
    throw new InputError(`The incident names more than ${MAX_SERVICES} services: check what its service column holds.`);
  }
  const service: Service = {
    id: state.services.length,
    name,
    kind: 'service',
    environment: null,
    namespace: null,
    labelled: {},
    declaredCallees: new Set(),
    versions: new Map(),
    served: createRequests(),
    logged: createRequests(),
    cohorts: new Map(),
    observed: false,
    instances: new Map(),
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
  state.namesakes.set(name, [...(state.namesakes.get(name) ?? []), service]);
  state.services.push(service);
  return service;
}

function sameEnvironment(a: string | null, b: string | null): boolean {
  return a === b || (isProduction(a) && isProduction(b));
}

function agree(a: Labels, b: Labels): boolean {
  const sameNamespace = a.namespace === b.namespace || a.namespace === null || b.namespace === null;
  return sameNamespace && sameEnvironment(a.environment, b.environment);
}

/** Among services that a signal has not labelled yet, the likeliest to be the one that it means. */
function likeliest(services: Service[], { environment, namespace }: Labels): Service | undefined {
  const possible = services.filter(
    (service) =>
      environment === null || service.environment === null || sameEnvironment(service.environment, environment),
  );
  const fit = (service: Service): number =>
    2 * Number(sameEnvironment(service.environment, environment)) + Number(service.namespace === namespace);
  return possible.sort((a, b) => fit(b) - fit(a))[0];
}

/** A name depends on the others: an environment is only named where there are several. */
function rename(state: State): void {
  const all = [...state.namesakes].flatMap(([name, services]) => services.map((service) => ({ name, service })));
  const isShared = (name: string): boolean => state.namesakes.get(name)?.length !== 1;
  const names = serviceNames(
    all.map(({ name, service: { environment, namespace } }) => ({
      name,
      namespace,
      environment: environment ?? (isShared(name) ? 'production' : null),
    })),
  );
  for (const [index, { service }] of all.entries()) service.name = names[index];
}

function label(state: State, service: Service, signal: TableName, { environment, namespace }: Labels): void {
  service.labelled[signal] = { environment, namespace };
  service.environment ??= environment;
  service.namespace ??= namespace;
  state.namesAreStale = true;
}

/** Brings the services' names up to date, once for any number of new ones. */
export function settleNames(state: State): void {
  if (state.namesAreStale) rename(state);
  state.namesAreStale = false;
}

/** The service of a row. Labels are compared within a signal, since logs often lack those that spans have. */
export function serviceOf(state: State, name: string, signal: TableName, resource: Labels): Service {
  const namesakes = state.namesakes.get(name) ?? [];
  for (const service of namesakes) {
    const known = service.labelled[signal];
    if (known && agree(known, resource)) return service;
  }
  const unlabelled = namesakes.filter(({ labelled }) => !labelled[signal]);
  const service = likeliest(unlabelled, resource) ?? addService(state, name);
  label(state, service, signal, resource);
  return service;
}

/** A service that something else names, in the surroundings of whatever named it. */
export function serviceNamed(state: State, name: string, near: Labels = NO_RESOURCE): Service {
  const namesakes = state.namesakes.get(name) ?? [];
  // Staging has a database of its own, though it goes by the same name.
  const found = likeliest(
    namesakes.filter(({ environment, observed }) => observed || sameEnvironment(environment, near.environment)),
    near,
  );
  if (found) return found;
  const service = addService(state, name);
  service.environment = near.environment;
  state.namesAreStale = true;
  return service;
}

export function peerService(state: State, { name, kind }: Peer, caller: Service): Service {
  const service = serviceNamed(state, name, caller);
  if (service.kind === 'service' || service.kind === 'external') service.kind = kind;
  return service;
}

/** Trouble in staging is never production's. Where staging is all there is, its services carry no such name. */
export function isBesideProduction({ name }: Service): boolean {
  const { environment } = partsOfName(name);
  return environment !== undefined && !isProduction(environment);
}
