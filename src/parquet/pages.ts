/**
 * Decodes the usual Parquet columns straight into typed arrays, and leaves dictionaries as codes. hyparquet reads the
 * page headers and decompresses; its own decoding makes a bigint of every timestamp and an array of every page.
 */
import type { ColumnMetaData, CompressionCodec, SchemaElement } from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import { decompressPage } from 'hyparquet/src/datapage.js';
import { viewOf } from '../engine/columns/dictionary.js';
import type { Vector } from '../engine/columns/vector.js';
import type { ColumnType } from '../engine/tables.js';
import { doublesIn, integersIn, type Memory } from './arena.js';
import { compressors } from './codecs.js';
import { unpackRuns, WIDEST_CODE } from './runs.js';
import { ColumnTexts } from './texts.js';

const ENCODINGS = new Set(['PLAIN', 'PLAIN_DICTIONARY', 'RLE_DICTIONARY', 'RLE', 'BIT_PACKED']);
const PHYSICAL_TYPES: Record<ColumnType, string> = {
  time: 'INT64',
  number: 'DOUBLE',
  flag: 'BOOLEAN',
  text: 'BYTE_ARRAY',
};
const TEXT_TYPES = new Set([undefined, 'STRING', 'UTF8', 'JSON', 'ENUM']);
const WORD = 2 ** 32;

/** One column of one row group. */
export interface ColumnChunk {
  element: SchemaElement;
  metadata: ColumnMetaData;
  /** Rows. */
  length: number;
}

/** Which rows of a page have a value, and how many do. */
interface Presence {
  present: Int32Array;
  count: number;
}

type PageHeader = ReturnType<typeof parquetHeader>;

interface Page {
  /** Rows, nulls included. */
  length: number;
  encoding: string;
  /** Run-length encoded: 1 for a row that has a value. */
  levels: Uint8Array | null;
  values: Uint8Array;
}

export function isDecodable({ element, metadata, length }: ColumnChunk, type: ColumnType): boolean {
  return (
    element.type === PHYSICAL_TYPES[type] &&
    element.repetition_type !== 'REPEATED' &&
    (type !== 'text' || TEXT_TYPES.has(element.logical_type?.type ?? element.converted_type)) &&
    length < 2 ** WIDEST_CODE &&
    metadata.encodings.every((encoding) => ENCODINGS.has(encoding))
  );
}

function readTimes(bytes: Uint8Array, element: SchemaElement, out: Float64Array): void {
  const { logical_type: logical, converted_type: converted } = element;
  const unit = logical?.type === 'TIMESTAMP' ? logical.unit : converted?.slice('TIMESTAMP_'.length);
  const view = viewOf(bytes);
  if (unit === 'NANOS') {
    for (let row = 0; row < out.length; row++) {
      // Nanoseconds since 1970 do not fit in a double, so they are divided a word at a time.
      const high = view.getInt32(8 * row + 4, true);
      const rest = (high % 1000) * WORD + view.getUint32(8 * row, true);
      out[row] = (Math.trunc(high / 1000) * WORD + Math.floor(rest / 1000)) / 1000;
    }
  } else divideIntegers(view, unit === 'MILLIS' ? 1 : 1000, out);
}

function divideIntegers(view: DataView, divisor: number, out: Float64Array): void {
  for (let row = 0; row < out.length; row++) {
    out[row] = (view.getInt32((row << 3) | 4, true) * WORD + view.getUint32(row << 3, true)) / divisor;
  }
}

function readNumbers({ encoding, values }: Page, element: SchemaElement, out: Float64Array): void {
  if (element.type === 'INT64') readTimes(values, element, out);
  else if (element.type === 'DOUBLE') {
    new Uint8Array(out.buffer, out.byteOffset, out.byteLength).set(exactly(values, 0, out.byteLength));
  } else if (encoding === 'RLE') {
    const flags = new Int32Array(out.length);
    unpackRuns(values.subarray(4), 1, flags);
    out.set(flags);
  } else {
    const bits = exactly(values, 0, Math.ceil(out.length / 8));
    for (let row = 0; row < out.length; row++) out[row] = (bits[row >>> 3] >>> (row & 7)) & 1;
  }
}

function exactly(bytes: Uint8Array, from: number, length: number): Uint8Array {
  if (!(length >= 0 && from + length <= bytes.length)) throw new Error('a page ends early');
  return bytes.subarray(from, from + length);
}

/** `inflate` decompresses the body from a given byte on. A dictionary page gets the encoding `DICTIONARY`. */
function pageOf(
  header: PageHeader,
  body: Uint8Array,
  isOptional: boolean,
  inflate: (from: number) => Uint8Array,
): Page | null {
  const { dictionary_page_header: dictionary, data_page_header: v1, data_page_header_v2: v2 } = header;
  if (dictionary) return { length: dictionary.num_values, encoding: 'DICTIONARY', levels: null, values: inflate(0) };
  if (v1) {
    const page = inflate(0);
    const levels = isOptional ? exactly(page, 4, viewOf(page).getUint32(0, true)) : null;
    const values = page.subarray(levels ? 4 + levels.length : 0);
    return { length: v1.num_values, encoding: v1.encoding, levels, values };
  }
  if (!v2) return null;
  const start = v2.repetition_levels_byte_length + v2.definition_levels_byte_length;
  const levels = isOptional ? body.subarray(v2.repetition_levels_byte_length, start) : null;
  const values = v2.is_compressed === false ? body.subarray(start) : inflate(start);
  return { length: v2.num_values, encoding: v2.encoding, levels, values };
}

