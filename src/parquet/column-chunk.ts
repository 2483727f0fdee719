/**
 * One column of a row group as Parquet pages, on the writing library's headers, run lengths and codec. Its own way
 * there makes an object of every text and every time, which costs more than all the rest.
 */
import { ByteWriter, type ParquetWriter } from 'hyparquet-writer';
import { writePageHeader } from 'hyparquet-writer/src/datapage.js';
import { writeRleBitPackedHybrid } from 'hyparquet-writer/src/encoding.js';
import { writePlain } from 'hyparquet-writer/src/plain.js';
import { snappyCompress } from 'hyparquet-writer/src/snappy.js';
import { type Column, listed, repeats } from '../engine/columns/block.js';

/** The writer brings its own version of hyparquet, whose types differ a little from ours. */
export type SchemaElement = ParquetWriter['schema'][number];
type ColumnChunk = ParquetWriter['row_groups'][number]['columns'][number];
type Metadata = NonNullable<ColumnChunk['meta_data']>;
type PageHeader = Parameters<typeof writePageHeader>[1];

/** The cells that are not missing, encoded. */
interface Values {
  bytes: Uint8Array;
  dictionary?: { bytes: Uint8Array; size: number };
  statistics?: Metadata['statistics'];
}

/** A span's id is random, so there is nothing in it to compress. */
const RANDOM_COLUMNS = ['span_id', 'parent_id'];
const LENGTH_BYTES = 4;

function plainTexts(texts: string[]): Uint8Array {
  const room = ' '.repeat(LENGTH_BYTES);
  const joined = texts.length > 0 ? room + texts.join(room) : '';
  const bytes = Buffer.from(joined);
  const isAscii = bytes.length === joined.length;
  let at = 0;
  for (const text of texts) {
    const size = isAscii ? text.length : Buffer.byteLength(text);
    at = bytes.writeUInt32LE(size, at) + size;
  }
  return bytes;
}

function textValues(texts: string[]): Values {
  if (texts.length === 0 || !repeats(texts)) return { bytes: plainTexts(texts) };
  const { texts: distinct, codes } = listed(texts);
  const bits = Math.ceil(Math.log2(distinct.length));
  const page = new ByteWriter();
  page.appendUint8(bits);
  writeRleBitPackedHybrid(page, codes, bits);
  return { bytes: page.getBytes(), dictionary: { bytes: plainTexts(distinct), size: distinct.length } };
}

function numberValues(numbers: Float64Array, missing: number, { type }: SchemaElement): Values {
  const page = new ByteWriter(8 * numbers.length);
  if (type === 'BOOLEAN') {
    writePlain(page, Array.from(numbers, Boolean), type, undefined);
    return { bytes: page.getBytes() };
  }
  const isTime = type === 'INT64';
  const { view } = page;
  let [least, most] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (let index = 0; index < numbers.length; index++) {
    const number = isTime ? Math.round(numbers[index] * 1000) : numbers[index];
    if (number < least) least = number;
    if (number > most) most = number;
    if (isTime) {
      view.setUint32(8 * index, number, true);
      view.setInt32(8 * index + 4, Math.floor(number / 2 ** 32), true);
    } else view.setFloat64(8 * index, number, true);
  }
  // Parquet asks for a range that takes in both zeros.
  const [min_value, max_value] = least > most ? [] : isTime ? [least, most].map(BigInt) : [least || -0, most || 0];
  return { bytes: new Uint8Array(page.buffer), statistics: { min_value, max_value, null_count: BigInt(missing) } };
}

/** A 1 for each cell that is there, and those cells. In a required column NaN is a value. */
function withoutMissing(column: Column, isOptional: boolean): { levels: Uint8Array; cells: Float64Array | string[] } {
  const levels = new Uint8Array(column.length).fill(1);
  if (Array.isArray(column)) {
    if (!column.includes(null)) return { levels, cells: column as string[] };
    for (let index = 0; index < column.length; index++) if (column[index] === null) levels[index] = 0;
    return { levels, cells: column.filter((text) => text !== null) };
  }
  if (!isOptional || !column.includes(Number.NaN)) return { levels, cells: column };
  for (let index = 0; index < column.length; index++) if (Number.isNaN(column[index])) levels[index] = 0;
  return { levels, cells: column.filter((_, index) => levels[index] === 1) };
}

/** Appends the column as one data page, after its dictionary if it has one. */
export function writeColumnChunk(file: ByteWriter, element: SchemaElement, column: Column): ColumnChunk {
  const { name, type = 'BYTE_ARRAY', repetition_type: repetition } = element;
  const isOptional = repetition === 'OPTIONAL';
  const { levels, cells } = withoutMissing(column, isOptional);
  const missing = column.length - cells.length;
  if (missing > 0 && !isOptional) throw new Error(`${missing} of ${column.length} rows have no ${name}`);
  const { bytes, dictionary, statistics } = Array.isArray(cells)
    ? textValues(cells)
    : numberValues(cells, missing, element);
  const codec = RANDOM_COLUMNS.includes(name) ? 'UNCOMPRESSED' : 'SNAPPY';
  const start = file.offset;
  let saved = 0;

  function writePage(header: Omit<PageHeader, `${string}_page_size`>, body: Uint8Array, before?: Uint8Array): void {
    const packed = codec === 'SNAPPY' ? snappyCompress(body) : body;
    const extra = before?.length ?? 0;
    writePageHeader(file, {
      ...header,
      uncompressed_page_size: extra + body.length,
      compressed_page_size: extra + packed.length,
    });
    if (before) file.appendBytes(before);
    file.appendBytes(packed);
    saved += body.length - packed.length;
  }

  if (dictionary) {
    const dictionary_page_header = { num_values: dictionary.size, encoding: 'PLAIN' } as const;
    writePage({ type: 'DICTIONARY_PAGE', dictionary_page_header }, dictionary.bytes);
  }
  const dataStart = file.offset;
  const definitions = new ByteWriter();
  if (isOptional) writeRleBitPackedHybrid(definitions, levels, 1);
  const encoding = dictionary ? 'RLE_DICTIONARY' : 'PLAIN';
  const data_page_header_v2 = {
    num_values: column.length,
    num_rows: column.length,
    num_nulls: missing,
    encoding,
    definition_levels_byte_length: definitions.offset,
    repetition_levels_byte_length: 0,
    is_compressed: true,
  } as const;
  writePage({ type: 'DATA_PAGE_V2', data_page_header_v2 }, bytes, definitions.getBytes());
  return {
    file_offset: BigInt(start),
    meta_data: {
      type,
      encodings: dictionary ? ['PLAIN', encoding] : [encoding],
      path_in_schema: [name],
      codec,
      num_values: BigInt(column.length),
      total_compressed_size: BigInt(file.offset - start),
      total_uncompressed_size: BigInt(file.offset - start + saved),
      data_page_offset: BigInt(dataStart),
      dictionary_page_offset: dictionary && BigInt(start),
      statistics,
    },
  };
}
