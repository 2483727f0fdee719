import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { expect } from 'vitest';
import { openIncident } from '../../src/incident/incident.js';
import { incidentSource, type SourceOptions } from '../../src/incident/query/source.js';
import { type QueryOptions, runQuery } from '../../src/sql/query.js';
import { rowObjectAt } from '../../src/sql/result.js';
import { scratch } from '../support/paths.js';

export const duck = await (await DuckDBInstance.create(':memory:', { threads: '1' })).connect();
await duck.run(`
  set timezone = 'UTC';
  create macro tumble(t, size) as time_bucket(size, t, timestamptz '1970-01-01');
  create macro low_rank(x, q) as list_sort(list(x) filter (x is not null))[1 + floor(q::double * (count(x) - 1))::int];
  create macro p50(x) as low_rank(x, 0.5);
  create macro p95(x) as low_rank(x, 0.95);
  create macro p99(x) as low_rank(x, 0.99);
  create macro dice(i, salt, sides) as (hash(i, salt) % sides)::int;
  create macro one_of(i, salt, choices) as choices[1 + dice(i, salt, len(choices))];
  create macro moment(micros) as timestamptz '2026-03-02 10:00:00' + to_microseconds(micros::bigint);
`);

const SERVICE = "one_of(i, 'service', ['cart', 'checkout', 'Search', 'pay_ments', 'größe 😀']) service";
const TABLES = {
  spans: `moment(i * 50000 + dice(i, 't', 3) * 250) "time", ${SERVICE}, 't' || i // 4 trace_id, 's' || i span_id,
    one_of(i, 'o', ['GET /cart', 'POST /pay', 'select 100%', '']) operation,
    if(dice(i, 'n', 20) = 0, null, dice(i, 'd', 4000) / 8)::double duration_ms,
    if(i % 4 = 0, null, 's' || i - 1) parent_id, one_of(i, 'k', ['server', 'client', null]) kind,
    one_of(i, 'e', [true, false, false, null]) "error",
    one_of(i, 'a', ['{"http.status":500,"peer":{"name":"db","ports":[1,2]}}', '{"http.status":"200"}', '{}', null]) attributes
    from range(5000) t(i)`,
  metrics: `moment(i // 8 * 1000000) "time", ${SERVICE}, one_of(i, 'm', ['cpu', 'memory']) "name",
    if(dice(i, 'n', 10) = 0, null, (dice(i, 'v', 800) - 200) / 4)::double "value", one_of(i, 'u', ['%', null]) unit,
    if(i % 3 = 0, null, moment((i // 8 + dice(i, 'l', 9)) * 1000000)) arrival_time from range(2000) t(i)`,
  logs: `moment(i * 500000) "time", ${SERVICE},
    one_of(i, 'm', ['Timeout after ' || i || ' ms', 'ok', ' padded ', 'it''s 5% a_b', e'two\\nlines']) message,
    one_of(i, 'l', ['info', 'error', null]) "level", if(i % 3 = 0, null, 't' || i * 2) trace_id from range(500) t(i)`,
  deployments: `moment(i * 45000000) "time", ${SERVICE}, 'v' || i "version" from range(8) t(i)`,
};

export function writeManifest(dir: string) {
  const manifest = { format: 1, title: 'Fixture', start: '2026-03-02T10:00:00Z', end: '2026-03-02T10:06:00Z' };
  writeFileSync(join(dir, 'incident.json'), JSON.stringify(manifest));
}

/** An incident that DuckDB writes and keeps: NULLs in every kind of column, and three row groups of spans. */
export async function fixture() {
  const dir = scratch();
  writeManifest(dir);
  for (const [table, select] of Object.entries(TABLES)) {
    await duck.run(`create or replace table ${table} as select ${select}`);
    await duck.run(`copy ${table} to '${dir}/${table}.parquet' (row_group_size 2048)`);
  }
  return dir;
}

export async function querying(dir: string, sourceOptions: SourceOptions = {}) {
  const source = incidentSource(await openIncident(dir), sourceOptions);
  return async (query: string, options: Partial<QueryOptions> = {}): Promise<any[]> => {
    const result = await runQuery(query, source, { clock: () => performance.now(), ...options });
    return Array.from({ length: result.length }, (_, row) => rowObjectAt(result, row));
  };
}

/** DuckDB's rows, spelt as ours are. */
export async function expected(query: string) {
  const spelt = (cell: any) => {
    if (typeof cell === 'bigint') return Number(cell);
    if (typeof cell === 'number') return Number.isNaN(cell) ? null : cell + 0;
    if (typeof cell !== 'object' || cell === null) return cell;
    if ('scale' in cell) return cell.toDouble();
    if (!('micros' in cell) || 'months' in cell) return String(cell);
    const micros = String(cell.micros % 1000n).padStart(3, '0');
    return new Date(Number(cell.micros / 1000n)).toISOString().replace('Z', micros === '000' ? 'Z' : `${micros}Z`);
  };
  return (await duck.runAndReadAll(query)).getRows().map((row) => row.map(spelt));
}

/** Rows as text, in an order that counts only if the query's last clause gives one. */
export function comparable(query: string, rows: unknown[][]) {
  const lines = rows.map((row) =>
    JSON.stringify(row, (_, cell) => (Math.abs(cell) === Infinity ? String(cell) : cell)),
  );
  return /order by [^)]*$/i.test(query) ? lines : lines.sort();
}

export async function expectAgreement(ours: object[], query: string) {
  const actual = comparable(query, ours.map(Object.values));
  const wanted = comparable(query, await expected(query));
  const first = Math.max(
    0,
    wanted.findIndex((line, index) => line !== actual[index]),
  );
  expect([actual.length, actual.slice(first, first + 3)], query).toEqual([
    wanted.length,
    wanted.slice(first, first + 3),
  ]);
}