function* pagesOf(bytes: Uint8Array, isOptional: boolean, codec: CompressionCodec): Generator<Page> {
  const reader = { view: viewOf(bytes), offset: 0 };
  while (reader.offset < bytes.length) {
    const header = parquetHeader(reader);
    const body = exactly(bytes, reader.offset, header.compressed_page_size);
    reader.offset += body.length;
    const page = pageOf(header, body, isOptional, (from) => {
      const size = header.uncompressed_page_size - from;
      return size > 0 ? decompressPage(body.subarray(from), size, codec, compressors) : new Uint8Array(0);
    });
    if (page) yield page;
  }
}

/** Null where one run says that all rows have a value, as it mostly does. */
function presenceOf({ levels, length }: Page, memory: Memory): Presence | null {
  if (!levels) return null;
  const headerEnd = levels.findIndex((byte) => byte < 128) + 1;
  const header = levels.subarray(0, headerEnd).reduceRight((higher, byte) => higher * 128 + (byte & 127), 0);
  if (header % 2 === 0 && header / 2 >= length && levels[headerEnd] === 1) return null;
  const present = integersIn(memory, length);
  unpackRuns(levels, 1, present);
  let count = 0;
  for (let row = 0; row < length; row++) count += present[row];
  return { present, count };
}

/** Moves the `count` values at the front of `rows` to the rows that have one. */
function spread(rows: Float64Array | Int32Array, { present, count }: Presence, missing: number): void {
  for (let row = rows.length - 1; row >= count; row--) rows[row] = present[row] ? rows[--count] : missing;
}

function readCodes({ values }: Page, dictionarySize: number, codes: Int32Array): void {
  if (codes.length > 0 && unpackRuns(values.subarray(1), values[0], codes) >= dictionarySize) {
    throw new Error('a code is not in the dictionary');
  }
}

/** Turns one column's pages into a vector. */
interface Decoder {
  /** A place for each row, and what stands there for NULL. */
  rows: Float64Array | Int32Array;
  missing(): number;
  readDictionary(page: Page): void;
  /** Fills the rows from `from` up to `to` with the values that the page has. */
  read(page: Page, from: number, to: number): void;
  finish(): Vector;
}

function isCoded({ encoding }: Page): boolean {
  return encoding.endsWith('_DICTIONARY');
}

function numberDecoder({ element, length }: ColumnChunk, memory: Memory): Decoder {
  const rows = doublesIn(memory, length);
  let dictionary = new Float64Array(0);
  return {
    rows,
    missing: () => Number.NaN,
    readDictionary(page): void {
      dictionary = new Float64Array(page.length);
      readNumbers(page, element, dictionary);
    },
    read(page, from, to): void {
      if (isCoded(page)) {
        const codes = integersIn(memory, to - from);
        readCodes(page, dictionary.length, codes);
        for (let index = 0; index < codes.length; index++) rows[from + index] = dictionary[codes[index]];
      } else readNumbers(page, element, rows.subarray(from, to));
    },
    finish: () => rows,
  };
}

function textDecoder({ metadata, length }: ColumnChunk, memory: Memory): Decoder {
  const codes = integersIn(memory, length);
  const texts = new ColumnTexts(memory, Number(metadata.total_uncompressed_size));
  let dictionarySize = 0;
  return {
    rows: codes,
    missing: () => dictionarySize,
    readDictionary(page): void {
      dictionarySize = page.length;
      texts.expect(page.length + 1);
      texts.addPage(page.values, page.length);
      texts.addNull();
    },
    read(page, from, to): void {
      if (texts.length === 0) {
        texts.expect(length + 1);
        texts.addNull();
      }
      if (isCoded(page)) readCodes(page, dictionarySize, codes.subarray(from, to));
      else {
        for (let row = from, code = texts.length; row < to; row++) codes[row] = code++;
        texts.expect(length - from);
        texts.addPage(page.values, to - from);
      }
    },
    finish: () => ({ codes, dictionary: texts.finish() }),
  };
}

/** `isDecodable` must hold for the chunk. The result lies in `memory`, and shares none with `bytes`. */
export function decodeColumn(bytes: Uint8Array, chunk: ColumnChunk, memory: Memory): Vector {
  const { element, metadata, length } = chunk;
  const decoder = (element.type === 'BYTE_ARRAY' ? textDecoder : numberDecoder)(chunk, memory);
  let filled = 0;
  let isFirst = true;
  for (const page of pagesOf(bytes, element.repetition_type !== 'REQUIRED', metadata.codec)) {
    if (!(page.length >= 0)) throw new Error('a page has no length');
    if (page.encoding === 'DICTIONARY' && isFirst && page.length <= 8 * page.values.length)
      decoder.readDictionary(page);
    else {
      if (!ENCODINGS.has(page.encoding)) throw new Error(`a page has the unannounced encoding ${page.encoding}`);
      if (filled + page.length > length) throw new Error(`column ${element.name} has more than ${length} rows`);
      const presence = presenceOf(page, memory);
      decoder.read(page, filled, filled + (presence?.count ?? page.length));
      if (presence) spread(decoder.rows.subarray(filled, filled + page.length), presence, decoder.missing());
      filled += page.length;
      if (filled === length) return decoder.finish();
    }
    isFirst = false;
  }
  throw new Error(`column ${element.name} has ${filled} of ${length} rows`);
}
