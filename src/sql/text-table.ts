/** A result as lines for a person to read in a fixed-width font. */
import { cellsAt, type QueryResult } from './result.js';
import type { Cell, Type } from './values.js';

export function isNumeric(type: Type): boolean {
  return type === 'integer' || type === 'number';
}

/** A cell on one line of at most `widest` characters. */
export function shown(cell: Cell, widest: number): string {
  if (cell === null) return 'NULL';
  if (typeof cell === 'number' && !Number.isInteger(cell)) {
    return String(Number(Math.abs(cell) < 1 ? cell.toPrecision(4) : cell.toFixed(3)));
  }
  // A log line may hold line breaks, and escapes that a terminal would obey.
  const text = String(cell)
    .slice(0, widest + 1)
    .replace(/\r?\n/g, '↵')
    .replace(/[\p{Cc}\p{Bidi_Control}]/gu, ' ');
  return String(cell).length > widest ? `${text.slice(0, widest - 1).replace(/\p{Cs}/u, '')}…` : text;
}

/** A heading, a rule and the first `maxRows` rows. Fractions are rounded, and `isCut` says whether any text is. */
export function textTable(
  result: QueryResult,
  maxRows: number,
  widestCell: number,
): { lines: string[]; isCut: boolean } {
  const cells = Array.from({ length: Math.min(maxRows, result.length) }, (_, row) => cellsAt(result, row));
  const rows = [result.columns.map(({ name }) => name), ...cells].map((row) =>
    row.map((cell) => shown(cell, widestCell)),
  );
  const widths = result.columns.map((_, column) =>
    rows.reduce((widest, row) => Math.max(widest, row[column].length), 0),
  );
  rows.splice(
    1,
    0,
    widths.map((width) => '-'.repeat(width)),
  );
  const padded = (text: string, column: number): string =>
    isNumeric(result.columns[column].type) ? text.padStart(widths[column]) : text.padEnd(widths[column]);
  return {
    lines: rows.map((row) => row.map(padded).join('  ').trimEnd()),
    isCut: cells.some((row) => row.some((cell) => typeof cell === 'string' && cell.length > widestCell)),
  };
}

/** The first `maxRows` rows, each as a line for every column, for where a table's lines would wrap. */
export function textRecords(result: QueryResult, maxRows: number, widestCell: number): string[][] {
  const names = result.columns.map(({ name }) => shown(name, widestCell));
  const width = Math.max(...names.map((name) => name.length));
  return Array.from({ length: Math.min(maxRows, result.length) }, (_, row) =>
    cellsAt(result, row).map((cell, column) => `${names[column].padEnd(width)}  ${shown(cell, widestCell)}`),
  );
}
