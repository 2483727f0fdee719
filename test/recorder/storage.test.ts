import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { afterEach, expect, test, vi } from 'vitest';
import { blockOf } from '../../src/engine/columns/block.js';
import { columnsOf } from '../../src/engine/tables.js';
import { Compactor } from '../../src/recorder/storage/compactor.js';
import { createRecording, listSegments } from '../../src/recorder/storage/layout.js';
import { readRecording } from '../../src/recorder/storage/reader.js';
import { WriteAheadLog } from '../../src/recorder/storage/wal.js';
import { scratch } from '../support/paths.js';
import { recorded } from './support.js';

const T = Date.UTC(2026, 2, 2, 10);
const HOUR = 3_600_000;
afterEach(() => vi.useRealTimers());

/** Two frames in each hour, which makes a segment of each hour. */
async function record(hours: number) {
  vi.useFakeTimers({ toFake: ['Date'], now: T });
  const dir = scratch();
  await createRecording(dir);
  const log = new WriteAheadLog(dir, 0);
  for (let hour = 0; hour < hours; hour++) {
    for (const part of 'ab') {
      const logs = blockOf([{ time: Date.now(), service: 'cart', message: `${hour}${part}` }], columnsOf('logs'));
      await log.append({ tables: { logs }, batches: [] });
    }
    vi.advanceTimersByTime(HOUR);
    await log.seal();
  }
  return dir;
}

const messages = async (dir: string) => (await recorded(dir, 'logs')).map(({ message }) => message).join(' ');
const tidy = (dir: string, limits = {}) =>
  new Compactor({ dir, keep: 99 * HOUR, size: 1e9, ...limits }).tidy(Date.now());

test('compaction gives Parquet by the hour, which DuckDB reads, and changes no row', async () => {
  const dir = await record(2);
  const before = await recorded(dir, 'logs');
  expect(await tidy(dir)).toMatchObject({ backlog: 0, oldest: T, problems: [] });
  expect(await recorded(dir, 'logs')).toEqual(before);
  const duck = await (await DuckDBInstance.create()).connect();
  const rows = await duck.runAndReadAll(`select message from '${dir}/2026-03-02T11/*/logs.parquet'`);
  expect(rows.getRows()).toEqual([['1a'], ['1b']]);
});

test('a reader misses nothing when the logs are compacted under it', async () => {
  const dir = await record(3);
  let rows = 0;
  for await (const { blocks } of readRecording(dir, {})) {
    rows += blocks[0][1].length;
    await tidy(dir);
  }
  expect(rows).toBe(6);
});

test('a crash between the Parquet appearing and the log going doubles nothing', async () => {
  const dir = await record(1);
  const copy = scratch();
  cpSync(join(dir, 'wal'), copy, { recursive: true });
  await tidy(dir);
  cpSync(copy, join(dir, 'wal'), { recursive: true });
  expect(await messages(dir)).toBe('0a 0b');
  expect(await tidy(dir)).toMatchObject({ backlog: 0, problems: [] });
  expect(await messages(dir)).toBe('0a 0b');
});

test('a torn last frame, or a damaged one, costs only itself', async () => {
  const dir = await record(2);
  const [first, second] = (await listSegments(dir)).map(({ path }) => path);
  writeFileSync(first, readFileSync(first).subarray(0, -3));
  writeFileSync(second, readFileSync(second).fill(7, 40, 44));
  expect((await tidy(dir)).problems).toEqual([expect.stringMatching(/damaged frame/)]);
  expect(await messages(dir)).toBe('0a 1b');
});

test('the oldest goes first, by age and by size', async () => {
  const dir = await record(4);
  const { bytes } = await tidy(dir, { keep: 3.5 * HOUR });
  expect([await messages(dir), existsSync(join(dir, '2026-03-02T10'))]).toEqual(['1a 1b 2a 2b 3a 3b', false]);
  await tidy(dir, { size: bytes - 1 });
  expect(await messages(dir)).toBe('2a 2b 3a 3b');
});

test('a recent window does not look at the days before it, and finds rows that were dated ahead', async () => {
  const dir = await record(30);
  const time = Date.now() + 20 * HOUR;
  const log = new WriteAheadLog(dir, 0);
  await log.append({
    tables: { logs: blockOf([{ time, service: 'cart', message: 'early' }], columnsOf('logs')) },
    batches: [],
  });
  vi.advanceTimersByTime(HOUR);
  await log.seal();
  while ((await tidy(dir)).backlog > 0);
  rmSync(join(dir, '2026-03-02T10'), { recursive: true });
  writeFileSync(join(dir, '2026-03-02T10'), 'Listing this would fail.');
  const found = [];
  for await (const { blocks } of readRecording(dir, { from: time })) found.push(blocks[0][1].columns.message);
  expect(found).toEqual([['early']]);
});

test('a recording in a newer format is refused', async () => {
  const dir = await record(1);
  writeFileSync(join(dir, 'recording.json'), '{"format": 2}');
  await expect(createRecording(dir)).rejects.toThrow(/format 2.*upgrade/);
  await expect(messages(dir)).rejects.toThrow(/format 2/);
});
