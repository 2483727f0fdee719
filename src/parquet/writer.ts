/** Writes our tables as Parquet, a row group at a time. */
import { open } from 'node:fs/promises';
import { ByteWriter, ParquetWriter } from 'hyparquet-writer';
import { type Block, bytesOf, emptyColumn, joinBlocks } from '../engine/columns/block.js';
import { type ColumnType, columnsOf, TABLES, type TableName } from '../engine/tables.js';
import { type Codec, type SchemaElement, writeChunk } from './chunk-writer.js';
import { bytesOfCoded, type CodedBlock, joinCoded } from './coded-block.js';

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

/** A span's id is random, so Snappy finds nothing in it to compress. */
const RANDOM_COLUMNS = ['span_id', 'parent_id'];

function writeGroup(
  parquet: ParquetWriter,
  bytes: ByteWriter,
  { length, columns }: Block | CodedBlock,
  codec: Codec,
): void {
  const chunks = parquet.schema.slice(1).map((element) => {
    const column = columns[element.name] ?? emptyColumn(element.type === 'BYTE_ARRAY' ? 'text' : 'number', length);
    const isFutile = codec === 'SNAPPY' && RANDOM_COLUMNS.includes(element.name);
    return writeChunk(bytes, element, column, isFutile ? 'UNCOMPRESSED' : codec);
  });
  const total_byte_size = chunks.reduce((sum, { meta_data }) => sum + (meta_data?.total_uncompressed_size ?? 0n), 0n);
  parquet.row_groups.push({ columns: chunks, num_rows: BigInt(length), total_byte_size });
  parquet.num_rows += BigInt(length);
}

/** Writes blocks, in the order given, as one synced Parquet file with the required columns and those in `used`. */
export function writeTable(
  path: string,
  table: TableName,
  used: ReadonlySet<string>,
  blocks: AsyncIterable<Block> | Iterable<Block>,
): Promise<void> {
  return writeGroups(path, table, used, rowGroups(blocks, bytesOf, joinBlocks), 'SNAPPY');
}

/** The same for a recording's rows, with the columns that any of them has. */
export function writeCodedTable(path: string, table: TableName, blocks: CodedBlock[], codec: Codec): Promise<void> {
  const used = new Set(blocks.flatMap(({ columns }) => Object.keys(columns)));
  return writeGroups(path, table, used, rowGroups(blocks, bytesOfCoded, joinCoded), codec);
}

async function writeGroups(
  path: string,
  table: TableName,
  used: ReadonlySet<string>,
  groups: AsyncIterable<Block | CodedBlock>,
  codec: Codec,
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
    for await (const group of groups) {
      writeGroup(parquet, bytes, group, codec);
      await save();
    }
    await parquet.finish();
    await save();
    await file.sync();
  } finally {
    await file.close();
  }
}

async function* rowGroups<Rows extends { length: number }>(
  blocks: AsyncIterable<Rows> | Iterable<Rows>,
  bytesIn: (block: Rows) => number,
  join: (blocks: Rows[]) => Rows,
): AsyncGenerator<Rows> {
  const waiting: Rows[] = [];
  let rows = 0;
  let bytes = 0;
  for await (const block of blocks) {
    waiting.push(block);
    rows += block.length;
    bytes += bytesIn(block);
    if (rows < ROWS_PER_GROUP && bytes < BYTES_PER_GROUP) continue;
    yield join(waiting.splice(0));
    rows = bytes = 0;
  }
  if (rows > 0) yield join(waiting);
}
