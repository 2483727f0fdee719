/** A result as CSV that is safe to open in a spreadsheet. */
import { cellsAt, type QueryResult } from './result.js';
import type { Cell } from './values.js';

/** What a spreadsheet would run: it skips blanks, and some take the full-width signs for the plain ones. */
const FORMULA = /^(?:[\t\r\n]|[\s\p{Cc}]*[=+\-@＝＋－＠])/u;
/** Where the list separator is a semicolon or a tab, a spreadsheet starts a new cell there, quoted or not. */
const FORMULA_AFTER_BREAK = /(?<=[;\t\r\n])(?=[ "]{0,40}[=+\-@＝＋－＠])/g;

function field(cell: Cell): string {
  if (typeof cell !== 'string') return String(cell ?? '');
  const safe = (FORMULA.test(cell) ? "'" : '') + cell.replace(FORMULA_AFTER_BREAK, "'");
  return /[",;\t\r\n]|^$/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

/** The heading and each row, with its line ending. An apostrophe goes before text that could run as a formula. */
export function* csvLines(result: QueryResult): Generator<string> {
  const line = (cells: Cell[]): string => `${cells.map(field).join(',')}\r\n`;
  yield line(result.columns.map(({ name }) => name));
  for (let row = 0; row < result.length; row++) yield line(cellsAt(result, row));
}
