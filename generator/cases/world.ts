/** What a case arranges before it is played: the processes, what befalls them, and which telemetry there is. */
import type { Row, TableName } from '../../src/engine/tables.js';
import { Random } from '../random.js';
import { MINUTE, SECOND } from '../scenario.js';
import { drawShop, type Operation, type Part, type Shop } from './shop.js';

export type Attributes = Record<string, string | number | boolean | undefined>;

/** Times in a world are milliseconds since its start, by a true clock. */
export interface Instance {
  service: Part;
  id: string;
  host: string;
  version: string;
  from: number;
  until: number;
  /** When it was dead. It starts afresh after each. */
  downtimes: { from: number; until: number }[];
}

export interface Exception {
  type: string;
  message: string;
  frames: string[];
}

export interface User {
  region: string;
  customer: string;
}

/** One operation about to be done. */
export interface Visit {
  time: number;
  operation: Operation;
  part: Part;
  instance?: Instance;
  caller?: Instance;
  user: User;
}

/** How a visit differs from one on a good day. */
export interface Effect {
  slowdown?: number;
  addedMs?: number;
  /** Time that the caller sees and the callee does not. */
  networkMs?: number;
  /** The wait for one of the caller's own connections. With an exception, the statement is never sent. */
  poolWaitMs?: number;
  status?: number;
  exception?: Exception;
  refused?: boolean;
  /** Steps made on top of the operation's own. */
  extraSteps?: Operation[];
  /** Added to the span. */
  attributes?: Attributes;
}

export type Signal =
  | 'spans'
  | 'links'
  | 'logs'
  | 'nginx'
  | 'envoy'
  | 'otel-server'
  | 'otel-client'
  | 'prometheus'
  | 'p95'
  | 'istio-source'
  | 'istio-destination'
  | 'linkerd'
  | 'service-graph'
  | 'span-metrics'
  | 'resources'
  | 'runtime'
  | 'queue-depth';

export interface Timing {
  /** Minutes before the trouble, of it, and after it. */
  minutes: [before: number, during: number, after: number];
  separateDatabases?: boolean;
}

/** A row that a case writes itself. */
export type Remark = { [T in TableName]: { table: T; row: Row<T>; instance?: Instance } }[TableName];

export function isUp({ from, until, downtimes }: Instance, time: number): boolean {
  return time >= from && time < until && !downtimes.some((down) => time >= down.from && time < down.until);
}

export function ageOf({ from, downtimes }: Instance, time: number): number {
  return time - (downtimes.findLast((down) => down.until <= time)?.until ?? from);
}

export class World {
  readonly random: Random;
  readonly shop: Shop;
  readonly onset: number;
  readonly recovery: number;
  readonly durationMs: number;
  readonly hosts: string[];
  readonly instances: Instance[] = [];
  readonly effects: ((visit: Visit) => Effect | false | undefined)[] = [];
  readonly remarks: Remark[] = [];
  signals: Signal[] = ['spans', 'links', 'logs', 'otel-server', 'resources', 'queue-depth'];
  /** Services that send nothing. */
  readonly unobserved = new Set<Part>();
  readonly clockErrorsMs = new Map<Part, number>();
  /** How long a service holds its spans and logs before it sends them, if not the SDK's 5 s. */
  readonly batchMs = new Map<Part, number>();
  environment = 'production';
  sampleMs = MINUTE;
  tracedShare = 1;
  requestsPerSecond: number;
  /** Multiplies the request rate. */
  traffic: (time: number) => number = () => 1;
  /** Cores and bytes on top of what the traffic needs. */
  extraCpu: (instance: Instance, time: number) => number = () => 0;
  extraMemory: (instance: Instance, time: number) => number = () => 0;
  /** The share of its connections that an instance holds on to, beyond those in use. */
  leakedPool: (instance: Instance, time: number) => number = () => 0;
  writesLogs: (service: Part, time: number) => boolean = () => true;
  /** Whether rows have an `arrival_time`, as a recording's do and an export's don't. */
  arrivals: boolean;
  /** Another environment, whose rows land in the same tables. */
  neighbour?: World;
  /** The same shop on an earlier day. */
  baseline?: World;

