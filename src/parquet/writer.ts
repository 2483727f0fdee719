/** Writes our tables as Parquet, a row group at a time. */
import { open } from 'node:fs/promises';
import { ByteWriter, type ColumnSource, ParquetWriter } from 'hyparquet-writer';
import { type Block, bytesOf, type Column, emptyColumn, joinBlocks, repeats } from '../engine/columns/block.js';
import { type ColumnType, columnsOf, TABLES, type TableName } from '../engine/tables.js';

/** The writer brings its own version of hyparquet, whose types differ a little from ours. */
type SchemaElement = ParquetWriter['schema'][number];

const ROWS_PER_GROUP = 65_536;
const BYTES_PER_GROUP = 16 * 1024 * 1024;

const PARQUET_TYPES: Record<ColumnType, Partial<SchemaElement>> = {
  time: {
    type: 'INT64',
    converted_type: 'TIMESTAMP_MICROS',
    logical_type: { type: 'TIMESTAMP', isAdjustedToUTC: true, unit: 'MICROS' },
  },
  number: { type: 'DOUBLE' },
  flag: { type: 'BOOLEAN' },
  text: { type: 'BYTE_ARRAY', converted_type: 'UTF8', logical_type: { type: 'STRING' } },
};

const TO_STORED = {
  time: (ms: number): bigint => BigInt(Math.round(ms * 1000)),
  number: Number,
  flag: Boolean,
};

/** A span's id is random, so there is nothing in it to compress. */
const RANDOM_COLUMNS = ['span_id', 'parent_id'];

/** As views of one buffer. The library would allocate one for each text. */
function encoded(texts: (string | null)[]): (Uint8Array | null)[] {
  const joined = texts.join('');
  const bytes = new TextEncoder().encode(joined);
  if (bytes.length !== joined.length) return texts.map((text) => (text === null ? null : Buffer.from(text)));
  let at = 0;
  return texts.map((text) => {
    if (text === null) return null;
    at += text.length;
    return bytes.subarray(at - text.length, at);
  });
}

/** NaN is a missing cell, except in a required column of numbers. */
function sourceOf(name: string, type: ColumnType, isRequired: boolean, column: Column): ColumnSource {
  if (Array.isArray(column)) {
    if (repeats(column)) return { name, data: column, statistics: false, encoding: 'RLE_DICTIONARY' };
    const codec = RANDOM_COLUMNS.includes(name) ? 'UNCOMPRESSED' : undefined;
    return { name, data: encoded(column), statistics: false, encoding: 'PLAIN', codec };
  }
  const data = new Array(column.length);
  for (let row = 0; row < column.length; row++)
    data[row] =
      !isRequired && Number.isNaN(column[row]) ? null : TO_STORED[type as keyof typeof TO_STORED](column[row]);
  return { name, data, encoding: 'PLAIN' };
}

/** Writes blocks, in the order given, as one synced Parquet file with the required columns and those in `used`. */
export async function writeTable(
  path: string,
  table: TableName,
  used: ReadonlySet<string>,
  blocks: AsyncIterable<Block> | Iterable<Block>,
): Promise<void> {
  const isRequired = (name: string): boolean => name in TABLES[table].required;
  const columns = Object.entries(columnsOf(table)).filter(([name]) => isRequired(name) || used.has(name));
  const schema: SchemaElement[] = [
    { name: 'root', num_children: columns.length },
    ...columns.map(
      ([name, type]): SchemaElement => ({
        name,
        repetition_type: isRequired(name) ? 'REQUIRED' : 'OPTIONAL',
        ...PARQUET_TYPES[type],
      }),
    ),
  ];
  const bytes = new ByteWriter();
  const parquet = new ParquetWriter({ writer: bytes, schema, createdBy: 'faultline' });
  const file = await open(path, 'wx');
  const save = async (): Promise<void> => {
    await file.writeFile(bytes.getBytes());
    bytes.index = 0;
  };
  try {
    for await (const group of rowGroups(blocks)) {
      const columnData = columns.map(([name, type]) =>
        sourceOf(name, type, isRequired(name), group.columns[name] ?? emptyColumn(type, group.length)),
      );
      await parquet.write({ columnData, rowGroupSize: group.length });
      await save();
    }
    await parquet.finish();
    await save();
    await file.sync();
  } finally {
    await file.close();
  }
}

async function* rowGroups(blocks: AsyncIterable<Block> | Iterable<Block>): AsyncGenerator<Block> {
  const waiting: Block[] = [];
  let rows = 0;
  let bytes = 0;
  for await (const block of blocks) {
    waiting.push(block);
    rows += block.length;
    bytes += bytesOf(block);
    if (rows < ROWS_PER_GROUP && bytes < BYTES_PER_GROUP) continue;
    yield joinBlocks(waiting.splice(0));
    rows = bytes = 0;
  }
  if (rows > 0) yield joinBlocks(waiting);
}
