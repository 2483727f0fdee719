import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { blockOf, emptyColumn } from '../../src/engine/columns/block.js';
import { columnsOf } from '../../src/engine/tables.js';
import { readTable } from '../../src/incident/table-reader.js';
import { TimeSorter } from '../../src/incident/time-sorter.js';
import { IncidentWriter } from '../../src/incident/writer.js';
import { coded } from '../../src/parquet/coded-block.js';
import { writeCodedTable, writeTable } from '../../src/parquet/writer.js';
import { scratch } from '../support/paths.js';

const T = Date.UTC(2026, 2, 2);
const duck = await (await DuckDBInstance.create()).connect();
const query = async (sql: string) => (await duck.runAndReadAll(sql)).getRowObjectsJS();

test('DuckDB reads every column back, sorted and to the microsecond', async () => {
  const dir = join(scratch(), 'one');
  const writer = await IncidentWriter.create(dir);
  const span = { service: 'cart', trace_id: 't', operation: 'GET /é', duration_ms: 1.5 };
  writer.add('spans', { ...span, time: T + 5.001, span_id: 'b', error: true, parent_id: 'a' });
  writer.add('spans', { ...span, time: T, span_id: 'a' });
  writer.addBaseline('logs', { time: T - 9000, service: 'cart', message: 'fine' });
  await writer.commit({ title: 'One' });
  expect(
    await query(`select epoch_us(time) us, typeof(time) t, operation, error, parent_id from '${dir}/spans.parquet'`),
  ).toEqual([
    { us: BigInt(T * 1000), t: 'TIMESTAMP WITH TIME ZONE', operation: 'GET /é', error: null, parent_id: null },
    { us: BigInt(T * 1000 + 5001), t: 'TIMESTAMP WITH TIME ZONE', operation: 'GET /é', error: true, parent_id: 'a' },
  ]);
  expect(await query(`select message from '${dir}/baseline/logs.parquet'`)).toEqual([{ message: 'fine' }]);
  expect(JSON.parse(readFileSync(join(dir, 'incident.json'), 'utf8'))).toMatchObject({ format: 1, title: 'One' });
  expect(readdirSync(join(dir, '..'))).toEqual(['one']);
});

test('DuckDB and our reader read back any texts, numbers, flags and gaps, whether they repeat or not', async () => {
  const text = fc.oneof(fc.constantFrom('', 'a', 'é', '\ud83d', '\ude00'), fc.string({ unit: 'binary' }));
  const codedBlockOf = (rows: object[]) => {
    const columns = Object.entries(columnsOf('spans')).map(([name, type]) => [
      name,
      coded(blockOf(rows, { [name]: type }).columns[name] ?? emptyColumn(type, rows.length)),
    ]);
    return {
      length: rows.length,
      columns: Object.fromEntries(columns.filter(([name]) => rows.length > 0 && name in rows[0])),
    };
  };
  const row = fc.record({
    time: fc.integer({ min: 1e15, max: 4e15 }).map((micros) => micros / 1000),
    span_id: text,
    duration_ms: fc.double({ noNaN: true, min: -1e6, max: 1e6 }),
    instance: fc.option(fc.constantFrom('a', 'ü', '')),
    attributes: fc.option(text),
    error: fc.option(fc.boolean()),
    arrival_time: fc.option(fc.constant(T)),
  });
  await fc.assert(
    fc.asyncProperty(
      fc.array(row, { minLength: 1, maxLength: 40, size: 'max' }),
      fc.boolean(),
      async (rows, isCoded) => {
        const dir = scratch();
        const path = join(dir, 'spans.parquet');
        const spans = rows.map((each) => ({ ...each, service: 's', trace_id: 't', operation: 'o' }));
        if (isCoded)
          await writeCodedTable(path, 'spans', [[], spans.slice(0, 25), spans.slice(25)].map(codedBlockOf), 'BROTLI');
        else await writeTable(path, 'spans', new Set(Object.keys(rows[0])), [blockOf(spans, columnsOf('spans'))]);
        const times = 'epoch_us(time)::double / 1000 as "time", epoch_ms(arrival_time)::double as arrival_time';
        const stored = (cell: string | null) => cell && Buffer.from(cell).toString();
        expect(await query(`select * replace (${times}) from '${path}'`)).toEqual(
          spans.map((span) => ({ ...span, span_id: stored(span.span_id), attributes: stored(span.attributes) })),
        );
        const read: unknown[] = [];
        for await (const batch of readTable(dir, 'spans'))
          read.push(...batch.span_id.map((id, at) => JSON.stringify([id, batch.instance?.[at] || null])));
        expect(read.sort()).toEqual(
          spans.map((span) => JSON.stringify([stored(span.span_id), span.instance || null])).sort(),
        );
      },
    ),
    { numRuns: 60, seed: 1 },
  );
});

test('rows that spill to disk come out in order, in row groups with time statistics', async () => {
  const dir = join(scratch(), 'big');
  const writer = await IncidentWriter.create(dir, 1_000_000);
  for (let i = 0; i < 100_000; i++) {
    writer.add('metrics', { time: T + ((i * 7919) % 100_000), service: 's', name: 'n', value: (i * 7919) % 100_000 });
    if (i % 5000 === 0) await writer.flush();
  }
  await writer.commit({ title: 'Big' });
  const file = `'${dir}/metrics.parquet'`;
  expect(
    await query(`select count(*) n from read_parquet(${file}, file_row_number=true) where value = file_row_number`),
  ).toEqual([{ n: 100_000n }]);
  expect(
    await query(`select count(stats_min_value) n from parquet_metadata(${file}) where path_in_schema = 'time'`),
  ).toEqual([{ n: 2n }]);
});

test('the sorter is stable and prefers arrival_time, wherever it spills', async () => {
  const folder = scratch();
  const row = fc.record({
    time: fc.nat(5),
    arrival_time: fc.option(fc.nat(5)),
    spill: fc.boolean(),
    big: fc.boolean(),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(row, { maxLength: 30 }), async (rows) => {
      const sorter = new TimeSorter(
        { time: 'time', arrival_time: 'time', id: 'number', pad: 'text' },
        join(folder, 'spill'),
      );
      const numbered = rows.map((r, id) => ({ ...r, id, pad: r.big ? 'x'.repeat(200_000) : null }));
      for (const r of numbered) {
        sorter.add(r);
        if (r.spill && r.id % 3 === 0) await sorter.spill();
      }
      const ids: unknown[] = [];
      for await (const block of sorter.drain()) ids.push(...block.columns.id);
      expect(ids).toEqual(
        numbered.toSorted((a, b) => (a.arrival_time ?? a.time) - (b.arrival_time ?? b.time)).map((r) => r.id),
      );
    }),
    { numRuns: 50 },
  );
});

test('a folder is never overwritten, even one that appears during the write', async () => {
  const dir = join(scratch(), 'taken');
  const writer = await IncidentWriter.create(dir);
  writer.add('logs', { time: T, service: 's', message: 'm' });
  mkdirSync(dir);
  writeFileSync(join(dir, 'mine'), 'keep');
  await expect(writer.commit({ title: 'x' })).rejects.toThrow('already exists');
  await expect(IncidentWriter.create(dir)).rejects.toThrow('already exists');
  expect(readdirSync(dir)).toEqual(['mine']);
  expect(readdirSync(join(dir, '..'))).toEqual(['taken']);
});
