/** The supervisor of the Node.js services: it places replicas on hosts, restarts those that die, and rolls out versions. */
import type { ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Processes } from './processes.js';
import {
  type Condition,
  type Defect,
  type Hostname,
  type Launch,
  type Ports,
  type RouteChange,
  SERVICES,
  type ServiceName,
} from './protocol.js';
import type { Reporter } from './reporter.js';

const RESTART_MS = 6000;
/** Longer than a caller keeps an idle connection. */
const DRAIN_MS = 6000;
/** Where a leak ends. */
const HEAP_MB = 192;

/** A host for each replica. Hosts are only names, since every process is on this machine. */
const PLACES: Record<ServiceName, string[]> = {
  storefront: ['node-a'],
  catalog: ['node-a', 'node-b'],
  pricing: ['node-b', 'node-c'],
  orders: ['node-c'],
  payments: ['node-b'],
};

export interface Replica {
  id: string;
  host: string;
  version: string;
  launch: Launch;
  /** Absent while it is dead. */
  running?: { child: ChildProcess; port: number };
}

/** All that an SDK is told. The rest is its defaults, with spans each 5 s and metrics each minute. */
export function telemetrySettings(
  recorder: string,
  service: string,
  { id, host, version }: Omit<Replica, 'launch'>,
): NodeJS.ProcessEnv {
  const resource = `service.instance.id=${id},service.version=${version},host.name=${host}`;
  return {
    OTEL_EXPORTER_OTLP_ENDPOINT: recorder,
    OTEL_SERVICE_NAME: service,
    OTEL_RESOURCE_ATTRIBUTES: `${resource},service.namespace=shop,deployment.environment.name=production`,
    // By default the SDK asks every cloud's metadata address who it is, and reports the user's name and command line.
    OTEL_NODE_RESOURCE_DETECTORS: 'env',
  };
}

export class Cluster {
  readonly replicas = new Set<Replica>();
  private readonly versions = new Map<ServiceName, string>();
  private releases = 0;

  constructor(
    private readonly processes: Processes,
    private readonly reporter: Reporter,
    private readonly network: ChildProcess,
    private readonly ports: Ports,
  ) {}

  async start(): Promise<void> {
    await Promise.all(SERVICES.map((service) => this.restore(service)));
  }

  of(service: ServiceName): Replica[] {
    return [...this.replicas].filter(({ launch }) => launch.service === service);
  }

  versionOf(service: ServiceName): string {
    return this.versions.get(service) ?? '1.0.0';
  }

  route(name: Hostname, change: Omit<RouteChange, 'port'>): void {
    if (!this.processes.stopped) this.network.send({ port: this.ports[name], ...change });
  }

  /** Changes running replicas. The change outlasts a crash, and a deploy ends it. */
  set(replicas: Replica[], condition: Condition): void {
    for (const { launch, running } of replicas) {
      Object.assign(launch, condition, { report: false });
      running?.child.send(condition);
    }
  }

  /** Tells the recorder of a version, by default a new one. Replicas that start from now on have it. */
  async announce(service: ServiceName, version = `1.${++this.releases}.0`): Promise<string> {
    this.versions.set(service, version);
    await this.reporter.change({ service, version });
    return version;
  }

  /** Replaces the replicas one by one. Gives the time at which the first new one took traffic. */
  async rollOut(service: ServiceName, defect?: Defect): Promise<number> {
    const times: number[] = [];
    for (const old of this.of(service)) {
      await this.add(service, old.host, defect);
      times.push(Date.now());
      void this.retire(old);
    }
    return times[0];
  }

  async add(service: ServiceName, host: string, defect?: Defect): Promise<Replica> {
    const launch = { service, defect, ports: this.ports, folders: this.processes.folders };
    const replica = {
      id: `${service}-${randomBytes(3).toString('hex')}`,
      host,
      version: this.versionOf(service),
      launch,
    };
    this.replicas.add(replica);
    await this.run(replica);
    return replica;
  }

  /** Starts a service that has no replicas. */
  async restore(service: ServiceName): Promise<void> {
    await Promise.all(PLACES[service].map((host) => this.add(service, host)));
  }

  async retire(replica: Replica): Promise<void> {
    this.replicas.delete(replica);
    this.reroute(replica);
    this.set([replica], { draining: true });
    await sleep(DRAIN_MS, undefined, { ref: false });
    replica.running?.child.kill('SIGTERM');
  }

  /** Ends every replica at once, and starts none. */
  remove(service: ServiceName): void {
    for (const replica of this.of(service)) {
      this.replicas.delete(replica);
      replica.running?.child.kill('SIGKILL');
    }
  }

  private reroute({ launch: { service } }: Replica): void {
    this.route(service, { targets: this.of(service).flatMap(({ running }) => running?.port ?? []) });
  }

  private async run(replica: Replica): Promise<void> {
    const { launch, id, version, host } = replica;
    const [child, port] = await this.processes.node('shop', launch, {
      ...telemetrySettings(this.reporter.recorder, launch.service, replica),
      NODE_OPTIONS: `--max-old-space-size=${HEAP_MB} --require @opentelemetry/auto-instrumentations-node/register`,
    });
    // It may have been replaced, or mended, while it was starting.
    if (!this.replicas.has(replica)) return void child.kill('SIGKILL');
    child.send(launch);
    replica.running = { child, port };
    this.reroute(replica);
    let lastWords = '';
    child.stderr?.on('data', (chunk) => (lastWords += chunk));
    child.once('close', (status, signal) => {
      replica.running = undefined;
      this.reroute(replica);
      if (!this.isWanted(replica)) return;
      const sender = { service: launch.service, instance: id, version, 'host.name': host };
      if (lastWords) this.reporter.event({ ...sender, message: lastWords.trim() });
      this.reporter.event({ ...sender, level: 'warn', message: `container exited with ${signal ?? `code ${status}`}` });
      void this.restart(replica);
    });
  }

  private isWanted(replica: Replica): boolean {
    return !this.processes.stopped && this.replicas.has(replica);
  }

  private async restart(replica: Replica): Promise<void> {
    await sleep(RESTART_MS, undefined, { ref: false });
    if (this.isWanted(replica)) await this.run(replica).catch(() => this.restart(replica));
  }
}
