/**
 * Decodes the usual Parquet columns straight into typed arrays, and leaves dictionaries as codes. hyparquet reads the
 * page headers and decompresses; its own decoding makes a bigint of every timestamp and an array of every page.
 */
import type { ColumnMetaData, CompressionCodec, SchemaElement } from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import { decompressPage } from 'hyparquet/src/datapage.js';
import { compressors } from 'hyparquet-compressors';
import type { Vector } from '../engine/sql/vector.js';
import type { ColumnType } from '../engine/tables.js';

const ENCODINGS = new Set(['PLAIN', 'PLAIN_DICTIONARY', 'RLE_DICTIONARY', 'RLE', 'BIT_PACKED']);
const PHYSICAL_TYPES: Record<ColumnType, string> = {
  time: 'INT64',
  number: 'DOUBLE',
  flag: 'BOOLEAN',
  text: 'BYTE_ARRAY',
};
const TEXT_TYPES = new Set([undefined, 'STRING', 'UTF8', 'JSON', 'ENUM']);
/** A dictionary's codes are read four bytes at a time, from any bit of the first. */
const WIDEST_CODE = 25;
const WORD = 2 ** 32;

interface Page {
  /** Rows, nulls included. */
  length: number;
  encoding: string;
  /** Run-length encoded: 1 for a row that has a value. */
  levels: Uint8Array | null;
  values: Uint8Array;
}

export function isDecodable(element: SchemaElement, chunk: ColumnMetaData, type: ColumnType): boolean {
  return (
    element.type === PHYSICAL_TYPES[type] &&
    element.repetition_type !== 'REPEATED' &&
    (type !== 'text' || TEXT_TYPES.has(element.logical_type?.type ?? element.converted_type)) &&
    chunk.num_values < 2 ** WIDEST_CODE &&
    chunk.encodings.every((encoding) => ENCODINGS.has(encoding))
  );
}

function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

function unpackBits(view: DataView, at: number, width: number, out: Int32Array, from: number, to: number): number {
  const mask = (1 << width) - 1;
  let greatest = 0;
  for (let index = from, bit = 0; index < to; index++, bit += width) {
    const value = (view.getInt32(at + (bit >> 3), true) >> (bit & 7)) & mask;
    out[index] = value;
    if (value > greatest) greatest = value;
  }
  return greatest;
}

