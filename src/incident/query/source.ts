/** An incident folder as the tables of a query. Nothing here opens `labels.json`. */
import { basename, resolve } from 'node:path';
import { Chunk, repeated, valueAt } from '../../engine/columns/vector.js';
import { type Batch, TABLES, type TableName } from '../../engine/tables.js';
import { knownTimes } from '../../engine/time/run.js';
import { Arena } from '../../parquet/arena.js';
import type { ColumnReader } from '../../parquet/reader.js';
import type { ScorerName } from '../../ranking/result.js';
import {
  chunkOfRows,
  type QueryTable,
  type RowObject,
  SCHEMAS,
  type Table,
  type TableProvider,
  tableOfRows,
} from '../../sql/table-provider.js';
import type { Incident } from '../incident.js';
import type { Manifest } from '../manifest.js';
import { knownRange, type TablePart } from '../table-reader.js';
import type { Decoded, Decoders } from './decoders.js';

export interface SourceOptions {
  /** Only rows known by then are seen. Without it, every row is. */
  cursor?: number;
  /** For `anomalies`. */
  scorer?: ScorerName;
  decoders?: Decoders;
}

const CLOCK_COLUMNS = ['time', 'duration_ms', 'arrival_time'];

export function incidentRow(dir: string, { title, start, end, alert, synthetic = false }: Manifest): RowObject {
  return { name: basename(resolve(dir)), title, start, end, alert, synthetic: +synthetic };
}

/** The rows known by the cursor. A row with no time never is. */
function knownRows(part: TablePart, clocks: string[], stored: Chunk, cursor: number): Int32Array {
  const batch = Object.fromEntries(clocks.map((name, id) => [name, stored.column(id)]));
  const known = knownTimes(part.table, batch as unknown as Batch<TableName>);
  const rows = new Int32Array(part.length);
  let count = 0;
  for (let row = 0; row < rows.length; row++) if (known[row] <= cursor) rows[count++] = row;
  return rows.subarray(0, count);
}

/** From the statistics, widened a little: those of a decimal are rounded otherwise than its values. */
function limitsOf(part: TablePart, column: string): [number, number] | null {
  const range = SCHEMAS[part.table][column] === 'boolean' ? null : part.range(column);
  return range && [range[0] - Math.abs(range[0]) * 1e-15, range[1] + Math.abs(range[1]) * 1e-15];
}

/** Decodes each column of a row group when it is first asked for, and counts how many of them needed it. */
class PartReader {
  private readonly arena = new Arena();
  private readonly uses = new Map<string, number>();
  private parts = 0;

  constructor(
    private readonly columns: readonly string[],
    private readonly cursor: number,
  ) {}

  /** Those that most row groups have needed. A filter or a top-k often spares the rest. */
  usualColumns(): string[] {
    return [...this.uses].filter(([, count]) => 2 * count > this.parts).map(([name]) => name);
  }

  /** The chunk before it is overwritten. */
  async chunkOf(part: TablePart, decoded: Decoded): Promise<Chunk> {
    const { columns, cursor, arena, uses } = this;
    arena.reuse();
    this.parts++;
    // A span's end is rounded to the microsecond, so the statistics may fall just short of it.
    const isWhole = knownRange(part)[1] + 1 <= cursor && !part.mayHaveNulls('time');
    const clocks = isWhole ? [] : CLOCK_COLUMNS.filter((name) => part.columns.includes(name));
    const names = [...new Set([...clocks, ...columns])];
    const readers: (ColumnReader | undefined)[] = [];
    for (const name of names)
      readers.push(!decoded[name] && part.columns.includes(name) ? await part.stored(name) : undefined);
    const stored = new Chunk(part.length, (id) => {
      const name = names[id];
      uses.set(name, (uses.get(name) ?? 0) + 1);
      return decoded[name] ?? readers[id]?.(arena) ?? repeated(null, SCHEMAS[part.table][name] === 'text', part.length);
    });
    const limits = (id: number): [number, number] | null => limitsOf(part, columns[id]);
    const chunk = new Chunk(part.length, (id) => stored.column(names.indexOf(columns[id])), { limits });
    return isWhole ? chunk : chunk.keep(knownRows(part, clocks, stored, cursor));
  }
}