  /** `size` is the number of requests that users make, at the usual rate, while the trouble lasts. */
  constructor(
    readonly seed: number,
    private readonly size: number,
    private readonly timing: Timing,
    stream: string,
  ) {
    const random = new Random(`shop ${seed}`);
    const [before, during, after] = timing.minutes;
    this.shop = drawShop(random, timing.separateDatabases ?? false);
    this.random = new Random(`${stream} ${seed}`);
    this.onset = before * MINUTE + this.random.integer(1, 40) * SECOND;
    this.recovery = this.onset + during * MINUTE;
    this.durationMs = this.recovery + after * MINUTE;
    this.requestsPerSecond = size / (during * 60);
    this.arrivals = seed % 2 === 1;
    this.hosts = [1, 2, 3, 4].map((zone) => `ip-10-0-${zone}-${random.integer(10, 250)}`);
    for (const service of this.shop.services) {
      const version = `${random.integer(1, 4)}.${random.integer(0, 19)}.${random.integer(0, 5)}`;
      const replicas = service === this.shop.mailer ? 1 : service === this.shop.catalog ? 3 : random.integer(1, 2);
      const from = -random.between(3, 90) * 60 * MINUTE;
      for (let count = 0; count < replicas; count++) this.launch(service, from, version);
    }
  }

  /** The same shop with the same telemetry, and with nothing arranged. */
  twin(stream: string, minutes = this.timing.minutes): World {
    const twin = new World(this.seed, this.size, { ...this.timing, minutes }, stream);
    const { signals, sampleMs, tracedShare, requestsPerSecond } = this;
    return Object.assign(twin, { signals, sampleMs, tracedShare, requestsPerSecond });
  }

  troubled(time: number): boolean {
    return time >= this.onset && time < this.recovery;
  }

  /** While the trouble lasts, visits to `part` have this effect. */
  afflict(part: Part, effect: (visit: Visit) => Effect | false | undefined): void {
    this.effects.push((visit) => visit.part === part && this.troubled(visit.time) && effect(visit));
  }

  instancesOf(service: Part): Instance[] {
    return this.instances.filter((instance) => instance.service === service);
  }

  launch(service: Part, from: number, version = this.instancesOf(service)[0].version): Instance {
    const id = `${service.name}-${this.random.hex()}-${this.random.hex().slice(3)}`;
    const host = this.hosts[this.instances.length % this.hosts.length];
    const instance = { service, id, host, version, from, until: Infinity, downtimes: [] };
    this.instances.push(instance);
    return instance;
  }

  /** Records a deploy, and leaves the processes to the caller. */
  announce(service: Part, time: number): { version: string; previous: string } {
    const previous = this.instancesOf(service)[0].version;
    const [major, minor] = previous.split('.').map(Number);
    const version = `${major}.${minor + 1}.0`;
    const url = `https://ci.example.com/${service.name}/runs/${this.random.integer(1000, 9999)}`;
    this.remarks.push({ table: 'deployments', row: { time, service: service.name, version, url } });
    return { version, previous };
  }

  /** Replaces the service's instances one by one. The first new one serves from `time`. */
  rollOut(service: Part, time: number): { version: string; previous: string } {
    const release = this.announce(service, time - this.random.integer(3, 15) * SECOND);
    this.instancesOf(service).forEach((old, place) => {
      const fresh = this.launch(service, time + place * 12 * SECOND, release.version);
      old.until = fresh.from + 2 * SECOND;
      this.log(fresh, fresh.from, 'info', `listening on port ${service.port}`);
      this.log(old, old.until - 1, 'info', 'received SIGTERM, closing the server');
    });
    return release;
  }

  log(instance: Instance, time: number, level: string | null, message: string): void {
    this.remarks.push({ table: 'logs', instance, row: { time, service: instance.service.name, level, message } });
  }
}
