import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { type ImportOptions, importFiles } from '../../src/ingest/import.js';
import { ROOT, scratch } from '../support/paths.js';

export const T = Date.UTC(2026, 2, 2, 10);
export const ISO = '2026-03-02T10:00:00Z';
export const pitfall = (name: string) => join(ROOT, 'test/fixtures/pitfalls', name);

export const duck = await (await DuckDBInstance.create()).connect();

/** A table as DuckDB reads it, with `at` as milliseconds after T and attributes parsed. */
export async function rowsOf(dir: string, table: string): Promise<any[]> {
  const path = join(dir, `${table}.parquet`);
  if (!existsSync(path)) return [];
  const result = await duck.runAndReadAll(
    `select (epoch_us(time) - ${T * 1000})::double / 1000 "at", * exclude time from '${path}'`,
  );
  return result.getRowObjectsJS().map((row: any) => ({ ...row, attributes: JSON.parse(row.attributes ?? '{}') }));
}

export function folderWith(files: Record<string, unknown>): string {
  const folder = scratch();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    const isRaw = typeof content === 'string' || content instanceof Uint8Array;
    writeFileSync(join(folder, name), isRaw ? content : JSON.stringify(content));
  }
  return folder;
}

/** Imports a path, or files given by name and content, and reads everything back. */
export async function imported(input: string | Record<string, unknown>, options: ImportOptions = {}) {
  const dir = join(scratch(), 'incident');
  const receipt = await importFiles([typeof input === 'string' ? input : folderWith(input)], dir, options);
  const [metrics, spans, logs, deployments] = [
    await rowsOf(dir, 'metrics'),
    await rowsOf(dir, 'spans'),
    await rowsOf(dir, 'logs'),
    await rowsOf(dir, 'deployments'),
  ];
  const skipped = receipt.skipped.map(({ reason, count }) => `${count} ${reason}`);
  const samples = metrics.map(({ at, service, name, value }) => [at / 1000, service, name, value]);
  return { dir, receipt, metrics, spans, logs, deployments, skipped, samples };
}
