/** A result for a place that wraps long lines, as Slack does. A wrapped table puts values under the wrong headings. */
import stringWidth from 'string-width';
import { cellsAt, type QueryResult } from './result.js';
import { isNumeric, shown } from './text-table.js';

/** What a code block holds on a small phone. A thread beside a channel holds little more. */
export const NARROW_WIDTH = 36;
const GAP = '  ';
const ISO_TIME = /^(\d{4}-\d\d-\d\d)T(.+)Z$/;

interface Column {
  name: string;
  isNumeric: boolean;
  cells: string[];
}

function widest(texts: string[]): number {
  return Math.max(0, ...texts.map((text) => stringWidth(text)));
}

/** Times that are all of one day need only their clocks. Gives that day. */
function shortenTimes(columns: Column[]): string | undefined {
  const times = columns.flatMap(({ cells }) => cells.filter((cell) => cell !== 'NULL'));
  const days = new Set(times.map((time) => ISO_TIME.exec(time)?.[1]));
  const [day] = days;
  if (days.size !== 1 || day === undefined) return undefined;
  const hasFractions = times.some((time) => !time.endsWith('.000Z'));
  for (const column of columns) {
    column.cells = column.cells.map((cell) =>
      cell.replace(ISO_TIME, (_, __, clock) => (hasFractions ? clock : clock.slice(0, -4))),
    );
  }
  return day;
}

/** A heading on as many lines as it needs to be no wider than `width`, broken only after a space, bracket or underscore. */
function stacked(heading: string, width: number): string[] {
  const lines: string[] = [];
  for (const part of heading.split(/(?<=[\s(_,])/)) {
    if (lines.length > 0 && stringWidth((lines.at(-1) + part).trimEnd()) <= width) lines.push(lines.pop() + part);
    else lines.push(part);
  }
  return lines.map((line) => line.trimEnd());
}

function linesOf(columns: Column[], headings: string[][]): { heading: string[]; rows: string[] } | undefined {
  const widths = columns.map(({ cells }, index) => widest([...headings[index], ...cells]));
  if (widths.reduce((sum, width) => sum + GAP.length + width) > NARROW_WIDTH) return undefined;
  const line = (texts: string[]): string =>
    texts
      .map((text, index) => {
        const padding = ' '.repeat(widths[index] - stringWidth(text));
        return columns[index].isNumeric ? padding + text : text + padding;
      })
      .join(GAP)
      .trimEnd();
  const height = Math.max(...headings.map(({ length }) => length));
  const heading = Array.from({ length: height }, (_, row) =>
    line(headings.map((lines) => lines[row - height + lines.length] ?? '')),
  );
  return {
    heading: [...heading, line(widths.map((width) => '-'.repeat(width)))],
    rows: columns[0].cells.map((_, row) => line(columns.map(({ cells }) => cells[row]))),
  };
}

/** The first rows as a table that will not wrap, if there is one. `day` is set when its times are clocks alone. */
export function narrowTable(
  result: QueryResult,
  maxRows: number,
  widestCell: number,
): { heading: string[]; rows: string[]; day?: string } | undefined {
  const rows = Array.from({ length: Math.min(maxRows, result.length) }, (_, row) => cellsAt(result, row));
  const columns = result.columns.map(({ name, type }, index) => ({
    name: shown(name, widestCell),
    isNumeric: isNumeric(type),
    cells: rows.map((row) => shown(row[index], widestCell)),
  }));
  // One column has no other heading to fall under.
  if (columns.length === 1) {
    const [{ name, cells }] = columns;
    if (widest([name, ...cells]) > NARROW_WIDTH) return { heading: [name, '-'.repeat(NARROW_WIDTH)], rows: cells };
  }
  const day = shortenTimes(columns.filter((_, index) => result.columns[index].type === 'time'));
  for (const width of [NARROW_WIDTH, 12, 0]) {
    const table = linesOf(
      columns,
      columns.map(({ name, cells }) => stacked(name, Math.max(width, widest(cells)))),
    );
    if (table) return { ...table, day };
  }
  return undefined;
}

/** A line of a query and the marks under its mistake, cut so that neither wraps. */
export function narrowPointer(pointer: string[]): string[] {
  const [line, marks = ''] = pointer;
  if (!marks.includes('^') || line.length <= NARROW_WIDTH) return pointer;
  const from = Math.max(0, marks.indexOf('^') - NARROW_WIDTH / 3);
  const [lead, room] = from > 0 ? ['…', NARROW_WIDTH - 2] : ['', NARROW_WIDTH - 1];
  const tail = line.length > from + room ? '…' : '';
  return [lead + line.slice(from, from + room) + tail, ' '.repeat(lead.length) + marks.slice(from, from + room)];
}
