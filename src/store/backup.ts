/** A synced file of every table's rows, from which an embedded store that is lost or damaged is made again. */
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import writeFileAtomic from 'write-file-atomic';
import { InputError } from '../common/input-error.js';
import { type Copy, copyOf } from './copy.js';
import type { Database } from './database.js';

export const BACKUP_NAME = 'store-backup.json.gz';
const FORMAT = 1;

export async function writeBackup(db: Database, file: string): Promise<void> {
  await writeFileAtomic(file, await promisify(gzip)(JSON.stringify({ format: FORMAT, ...(await copyOf(db)) })));
}

export async function readBackup(file: string): Promise<Copy | null> {
  if (!existsSync(file)) return null;
  let backup: Copy & { format: number };
  try {
    backup = JSON.parse((await promisify(gunzip)(await readFile(file))).toString());
  } catch {
    throw new InputError(`The backup ${file} is damaged. Move it away to start with an empty store.`);
  }
  if (backup.format > FORMAT) throw new InputError(`The backup ${file} was written by a newer faultline.`);
  return backup;
}
