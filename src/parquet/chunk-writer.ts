/**
 * Encodes a column of a row group straight from its array. hyparquet-writer supplies the page headers, the run-length
 * encoding and Snappy; its own encoding makes several objects of every cell.
 */
import { brotliCompressSync, constants } from 'node:zlib';
import { ByteWriter, type ParquetWriter } from 'hyparquet-writer';
import { writePageHeader } from 'hyparquet-writer/src/datapage.js';
import { writeRleBitPackedHybrid } from 'hyparquet-writer/src/encoding.js';
import { snappyCompress } from 'hyparquet-writer/src/snappy.js';
import { type Column, listed, repeats } from '../engine/columns/block.js';

/** The writer brings its own version of hyparquet, whose types differ a little from ours. */
export type SchemaElement = ParquetWriter['schema'][number];
export type Chunk = ParquetWriter['row_groups'][number]['columns'][number];
type Statistics = NonNullable<Chunk['meta_data']>['statistics'];
type PageHeader = Parameters<typeof writePageHeader>[1];

const COMPRESSORS = {
  UNCOMPRESSED: (page: Uint8Array): Uint8Array => page,
  SNAPPY: snappyCompress,
  BROTLI: (page: Uint8Array): Uint8Array =>
    brotliCompressSync(page, { chunkSize: 2 ** 18, params: { [constants.BROTLI_PARAM_QUALITY]: 1 } }),
};
export type Codec = keyof typeof COMPRESSORS;

const WORD = 2 ** 32;
const ROOM_FOR_LENGTH = '\0\0\0\0';
/** The spans of a trace come together, which a sample from all over a column does not show. */
const NEIGHBOURS = 200;

/** The cells that are not missing. */
interface Encoded {
  encoding: 'PLAIN' | 'RLE_DICTIONARY';
  values: Uint8Array;
  dictionary?: { length: number; values: Uint8Array };
  statistics?: Statistics;
}

/** Each after its length. They are made UTF-8 in one call, since a call costs more than a short text. */
function plainTexts(texts: string[]): Uint8Array {
  if (texts.length === 0) return new Uint8Array(0);
  const joined = ROOM_FOR_LENGTH + texts.join(ROOM_FOR_LENGTH);
  const bytes = Buffer.from(joined);
  const isAscii = bytes.length === joined.length;
  let at = 0;
  for (const text of texts) {
    const length = isAscii ? text.length : Buffer.byteLength(text);
    at = bytes.writeUInt32LE(length, at) + length;
  }
  return bytes;
}

function encodeTexts(cells: string[]): Encoded {
  if (cells.length === 0 || !(repeats(cells.slice(0, NEIGHBOURS)) || repeats(cells)))
    return { encoding: 'PLAIN', values: plainTexts(cells) };
  const { texts, codes } = listed(cells);
  const width = 32 - Math.clz32(texts.length - 1);
  const runs = new ByteWriter();
  runs.appendUint8(width);
  writeRleBitPackedHybrid(runs, codes, width);
  const dictionary = { length: texts.length, values: plainTexts(texts) };
  return { encoding: 'RLE_DICTIONARY', values: runs.getBytes(), dictionary };
}

const microseconds = (ms: number): number => Math.round(ms * 1000);

function plainTimes(times: Float64Array): Uint8Array {
  const words = new Int32Array(2 * times.length);
  for (let row = 0; row < times.length; row++) {
    const time = microseconds(times[row]);
    words[2 * row] = time;
    words[2 * row + 1] = Math.floor(time / WORD);
  }
  return new Uint8Array(words.buffer);
}

function plainFlags(flags: Float64Array): Uint8Array {
  const bits = new Uint8Array(Math.ceil(flags.length / 8));
  for (let row = 0; row < flags.length; row++) if (flags[row]) bits[row >>> 3] |= 1 << (row & 7);
  return bits;
}

