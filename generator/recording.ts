import { type Row, TABLE_NAMES, type TableName } from '../src/engine/tables.js';
import type { Random } from './random.js';
import { type Scenario, SECOND } from './scenario.js';

export type Rows = { [T in TableName]: Row<T>[] };

export function noRows(): Rows {
  return { deployments: [], metrics: [], spans: [], logs: [] };
}

/** The imperfect recorder: it loses rows in gaps, gets some late, and hands on the rest in order of time. */
export class Recording {
  private readonly waiting = noRows();

  constructor(
    private readonly random: Random,
    private readonly scenario: Scenario,
  ) {}

  /** Takes over a row whose time counts from the start of the scenario. */
  add<T extends TableName>(table: T, row: Row<T>): void {
    const { scenario } = this;
    const event = row as Row<TableName>;
    const known = event.time + (table === 'spans' ? (row as Row<'spans'>).duration_ms : 0);
    if (known > scenario.durationMs || this.isLost(table, event)) return;
    if (!scenario.namesInstances) event.instance = null;
    if (scenario.lateEvents) event.arrival_time = scenario.start + Math.ceil(known + this.lagMs());
    event.time = scenario.start + Math.round(event.time * 100) / 100;
    (this.waiting[table] as Row<T>[]).push(row);
  }

  private isLost(table: TableName, { time, service }: Row<TableName>): boolean {
    return this.scenario.gaps.some(
      (gap) =>
        gap.table === table && time >= gap.from && time < gap.until && (gap.service?.name ?? service) === service,
    );
  }

  /** Most rows take a moment; a few sit in a retry queue for long enough to revise a window, or to miss it. */
  private lagMs(): number {
    return this.random.chance(0.02) ? this.random.scale(2 * SECOND, 25 * SECOND) : this.random.exponential(200);
  }

  /** The rows from before `time`, sorted. The caller promises to add no more of those. */
  release(time: number): Rows {
    const released = noRows();
    for (const table of TABLE_NAMES) {
      const rows: Row<TableName>[] = this.waiting[table];
      rows.sort((left, right) => left.time - right.time);
      const ready = rows.findLastIndex((row) => row.time < this.scenario.start + time) + 1;
      (released[table] as Row<TableName>[]) = rows.splice(0, ready);
    }
    return released;
  }
}
