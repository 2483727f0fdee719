/**
 * The four tables of an incident, and the column batches in which their rows move.
 *
 * Throughout faultline a time is milliseconds since the Unix epoch, as a double whose fraction keeps the
 * microseconds, and a duration is milliseconds.
 */

export type ColumnType = 'time' | 'number' | 'flag' | 'text';

export const TABLES = {
  metrics: {
    required: { time: 'time', service: 'text', name: 'text', value: 'number' },
    optional: { instance: 'text', unit: 'text', kind: 'text', attributes: 'text', arrival_time: 'time' },
  },
  spans: {
    required: {
      time: 'time',
      service: 'text',
      trace_id: 'text',
      span_id: 'text',
      operation: 'text',
      duration_ms: 'number',
    },
    optional: {
      parent_id: 'text',
      instance: 'text',
      kind: 'text',
      error: 'flag',
      attributes: 'text',
      arrival_time: 'time',
    },
  },
  logs: {
    required: { time: 'time', service: 'text', message: 'text' },
    optional: {
      level: 'text',
      instance: 'text',
      version: 'text',
      trace_id: 'text',
      span_id: 'text',
      attributes: 'text',
      arrival_time: 'time',
    },
  },
  deployments: {
    required: { time: 'time', service: 'text', version: 'text' },
    optional: { instance: 'text', author: 'text', url: 'text', attributes: 'text', arrival_time: 'time' },
  },
} as const satisfies Record<string, Record<'required' | 'optional', Record<string, ColumnType>>>;

export type TableName = keyof typeof TABLES;

/** Also the order in which events of one instant are fed to the engine. */
export const TABLE_NAMES: readonly TableName[] = ['deployments', 'metrics', 'spans', 'logs'];

type RequiredOf<T extends TableName> = (typeof TABLES)[T]['required'];
type OptionalOf<T extends TableName> = (typeof TABLES)[T]['optional'];
type Cell<Type> = Type extends 'text' ? string : Type extends 'flag' ? boolean : number;
type Cells<Type, Text> = Type extends 'text' ? readonly Text[] : Type extends 'flag' ? Uint8Array : Float64Array;

/** One row, for the edges of the program. Hot paths use {@link Batch}. */
export type Row<T extends TableName> = { -readonly [Name in keyof RequiredOf<T>]: Cell<RequiredOf<T>[Name]> } & {
  -readonly [Name in keyof OptionalOf<T>]?: Cell<OptionalOf<T>[Name]> | null;
};

/** Rows as columns of one length. A missing number or time is NaN, a missing flag 0, missing text null. */
export type Batch<T extends TableName> = { length: number } & {
  -readonly [Name in keyof RequiredOf<T>]: Cells<RequiredOf<T>[Name], string>;
} & {
  -readonly [Name in keyof OptionalOf<T>]?: Cells<OptionalOf<T>[Name], string | null>;
};

/** Every column of a table with its type, the required ones first. */
export function columnsOf(table: TableName): Record<string, ColumnType> {
  return Object.assign({}, TABLES[table].required, TABLES[table].optional);
}
