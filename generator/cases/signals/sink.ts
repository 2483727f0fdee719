/** Where every signal puts its rows. It adds what a sender would: its resource, its clock and its batching. */
import type { Row, TableName } from '../../../src/engine/tables.js';
import type { Rows } from '../../recording.js';
import { SECOND } from '../../scenario.js';
import type { Attributes, Instance, World } from '../world.js';

export class Sink {
  constructor(
    readonly world: World,
    private readonly start: number,
    private readonly rows: Rows,
  ) {}

  /** Takes over a row whose time is the world's. Without `sender`, it comes from outside the shop's processes. */
  add<T extends TableName>(table: T, row: Row<T>, sender?: Instance, attributes: Attributes = {}): void {
    const { world, start } = this;
    if (sender && world.unobserved.has(sender.service)) return;
    const event = row as Row<TableName> & { duration_ms?: number; attributes?: string };
    const known = event.time + (event.duration_ms ?? 0);
    const batchMs = sender && table !== 'metrics' ? (world.batchMs.get(sender.service) ?? 5 * SECOND) : 1;
    const phase = sender ? Math.abs(sender.from) % batchMs : 0;
    const arrival = Math.ceil((known - phase) / batchMs) * batchMs + phase + 4;
    const time = event.time + ((sender && world.clockErrorsMs.get(sender.service)) ?? 0);
    const last = world.arrivals ? arrival : time + (event.duration_ms ?? 0);
    if (time < 0 || last > world.durationMs) return;
    event.time = start + Math.round(time * 100) / 100;
    if (world.arrivals) event.arrival_time = start + Math.ceil(arrival);
    if (sender) event.instance = sender.id;
    if (table !== 'deployments') {
      event.attributes = JSON.stringify({
        ...attributes,
        'deployment.environment.name': world.environment,
        'service.namespace': sender && 'shop',
        'service.version': sender?.version,
        [world.seed % 2 === 1 ? 'host.name' : 'k8s.node.name']: sender?.host,
      });
    }
    (this.rows[table] as Row<T>[]).push(row);
  }

  gauge(sender: Instance, time: number, name: string, value: number, unit?: string, attributes?: Attributes): void {
    this.add('metrics', { time, service: sender.service.name, name, value, unit, kind: 'gauge' }, sender, attributes);
  }

  /** When a sender reports its metrics. Each has its own phase. */
  *samples(sender: Instance | undefined, everyMs = this.world.sampleMs): Generator<number> {
    const phase = Math.round(Math.abs(sender?.from ?? 0)) % everyMs;
    for (let time = phase || everyMs; time <= this.world.durationMs; time += everyMs) yield time;
  }
}
