/** Reads an incident's tables a row group at a time, whichever tool wrote them. */

import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { DecodedArray, SchemaElement } from 'hyparquet';
import { InputError } from '../common/input-error.js';
import { interned } from '../common/interned.js';
import { type Dictionary, textAt } from '../engine/columns/dictionary.js';
import { textVector, type Vector } from '../engine/columns/vector.js';
import { type Batch, type ColumnType, columnsOf, TABLES, type TableName } from '../engine/tables.js';
import { type ColumnReader, isTimestamp, openParquet, type ParquetFile, type RowGroup } from '../parquet/reader.js';
import { separateTexts } from '../parquet/texts.js';

/** A row group of a table, not yet read. */
export interface TablePart<T extends TableName = TableName> {
  table: T;
  length: number;
  /** The columns of the table that this file has. */
  columns: string[];
  range(column: string): [min: number, max: number] | null;
  /** Reads the named columns, or all. `time` is always read. */
  read(columns?: readonly string[]): Promise<Batch<T>>;
  /** One of `columns` as it is stored, nulls and empty rows included. Where it can, it puts the work off until called. */
  stored(column: string): Promise<ColumnReader>;
  mayHaveNulls(column: string): boolean;
}

type Column = Float64Array | Uint8Array | (string | null)[];

const UNKNOWN_SERVICE = 'unknown';
/** The engine only hashes these, so they may be slices of longer texts, which cost far less to make. */
const NEVER_KEPT = ['span_id', 'parent_id'];
/** Texts that come this many times each are names, which the engine looks up for every row. */
const OFTEN_REPEATED = 32;
const TRUE_TEXT = /^(true|t|yes|y|1)$/i;

function toNumbers(values: DecodedArray, describe: (row: number) => string): Float64Array {
  if (values instanceof Float64Array) return values;
  const numbers = new Float64Array(values.length);
  for (let row = 0; row < values.length; row++) {
    const value = values[row];
    if (typeof value === 'number') numbers[row] = value;
    else if (value === null || value === undefined || value === '') numbers[row] = Number.NaN;
    else {
      numbers[row] = Number(value);
      if (Number.isNaN(numbers[row]) && !/^[+-]?(nan|inf)$/i.test(value)) {
        throw new InputError(
          `${describe(row)} is ${JSON.stringify(String(value).slice(0, 40))}, which is not a number.`,
        );
      }
    }
  }
  return numbers;
}

function toText(value: unknown): string | null {
  if (value === null || value === undefined) return null;
  if (typeof value !== 'object') return String(value);
  return JSON.stringify(value, (_, item) => (typeof item === 'bigint' ? String(item) : item));
}

function toFlag(value: unknown): number {
  if (value === null || value === undefined) return Number.NaN;
  return (typeof value === 'string' ? TRUE_TEXT.test(value) : value) ? 1 : 0;
}

/** A column as the engine takes it: a missing flag is false, and empty text is missing. */
function toColumn(vector: Vector, name: string, type: ColumnType, missing: string | null): Column {
  if (vector instanceof Float64Array) return type === 'flag' ? new Uint8Array(vector) : vector;
  const { codes, dictionary } = vector;
  let distinct = NEVER_KEPT.includes(name) ? slicedTexts(dictionary) : separateTexts(dictionary);
  if (dictionary.length * OFTEN_REPEATED < codes.length) distinct = distinct.map((text) => text && interned(text));
  const texts = new Array<string | null>(codes.length);
  for (let row = 0; row < codes.length; row++) texts[row] = distinct[codes[row]] || missing;
  return texts;
}

function slicedTexts(dictionary: Dictionary): readonly (string | null)[] {
  const texts = new Array<string | null>(dictionary.length);
  for (let code = 0; code < texts.length; code++) texts[code] = textAt(dictionary, code);
  return texts;
}

/** Maps the table's column names to the file's, which may differ in letter case. */
function matchColumns(file: ParquetFile, table: TableName): Map<string, SchemaElement> {
  const matched = new Map<string, SchemaElement>();
  for (const [name, type] of Object.entries(columnsOf(table))) {
    const element =
      file.columns.find((column) => column.name === name) ??
      file.columns.find((column) => column.name.trim().toLowerCase() === name);
    if (!element && name in TABLES[table].required) {
      const found = file.columns.map((column) => column.name).join(', ');
      throw new InputError(`${file.path} lacks the required column "${name}" (it has ${found}).`);
    }
    // pandas gives a column of nothing but nulls the type UNKNOWN.
    if (!element || (element.logical_type?.type === 'NULL' && name in TABLES[table].optional)) continue;
    if (type === 'time' && !isTimestamp(element) && file.groups.length > 0) {
      const found = element.logical_type?.type ?? element.converted_type ?? element.type;
      throw new InputError(
        `${file.path}: column "${name}" must be a TIMESTAMP, not ${found} (\`faultline import\` converts other tables).`,
      );
    }
    matched.set(name, element);
  }
  return matched;
}

