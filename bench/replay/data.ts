import { createHash } from 'node:crypto';
import { createReadStream, existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { asyncBufferFromFile, parquetScan, parquetSchema } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { writeLarge } from '../../generator/large.js';
import { PARSERS } from '../../src/parquet/reader.js';
import { SEED } from '../compare.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** Ten million events take a minute to simulate, so they are kept between runs. */
export async function generated(events: number, services = 40): Promise<string> {
  const cache = join(ROOT, 'node_modules', '.cache', 'faultline-bench');
  const dir = join(cache, `${events}-events-${services}-services-seed-${SEED}`);
  mkdirSync(cache, { recursive: true });
  if (!existsSync(dir)) await writeLarge(dir, { events, services, seed: SEED });
  return dir;
}

/** Every fourth of the real incidents, or none where `../shared` is absent. */
export function realIncidents(): string[] {
  const root = join(ROOT, '..', 'shared', 'incidents');
  const dirs = existsSync(root) ? readdirSync(root).map((name) => join(root, name)) : [];
  return dirs.filter((dir) => existsSync(join(dir, 'incident.json'))).filter((_, index) => index % 4 === 0);
}

function tablesOf(dir: string): string[] {
  const names = readdirSync(dir, { recursive: true }).map(String);
  return names
    .filter((name) => name.endsWith('.parquet'))
    .sort()
    .map((name) => join(dir, name));
}

export async function checksumOf(dirs: string[]): Promise<string> {
  const hash = createHash('sha256');
  for (const path of dirs.flatMap(tablesOf)) for await (const chunk of createReadStream(path)) hash.update(chunk);
  return hash.digest('hex').slice(0, 12);
}

/** Every column through hyparquet's scan at its fastest settings, and nothing else. Gives the number of rows. */
export async function onlyDecode(dir: string): Promise<number> {
  let rows = 0;
  for (const path of tablesOf(dir)) {
    const scan = await parquetScan({ file: await asyncBufferFromFile(path), compressors, parsers: PARSERS });
    const columns = parquetSchema(scan.metadata).children.map(({ element }) => element.name);
    for (const range of scan.ranges) {
      await Promise.all(columns.map((column) => scan.readColumn({ column, ...range })));
      rows += range.rowEnd - range.rowStart;
    }
  }
  return rows;
}
