import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { parseCursor } from '../../incident/cursor.js';
import { readManifest } from '../../incident/manifest.js';
import { type Limits, runLimited } from '../../incident/query/limited.js';
import { csvLines } from '../../sql/csv.js';
import { type QueryResult, rowObjectAt } from '../../sql/result.js';
import { textTable } from '../../sql/text-table.js';
import { checkTime } from '../time-argument.js';

interface Options extends Limits {
  at?: string;
  json?: boolean;
  csv?: boolean;
  threads: number;
}

const MAX_ROWS_SHOWN = 1000;
const WIDEST_CELL = 120;
const WRITE_SIZE = 1 << 16;

function positive(text: string): number {
  if (Number.isInteger(Number(text)) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('Give a whole number above zero.');
}

function* jsonLines(result: QueryResult): Generator<string> {
  yield '[';
  for (let row = 0; row < result.length; row++) yield (row > 0 ? ',' : '') + JSON.stringify(rowObjectAt(result, row));
  yield ']\n';
}

/** A result may be larger than the longest string. */
async function print(pieces: Iterable<string>): Promise<void> {
  let waiting = '';
  for (const piece of pieces) {
    waiting += piece;
    if (waiting.length < WRITE_SIZE) continue;
    if (!process.stdout.write(waiting)) await once(process.stdout, 'drain');
    waiting = '';
  }
  process.stdout.write(waiting);
}

async function sql(dir: string, query: string, { at, json, csv, threads, ...limits }: Options): Promise<void> {
  const cursor = at === undefined ? undefined : parseCursor(at, await readManifest(dir));
  const maxRows = json || csv ? undefined : MAX_ROWS_SHOWN + 1;
  const result = await runLimited({ query, dir, cursor, threads, maxRows }, limits);
  for (const note of result.notes) console.error(note);
  if (json || csv) return print(json ? jsonLines(result) : csvLines(result));
  const { lines, isCut } = textTable(result, MAX_ROWS_SHOWN, result.isPlan ? Number.POSITIVE_INFINITY : WIDEST_CELL);
  console.log(lines.join('\n'));
  if (result.length > MAX_ROWS_SHOWN)
    console.error(`These are the first ${MAX_ROWS_SHOWN} rows. --csv or --json gives all.`);
  else if (isCut) console.error('Long text is cut short. --csv or --json gives all of it.');
}

export function define(command: Command): void {
  command
    .description("query an incident's metrics, spans, logs, deployments, exceptions and anomalies")
    .argument('<dir>', 'an incident folder')
    .argument('<query>', 'a SELECT, EXPLAIN [ANALYZE] and a SELECT, SHOW TABLES, or DESCRIBE and a table')
    .option(
      '--at <time>',
      'see only what was known by then: 90s since the start, or ISO 8601 with an offset',
      checkTime,
    )
    .option('--json', 'print an array of row objects')
    .addOption(new Option('--csv', 'print CSV').conflicts('json'))
    .option('--seconds <n>', 'stop the query after this long', positive, 60)
    .option('--megabytes <n>', 'stop the query when it takes this much memory', positive, 2048)
    .option('--threads <n>', 'threads that read a large table', positive, Math.min(4, availableParallelism()))
    .action(sql);
}
