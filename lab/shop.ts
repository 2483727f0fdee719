/** The supervisor: it starts the services, restarts those that die, and rolls out versions. */
import type { ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Customers } from './customers.js';
import { Processes } from './processes.js';
import { type Condition, type Defect, type Launch, type Ports, SERVICES, type ServiceName } from './protocol.js';

const RESTART_MS = 4000;

interface Instance {
  launch: Launch;
  child?: ChildProcess;
}

export class Shop {
  readonly customers = new Customers();
  private readonly current = new Map<ServiceName, Instance>();
  private releases = 0;

  private constructor(
    private readonly processes: Processes,
    private readonly proxies: ChildProcess,
    private readonly ports: Ports,
    private readonly recorder: string,
  ) {}

  /** Resolves once customers are arriving. `recorder` is the address of a `faultline serve`. */
  static async open(recorder: string): Promise<Shop> {
    const processes = await Processes.prepare();
    try {
      const shop = new Shop(processes, ...(await processes.start<Ports>('proxies')), recorder);
      await Promise.all(SERVICES.map((service) => shop.run(shop.instanceOf(service, '1.0.0', null))));
      shop.customers.start(shop.ports);
      return shop;
    } catch (error) {
      await processes.stop();
      throw error;
    }
  }

  async close(): Promise<void> {
    this.customers.stop();
    await this.processes.stop();
  }

  /** Changes a running service. The change outlasts a crash, and a deploy ends it. */
  set(service: ServiceName, condition: Partial<Condition>): void {
    const { launch, child } = this.current.get(service) as Instance;
    Object.assign(launch, condition);
    child?.send(condition);
  }

  delay(service: ServiceName, delayMs: number): void {
    this.proxies.send({ service, delayMs });
  }

  /** Starts a new version beside the old, moves the traffic over and tells the recorder. Gives the time of the move. */
  async deploy(service: ServiceName, defect: Defect | null = null): Promise<number> {
    const version = `1.${++this.releases}.0`;
    const instance = this.instanceOf(service, version, defect);
    const replaced = await this.run(instance);
    const time = Date.now();
    replaced?.child?.kill('SIGTERM');
    const response = await fetch(`${this.recorder}/v1/changes`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ service, version, time: new Date(time) }),
    });
    if (!response.ok) throw new Error(`The recorder refused a deploy: ${await response.text()}`);
    return time;
  }

  private instanceOf(service: ServiceName, version: string, defect: Defect | null): Instance {
    const instance = `${service}-${randomBytes(3).toString('hex')}`;
    return {
      launch: { service, instance, version, defect, paused: false, ports: this.ports, recorder: this.recorder },
    };
  }

  /** Gives the instance that had the traffic until now. */
  private async run(instance: Instance): Promise<Instance | undefined> {
    const { service } = instance.launch;
    const [child, port] = await this.processes.start<number>('shop', instance.launch);
    const replaced = this.current.get(service);
    instance.child = child;
    this.current.set(service, instance);
    // It may have been mended while it was starting.
    child.send(instance.launch);
    this.proxies.send({ service, port });
    child.once('exit', () => this.restart(instance));
    return replaced;
  }

  private async restart(instance: Instance): Promise<void> {
    const { service } = instance.launch;
    const isWanted = (): boolean => !this.processes.stopped && this.current.get(service) === instance;
    if (!isWanted()) return;
    // Its port is free now, and another program may take it.
    this.proxies.send({ service, port: null });
    await sleep(RESTART_MS, undefined, { ref: false });
    if (!isWanted()) return;
    await this.run(instance).then(
      (replaced) => replaced !== instance && replaced?.child?.kill('SIGTERM'),
      () => this.restart(instance),
    );
  }
}
