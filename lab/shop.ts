/** The whole shop: its servers, services, mailer and customers, started in order and stopped together. */
import type { ChildProcess } from 'node:child_process';
import { join } from 'node:path';
import { end, printed } from '../test/support/processes.js';
import { freePort } from '../test/support/servers.js';
import { Cluster, telemetrySettings } from './cluster.js';
import { Customers } from './customers.js';
import type { Installed } from './installed.js';
import { Processes } from './processes.js';
import {
  CARD_PROCESSOR,
  type Hostname,
  type Ports,
  PRODUCTS_DB,
  type ProcessorMood,
  SALES_DB,
  SERVICES,
  type ServiceName,
} from './protocol.js';
import { Reporter } from './reporter.js';
import { Servers } from './servers.js';

export const USUAL_MAIL_SECONDS = 0.05;

export class Shop {
  readonly customers = new Customers();
  readonly cluster: Cluster;
  readonly ports: Ports = {};
  private readonly reporter: Reporter;
  private readonly servers: Servers;
  private redis?: ChildProcess;
  private mailer?: ChildProcess;

  private constructor(
    readonly installed: Installed,
    private readonly processes: Processes,
    private readonly cardProcessor: ChildProcess,
    network: ChildProcess,
    recorder: string,
  ) {
    this.reporter = new Reporter(recorder, processes.folders);
    this.servers = new Servers(processes, this.reporter);
    this.cluster = new Cluster(processes, this.reporter, network, this.ports);
  }

  /** Resolves once customers are arriving. `recorder` is the address of a `faultline serve`. */
  static async open(recorder: string, installed: Installed): Promise<Shop> {
    const processes = await Processes.prepare();
    try {
      const [network] = await processes.node('network');
      const [cardProcessor, port] = await processes.node('card-processor');
      const shop = new Shop(installed, processes, cardProcessor, network, recorder);
      await shop.expose(CARD_PROCESSOR, [port]);
      await shop.start();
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

  async startRedis(): Promise<void> {
    if (!this.installed.redis) return;
    this.ports.redis ??= await freePort();
    this.redis = await this.servers.redis(this.installed.redis, this.ports.redis);
  }

  async killRedis(): Promise<void> {
    if (this.redis) await end(this.redis, 'SIGKILL');
  }

  setMailSeconds(seconds: number): void {
    this.mailer?.stdin?.write(`${seconds}\n`);
  }

  setCardProcessor(mood: ProcessorMood): void {
    this.cardProcessor.send(mood);
  }

  /** Changes a flag, if the value is true or false, or else a setting, and tells the recorder. */
  async configure(service: ServiceName, name: string, value: boolean | number): Promise<void> {
    const replicas = this.cluster.of(service);
    this.cluster.set(replicas, { settings: { ...replicas[0]?.launch.settings, [name]: value } });
    await this.reporter.change({ service, [typeof value === 'boolean' ? 'flag' : 'config']: name, value });
  }

  private async expose(name: Hostname, targets: number[]): Promise<void> {
    this.ports[name] = await freePort();
    this.cluster.route(name, { targets });
  }

  private async start(): Promise<void> {
    const { postgres, nginx } = this.installed;
    for (const name of [PRODUCTS_DB, SALES_DB] as const) {
      if (postgres) await this.expose(name, [await this.servers.postgres(postgres, name)]);
    }
    await this.startRedis();
    for (const service of SERVICES) await this.expose(service, []);
    await Promise.all([this.cluster.start(), this.startMailer()]);
    const storefront = Number(this.ports.storefront);
    this.customers.start(nginx ? await this.servers.nginx(nginx, storefront) : storefront);
  }

  private async startMailer(): Promise<void> {
    const { python } = this.installed;
    if (!python || !this.redis) return;
    const args = [join(import.meta.dirname, 'mailer.py'), String(this.ports.redis), String(USUAL_MAIL_SECONDS)];
    const env = telemetrySettings(this.reporter.recorder, 'mailer', {
      id: 'mailer-0',
      host: 'node-a',
      version: '1.0.0',
    });
    this.mailer = this.processes.spawn(python, args, { env });
    await printed(this.mailer, /^ready$/m);
  }
}
