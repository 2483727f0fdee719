/** What the SQL benchmarks share: DuckDB, a folder for it to write an incident in, and the comparison of answers. */
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type DuckDBConnection, DuckDBInstance } from '@duckdb/node-api';
import { manifestJson } from '../../src/incident/manifest.js';
import { runQuery } from '../../src/sql/query.js';
import { cellsAt, type QueryResult } from '../../src/sql/result.js';
import type { TableProvider } from '../../src/sql/table-provider.js';
import { SEED } from '../compare.js';

const START = Date.UTC(2026, 2, 2, 10);

/** SQL for a random number between 0 and 1 for row `i`. */
export function uniform(salt: number): string {
  return `((hash(hash(i, ${SEED}), ${salt}) % 1000000007 + 0.5) / 1000000007)::DOUBLE`;
}

/** SQL for the time of row `i`, of `rows` that are spread evenly. */
export function timeOf(rows: number, seconds: number): string {
  return `make_timestamp(${START * 1000} + (i * ${(seconds * 1e6) / rows})::BIGINT)`;
}

export async function withDuckDb(work: (duck: DuckDBConnection, dir: string) => Promise<void>): Promise<void> {
  const dir = await mkdtemp(join(tmpdir(), 'faultline-bench-'));
  const instance = await DuckDBInstance.create();
  try {
    await work(await instance.connect(), dir);
  } finally {
    instance.closeSync();
    await rm(dir, { recursive: true });
  }
}

export async function writeManifest(dir: string, seconds: number): Promise<void> {
  const manifest = manifestJson({ format: 1, title: 'Spans', start: START, end: START + seconds * 1000 });
  await writeFile(join(dir, 'incident.json'), manifest);
}

export async function checksumOf(duck: DuckDBConnection, table: string): Promise<string> {
  const [[checksum]] = (await duck.runAndReadAll(`SELECT bit_xor(hash(${table})) FROM ${table}`)).getRows();
  return (checksum as bigint).toString(16);
}

export function ask(source: TableProvider, query: string): Promise<QueryResult> {
  return runQuery(query, source, { clock: () => performance.now() });
}

export function rowsOf(result: QueryResult): unknown[][] {
  return Array.from({ length: result.length }, (_, row) => cellsAt(result, row));
}

/** Times are compared to the millisecond and numbers to ten digits. Order counts if the query gives one. */
export async function checkSame(duck: DuckDBConnection, source: TableProvider, query: string): Promise<void> {
  const result = await ask(source, query);
  const spelt = (cell: unknown, column: number): string => {
    const { type } = result.columns[column];
    if (cell === null || type === 'text') return JSON.stringify(cell);
    if (type === 'time') return (cell instanceof Date ? cell.toISOString() : String(cell)).slice(0, 23);
    return Number(cell).toPrecision(10);
  };
  const [ours, theirs] = [rowsOf(result), (await duck.runAndReadAll(query)).getRowsJS()].map((rows) => {
    const lines = rows.map((row) => row.map(spelt).join());
    return (query.includes('ORDER BY') ? lines : lines.sort()).join('\n');
  });
  if (result.length === 0 || ours !== theirs) throw new Error(`The answers differ, or are empty, for ${query}`);
}
