/** Parquet files with columns of any names, read as tables. */
import type { SchemaElement } from 'hyparquet';
import { InputError } from '../../common/input-error.js';
import { isTimestamp, openParquet, type RowGroup } from '../../parquet/reader.js';
import type { Feed } from '../feed.js';
import type { LogReader } from '../logs/reader.js';
import { SAMPLE_ROWS, tableDecoder } from './table.js';
import { findTimeColumn } from './time-column.js';

const ROWS_PER_FLUSH = 8192;

function isWallClock({ logical_type: type }: SchemaElement): boolean {
  return type?.type === 'TIMESTAMP' && !type.isAdjustedToUTC;
}

/** JSON, in which attributes are kept, has neither 64-bit integers nor bytes. */
function plainCell(cell: unknown): unknown {
  if (typeof cell === 'bigint') return Number.isSafeInteger(Number(cell)) ? Number(cell) : String(cell);
  if (typeof cell !== 'object' || cell === null) return cell;
  if (cell instanceof Uint8Array) return Buffer.from(cell).toString('hex');
  if (Array.isArray(cell)) return cell.map(plainCell);
  return Object.fromEntries(Object.entries(cell).map(([name, inner]) => [name, plainCell(inner)]));
}

/** Reads any Parquet file as a table, a row group at a time. */
export async function decodeParquet(path: string, feed: Feed, logs: LogReader): Promise<void> {
  const unnamed = (error: Error): never => {
    throw error instanceof InputError ? new InputError(error.message.replace(path, 'it')) : error;
  };
  const { columns, groups } = await openParquet(path).catch(unnamed);
  const header = columns.map(({ name }) => name);
  const timeColumns = new Set(
    columns.flatMap((column, index) => (isTimestamp(column) || column.converted_type === 'DATE' ? [index] : [])),
  );
  const { clock } = feed.times;
  if (!clock && columns.some(isWallClock))
    feed.sink.note('Its timestamps are not marked as UTC but were read so. Pass --tz if they are local.');

  async function rowsOf(group: RowGroup): Promise<(index: number) => unknown[]> {
    const data: ArrayLike<unknown>[] = [];
    for (const column of columns) {
      const cells: ArrayLike<unknown> = await group.read(column.name).catch(unnamed);
      data.push(clock && isWallClock(column) ? Array.from(cells, (cell) => cell && clock.toUtc(Number(cell))) : cells);
    }
    return (index) => {
      const row = new Array<unknown>(data.length);
      for (let column = 0; column < data.length; column++) row[column] = plainCell(data[column][index]);
      return row;
    };
  }

  let decode: ReturnType<typeof tableDecoder> | undefined;
  for (const group of groups) {
    const rowAt = await rowsOf(group);
    if (!decode) {
      const sample = Array.from({ length: Math.min(group.length, SAMPLE_ROWS) }, (_, index) => rowAt(index));
      if (feed.options.time === undefined && !findTimeColumn(header, sample, timeColumns)) {
        return feed.skip(
          'a table with no time column (pass --time TIME if it is one moment)',
          groups.reduce((sum, { length }) => sum + length, 0),
        );
      }
      decode = tableDecoder({ header, sample, timeColumns }, feed, logs);
    }
    for (let index = 0; index < group.length; index++) {
      decode(rowAt(index));
      if (index % ROWS_PER_FLUSH === 0) await feed.sink.flush();
    }
  }
}
