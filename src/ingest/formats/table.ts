/** What CSV and Parquet share: from a header and rows of cells to the decoder of what they hold. */
import { InputError } from '../../common/input-error.js';
import type { Feed } from '../feed.js';
import { plainName } from '../fields.js';
import type { Json } from '../json.js';
import type { LogReader } from '../logs/reader.js';
import { NumberReader } from '../numbers.js';
import { decodeApplicationInsights, isApplicationInsights } from './application-insights.js';
import { benchmarkHeadings } from './benchmarks.js';
import { decodeDeploymentRecord } from './deployments.js';
import type { Output } from './export-format.js';
import { MetricTable } from './metric-table.js';
import { kindOfRecord } from './record-kind.js';
import { decodeSpanRecord } from './span-record.js';
import { findTimeColumn } from './time-column.js';

export interface Table {
  header: readonly string[];
  /** The first rows. They are only studied, so they must be decoded along with the rest. */
  sample: readonly (readonly unknown[])[];
  /** Columns that the file declares to be times, given as epoch milliseconds. */
  timeColumns?: ReadonlySet<number>;
  /** Whether the file comes from a place that writes decimal commas. */
  commaLikely?: boolean;
}

export type DecodeRow = (cells: readonly unknown[]) => void;

export const SAMPLE_ROWS = 500;
const MAX_COLUMNS = 2000;
const ROW_NUMBERS = /^(?:|Unnamed: \d+|__index_level_\d+__)$/;

export function isCallTable(header: readonly string[]): boolean {
  return /^(?:source,target|caller,callee)(?:,weight|,count)?$/.test(header.map(plainName).join());
}

/** Works out from a table's columns whether it holds spans, logs, deployments or metrics, and reads its rows so. */
export function tableDecoder(table: Table, feed: Feed, logs: LogReader): DecodeRow {
  const { sample } = table;
  if (isCallTable(table.header))
    return ([caller, callee]) => feed.sink.call(String(caller).trim(), String(callee).trim());
  const time = findTimeColumn(table.header, sample, table.timeColumns);
  if (time) feed.times.study(sample.map(time.cellOf).filter((cell) => typeof cell === 'string'));
  const header = benchmarkHeadings(table.header, feed.stem).map((heading, column) =>
    time?.columns.has(column) || ROW_NUMBERS.test(heading.trim()) ? undefined : heading.trim(),
  );
  const recordOf = (cells: readonly unknown[]): Json => {
    const record: Json = { time: time?.cellOf(cells) };
    for (let column = 0; column < header.length; column++) {
      const heading = header[column];
      if (heading !== undefined) record[heading] = cells[column];
    }
    return record;
  };
  if (isApplicationInsights(table.header))
    return (cells) => decodeApplicationInsights(trimmed(recordOf(cells)), { feed, logs });
  const typical = header.map((_, column) => sample.find((row) => row[column] != null && row[column] !== '')?.[column]);
  const kind = kindOfRecord(recordOf(typical), feed.stem);
  if (kind === 'span') return (cells) => decodeSpanRecord(trimmed(recordOf(cells)), feed);
  if (kind === 'deployment') return (cells) => decodeDeploymentRecord(trimmed(recordOf(cells)), feed);
  if (kind === 'log') return (cells) => logs.record(recordOf(cells));

  const metrics = new MetricTable(header, sample, new NumberReader(feed.options.decimal, table.commaLikely), feed);
  if (metrics.isEmpty) return () => feed.skip('row of a table with no numbers, messages, spans or versions');
  if (!time) return (cells) => metrics.add(Number.NaN, cells);
  if (feed.times.clock) feed.times.clock.distinct = metrics.isWide;
  return (cells) => {
    const at = feed.times.read(time.cellOf(cells));
    if (Number.isNaN(at)) feed.skip('unreadable time');
    else metrics.add(at, cells);
  };
}

/** A table that JSON gives as a header and a list of rows. */
export function decodeRows(header: readonly string[], rows: readonly unknown[][], { feed, logs }: Output): void {
  if (rows.length === 0) return void feed.skip('empty result');
  const decode = tableDecoder({ header, sample: rows.slice(0, SAMPLE_ROWS) }, feed, logs);
  for (const row of rows) decode(row);
}

/** The same with an object for each row, which may leave out its empty cells. */
export function decodeRecordTable(records: readonly Json[], output: Output): void {
  const header = [...new Set(records.flatMap(Object.keys))];
  if (header.length > MAX_COLUMNS) throw new InputError('its rows have more than 2,000 different fields');
  decodeRows(
    header,
    records.map((record) => header.map((name) => record[name])),
    output,
  );
}

function trimmed(record: Json): Json {
  for (const name in record) {
    const cell = record[name];
    if (typeof cell === 'string') record[name] = cell.trim();
  }
  return record;
}
