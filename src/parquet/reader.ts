/** Reads a Parquet file a column of a row group at a time, so that memory does not grow with the file. */
import { closeSync, openSync, readSync } from 'node:fs';
import { open, stat } from 'node:fs/promises';
import {
  type AsyncBuffer,
  type ColumnMetaData,
  type DecodedArray,
  type FileMetaData,
  parquetMetadataAsync,
  parquetScan,
  parquetSchema,
  type SchemaElement,
} from 'hyparquet';
import { InputError } from '../common/input-error.js';
import { DAY_MS } from '../common/time-units.js';
import type { Vector } from '../engine/columns/vector.js';
import type { ColumnType } from '../engine/tables.js';
import { FRESH_MEMORY, type Memory } from './arena.js';
import { compressors } from './codecs.js';
import { decodeColumn, isDecodable } from './pages.js';

export interface ParquetFile {
  path: string;
  /** The top-level columns. */
  columns: SchemaElement[];
  groups: RowGroup[];
}

/** Decodes a column, into `memory` if it can. */
export type ColumnReader = (memory?: Memory) => Vector;

export interface RowGroup {
  firstRow: number;
  length: number;
  /** A numeric or time column's least and greatest value, where the writer recorded them. */
  range(column: string): [min: number, max: number] | null;
  /** Timestamps come as epoch milliseconds, and JSON as text. */
  read(column: string): Promise<DecodedArray>;
  /** A much faster way to read a column that is stored as `type` usually is. Null for any other. */
  decoder(column: string, type: ColumnType): ColumnReader | null;
  /** False only where the file says that the column has no nulls. */
  mayHaveNulls(column: string): boolean;
}

const utf8 = new TextDecoder();

/** hyparquet's own parsers make a Date of every timestamp, which is slower and drops the microseconds. */
export const PARSERS = {
  timestampFromMilliseconds: (millis: bigint): number => Number(millis),
  timestampFromMicroseconds: (micros: bigint): number => Number(micros) / 1000,
  timestampFromNanoseconds: (nanos: bigint): number => Number(nanos / 1000n) / 1000,
  dateFromDays: (days: number): number => days * DAY_MS,
  jsonFromBytes: (bytes: Uint8Array): string => bytes && utf8.decode(bytes),
};

export function isTimestamp({ type, logical_type, converted_type }: SchemaElement): boolean {
  return type === 'INT96' || logical_type?.type === 'TIMESTAMP' || Boolean(converted_type?.startsWith('TIMESTAMP'));
}

/** Opens the file for each read, so that a paused replay holds no descriptor. */
async function byteSource(path: string): Promise<AsyncBuffer> {
  const { size } = await stat(path);
  return {
    byteLength: size,
    async slice(start: number, end = size): Promise<ArrayBuffer> {
      const bytes = new Uint8Array(end - start);
      const handle = await open(path);
      await handle.read(bytes, 0, bytes.length, start).finally(() => handle.close());
      return bytes.buffer;
    },
  };
}

/** Most chunks fit here, which spares an allocation for each. It is overwritten by the next. */
const chunkBuffer = Buffer.allocUnsafeSlow(8 << 20);

function bytesOfChunk(path: string, fileSize: number, chunk: ColumnMetaData): Uint8Array {
  const start = Number(chunk.dictionary_page_offset || chunk.data_page_offset);
  const size = Math.min(Number(chunk.total_compressed_size), fileSize - start);
  const bytes = size <= chunkBuffer.length ? chunkBuffer : Buffer.allocUnsafeSlow(size);
  const descriptor = openSync(path, 'r');
  try {
    return bytes.subarray(0, readSync(descriptor, bytes, 0, size, start));
  } finally {
    closeSync(descriptor);
  }
}

function unreadable(path: string, cause: unknown): InputError {
  const { code, message } = cause as NodeJS.ErrnoException;
  const problem = code ? `cannot be read (${code})` : `is truncated, damaged or not a Parquet file (${message})`;
  return new InputError(`${path} ${problem}.`, { cause });
}

/** An open file, for its row groups to read from. */
interface Opened {
  path: string;
  file: AsyncBuffer;
  metadata: FileMetaData;
  columns: SchemaElement[];
}

function rowGroupOf({ path, file, metadata, columns }: Opened, place: number, firstRow: number): RowGroup {
  const group = metadata.row_groups[place];
  const length = Number(group.num_rows);
  const isWhole = group.columns.every(
    ({ meta_data: chunk }) => !chunk || [chunk.path_in_schema, chunk.encodings].every(Array.isArray),
  );
  if (!isWhole || !(length >= 0)) throw new Error('its footer is incomplete');
  const elementOf = (column: string): SchemaElement | undefined => columns.find(({ name }) => name === column);
  const chunkOf = (column: string): ColumnMetaData | undefined =>
    group.columns.find(({ meta_data }) => meta_data?.path_in_schema[0] === column)?.meta_data;
  return {
    firstRow,
    length,
    range(column): [number, number] | null {
      const statistics = chunkOf(column)?.statistics;
      const range = [statistics?.min_value, statistics?.max_value];
      return range.every(Number.isFinite) ? (range as [number, number]) : null;
    },
    mayHaveNulls: (column) =>
      elementOf(column)?.repetition_type !== 'REQUIRED' && chunkOf(column)?.statistics?.null_count !== 0n,
    decoder(column, type): ColumnReader | null {
      const [element, stored] = [elementOf(column), chunkOf(column)];
      const chunk = element && stored && { element, metadata: stored, length };
      if (!chunk || !isDecodable(chunk, type)) return null;
      return (memory = FRESH_MEMORY) => {
        try {
          return decodeColumn(bytesOfChunk(path, file.byteLength, chunk.metadata), chunk, memory);
        } catch (cause) {
          throw unreadable(path, cause);
        }
      };
    },
    async read(column): Promise<DecodedArray> {
      try {
        // A scan caches what it last read, so one that outlived this call would pin every group in memory.
        const rows = { rowStart: firstRow, rowEnd: firstRow + length };
        const scan = await parquetScan({ file, metadata, compressors, parsers: PARSERS, columns: [column], ...rows });
        const values = await scan.readColumn({ column, ...rows });
        if (values.length !== length) throw new Error(`column ${column} has ${values.length} of ${length} rows`);
        return values;
      } catch (cause) {
        throw unreadable(path, cause);
      }
    },
  };
}

/** Reads the footer only. Any failure, now or when a column is read, is an InputError that names the file. */
export async function openParquet(path: string): Promise<ParquetFile> {
  try {
    const file = await byteSource(path);
    const metadata = await parquetMetadataAsync(file, { parsers: PARSERS });
    const columns = parquetSchema(metadata).children.map(({ element }) => element);
    let rows = 0;
    const groups = metadata.row_groups.map((_, place) => {
      const group = rowGroupOf({ path, file, metadata, columns }, place, rows);
      rows += group.length;
      return group;
    });
    return { path, columns, groups: groups.filter(({ length }) => length > 0) };
  } catch (cause) {
    throw unreadable(path, cause);
  }
}
