/**
 * Our SQL against DuckDB, on spans that DuckDB generates and writes. Each side's timed work ends with its result in
 * its own columnar form. Both sides' threads are running before the timing starts.
 * SQL_ROWS sets the number of spans.
 */
import type { DuckDBConnection } from '@duckdb/node-api';
import { Chunk } from '../src/engine/columns/vector.js';
import { concat } from '../src/engine/columns/vector-builder.js';
import { openIncident } from '../src/incident/incident.js';
import { Decoders } from '../src/incident/query/decoders.js';
import { incidentSource } from '../src/incident/query/source.js';
import type { QueryResult } from '../src/sql/result.js';
import type { QueryTable, Table, TableProvider } from '../src/sql/table-provider.js';
import { alternate, type Result, ratioResult } from './compare.js';
import { ask, checkSame, checksumOf, rowsOf, timeOf, uniform, withDuckDb, writeManifest } from './sql/peer.js';

const ROWS = Number(process.env.SQL_ROWS ?? 10_000_000);
const ROUNDS = 3;

interface Shape {
  services: number;
  seconds: number;
}

/** Few large groups, and many small ones, which suit a sketch least. */
const SHAPES: Shape[] = [
  { services: 20, seconds: 600 },
  { services: 40, seconds: 7200 },
];

const p99Query = (window: string, p99: string, from: string): string =>
  `SELECT service, ${window} AS w, ${p99} AS p99 FROM ${from} GROUP BY service, w`;
const OUR_P99 = p99Query("tumble(time, INTERVAL '1 second')", 'p99(duration_ms)', 'spans');
const THEIR_WINDOW = "date_trunc('second', time)";
const theirP99 = (p99: string, from: string): string => p99Query(THEIR_WINDOW, p99, from);
const THEIR_QUANTILES = {
  exact: 'quantile_disc(duration_ms, 0.99)',
  approximate: 'approx_quantile(duration_ms, 0.99)',
};

const OTHER_WORK = {
  filter: "SELECT count(*), max(time) FROM spans WHERE duration_ms > 100 AND service <> 'service-3'",
  'group-by':
    'SELECT service, operation, count(*), avg(duration_ms), max(duration_ms) FROM spans GROUP BY service, operation',
  'top-k': 'SELECT time, service, duration_ms FROM spans ORDER BY duration_ms DESC, time LIMIT 10',
  'interval join': `SELECT d.version, count(s.time), max(s.duration_ms) FROM deployments d LEFT JOIN spans s
    ON s.service = d.service AND s.time BETWEEN d.time AND d.time + INTERVAL '30 seconds' GROUP BY d.version`,
};

/** Log-normal durations, to the microsecond, around a median that differs by service. */
async function generate(duck: DuckDBConnection, dir: string, { services, seconds }: Shape): Promise<string> {
  await duck.run(`
    SET threads = 2;
    CREATE OR REPLACE TABLE spans AS SELECT ${timeOf(ROWS, seconds)} AS time, 'service-' || s AS service, '' AS trace_id,
      '' AS span_id, 'GET /route-' || floor(${uniform(1)} * 8)::INT AS operation,
      round((5 + s) * exp(0.8 * sqrt(-2 * ln(${uniform(2)})) * cos(2 * pi() * ${uniform(3)})), 3) AS duration_ms
      FROM (SELECT i, floor(${uniform(4)} * ${services})::INT AS s FROM range(${ROWS}) t(i));
    CREATE OR REPLACE TABLE deployments AS SELECT ${timeOf(100, seconds)} AS time, 'service-' || i % ${services} AS service,
      'v' || i AS version FROM range(100) t(i);
    COPY spans TO '${dir}/spans.parquet';
    COPY deployments TO '${dir}/deployments.parquet';`);
  await writeManifest(dir, seconds);
  return checksumOf(duck, 'spans');
}

function copyOf(chunk: Chunk, columns: readonly string[]): Chunk {
  const vectors = columns.map((_, id) => chunk.column(id)).map((vector) => concat([vector], 'codes' in vector));
  return new Chunk(chunk.length, (id) => vectors[id], chunk.hints);
}

