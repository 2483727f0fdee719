/** CSV and its relatives: finds the delimiter and the header, which may be below a title, and streams the rows. */
import { pipeline } from 'node:stream/promises';
import { CsvError, type Options, parse as parseStream } from 'csv-parse';
import { parse } from 'csv-parse/sync';
import { InputError } from '../../common/input-error.js';
import type { Feed } from '../feed.js';
import { FIELD_NAMES, plainName } from '../fields.js';
import type { LogReader } from '../logs/reader.js';
import { isQuantity } from '../numbers.js';
import { isDate, isEpoch } from '../time.js';
import { isCallTable, SAMPLE_ROWS, tableDecoder } from './table.js';
import { isTimeName } from './time-column.js';

const DELIMITERS = [',', ';', '\t', '|'];
const HEADER_SEARCH_LINES = 30;
const HEADER_SEARCH_CHARS = 100_000;
const WIDE_ROW_CELLS = 20;
/** A line with nothing in it, or with a time of day near its start. Parsing is slow, and logs are full of these. */
const NO_HEADER = /^[\s,;|"]*$|^[^{]{0,40}?\d:\d\d:\d\d/;
const OPTIONS: Options = {
  record_delimiter: ['\r\n', '\n', '\r'],
  relax_column_count: true,
  relax_quotes: true,
  skip_empty_lines: true,
  max_record_size: 64 * 1024 * 1024,
};

export interface CsvLayout {
  delimiter: string;
  /** How much text, in characters and in lines, comes before the header. */
  offset: number;
  line: number;
  /** Whether the writer put a space after each delimiter. */
  spaced: boolean;
}

function isBlank(cells: readonly string[]): boolean {
  return cells.every((cell) => cell.trim() === '');
}

function firstRows(
  text: string,
  { delimiter, spaced }: Pick<CsvLayout, 'delimiter' | 'spaced'>,
  count: number,
): string[][] {
  const rows: string[][] = parse(text, {
    ...OPTIONS,
    delimiter,
    ltrim: spaced,
    to: count,
    skip_records_with_error: true,
  });
  return rows.filter((row) => !isBlank(row));
}

/** How much the first row looks like the header of the others. 0 is not at all. */
function headerScore([header, ...rows]: string[][]): number {
  if (!header || header.length < 2 || header.some((cell) => isDate(cell) || isEpoch(cell))) return 0;
  const width = header.filter((cell) => cell.trim() !== '').length;
  const dated = header.findIndex((_, column) =>
    rows.some((row) => isDate(row[column] ?? '') || isEpoch(row[column] ?? '')),
  );
  if (header.some(isTimeName) && width > 1) return 3e6 + (dated >= 0 ? 1e6 : 0) + width;
  if (rows[0]?.length !== header.length || header.some((cell) => cell.length > 200 || isQuantity(cell))) return 0;
  const measures = rows[0].some((cell, column) => column !== dated && isQuantity(cell));
  const named = header.some((cell) => FIELD_NAMES.service.includes(plainName(cell)));
  if (dated >= 0 && (measures || named)) return 2e6 + width;
  return isCallTable(header) || (named && width > 1) ? 1e6 + width : 0;
}

/** A huge line is slow to parse, and can only be a header if a great many cells follow it. */
function startsWideRow(text: string, delimiter: string): boolean {
  return text.trimStart().split('\n', 1)[0].split(delimiter, WIDE_ROW_CELLS).length === WIDE_ROW_CELLS;
}

/** Finds the header below any title, comment or `sep=` line, and the delimiter with it. Undefined if there is none. */
export function findCsvLayout(head: string): CsvLayout | undefined {
  let best: CsvLayout | undefined;
  let bestScore = 0;
  let line = 0;
  for (const { 0: text, index: offset } of head.matchAll(/[^\r\n]*(?:\r\n?|\n|$)/g)) {
    for (const delimiter of NO_HEADER.test(text) ? [] : DELIMITERS.filter((mark) => text.includes(mark))) {
      if (text.length > HEADER_SEARCH_CHARS && !startsWideRow(head.slice(offset + text.length), delimiter)) continue;
      const layout = { delimiter, offset, line, spaced: delimiter !== '\t' && text.includes(`${delimiter} `) };
      const score = headerScore(firstRows(head.slice(offset, offset + text.length * 10 + 8000), layout, 6));
      if (score > bestScore) [best, bestScore] = [layout, score];
    }
    // Below a header or a dated line there is only data.
    if (
      ++line === HEADER_SEARCH_LINES ||
      offset > HEADER_SEARCH_CHARS ||
      bestScore > 4e6 ||
      (!best && /^\W?\d{4}-\d\d-\d\d.\d\d:/.test(text))
    )
      break;
  }
  return best;
}

/** Whether a line is a time followed by words and numbers, which would otherwise pass for a log line. */
export function isBareRow(line: string): boolean {
  const [first, ...others] = line
    .slice(0, 1000)
    .replaceAll('"', '')
    .trim()
    .split(/[,;\t]/);
  return (
    (isDate(first) || isEpoch(first)) &&
    others.some(isQuantity) &&
    others.every((cell) => isQuantity(cell) || !/\S\s\S/.test(cell)) &&
    !/^\d+ [A-Z[]/.test(others[0])
  );
}

/** `head` is the file's beginning, and `text` the rest of it. */
export async function decodeCsv(
  head: string,
  text: AsyncIterable<string>,
  layout: CsvLayout,
  feed: Feed,
  logs: LogReader,
): Promise<void> {
  const [header, ...sample] = firstRows(head.slice(layout.offset), layout, SAMPLE_ROWS);
  const decode = tableDecoder({ header, sample, commaLikely: layout.delimiter === ';' }, feed, logs);
  const parser = parseStream({ ...OPTIONS, delimiter: layout.delimiter, ltrim: layout.spaced });
  let isHeader = true;
  parser.on('data', (cells: string[]) => {
    try {
      if (isHeader) isHeader = false;
      else if (cells.length > header.length && !isBlank(cells.slice(header.length)))
        feed.skip('row with more cells than the header');
      else if (!isBlank(cells)) decode(cells);
    } catch (error) {
      parser.destroy(error as Error);
    }
  });
  try {
    await pipeline(startingWith(head.slice(layout.offset), text), parser);
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const problem =
      error.code === 'CSV_QUOTE_NOT_CLOSED' ? 'a quote is never closed' : error.message.split(':')[0].toLowerCase();
    throw new InputError(`its CSV is damaged after row ${parser.info.records + layout.line}: ${problem}`);
  }
}

async function* startingWith(head: string, rest: AsyncIterable<string>): AsyncGenerator<string> {
  yield head;
  yield* rest;
}
