/** Finds the column that dates a table's rows. */
import { InputError } from '../../common/input-error.js';
import { DAY_MS } from '../../common/time-units.js';
import { FIELD_NAMES, names, plainName } from '../fields.js';
import { quoted } from '../quoted.js';
import { isDate, isEpoch } from '../time.js';
import { offsetOf, timeParts } from '../time-spellings.js';
import { suggestsTime } from '../unknown-times.js';
import { DEPLOYMENT_TIME_NAMES } from './deployments.js';
import { START_NAMES } from './span-record.js';

const SECOND_BEST = [...names('date day t createdat arrivaltime'), ...DEPLOYMENT_TIME_NAMES.slice(4)];
const BEST = [...START_NAMES, ...DEPLOYMENT_TIME_NAMES, ...FIELD_NAMES.time].filter(
  (name) => !SECOND_BEST.includes(name),
);
const TIME_NAMES = [...BEST, ...SECOND_BEST];
/** Any line of a log is tried as a header, and the pattern for a heading is slow on a long one. */
const LONGEST_HEADING = 200;
const RECENT_EPOCH = /^\s*(?:1[2-9]|2[01])\d{8}(?:\d{3}){0,3}(?!\d)/;
const SPREADSHEET_DAYS = /^[45]\d{4}(?:[.,]\d+)?$/;
const CLOCK_ONLY = /^\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?\s?(?:[AP]M|Z)?$/i;

export interface TimeColumn {
  /** The cell to read as the row's time. */
  cellOf(row: readonly unknown[]): unknown;
  /** Every column that holds the time in one form or another. */
  columns: Set<number>;
}

/** pandas renames a second `time` to `time.1`. */
export function isTimeName(heading: string): boolean {
  return heading.length <= LONGEST_HEADING && TIME_NAMES.includes(plainName(heading.replace(/\.\d+$|\s*\(.*\)$/, '')));
}

/** 3 for a date with its zone, 2 for an epoch count, 1 for a date that needs a zone, 0 for no time. */
function timeCertainty(cell: unknown): number {
  if (cell instanceof Date) return 3;
  const text = String(cell).trim();
  if (isEpoch(text)) return 2;
  const parts = timeParts(text);
  return parts ? (offsetOf(parts) === undefined ? 1 : 3) : 0;
}

/** A spreadsheet counts days from the end of 1899, with no zone. */
function wallTimeOf(days: string): string {
  if (!SPREADSHEET_DAYS.test(days)) return days;
  return new Date(Date.UTC(1899, 11, 30) + Math.round(Number(days.replace(',', '.')) * DAY_MS))
    .toISOString()
    .slice(0, -1);
}

/** The column that dates a table's rows, by its heading and its first cells. `typed` are known to hold times. */
export function findTimeColumn(
  header: readonly string[],
  sample: readonly (readonly unknown[])[],
  typed: ReadonlySet<number> = new Set(),
): TimeColumn | undefined {
  // Beside a plain `time`, a start is a span's own. In any other table it is that of the query, as in InfluxDB's.
  const ofSpans = header.some((heading) => FIELD_NAMES.traceId.includes(plainName(heading)));
  const candidates = header.map((heading, column) => {
    const cells = sample
      .slice(0, 20)
      .map((row) => row[column])
      .filter((cell) => cell != null && cell !== '');
    const named = isTimeName(heading);
    const found = typed.has(column) ? 3 : Math.max(0, ...cells.map(timeCertainty));
    // Any large number looks like an epoch time, so under another heading it must be of our time, and come first or
    // have a telling heading.
    const usable =
      found > 0 &&
      (named ||
        found !== 2 ||
        ((column === 0 || suggestsTime(heading.slice(-LONGEST_HEADING))) &&
          cells.every((cell) => RECENT_EPOCH.test(String(cell)))));
    const rank = TIME_NAMES.indexOf(plainName(heading));
    const tier = rank >= (ofSpans ? 0 : START_NAMES.length) && rank < BEST.length ? 3 : named ? 2 : 1;
    return { column, cells, named, score: usable ? tier * 1000 + found * 100 - (rank < 0 ? 99 : rank) : 0 };
  });
  const best = candidates.reduce((a, b) => (b.score > a.score ? b : a), candidates[0]);
  const named = candidates.filter((candidate) => candidate.named);
  if (!best?.score) {
    const unread = named.find(({ cells }) => cells.length > 0);
    if (!unread) return undefined;
    if (unread.cells.every((cell) => SPREADSHEET_DAYS.test(String(cell))) && /[.,]\d{5}/.test(unread.cells.join(' '))) {
      return { columns: new Set([unread.column]), cellOf: (row) => wallTimeOf(String(row[unread.column])) };
    }
    const cell = quoted(String(unread.cells[0]));
    throw new InputError(
      `${cell} in the column ${quoted(header[unread.column])} is not a date and time, or an epoch time`,
    );
  }
  const columns = new Set([best, ...named].map(({ column }) => column));
  const dayOnly = best.cells.every((cell) => isDate(String(cell)) && !/\d:\d|T\d/.test(String(cell)));
  const clock = dayOnly && candidates.find(({ cells }) => cells.length > 0 && CLOCK_ONLY.test(String(cells[0]).trim()));
  if (clock) {
    const cellOf = (row: readonly unknown[]): string =>
      `${String(row[best.column]).trim()} ${String(row[clock.column]).trim()}`;
    return { columns: columns.add(clock.column), cellOf };
  }
  // A heading such as `Time (UTC)` gives the zone of its cells.
  if (/utc$/.test(plainName(header[best.column])) && best.cells.every((cell) => timeCertainty(cell) <= 1)) {
    return { columns, cellOf: (row) => `${String(row[best.column]).trim()} UTC` };
  }
  return { columns, cellOf: (row) => row[best.column] };
}
