import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openIncident } from '../../../src/incident/incident.js';
import { snapshotAt } from '../../../src/incident/playback.js';
import { Decoders } from '../../../src/incident/query/decoders.js';
import { duck, expectAgreement, expected, fixture, querying, writeManifest } from '../../sql/support.js';
import { ROOT, scratch } from '../../support/paths.js';
import '../../support/slow.js';

const GUIDED = join(ROOT, 'incidents', 'guided');
const guided = await openIncident(GUIDED);
const dir = await fixture();

test.each([45_500, 120_000])("at %i ms a query's p99 and the heatmap's cell are the same number", async (since) => {
  const cursor = guided.manifest.start + since;
  const { heatmap, runtime } = await snapshotAt(guided, cursor);
  const ask = await querying(GUIDED, { cursor });
  const rows = await ask(
    `select service, tumble(time, ${heatmap.windowMs}ms) w, p99(duration_ms) p from spans group by all`,
  );
  const latencies = heatmap.rows.filter(({ measure }) => measure === 'p99 latency');
  expect(latencies.length).toBeGreaterThan(0);
  for (const { service, values } of latencies) {
    const cellAt = (column: number) =>
      rows.find((row) => row.service === service && Date.parse(row.w) === heatmap.start + column * heatmap.windowMs);
    expect(values.map((_, column) => cellAt(column)?.p ?? null)).toEqual(values);
  }
  for (const [table, n] of Object.entries(runtime.events))
    expect(await ask(`select count(*) n from ${table}`)).toEqual([{ n }]);
});

test('at a cursor a span counts once it has ended, and a late row once it has arrived', async () => {
  const ask = await querying(dir, { cursor: Date.parse('2026-03-02T10:02:00Z') });
  const known = {
    spans: 'time + to_milliseconds(coalesce(duration_ms, 0))',
    metrics: 'coalesce(arrival_time, time)',
    logs: 'time',
  };
  for (const [table, when] of Object.entries(known)) {
    const query = `select count(*), max(time) from ${table}`;
    expect((await ask(query)).map(Object.values)).toEqual(
      await expected(`${query} where ${when} <= '2026-03-02 10:02:00'`),
    );
  }
});

test('exceptions and anomalies follow the cursor, and nothing depends on the labels', async () => {
  const query = `select (select count(*) from exceptions where type like '%OutOfMemory%' and service = 'inventory') > 0 thrown,
    (select count(*) from anomalies where service = 'inventory' and signal = 'deployments') > 0 blamed, * from incidents`;
  const copy = join(scratch(), 'guided');
  cpSync(GUIDED, copy, { recursive: true });
  writeFileSync(join(copy, 'labels.json'), 'unreadable');
  const [early] = await (await querying(copy, { cursor: guided.manifest.start + 30_000 }))(query);
  const [late] = await (await querying(copy))(query);
  expect(early).toMatchObject({ thrown: false, blamed: false });
  expect(Object.keys(late)).toEqual(['thrown', 'blamed', 'name', 'title', 'start', 'end', 'alert', 'synthetic']);
  expect(late).toMatchObject({ thrown: true, blamed: true, name: 'guided', synthetic: true });
});

test.each([
  ["compression 'zstd'", 'time, duration_ms, error'],
  ["compression 'uncompressed', dictionary_size_limit 1", 'time::timestamp_ns "time", duration_ms, error'],
  ["parquet_version 'v2', compression 'gzip'", 'time, duration_ms, error'],
  ['dictionary_size_limit 10000', 'tumble(time, interval 9 second)::timestamp_ms "time", duration_ms, error'],
  ["compression 'snappy'", 'time, duration_ms::float duration_ms, error::int "error"'],
])('a file written with %s, and %s, reads as DuckDB reads it', async (options, columns) => {
  const other = scratch();
  writeManifest(other);
  const select = `select ${columns}, service, trace_id, span_id, operation, parent_id, kind from spans`;
  await duck.run(`copy (${select} union all by name select null "time") to '${other}/spans.parquet' (${options})`);
  const query = 'select time::timestamptz, duration_ms, error::boolean, service, operation, parent_id, kind from';
  const rows = await (await querying(other))(`${query} spans`);
  const wanted = await expected(`${query} '${other}/spans.parquet' where time is not null`);
  expect(JSON.stringify(rows.map(Object.values))).toBe(JSON.stringify(wanted));
});

test.each(['time', 'time + to_seconds(dice(i, 1, 9))', 'i % 2, time', 'time desc'])(
  'closing windows early changes no percentile of rows in the order of %s',
  async (order) => {
    const other = scratch();
    writeManifest(other);
    await duck.run(`copy (select moment(i * 2000) "time", 's' || dice(i, 's', 3) service, 'n' "name",
      (1.01 ** dice(i, 'v', 700 + i // 50) - 2)::double "value" from range(30000) t(i) order by ${order})
      to '${other}/metrics.parquet' (row_group_size 2048)`);
    const ask = await querying(other);
    for (const window of ['tumble(time, 100ms)', 'tumble(time, 3s)', 'hop(time, 5s, 2s)']) {
      const from = (table: string) =>
        ask(`select service, ${window} w, p50(value), p99(value) from ${table} group by all`);
      // An expression hides the order of the times.
      expect(await from('metrics')).toEqual(await from('(select time + 0s as time, service, value from metrics)'));
    }
  },
);

test('a damaged page is an error that names the file', async () => {
  const other = scratch();
  cpSync(dir, other, { recursive: true });
  const path = join(other, 'spans.parquet');
  writeFileSync(path, readFileSync(path).fill(0xff, 4, 60));
  await expect((await querying(other))('select max(time) from spans')).rejects.toThrow(
    /spans.parquet is truncated, damaged/,
  );
});

test.each([0, 2])(
  'with %i more threads, what a query keeps outlasts the row group that it came from',
  async (count) => {
    const many = scratch();
    writeManifest(many);
    await duck.run(`create or replace table many as select moment(i * 1000) "time", 's' || dice(i, 's', 5) service,
    repeat('é', dice(i, 'r', 200)) || md5(i::text) message, if(i % 7 = 0, null, 't' || dice(i, 't', 9000)) trace_id
    from range(30000) t(i); copy many to '${many}/logs.parquet' (row_group_size 2048)`);
    const decoders = new Decoders(count, 0);
    onTestFinished(() => decoders.close());
    const ask = await querying(many, { decoders });
    await ask('select count(*) from logs');
    const { threads } = decoders as any;
    await expect.poll(() => threads.every(({ isReady }: any) => isReady), { timeout: 60_000 }).toBe(true);
    let answers = 0;
    for (const { worker } of threads)
      worker.on('message', ({ result: { decoded } }: any) => (answers += +('message' in decoded)));
    for (const query of [
      "select * from logs where message like '%0' order by message desc",
      'select * from logs order by trace_id desc, time limit 9',
      'select trace_id, min(message), max(time), count(distinct service) from logs group by 1',
      "select a.time, b.time from logs a join logs b on a.trace_id = b.trace_id where b.message like '%ff'",
    ]) {
      await expectAgreement(await ask(query), query.replaceAll('logs', 'many'));
    }
    expect(answers > 0).toBe(count > 0);
  },
);