/** The same tables, with each column decoded when a query first reads it, which is in the round that is not timed. */
function loaded(source: TableProvider): TableProvider {
  const kept = new Map<string, Chunk[]>();
  return {
    ...source,
    async table(name: QueryTable): Promise<Table> {
      const table = await source.table(name);
      return {
        parts: table.parts,
        async *read(places, columns): AsyncGenerator<Chunk> {
          const key = `${name} ${columns}`;
          const chunks = kept.get(key) ?? [];
          if (!kept.has(key))
            for await (const chunk of table.read([...table.parts.keys()], columns)) chunks.push(copyOf(chunk, columns));
          kept.set(key, chunks);
          for (const place of places) yield chunks[place];
        },
      };
    },
  };
}

/** Exact p99s at the sketch's rank, by service and second. */
async function exactP99s(duck: DuckDBConnection): Promise<Map<string, number>> {
  const exact = 'list_sort(list(duration_ms))[1 + floor(0.99::DOUBLE * (count(*) - 1))::INT]';
  const rows = (await duck.runAndReadAll(theirP99(exact, 'spans'))).getRowsJS();
  return new Map(rows.map(([service, second, p99]) => [`${service} ${(second as Date).toISOString()}`, p99 as number]));
}

function checkP99s(result: QueryResult, exact: Map<string, number>): void {
  const isNear = ([service, window, p99]: unknown[]): boolean =>
    Math.abs(Number(p99) / (exact.get(`${service} ${window}`) ?? 0) - 1) <= 0.0100001;
  if (result.length !== exact.size || !rowsOf(result).every(isNear))
    throw new Error('A p99 is missing or over 1% out.');
}

async function measure(
  duck: DuckDBConnection,
  dir: string,
  shape: Shape,
  report: (result: Result) => void,
): Promise<void> {
  const checksum = await generate(duck, dir, shape);
  const exact = await exactP99s(duck);
  const about = `${shape.services} services over ${shape.seconds} s`;
  report({ work: `data: ${about}`, figure: `${ROWS} spans, ${exact.size} windows, checksum ${checksum}` });

  const inMemory = loaded(incidentSource(await openIncident(dir)));
  let faster = THEIR_QUANTILES.exact;
  const compareP99 = async (
    work: string,
    open: () => Promise<TableProvider>,
    from: string,
    atMost: number,
  ): Promise<void> => {
    let result: QueryResult | undefined;
    const ours = async (): Promise<void> => {
      result = await ask(await open(), OUR_P99);
    };
    const ms = await alternate({ ours, theirs: () => duck.run(theirP99(faster, from)) }, ROUNDS);
    checkP99s(result as QueryResult, exact);
    report(
      ratioResult(
        `p99 by service and second, ${work}, against DuckDB's ${faster.split('(')[0]}`,
        ms.ours,
        ms.theirs,
        atMost,
      ),
    );
  };

  await duck.run('SET threads = 1');
  const trial = await alternate(
    {
      exact: () => duck.run(theirP99(THEIR_QUANTILES.exact, 'spans')),
      approximate: () => duck.run(theirP99(THEIR_QUANTILES.approximate, 'spans')),
    },
    1,
  );
  if (trial.approximate < trial.exact) faster = THEIR_QUANTILES.approximate;
  await compareP99('loaded', async () => inMemory, 'spans', 0.5);

  for (const [work, query] of shape === SHAPES[0] ? Object.entries(OTHER_WORK) : []) {
    await checkSame(duck, inMemory, query);
    const ms = await alternate({ ours: () => ask(inMemory, query), theirs: () => duck.run(query) }, ROUNDS);
    report(ratioResult(`${work}, loaded, against DuckDB`, ms.ours, ms.theirs, 2));
  }

  for (const threads of [1, 2]) {
    await duck.run(`SET threads = ${threads}`);
    const decoders = new Decoders(threads - 1);
    const open = async (): Promise<TableProvider> => incidentSource(await openIncident(dir), { decoders });
    const work = `from Parquet, ${threads === 1 ? 'one thread' : 'two threads'}`;
    await compareP99(work, open, `'${dir}/spans.parquet'`, 1).finally(() => decoders.close());
  }
}

export async function run(report: (result: Result) => void): Promise<void> {
  await withDuckDb(async (duck, dir) => {
    for (const shape of SHAPES) await measure(duck, dir, shape, report);
  });
}
