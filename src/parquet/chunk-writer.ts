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
import { type CodedTexts, textsOf } from './coded-block.js';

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

function withDictionary(texts: string[], codes: Uint32Array): Encoded {
  const width = 32 - Math.clz32(texts.length - 1);
  const runs = new ByteWriter();
  runs.appendUint8(width);
  writeRleBitPackedHybrid(runs, codes, width);
  const dictionary = { length: texts.length, values: plainTexts(texts) };
  return { encoding: 'RLE_DICTIONARY', values: runs.getBytes(), dictionary };
}

function encodeTexts(cells: string[]): Encoded {
  if (cells.length === 0 || !(repeats(cells.slice(0, NEIGHBOURS)) || repeats(cells)))
    return { encoding: 'PLAIN', values: plainTexts(cells) };
  const { texts, codes } = listed(cells);
  return withDictionary(texts, codes);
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

/** The cells that have a value, encoded, and a 1 for each row that is among them. Null stands for all rows. */
type Present = [encoded: Encoded, rows: Uint8Array | null];

function presentCells(column: Column, element: SchemaElement): Present {
  const isText = Array.isArray(column);
  if (isText ? !column.includes(null) : element.repetition_type === 'REQUIRED' || !column.includes(Number.NaN))
    return [isText ? encodeTexts(column as string[]) : encodeNumbers(column, element, 0), null];
  const rows = new Uint8Array(column.length);
  if (isText) for (let row = 0; row < column.length; row++) rows[row] = +(column[row] !== null);
  else for (let row = 0; row < column.length; row++) rows[row] = +!Number.isNaN(column[row]);
  const cells = column.filter((_, row) => rows[row] === 1);
  const missing = column.length - cells.length;
  return [Array.isArray(cells) ? encodeTexts(cells as string[]) : encodeNumbers(cells, element, missing), rows];
}

function presentWords(column: CodedTexts, element: SchemaElement): Present {
  const { words, codes } = column;
  if (2 * words.length > codes.length) return presentCells(textsOf(column), element);
  const { texts, codes: places } = listed(words);
  const missing = texts.indexOf(null);
  const rows = new Uint8Array(codes.length);
  const cells = new Uint32Array(codes.length);
  let count = 0;
  for (let row = 0; row < codes.length; row++) {
    const place = places[codes[row]];
    if (place === missing) continue;
    rows[row] = 1;
    cells[count++] = missing >= 0 && place > missing ? place - 1 : place;
  }
  const dictionary = texts.filter((text) => text !== null);
  return [
    count > 0 ? withDictionary(dictionary, cells.subarray(0, count)) : encodeTexts([]),
    count < codes.length ? rows : null,
  ];
}

/** As runs. */
function levelsOf(rows: Uint8Array | null, length: number): Uint8Array {
  const runs = new ByteWriter();
  writeRleBitPackedHybrid(runs, rows ?? new Uint8Array(length).fill(1), 1);
  return runs.getBytes();
}

/** Appends one data page, after its dictionary if it has one. NaN is a missing cell, except in a required column. */
export function writeChunk(file: ByteWriter, element: SchemaElement, column: Column | CodedTexts, codec: Codec): Chunk {
  const none = new Uint8Array(0);
  const { length } = 'codes' in column ? column.codes : column;
  const [{ encoding, values, dictionary, statistics }, rows] =
    'codes' in column ? presentWords(column, element) : presentCells(column, element);
  const isRequired = element.repetition_type === 'REQUIRED';
  if (isRequired && rows) throw new Error(`A row has no ${element.name}.`);
  const levels = isRequired ? none : levelsOf(rows, length);
  let missing = 0;
  for (let row = 0; rows && row < length; row++) missing += 1 - rows[row];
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
    num_values: length,
    num_rows: length,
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
      num_values: BigInt(length),
      total_compressed_size: BigInt(file.offset - start),
      total_uncompressed_size: BigInt(file.offset - start + saved),
      dictionary_page_offset,
      data_page_offset,
      statistics,
    },
  };
}
