/**
 * A write-ahead log is a run of frames, one for each sync:
 *
 *     u32 length of the body | u32 CRC-32 of all that follows | f64 arrival | f64 least time | f64 greatest time | body
 *
 * The body is V8's serialisation, which later versions of Node read, of redacted rows as columns. Most text repeats
 * from row to row, and the serialiser would write it each time, so it is coded.
 */
import { deserialize, serialize } from 'node:v8';
import { crc32 } from 'node:zlib';
import type { Block } from '../../engine/columns/block.js';
import { TABLE_NAMES, type TableName } from '../../engine/tables.js';
import { type CodedBlock, coded } from '../../parquet/coded-block.js';
import type { Outcome } from '../payload.js';
import type { Extent } from './layout.js';

const CHECKED_FROM = 8;
const HEADER_BYTES = 32;

export type Tables<Rows = Block> = Partial<Record<TableName, Rows>>;

/** A payload's digest and what its sender was told, which is all that it takes to answer it again. */
export type BatchRecord = [digest: string, outcome: Outcome];

export interface Contents<Rows = Block> {
  tables: Tables<Rows>;
  batches: BatchRecord[];
}

export interface Frame extends Extent {
  /** With the named tables, or all. Null if the frame is damaged. */
  open(tables?: readonly TableName[]): Contents<CodedBlock> | null;
}

function mapValues<From, To>(record: Record<string, From>, change: (value: From) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]));
}

export function encodeFrame(arrival: number, { tables, batches }: Contents): Buffer {
  let [minTime, maxTime] = [Number.POSITIVE_INFINITY, 0];
  for (const { columns } of Object.values(tables)) {
    for (const time of columns.time as Float64Array) {
      if (time < minTime) minTime = time;
      if (time > maxTime) maxTime = time;
    }
  }
  const body = serialize({ batches, tables: mapValues(tables, ({ columns }) => mapValues(columns, coded)) });
  const frame = Buffer.allocUnsafe(HEADER_BYTES + body.length);
  frame.writeUInt32LE(body.length, 0);
  frame.writeDoubleLE(arrival, 8);
  frame.writeDoubleLE(minTime, 16);
  frame.writeDoubleLE(maxTime, 24);
  body.copy(frame, HEADER_BYTES);
  frame.writeUInt32LE(crc32(frame.subarray(CHECKED_FROM)), 4);
  return frame;
}

function openFrame(frame: Buffer, wanted = TABLE_NAMES): Contents<CodedBlock> | null {
  if (crc32(frame.subarray(CHECKED_FROM)) !== frame.readUInt32LE(4)) return null;
  const { tables, batches } = deserialize(frame.subarray(HEADER_BYTES));
  for (const table of TABLE_NAMES) if (!wanted.includes(table)) delete tables[table];
  const blockOf = (columns: CodedBlock['columns']): CodedBlock => {
    const { length } = columns.time as Float64Array;
    columns.arrival_time = new Float64Array(length).fill(frame.readDoubleLE(8));
    return { length, columns };
  };
  return { batches, tables: mapValues(tables, blockOf) };
}

/** The whole frames of a log. A frame that a crash cut short was never acknowledged. */
export function* framesOf(log: Buffer): Generator<Frame> {
  for (let start = 0; start + HEADER_BYTES < log.length; ) {
    const length = log.readUInt32LE(start);
    if (length === 0 || start + HEADER_BYTES + length > log.length) return;
    const frame = log.subarray(start, start + HEADER_BYTES + length);
    start += frame.length;
    yield {
      lastArrival: frame.readDoubleLE(8),
      minTime: frame.readDoubleLE(16),
      maxTime: frame.readDoubleLE(24),
      open: (tables) => openFrame(frame, tables),
    };
  }
}
