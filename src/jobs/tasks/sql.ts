/** Runs a query from Slack, and fits its result to a message, a chart and a file. */
import { captionOf } from '../../incident/incident.js';
import { readManifest } from '../../incident/manifest.js';
import { type Limits, type QueryRequest, runLimited } from '../../incident/query/limited.js';
import { csvLines } from '../../sql/csv.js';
import { narrowTable } from '../../sql/narrow-table.js';
import type { QueryResult } from '../../sql/result.js';
import { textRecords, textTable } from '../../sql/text-table.js';
import { timeSeriesOf } from '../../sql/time-series.js';
import type { Attachment, Picture } from '../../store/message.js';
import type { TaskContext } from '../task.js';

export interface SqlInput extends Omit<QueryRequest, 'threads' | 'maxRows'> {
  limits: Limits;
}

export interface SqlOutput {
  /** The first rows, as a table or one under another, or the lines of a plan. */
  lines: string[];
  rows: number;
  /** How many of them the lines hold. */
  shown: number;
  /** The day of the table's times, when it shows only their clocks. */
  day?: string;
  /** Whether the query has more rows than even the file holds. */
  hasMore: boolean;
  notes: string[];
  picture?: Picture;
  /** Set when the lines leave out rows or cut text short. */
  csv?: Attachment;
}

const MAX_ROWS = 100_000;
const MAX_CSV_CHARACTERS = 20_000_000;
const SHOWN = { rows: 20, widestCell: 60 };
const SHOWN_OF_PLAN = { rows: 40, widestCell: 200 };
/** What one of Slack's sections holds, with room for the fence. `<`, `>` and `&` count as their escapes. */
const TABLE_ROOM = 2900;
const MAX_RECORD_LINES = 40;

function fitting(lines: string[]): string[] {
  let room = TABLE_ROOM;
  return lines.filter((line) => {
    room -= line.replace(/[<>&]/g, '&amp;').length + 1;
    return room >= 0;
  });
}

function previewOf(result: QueryResult): Pick<SqlOutput, 'lines' | 'shown' | 'day'> & { isCut: boolean } {
  const { rows, widestCell } = result.isPlan ? SHOWN_OF_PLAN : SHOWN;
  const { lines: table, isCut } = textTable(result, rows, widestCell);
  const {
    heading,
    rows: body,
    day,
  } = result.isPlan
    ? { heading: table.slice(0, 2), rows: table.slice(2), day: undefined }
    : (narrowTable(result, rows, widestCell) ?? {});
  if (heading && body) {
    const lines = fitting([...heading, ...body]);
    return { lines, shown: Math.max(0, lines.length - heading.length), day, isCut };
  }
  const linesEach = result.columns.length + 1;
  const records = textRecords(result, Math.ceil(MAX_RECORD_LINES / linesEach), widestCell);
  const lines = fitting(records.flatMap((record) => ['', ...record]).slice(1));
  return { lines, shown: Math.floor((lines.length + 1) / linesEach), isCut };
}

function csvOf(result: QueryResult): { text: string; rows: number } {
  // The byte-order mark makes Excel read it as UTF-8.
  let text = '\ufeff';
  let rows = -1;
  for (const line of csvLines(result)) {
    if (rows >= MAX_ROWS || text.length + line.length > MAX_CSV_CHARACTERS) break;
    text += line;
    rows++;
  }
  return { text, rows };
}

/** A query that names no incident is given the channel's latest replay, but may be about the list of them all. */
async function sourceOf({ dir, listed, query }: Omit<SqlInput, 'limits'>): Promise<string> {
  if (dir === undefined || (listed && /\b(?:from|join)\s+"?incidents\b/i.test(query)))
    return "This channel's incidents";
  return captionOf({ dir, manifest: await readManifest(dir) });
}

async function chartOf(
  result: QueryResult,
  request: Omit<SqlInput, 'limits'>,
  { attachChart }: TaskContext,
): Promise<Picture | undefined> {
  const series = timeSeriesOf(result);
  if (!series) return undefined;
  const [{ renderChart }, { seriesChart }] = await Promise.all([
    import('../../render/image.js'),
    import('../../render/series.js'),
  ]);
  return attachChart('query.png', await renderChart(seriesChart(series, await sourceOf(request))));
}

export async function run({ limits, ...request }: SqlInput, context: TaskContext): Promise<SqlOutput> {
  // One thread leaves the other cores to the replays.
  const result = await runLimited({ ...request, threads: 1, redacted: true, maxRows: MAX_ROWS + 1 }, limits);
  const { isCut, ...preview } = previewOf(result);
  const output = {
    ...preview,
    rows: result.length,
    hasMore: false,
    notes: result.notes,
    picture: await chartOf(result, request, context),
  };
  if (!isCut && preview.shown === result.length) return output;
  const csv = csvOf(result);
  const file = await context.attach('query.csv', csv.text, 'Query result');
  return { ...output, rows: csv.rows, hasMore: csv.rows < result.length, csv: file };
}
