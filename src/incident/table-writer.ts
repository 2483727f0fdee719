import { open } from 'node:fs/promises';
import { ByteWriter, type ColumnSource, ParquetWriter } from 'hyparquet-writer';
import { type ColumnType, columnsOf, TABLES, type TableName } from '../engine/tables.js';
import { type Block, bytesOf, type Column, joinBlocks, repeats } from './columns.js';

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
      const columnData = columns.map(([name, type]) => sourceOf(name, type, group.columns[name], group.length));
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

function sourceOf(name: string, type: ColumnType, column: Column | undefined, length: number): ColumnSource {
  if (!column) return { name, data: new Array(length).fill(null) };
  // Readers prune by time only, and comparing every string for a minimum and maximum is slow.
  if (!(column instanceof Float64Array)) return { name, statistics: false, ...textSource(name, column) };
  if (type === 'number') return { name, data: column, encoding: 'PLAIN' };
  const data = new Array<bigint | boolean | null>(length);
  for (let index = 0; index < length; index++) {
    const cell = column[index];
    data[index] = Number.isNaN(cell) ? null : type === 'flag' ? cell === 1 : BigInt(Math.round(cell * 1000));
  }
  return { name, data, encoding: 'PLAIN' };
}

/** The library gives each text a buffer of its own, which takes longer than all else that it does. */
function textSource(name: string, texts: (string | null)[]): Omit<ColumnSource, 'name'> {
  if (repeats(texts)) return { data: texts, encoding: 'RLE_DICTIONARY' };
  const joined = texts.join('');
  const isAscii = Buffer.byteLength(joined) === joined.length;
  // Joined, half a surrogate pair at the end of one text could pair with the start of the next.
  const { buffer, byteOffset } = isAscii
    ? Buffer.from(joined, 'latin1')
    : Buffer.concat(texts.map((text) => Buffer.from(text ?? '')));
  let end = byteOffset;
  const data = texts.map((text) => {
    if (text === null) return null;
    const size = isAscii ? text.length : Buffer.byteLength(text);
    end += size;
    return new Uint8Array(buffer, end - size, size);
  });
  // A span's id is random, so there is nothing in it to compress.
  return { data, encoding: 'PLAIN', codec: name === 'span_id' || name === 'parent_id' ? 'UNCOMPRESSED' : 'SNAPPY' };
}
