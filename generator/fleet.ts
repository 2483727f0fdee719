import { drawTopics, MAX_OPERATIONS, operationName, PAGES } from './names.js';
import type { Random } from './random.js';

export type Runtime = 'java' | 'node' | 'python' | 'go';

/** Databases and queues record nothing themselves: they show only in their callers' client spans. */
const BACKENDS: Record<string, Backend> = {
  postgresql: { spanKind: 'client', operation: 'SELECT', attributes: '{"db.system":"postgresql"}' },
  redis: { spanKind: 'client', operation: 'HGET', attributes: '{"db.system":"redis"}' },
  kafka: { spanKind: 'producer', operation: 'events publish', attributes: '{"messaging.system":"kafka"}' },
};

interface Backend {
  spanKind: string;
  operation: string;
  attributes: string;
}

export interface Service {
  name: string;
  topic: string;
  backend?: Backend;
  runtime: Runtime;
  replicas: number;
  /** Usual CPU use, as a share of one core, which is also the limit. */
  cpu: number;
  memoryBytes: number;
  /** The share of requests that fail on a good day. */
  errorRate: number;
  operations: Operation[];
}

export interface Operation {
  service: Service;
  name: string;
  /** The median time of its own work, and the log-normal spread around it. */
  selfMs: number;
  spread: number;
  /** Stages run one after another; the calls of one stage run at once. */
  stages: Call[][];
  /** Expected runs for each user request. */
  reach: number;
  /** The part of `reach` in which a failure or delay gets through to the user. */
  impact: number;
}

export interface Call {
  target: Operation;
  chance: number;
  /** Calls in a loop, which make a caller lose more milliseconds than its callee did. */
  repeats: number;
  /** `optional` calls are awaited but may fail; `background` calls are not even awaited. */
  need: 'required' | 'optional' | 'background';
}

/** The first service faces the users, and calls only ever go to later ones. */
export type Fleet = Service[];

type Edge = readonly [caller: string, callee: string];

function createService(random: Random, topic: string, name: string, replicas: number): Service {
  const runtime = random.pick<Runtime>(['java', 'node', 'python', 'go']);
  const backend = BACKENDS[topic];
  return {
    name: backend ? topic : name,
    topic,
    backend,
    runtime,
    replicas: backend ? 1 : replicas,
    cpu: random.scale(0.01, 0.25),
    memoryBytes: 2 ** 20 * (runtime === 'java' ? random.scale(300, 900) : random.scale(25, 250)),
    errorRate: random.chance(0.4) ? random.scale(0.0003, 0.006) : 0,
    operations: [],
  };
}

function addOperation(random: Random, service: Service, name: string, reach = 0): Operation {
  const selfMs = service.backend ? random.scale(0.6, 5) : random.scale(1.5, 25);
  const operation = { service, name, selfMs, spread: random.between(0.2, 0.55), stages: [], reach, impact: reach };
  service.operations.push(operation);
  return operation;
}

function operationToCall(random: Random, callee: Service): Operation {
  const count = callee.operations.length;
  if (count > 0 && (callee.backend || count === MAX_OPERATIONS || random.chance(0.4))) {
    return random.pick(callee.operations);
  }
  const protocol = callee.runtime === 'go' || callee.runtime === 'java' ? 'grpc' : 'http';
  return addOperation(random, callee, callee.backend?.operation ?? operationName(callee.topic, count, protocol));
}

function addCall(random: Random, from: Operation, target: Operation, plain: boolean): void {
  const call: Call = { target, chance: 1, repeats: 1, need: 'required' };
  if (!plain) {
    if (random.chance(0.25)) call.chance = random.between(0.4, 0.9);
    if (from.reach < 0.6 && random.chance(0.15)) call.repeats = random.integer(2, 3);
    if (random.chance(0.15)) call.need = 'optional';
  }
  const last = from.stages.at(-1);
  if (last && random.chance(0.35)) last.push(call);
  else from.stages.push([call]);
  target.reach += from.reach * call.chance * call.repeats;
  if (call.need === 'required') target.impact += from.impact * call.chance * call.repeats;
}

interface FleetOptions {
  mostReplicas: number;
  spell?: (topic: string) => string;
  /** Every call is made exactly once and must succeed. */
  plain?: boolean;
}

/** A fleet with the given calls. `topics` lists callers before their callees. */
export function buildFleet(random: Random, topics: string[], edges: readonly Edge[], options: FleetOptions): Fleet {
  const fleet = topics.map((topic) =>
    createService(random, topic, options.spell?.(topic) ?? topic, random.integer(1, options.mostReplicas)),
  );
  const byTopic = Object.fromEntries(fleet.map((service) => [service.topic, service]));
  const pages = PAGES.slice(0, fleet.length > 12 ? 4 : 2);
  for (const page of pages) addOperation(random, fleet[0], page, 1 / pages.length);
  for (const caller of fleet) {
    const own = edges.filter(([topic]) => topic === caller.topic);
    for (const [index, [, callee]] of own.entries()) {
      const from = caller.operations[index % caller.operations.length];
      addCall(random, from, operationToCall(random, byTopic[callee]), options.plain ?? false);
    }
  }
  return fleet;
}

/** `size` services in a tree with some shared callees, and up to three backends besides. */
export function randomFleet(random: Random, size: number, options: FleetOptions & { backends: boolean }): Fleet {
  const topics = drawTopics(random, size);
  const edges: Edge[] = [];
  for (let callee = 1; callee < size; callee++) {
    const callers = new Set([callee <= 2 + size / 12 ? 0 : random.integer(1, Math.ceil((callee - 1) * 0.7))]);
    while (random.chance(0.3)) callers.add(random.integer(0, callee - 1));
    for (const caller of callers) edges.push([topics[caller], topics[callee]]);
  }
  const backends = options.backends ? Object.keys(BACKENDS).slice(0, 1 + Math.floor(size / 10)) : [];
  for (const backend of backends) {
    for (const caller of random.shuffled(topics.slice(1)).slice(0, random.integer(2, 4))) edges.push([caller, backend]);
  }
  return buildFleet(random, [...topics, ...backends], edges, options);
}

export function sum<T>(items: readonly T[], amount: (item: T) => number): number {
  return items.reduce((total, item) => total + amount(item), 0);
}

/** Expected requests to a service for each user request. */
export function reachOf(service: Service): number {
  return sum(service.operations, (operation) => operation.reach);
}

export function callsOf(service: Service): Call[] {
  return service.operations.flatMap((operation) => operation.stages.flat());
}

/** Roughly how long a healthy request to the service takes, its calls included. */
export function usualMs(service: Service): number {
  const callMs = (call: Call): number => call.chance * call.repeats * (1 + operationMs(call.target));
  const operationMs = (operation: Operation): number =>
    operation.selfMs + sum(operation.stages, (stage) => Math.max(...stage.map(callMs)));
  return sum(service.operations, (operation) => operation.reach * operationMs(operation)) / reachOf(service);
}

/** Each call leaves a client and a server span, but a backend leaves no server span and a user no client span. */
export function spansPerRequest(fleet: Fleet): number {
  return sum(fleet, (service) => reachOf(service) * (service.backend ? 1 : 2)) - 1;
}

/** Who calls whom, as `incident.json` lists it. */
export function callPairs(fleet: Fleet): [string, string][] {
  return fleet.flatMap((caller) =>
    callsOf(caller).map((call): [string, string] => [caller.name, call.target.service.name]),
  );
}

/** Expected requests to a service, for each user request, whose fate the user shares. */
export function impactOf(service: Service): number {
  return sum(service.operations, (operation) => operation.impact);
}
