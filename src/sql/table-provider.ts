/** The tables that a query can name, and what must supply their rows. The labels are in none of them. */

import { Chunk, type Value, vectorOf } from '../engine/columns/vector.js';
import { type ColumnType, columnsOf, type TableName } from '../engine/tables.js';
import type { Band } from '../engine/time/interval-join.js';
import type { Type } from './values.js';

const SQL_TYPES: Record<ColumnType, Type> = { time: 'time', number: 'number', flag: 'boolean', text: 'text' };

function signalSchema(table: TableName): Record<string, Type> {
  return Object.fromEntries(Object.entries(columnsOf(table)).map(([name, type]) => [name, SQL_TYPES[type]]));
}

export type QueryTable = TableName | 'incidents' | 'exceptions' | 'anomalies';

export const SCHEMAS: Record<QueryTable, Record<string, Type>> = {
  metrics: signalSchema('metrics'),
  spans: signalSchema('spans'),
  logs: signalSchema('logs'),
  deployments: signalSchema('deployments'),
  incidents: { name: 'text', title: 'text', start: 'time', end: 'time', alert: 'text', synthetic: 'boolean' },
  exceptions: {
    time: 'time',
    service: 'text',
    fingerprint: 'text',
    language: 'text',
    type: 'text',
    message: 'text',
    stack: 'text',
    instance: 'text',
    version: 'text',
    trace_id: 'text',
  },
  anomalies: {
    time: 'time',
    service: 'text',
    signal: 'text',
    part: 'text',
    measure: 'text',
    value: 'number',
    usual: 'number',
    unit: 'text',
    description: 'text',
    instance: 'text',
    trace_id: 'text',
  },
};

/** What is known of a row group before it is read. */
interface PartSummary {
  length: number;
  /** A column's least and greatest number, where they are known. */
  range(column: string): [min: number, max: number] | null;
}

export interface Table {
  parts: PartSummary[];
  /** A chunk for each of the parts at these places, in order. A column's id is its place in `columns`. */
  read(places: readonly number[], columns: readonly string[]): AsyncIterable<Chunk> | Iterable<Chunk>;
}

export interface TableProvider {
  /** What `now()` gives. */
  now: number;
  /** The incident's start and end, which give a date to a time of day. */
  period?: Band;
  /** The optional columns that no file of the table has. They read as NULL. */
  absentColumns(name: QueryTable): string[];
  table(name: QueryTable): Promise<Table>;
}

export type RowObject = Record<string, Value | undefined>;

export function chunkOfRows(table: QueryTable, rows: readonly RowObject[], columns: readonly string[]): Chunk {
  return new Chunk(rows.length, (id) => {
    const values = rows.map((row) => row[columns[id]] ?? null);
    return vectorOf(values, SCHEMAS[table][columns[id]] === 'text');
  });
}

export function tableOfRows(table: QueryTable, rows: readonly RowObject[]): Table {
  return {
    parts: [{ length: rows.length, range: () => null }],
    read: (places, columns) => places.map(() => chunkOfRows(table, rows, columns)),
  };
}
