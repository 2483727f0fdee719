/**
 * Our SQL against DuckDB on mostly unique text, both from Parquet on one thread, and then the whole `faultline sql`
 * process. SQL_ROWS is ten times the number of spans, and of log lines.
 */
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import type { DuckDBConnection } from '@duckdb/node-api';
import { openIncident } from '../src/incident/incident.js';
import { incidentSource } from '../src/incident/query/source.js';
import { alternate, type Result, ratioResult } from './compare.js';
import { ask, checkSame, checksumOf, timeOf, uniform, withDuckDb, writeManifest } from './sql/peer.js';

const ROWS = Number(process.env.SQL_ROWS ?? 10_000_000) / 10;
const SECONDS = 600;
const ROUNDS = 3;
const ROOT = join(import.meta.dirname, '..');

const WORK = {
  'self-join of spans to their parents': `SELECT p.service, c.service, count(*) FROM spans c
    JOIN spans p ON c.trace_id = p.trace_id AND c.parent_id = p.span_id GROUP BY ALL`,
  'self-join on trace_id, from the failed spans':
    'SELECT b.service, count(*) FROM spans a JOIN spans b ON a.trace_id = b.trace_id WHERE a.error GROUP BY ALL',
  'logs of the failed traces': 'SELECT count(*) FROM logs WHERE trace_id IN (SELECT trace_id FROM spans WHERE error)',
  'one trace by its id': "SELECT * FROM spans WHERE trace_id = 'c4ca4238a0b923820dcc509a6f75849b'",
  'count(DISTINCT trace_id)': 'SELECT count(DISTINCT trace_id) FROM spans',
  'GROUP BY trace_id': 'SELECT trace_id, count(*), max(duration_ms) FROM spans GROUP BY trace_id',
  'SELECT * top-k': 'SELECT * FROM spans ORDER BY duration_ms DESC, time LIMIT 10',
  'sort by message': 'SELECT message FROM logs ORDER BY message',
  'LIKE over messages': "SELECT count(*) FROM logs WHERE message LIKE '%timeout%'",
  'ILIKE over messages': "SELECT count(*) FROM logs WHERE message ILIKE '%TIMEOUT%payment%'",
  'a regular expression over messages': "SELECT count(*) FROM logs WHERE regexp_matches(message, 'in 4\\d{3} ms')",
  'a key of unique JSON attributes': "SELECT attributes->>'http.status', count(*) FROM spans GROUP BY ALL",
};
const WHOLE_PROCESS = 'SELECT service, count(DISTINCT trace_id), max(duration_ms) FROM spans GROUP BY ALL ORDER BY 1';

/** Traces of eight spans, 50 of them under way at once, and a log line with ids and numbers in it for each span. */
async function generate(duck: DuckDBConnection, dir: string): Promise<void> {
  const below = (limit: number, salt: number): string => `floor(${uniform(salt)} * ${limit})::INT`;
  const shared = `${timeOf(ROWS, SECONDS)} AS time, 'service-' || ${below(20, 1)} AS service,
    md5((i // 400 * 50 + i % 50)::TEXT) AS trace_id`;
  const sentences = `['Handled GET /api/orders/', 'Request timeout while calling payment for order ',
    'Cache miss, loading the cart of user ', 'Published OrderPlaced with key ']`;
  await duck.run(`
    COPY (SELECT ${shared}, md5('s' || i)[:16] AS span_id,
      'GET /route-' || ${below(8, 2)} AS operation, round(-20 * ln(${uniform(3)}), 3) AS duration_ms,
      if(i % 400 < 50, NULL, md5('s' || i - 50)[:16]) AS parent_id, ${uniform(4)} < 0.01 AS error,
      '{"http.status":' || 200 + ${below(4, 5)} || ',"user":"u' || ${below(1e6, 6)} || '"}' AS attributes
      FROM range(${ROWS}) t(i)) TO '${dir}/spans.parquet';
    COPY (SELECT ${shared}, ${sentences}[1 + ${below(4, 7)}] || ${below(1e7, 8)} || ' in ' || ${below(5000, 9)}
      || ' ms (request ' || md5('r' || i)[:12] || ')' AS message FROM range(${ROWS}) t(i)) TO '${dir}/logs.parquet';
    CREATE VIEW spans AS FROM '${dir}/spans.parquet';
    CREATE VIEW logs AS FROM '${dir}/logs.parquet';`);
  await writeManifest(dir, SECONDS);
}

/** Against a Node process that asks DuckDB, each with the threads that it takes by default. */
async function wholeProcess(name: string, dir: string): Promise<Result> {
  const node = (...args: string[]): string => execFileSync(process.execPath, args, { cwd: ROOT, encoding: 'utf8' });
  const script = `const duck = await (await (await import('@duckdb/node-api')).DuckDBInstance.create()).connect();
    const rows = (await duck.runAndReadAll(process.argv[1])).getRowsJS();
    console.log(JSON.stringify(rows, (_, cell) => (typeof cell === 'bigint' ? Number(cell) : cell)));`;
  const sides = {
    ours: () => node('bin/faultline.js', 'sql', dir, WHOLE_PROCESS, '--json'),
    theirs: () => node('--input-type=module', '-e', script, WHOLE_PROCESS.replace('spans', `'${dir}/spans.parquet'`)),
  };
  if (JSON.stringify(JSON.parse(sides.ours()).map(Object.values)) !== sides.theirs().trim()) {
    throw new Error(`The answers differ for ${name}.`);
  }
  const ms = await alternate(sides);
  return ratioResult(
    `\`faultline sql\` on ${name}, whole process, against one that asks DuckDB`,
    ms.ours,
    ms.theirs,
    2,
  );
}

export async function run(report: (result: Result) => void): Promise<void> {
  await withDuckDb(async (duck, dir) => {
    await generate(duck, dir);
    const checksums = `${await checksumOf(duck, 'spans')} and ${await checksumOf(duck, 'logs')}`;
    report({ work: 'data', figure: `${ROWS} spans and as many log lines, checksums ${checksums}` });
    await duck.run('SET threads = 1');
    for (const [work, query] of Object.entries(WORK)) {
      const ours = async (): Promise<unknown> => ask(incidentSource(await openIncident(dir)), query);
      const ms = await alternate({ ours, theirs: () => duck.run(query) }, ROUNDS);
      report(ratioResult(`${work}, against DuckDB`, ms.ours, ms.theirs, 2));
    }
    // The answers come last, so that collecting a million row objects is not timed against either side.
    for (const query of Object.values(WORK)) await checkSame(duck, incidentSource(await openIncident(dir)), query);
    report(await wholeProcess('the guided incident', join(ROOT, 'incidents', 'guided')));
    report(await wholeProcess(`${ROWS} spans`, dir));
  });
}
