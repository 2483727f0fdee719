import { closeSync, openSync, readSync } from 'node:fs';
import { open, stat } from 'node:fs/promises';
import {
  type AsyncBuffer,
  type ColumnMetaData,
  type DecodedArray,
  parquetMetadataAsync,
  parquetScan,
  parquetSchema,
  type SchemaElement,
} from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { InputError } from '../engine/input-error.js';
import type { Vector } from '../engine/sql/vector.js';
import type { ColumnType } from '../engine/tables.js';
import { decodeColumn, isDecodable } from './parquet-pages.js';

export interface ParquetFile {
  path: string;
  /** The top-level columns. */
  columns: SchemaElement[];
  groups: RowGroup[];
}

export interface RowGroup {
  firstRow: number;
  length: number;
  /** A numeric or time column's least and greatest value, where the writer recorded them. */
  range(column: string): [min: number, max: number] | null;
  /** Timestamps come as epoch milliseconds, and JSON as text. */
  read(column: string): Promise<DecodedArray>;
  /** A much faster way to read a column that is stored as `type` usually is. Null for any other. */
  decoder(column: string, type: ColumnType): (() => Vector) | null;
  /** False only where the file says that the column has no nulls. */
  mayHaveNulls(column: string): boolean;
}

const utf8 = new TextDecoder();

/** hyparquet's own parsers make a Date of every timestamp, which is slower and drops the microseconds. */
export const PARSERS = {
  timestampFromMilliseconds: (millis: bigint): number => Number(millis),
  timestampFromMicroseconds: (micros: bigint): number => Number(micros) / 1000,
  timestampFromNanoseconds: (nanos: bigint): number => Number(nanos / 1000n) / 1000,
  dateFromDays: (days: number): number => days * 86_400_000,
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
const chunkBuffer = Buffer.allocUnsafeSlow(4 << 20);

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

/** Reads the footer only. Any failure, now or when a column is read, is an InputError that names the file. */
export async function openParquet(path: string): Promise<ParquetFile> {
  try {
    const file = await byteSource(path);
    const metadata = await parquetMetadataAsync(file, { parsers: PARSERS });
    const columns = parquetSchema(metadata).children.map(({ element }) => element);
    const elementOf = (column: string): SchemaElement | undefined => columns.find(({ name }) => name === column);
    let rowsSoFar = 0;
    const groups = metadata.row_groups.map((group): RowGroup => {
      const firstRow = rowsSoFar;
      const length = Number(group.num_rows);
      rowsSoFar += length;
      const isWhole = group.columns.every(
        ({ meta_data: chunk }) => !chunk || [chunk.path_in_schema, chunk.encodings].every(Array.isArray),
      );
      if (!isWhole || !(length >= 0)) throw new Error('its footer is incomplete');
      const chunkOf = (column: string): ColumnMetaData | undefined =>
        group.columns.find(({ meta_data }) => meta_data?.path_in_schema[0] === column)?.meta_data;
      return {
        firstRow,
        length,
        range(column: string): [number, number] | null {
          const chunk = chunkOf(column);
          const range = [chunk?.statistics?.min_value, chunk?.statistics?.max_value];
          return range.every(Number.isFinite) ? (range as [number, number]) : null;
        },
        mayHaveNulls: (column) =>
          elementOf(column)?.repetition_type !== 'REQUIRED' && chunkOf(column)?.statistics?.null_count !== 0n,
        decoder(column: string, type: ColumnType): (() => Vector) | null {
          const [element, chunk] = [elementOf(column), chunkOf(column)];
          if (!element || !chunk || !isDecodable(element, chunk, type)) return null;
          return () => {
            try {
              return decodeColumn(bytesOfChunk(path, file.byteLength, chunk), element, chunk.codec, length);
            } catch (cause) {
              throw unreadable(path, cause);
            }
          };
        },
        async read(column: string): Promise<DecodedArray> {
          try {
            // A scan caches what it last read, so one that outlived this call would pin every group in memory.
            const rows = { rowStart: firstRow, rowEnd: firstRow + length };
            const scan = await parquetScan({
              file,
              metadata,
              compressors,
              parsers: PARSERS,
              columns: [column],
              ...rows,
            });
            const values = await scan.readColumn({ column, ...rows });
            if (values.length !== length) throw new Error(`column ${column} has ${values.length} of ${length} rows`);
            return values;
          } catch (cause) {
            throw unreadable(path, cause);
          }
        },
      };
    });
    return { path, columns, groups: groups.filter(({ length }) => length > 0) };
  } catch (cause) {
    throw unreadable(path, cause);
  }
}
