/** An incident folder as the tables of a query. Nothing here opens `labels.json`. */
import { basename, resolve } from 'node:path';
import { knownTimes } from '../../engine/run.js';
import type { ScorerName } from '../../engine/snapshot.js';
import {
  chunkOfRows,
  type QueryTable,
  type RowObject,
  SCHEMAS,
  type Source,
  type Table,
  tableOfRows,
} from '../../engine/sql/source.js';
import { Chunk, repeated, type Vector, valueAt } from '../../engine/sql/vector.js';
import { type Batch, TABLES, type TableName } from '../../engine/tables.js';
import { sequence } from '../../engine/typed-arrays.js';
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
async function knownRows(part: TablePart, cursor: number, decoded: Decoded): Promise<Int32Array> {
  const clocks = CLOCK_COLUMNS.filter((name) => part.columns.includes(name));
  for (const name of clocks) decoded[name] ??= (await part.stored(name))();
  const known = knownTimes(part.table, decoded as unknown as Batch<TableName>);
  return sequence(part.length).filter((row) => known[row] <= cursor);
}

/** From the statistics, widened a little: those of a decimal are rounded otherwise than its values. */
function limitsOf(part: TablePart, column: string): [number, number] | null {
  const range = SCHEMAS[part.table][column] === 'boolean' ? null : part.range(column);
  return range && [range[0] - Math.abs(range[0]) * 1e-15, range[1] + Math.abs(range[1]) * 1e-15];
}

async function chunkOf(part: TablePart, columns: readonly string[], cursor: number, decoded: Decoded): Promise<Chunk> {
  // A span's end is rounded to the microsecond, so the statistics may fall just short of it.
  const isWhole = knownRange(part)[1] + 1 <= cursor && !part.mayHaveNulls('time');
  const rows = isWhole ? null : await knownRows(part, cursor, decoded);
  const readers: (() => Vector)[] = [];
  for (const name of columns) {
    const absent = (): Vector => repeated(null, SCHEMAS[part.table][name] === 'text', part.length);
    const ready = decoded[name];
    readers.push(ready ? () => ready : part.columns.includes(name) ? await part.stored(name) : absent);
  }
  const chunk = new Chunk(part.length, (id) => readers[id](), { limits: (id) => limitsOf(part, columns[id]) });
  return rows ? chunk.keep(rows) : chunk;
}

function signalTable({ dir, parts: all }: Incident, table: TableName, options: SourceOptions): Table {
  const { cursor = Number.POSITIVE_INFINITY, decoders } = options;
  const ofTable = all.filter((part) => part.table === table);
  const parts = ofTable.filter((part) => knownRange(part)[0] <= cursor);
  return {
    parts: parts.map((part) => ({ length: part.length, times: part.range('time') })),
    async *read(places, columns): AsyncGenerator<Chunk> {
      const chosen = places.map((place) => parts[place]);
      const ahead = decoders?.decodeAhead(dir, ofTable, chosen, columns);
      for (const part of chosen) yield await chunkOf(part, columns, cursor, (await ahead?.next())?.value ?? {});
    },
  };
}

/** One row for each log event that holds a stack trace. */
async function exceptionsTable(logs: Table): Promise<Table> {
  const { exceptionIn } = await import('../../engine/exceptions/find.js');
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

export function incidentSource(incident: Incident, options: SourceOptions = {}): Source {
  const open = async (name: QueryTable): Promise<Table> => {
    if (name === 'incidents') return tableOfRows(name, [incidentRow(incident.dir, incident.manifest)]);
    if (name === 'anomalies') return anomaliesTable(incident, options);
    if (name === 'exceptions') return exceptionsTable(signalTable(incident, 'logs', options));
    return signalTable(incident, name, options);
  };
  const opened = new Map<QueryTable, Promise<Table>>();
  return {
    now: options.cursor ?? incident.manifest.end,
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