function signalTable({ dir, parts: all }: Incident, table: TableName, options: SourceOptions): Table {
  const { cursor = Number.POSITIVE_INFINITY, decoders } = options;
  const ofTable = all.filter((part) => part.table === table);
  const parts = ofTable.filter((part) => knownRange(part)[0] <= cursor);
  return {
    parts,
    async *read(places, columns): AsyncGenerator<Chunk> {
      const chosen = places.map((place) => parts[place]);
      const reader = new PartReader(columns, cursor);
      const ahead = decoders?.decodeAhead(dir, ofTable, chosen, () => reader.usualColumns());
      for (const part of chosen) yield await reader.chunkOf(part, (await ahead?.next())?.value ?? {});
    },
  };
}

/** One row for each log event that holds a stack trace. */
async function exceptionsTable(logs: Table): Promise<Table> {
  const { exceptionIn } = await import('../../exceptions/find.js');
  return {
    parts: logs.parts,
    async *read(places, columns): AsyncGenerator<Chunk> {
      const copied = columns.filter((name) => name !== 'message' && name in SCHEMAS.logs);
      for await (const chunk of logs.read(places, ['message', ...copied])) {
        const messages = chunk.column(0);
        const rows: RowObject[] = [];
        for (let row = 0; row < chunk.length; row++) {
          const stack = valueAt(messages, row) as string | null;
          const exception = stack && exceptionIn(stack);
          if (!exception) continue;
          const cells = copied.map((name, index) => [name, valueAt(chunk.column(index + 1), row)]);
          rows.push({ ...Object.fromEntries(cells), ...exception, stack });
        }
        yield chunkOfRows('exceptions', rows, columns);
      }
    },
  };
}

/** The facts that the ranking rests on, oldest first. */
async function anomaliesTable(incident: Incident, { cursor, scorer }: SourceOptions): Promise<Table> {
  const { snapshotAt } = await import('../playback.js');
  const { ranking } = await snapshotAt(incident, cursor ?? incident.manifest.end, scorer);
  const rows = ranking.flatMap(({ service, facts }) =>
    facts.map(({ time, signal, part, measure, value, usual, unit, text, instance, traceId }) => {
      return {
        time,
        service,
        signal,
        part,
        measure,
        value,
        usual,
        unit,
        description: text,
        instance,
        trace_id: traceId,
      };
    }),
  );
  return tableOfRows(
    'anomalies',
    rows.sort((a, b) => a.time - b.time),
  );
}

export function incidentSource(incident: Incident, options: SourceOptions = {}): TableProvider {
  const open = async (name: QueryTable): Promise<Table> => {
    if (name === 'incidents') return tableOfRows(name, [incidentRow(incident.dir, incident.manifest)]);
    if (name === 'anomalies') return anomaliesTable(incident, options);
    if (name === 'exceptions') return exceptionsTable(signalTable(incident, 'logs', options));
    return signalTable(incident, name, options);
  };
  const opened = new Map<QueryTable, Promise<Table>>();
  return {
    now: options.cursor ?? incident.manifest.end,
    period: { from: incident.manifest.start, to: incident.manifest.end },
    absentColumns(name): string[] {
      if (!(name in TABLES)) return [];
      const isIn = (column: string): boolean =>
        incident.parts.some((part) => part.table === name && part.columns.includes(column));
      return Object.keys(TABLES[name as TableName].optional).filter((column) => !isIn(column));
    },
    table(name): Promise<Table> {
      const table = opened.get(name) ?? open(name);
      opened.set(name, table);
      return table;
    },
  };
}