/** Fills `out` from runs that either repeat one value or pack `width` bits for each. Gives the greatest. */
function unpackRuns(bytes: Uint8Array, width: number, out: Int32Array): number {
  if (width > WIDEST_CODE) throw new Error(`codes of ${width} bits`);
  const padded = new Uint8Array(bytes.length + 4);
  padded.set(bytes);
  const view = viewOf(padded);
  let greatest = 0;
  for (let at = 0, filled = 0; filled < out.length && width > 0; ) {
    if (at >= bytes.length) throw new Error('a page ends early');
    let header = 0;
    for (let shift = 0, byte = 128; byte >= 128; shift += 7) {
      byte = padded[at++];
      header |= (byte & 127) << shift;
    }
    const count = header >>> 1;
    const end = Math.min(out.length, filled + (header & 1 ? 8 * count : count));
    if (header & 1) {
      greatest = Math.max(greatest, unpackBits(view, at, width, out, filled, end));
      at += count * width;
    } else {
      const value = view.getInt32(at, true) & ((1 << width) - 1);
      out.fill(value, filled, end);
      greatest = Math.max(greatest, value);
      at += (width + 7) >> 3;
    }
    filled = end;
  }
  return greatest;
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

function readTexts(bytes: Uint8Array, count: number, into: (string | null)[]): void {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const view = viewOf(bytes);
  for (let index = 0, at = 0; index < count; index++) {
    const end = at + 4 + view.getUint32(at, true);
    if (end > bytes.length) throw new Error('a page ends early');
    into.push(buffer.toString(undefined, at + 4, end));
    at = end;
  }
}

function exactly(bytes: Uint8Array, from: number, length: number): Uint8Array {
  if (!(length >= 0 && from + length <= bytes.length)) throw new Error('a page ends early');
  return bytes.subarray(from, from + length);
}

/** The dictionary page, if there is one, comes first, with the encoding `DICTIONARY`. */
function* pagesOf(bytes: Uint8Array, isOptional: boolean, codec: CompressionCodec): Generator<Page> {
  const reader = { view: viewOf(bytes), offset: 0 };
  while (reader.offset < bytes.length) {
    const header = parquetHeader(reader);
    const body = exactly(bytes, reader.offset, header.compressed_page_size);
    reader.offset += body.length;
    const inflate = (from: number): Uint8Array =>
      from < header.uncompressed_page_size
        ? decompressPage(body.subarray(from), header.uncompressed_page_size - from, codec, compressors)
        : new Uint8Array(0);
    const { dictionary_page_header: dictionary, data_page_header: v1, data_page_header_v2: v2 } = header;
    if (dictionary) yield { length: dictionary.num_values, encoding: 'DICTIONARY', levels: null, values: inflate(0) };
    else if (v1) {
      const page = inflate(0);
      const levels = isOptional ? exactly(page, 4, viewOf(page).getUint32(0, true)) : null;
      yield {
        length: v1.num_values,
        encoding: v1.encoding,
        levels,
        values: page.subarray(levels ? 4 + levels.length : 0),
      };
    } else if (v2) {
      const start = v2.repetition_levels_byte_length + v2.definition_levels_byte_length;
      const levels = isOptional ? body.subarray(v2.repetition_levels_byte_length, start) : null;
      const values = v2.is_compressed === false ? body.subarray(start) : inflate(start);
      yield { length: v2.num_values, encoding: v2.encoding, levels, values };
    }
  }
}

/** Which rows have a value, and how many do. Null where one run says that all do, as it mostly does. */
function presenceOf({ levels, length }: Page): { present: Int32Array; count: number } | null {
  if (!levels) return null;
  const headerEnd = levels.findIndex((byte) => byte < 128) + 1;
  const header = levels.subarray(0, headerEnd).reduceRight((higher, byte) => higher * 128 + (byte & 127), 0);
  if (header % 2 === 0 && header / 2 >= length && levels[headerEnd] === 1) return null;
  const present = new Int32Array(length);
  unpackRuns(levels, 1, present);
  let count = 0;
  for (let row = 0; row < length; row++) count += present[row];
  return { present, count };
}

/** Moves the `count` values at the front of `rows` to the rows that have one. */
function spread(rows: Float64Array | Int32Array, present: Int32Array, count: number, missing: number): void {
  for (let row = rows.length - 1; row >= count; row--) rows[row] = present[row] ? rows[--count] : missing;
}

function readCodes({ values }: Page, dictionarySize: number, codes: Int32Array): void {
  if (codes.length > 0 && unpackRuns(values.subarray(1), values[0], codes) >= dictionarySize) {
    throw new Error('a code is not in the dictionary');
  }
}

/** Allocating costs as much as decoding, so a column of one decompressed page of 8-byte values is decoded in place. */
function roomFor(page: Page, { type }: SchemaElement, bytes: Uint8Array, length: number): Int32Array | Float64Array {
  if (type === 'BYTE_ARRAY') return new Int32Array(length);
  const { buffer, length: size } = page.values;
  const isReusable = page.values.buffer !== bytes.buffer && page.encoding === 'PLAIN' && page.length === length;
  return isReusable && size >= 8 * length ? new Float64Array(buffer, 0, length) : new Float64Array(length);
}

/** `bytes` are one column of one row group, for which `isDecodable` holds. The result shares no memory with them. */
export function decodeColumn(
  bytes: Uint8Array,
  element: SchemaElement,
  codec: CompressionCodec,
  length: number,
): Vector {
  let out: Int32Array | Float64Array | undefined;
  /** The dictionary, then null, then any text that the dictionary had no room for. */
  const texts: (string | null)[] = [null];
  let numbers = new Float64Array(0);
  let dictionarySize = 0;
  let filled = 0;
  for (const page of pagesOf(bytes, element.repetition_type !== 'REQUIRED', codec)) {
    if (page.encoding === 'DICTIONARY') {
      dictionarySize = page.length;
      if (element.type === 'BYTE_ARRAY') {
        texts.length = 0;
        readTexts(page.values, page.length, texts);
        texts.push(null);
      } else {
        numbers = new Float64Array(page.length);
        readNumbers(page, element, numbers);
      }
      continue;
    }
    if (!ENCODINGS.has(page.encoding)) throw new Error(`a page has the unannounced encoding ${page.encoding}`);
    if (filled + page.length > length) throw new Error(`column ${element.name} has more than ${length} rows`);
    const presence = presenceOf(page);
    out ??= roomFor(page, element, bytes, length);
    const values = out.subarray(filled, filled + (presence?.count ?? page.length));
    const isCoded = page.encoding.endsWith('_DICTIONARY');
    if (values instanceof Int32Array) {
      if (isCoded) readCodes(page, dictionarySize, values);
      else {
        for (let row = 0; row < values.length; row++) values[row] = texts.length + row;
        readTexts(page.values, values.length, texts);
      }
    } else if (isCoded) {
      const codes = new Int32Array(values.length);
      readCodes(page, dictionarySize, codes);
      for (let row = 0; row < codes.length; row++) values[row] = numbers[codes[row]];
    } else readNumbers(page, element, values);
    const rows = out.subarray(filled, filled + page.length);
    if (presence)
      spread(rows, presence.present, presence.count, out instanceof Int32Array ? dictionarySize : Number.NaN);
    filled += page.length;
    if (filled === length) return out instanceof Int32Array ? { codes: out, dictionary: texts } : out;
  }
  throw new Error(`column ${element.name} has ${filled} of ${length} rows`);
}
