/** Tells when two folders hold one incident, whatever their names, titles and answers. */
import { createHash } from 'node:crypto';
import { open, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { TABLE_NAMES } from '../engine/tables.js';

/** A Parquet file ends with the size and range of each of its columns, so its end stands for the whole. */
const TAIL_BYTES = 16_384;

const known = new LRUCache<string, string>({ max: 10_000 });

async function tailOf(path: string): Promise<Buffer> {
  const file = await open(path).catch(() => null);
  if (!file) return Buffer.alloc(0);
  try {
    const { size } = await file.stat();
    const length = Math.min(size, TAIL_BYTES);
    return (await file.read(Buffer.alloc(length), 0, length, size - length)).buffer;
  } catch {
    // Whoever reads the table will say what is wrong with it.
    return Buffer.alloc(0);
  } finally {
    await file.close();
  }
}

/** The same for every copy of an incident's tables. A folder that is gone, or has none, is only itself. */
export async function fingerprintOf(dir: string): Promise<string> {
  const folder = await stat(dir).catch(() => null);
  const stamp = `${dir} ${folder?.ino} ${folder?.mtimeMs}`;
  const cached = known.get(stamp);
  if (cached) return cached;
  const tails = Buffer.concat(await Promise.all(TABLE_NAMES.map((table) => tailOf(join(dir, `${table}.parquet`)))));
  const fingerprint = createHash('sha256')
    .update(tails.length > 0 ? tails : dir)
    .digest('hex')
    .slice(0, 32);
  known.set(stamp, fingerprint);
  return fingerprint;
}