/** A row with nothing in it is dropped. One with content but no time has no place on the clock, so it is an error. */
function dropEmptyRows(columns: Record<string, Column>, describe: (row: number) => string): void {
  const time = columns.time as Float64Array;
  if (!time.includes(Number.NaN)) return;
  const services = columns.service as string[] | undefined;
  const timeless = time.findIndex(
    (value, row) => Number.isNaN(value) && (services?.[row] ?? UNKNOWN_SERVICE) !== UNKNOWN_SERVICE,
  );
  if (timeless >= 0) throw new InputError(`${describe(timeless)} is empty.`);
  for (const [name, column] of Object.entries(columns)) {
    columns[name] = (column as string[]).filter((_, row) => !Number.isNaN(time[row]));
  }
}

function partOf<T extends TableName>(
  path: string,
  table: T,
  matched: Map<string, SchemaElement>,
  group: RowGroup,
): TablePart<T> {
  const types = columnsOf(table);
  const cell =
    (name: string) =>
    (row: number): string =>
      `${path}: "${name}" in row ${group.firstRow + row + 1}`;
  const nameInFile = (name: string): string => matched.get(name)?.name ?? name;
  const stored = async (name: string): Promise<ColumnReader> => {
    const decoder = group.decoder(nameInFile(name), types[name]);
    if (decoder) return decoder;
    const values = await group.read(nameInFile(name));
    if (types[name] === 'text') return () => textVector(Array.from(values as unknown[], toText));
    return () =>
      types[name] === 'flag' ? Float64Array.from(values as unknown[], toFlag) : toNumbers(values, cell(name));
  };
  return {
    table,
    length: group.length,
    columns: [...matched.keys()],
    range: (column) => group.range(nameInFile(column)),
    mayHaveNulls: (column) => group.mayHaveNulls(nameInFile(column)),
    stored,
    async read(wanted?: readonly string[]): Promise<Batch<T>> {
      const columns: Record<string, Column> = {};
      for (const name of matched.keys()) {
        if (wanted && name !== 'time' && !wanted.includes(name)) continue;
        const missing = name === 'service' ? UNKNOWN_SERVICE : name in TABLES[table].required ? '' : null;
        columns[name] = toColumn((await stored(name))(), name, types[name], missing);
      }
      dropEmptyRows(columns, cell('time'));
      return { length: columns.time.length, ...columns } as Batch<T>;
    },
  };
}

/** Spark writes a table as a folder of part files, beside markers whose names start with `_` or `.`. */
async function filesOf(path: string): Promise<string[]> {
  const found = await stat(path).catch((cause: NodeJS.ErrnoException) => {
    if (cause.code === 'ENOENT' || cause.code === 'ENOTDIR') return null;
    throw new InputError(`${path} cannot be read (${cause.code}).`, { cause });
  });
  if (!found) return [];
  if (!found.isDirectory()) return [path];
  return (await readdir(path))
    .filter((name) => !/^[._]/.test(name))
    .sort()
    .map((name) => join(path, name));
}

/** Checks a table's footer and columns, and lists its parts in file order. An absent table has none. */
export async function openTable<T extends TableName>(dir: string, table: T): Promise<TablePart<T>[]> {
  const parts: TablePart<T>[][] = [];
  for (const path of await filesOf(join(dir, `${table}.parquet`))) {
    const file = await openParquet(path);
    const matched = matchColumns(file, table);
    parts.push(file.groups.map((group) => partOf(path, table, matched, group)));
  }
  return parts.flat();
}

/** A table's rows in file order, one row group at a time. */
export async function* readTable<T extends TableName>(
  dir: string,
  table: T,
  options: { columns?: readonly string[] } = {},
): AsyncGenerator<Batch<T>> {
  for (const part of await openTable(dir, table)) yield await part.read(options.columns);
}

/** Bounds on when a part's rows become known, from the file's statistics; infinite where it has none. */
export function knownRange(part: TablePart): [earliest: number, latest: number] {
  const unbounded: [number, number] = [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
  const [firstTime, lastTime] = part.range('time') ?? unbounded;
  const longest = part.table === 'spans' ? Math.max(0, (part.range('duration_ms') ?? unbounded)[1]) : 0;
  if (!part.columns.includes('arrival_time')) return [firstTime, lastTime + longest];
  // A row with no arrival time is known at its own time, so both columns bound the part.
  const [firstArrival, lastArrival] = part.range('arrival_time') ?? unbounded;
  return [Math.min(firstTime, firstArrival), Math.max(lastTime + longest, lastArrival)];
}
