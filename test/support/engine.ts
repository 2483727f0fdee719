import { Engine } from '../../src/engine/engine.js';
import { type Batch, columnsOf, type Row, TABLE_NAMES, type TableName } from '../../src/engine/tables.js';
import { readTable } from '../../src/incident/table-reader.js';
import { takeSnapshot } from '../../src/snapshot/take-snapshot.js';

export const START = Date.UTC(2026, 2, 2, 10);
export type Tables = { [T in TableName]?: Row<T>[] };

export function batchOf<T extends TableName>(table: T, rows: any[]): Batch<T> {
  const columns = Object.entries(columnsOf(table))
    .filter(([name]) => rows.length === 0 || rows.some((row) => row[name] != null))
    .map(([name, type]) => {
      if (type === 'text') return [name, rows.map((row) => row[name] ?? null)];
      if (type === 'flag') return [name, Uint8Array.from(rows, (row) => (row[name] ? 1 : 0))];
      return [name, Float64Array.from(rows, (row) => row[name] ?? Number.NaN)];
    });
  return { length: rows.length, ...Object.fromEntries(columns) };
}

export function offerAll(engine: Engine, tables: Tables) {
  for (const table of TABLE_NAMES) engine.offer(table, batchOf(table, tables[table] ?? []));
}

/** An engine that has been offered the tables and has not yet moved. */
export function engineOf(
  tables: Tables,
  { baseline = {}, calls = [], start = START }: { baseline?: Tables; calls?: [string, string][]; start?: number } = {},
) {
  const engine = Engine.create({ start, calls });
  offerAll(engine, baseline);
  engine.advanceTo(Number.POSITIVE_INFINITY);
  engine.endBaseline();
  offerAll(engine, tables);
  return engine;
}

export function snapshotOf(tables: Tables, seconds: number, options: Parameters<typeof engineOf>[1] = {}) {
  const engine = engineOf(tables, options);
  engine.advanceTo((options.start ?? START) + seconds * 1000);
  return takeSnapshot(engine.state);
}

export async function readRows(dir: string): Promise<Tables> {
  const tables: any = {};
  for (const table of TABLE_NAMES) {
    tables[table] = [];
    for await (const { length, ...columns } of readTable(dir, table)) {
      for (let row = 0; row < length; row++) {
        tables[table].push(
          Object.fromEntries(
            Object.entries<any>(columns).map(([name, cells]) => [name, Number.isNaN(cells[row]) ? null : cells[row]]),
          ),
        );
      }
    }
  }
  return tables;
}

/** A repeatable wobble of up to 5% either way. */
export function wobble(second: number, salt = 0) {
  return 1 + 0.05 * Math.sin(second * 12.9898 + salt * 78.233);
}

/** One sample a second. `valueAt` may give null for a gap. */
export function metric(
  service: string,
  name: string,
  seconds: number,
  valueAt: (second: number) => number | null,
  extra = {},
) {
  return Array.from({ length: seconds }, (_, second) => ({
    time: START + second * 1000,
    service,
    name,
    value: valueAt(second)!,
    ...extra,
  })).filter(({ value }) => value !== null);
}

export interface Node {
  service: string;
  operation?: string;
  kind?: string;
  /** Milliseconds of its own, spent before its children, which run one after another. */
  own: number;
  error?: boolean;
  attributes?: string;
  children?: Node[];
}

export function trace(id: string, time: number, root: Node) {
  const spans: Row<'spans'>[] = [];
  const add = (
    { own, children = [], operation = 'handle', ...rest }: Node,
    start: number,
    parent_id: string | null,
  ) => {
    const span = {
      ...rest,
      operation,
      time: start,
      trace_id: id,
      span_id: `s${spans.length}`,
      parent_id,
      duration_ms: own,
    };
    spans.push(span);
    for (const child of children) span.duration_ms += add(child, start + span.duration_ms, span.span_id);
    return span.duration_ms;
  };
  add(root, time, null);
  return spans;
}

/** A client span and the server span that answers it, `network` milliseconds apart. */
export function call(caller: string, callee: Node, network = 1): Node {
  return {
    service: caller,
    operation: `call ${callee.service}`,
    kind: 'client',
    own: network,
    error: callee.error,
    children: [{ kind: 'server', ...callee }],
  };
}

/** Four requests a second. */
export function traffic(seconds: number, requestAt: (second: number, index: number) => Node) {
  return Array.from({ length: seconds * 4 }, (_, i) =>
    trace(`t${i}`, START + i * 250, { kind: 'server', ...requestAt(i / 4, i) }),
  ).flat();
}