function encodeNumbers(cells: Float64Array, { type }: SchemaElement, missing: number): Encoded {
  let [min, max] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (let row = 0; row < cells.length; row++) {
    if (cells[row] < min) min = cells[row];
    if (cells[row] > max) max = cells[row];
  }
  const plain = (values: Uint8Array, stored: (cell: number) => bigint | number | boolean): Encoded => {
    // The format asks that a bound of zero cover both of its signs.
    const bounds = min <= max && { min_value: stored(min || -0), max_value: stored(max || 0) };
    return { encoding: 'PLAIN', values, statistics: { ...bounds, null_count: BigInt(missing) } };
  };
  if (type === 'INT64') return plain(plainTimes(cells), (time) => BigInt(microseconds(time)));
  if (type === 'BOOLEAN') return plain(plainFlags(cells), Boolean);
  return plain(new Uint8Array(cells.buffer, cells.byteOffset, cells.byteLength), Number);
}

/** The cells that have a value, and as runs which rows those are. */
function withoutMissing(column: Column): { cells: Column; levels: Uint8Array } {
  const present = new Uint8Array(column.length);
  if (Array.isArray(column)) for (let row = 0; row < column.length; row++) present[row] = +(column[row] != null);
  else for (let row = 0; row < column.length; row++) present[row] = +!Number.isNaN(column[row]);
  const runs = new ByteWriter();
  writeRleBitPackedHybrid(runs, present, 1);
  const cells = present.includes(0) ? column.filter((_, row) => present[row] === 1) : column;
  return { cells, levels: runs.getBytes() };
}

/** Appends one data page, after its dictionary if it has one. NaN is a missing cell, except in a required column. */
export function writeChunk(file: ByteWriter, element: SchemaElement, column: Column, codec: Codec): Chunk {
  const none = new Uint8Array(0);
  const isRequired = element.repetition_type === 'REQUIRED';
  const { cells, levels } = isRequired ? { cells: column, levels: none } : withoutMissing(column);
  if (Array.isArray(cells) && cells.includes(null)) throw new Error(`A row has no ${element.name}.`);
  const missing = column.length - cells.length;
  const { encoding, values, dictionary, statistics } = Array.isArray(cells)
    ? encodeTexts(cells as string[])
    : encodeNumbers(cells, element, missing);
  const start = file.offset;
  let saved = 0;

  function writePage(header: Omit<PageHeader, `${string}_page_size`>, lead: Uint8Array, body: Uint8Array): bigint {
    const offset = BigInt(file.offset);
    const packed = COMPRESSORS[codec](body);
    const [whole, stored] = [lead.length + body.length, lead.length + packed.length];
    writePageHeader(file, { ...header, uncompressed_page_size: whole, compressed_page_size: stored });
    file.appendBytes(lead);
    file.appendBytes(packed);
    saved += whole - stored;
    return offset;
  }

  const dictionary_page_offset =
    dictionary &&
    writePage(
      { type: 'DICTIONARY_PAGE', dictionary_page_header: { num_values: dictionary.length, encoding: 'PLAIN' } },
      none,
      dictionary.values,
    );
  const data_page_header_v2 = {
    num_values: column.length,
    num_rows: column.length,
    num_nulls: missing,
    encoding,
    definition_levels_byte_length: levels.length,
    repetition_levels_byte_length: 0,
    is_compressed: true,
  };
  const data_page_offset = writePage({ type: 'DATA_PAGE_V2', data_page_header_v2 }, levels, values);
  return {
    file_offset: BigInt(start),
    meta_data: {
      type: element.type as NonNullable<SchemaElement['type']>,
      path_in_schema: [element.name],
      encodings: dictionary ? ['PLAIN', encoding] : [encoding],
      codec,
      num_values: BigInt(column.length),
      total_compressed_size: BigInt(file.offset - start),
      total_uncompressed_size: BigInt(file.offset - start + saved),
      dictionary_page_offset,
      data_page_offset,
      statistics,
    },
  };
}
