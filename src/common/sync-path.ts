import { closeSync, fsync, openSync } from 'node:fs';
import { promisify } from 'node:util';

/** Puts a file's bytes, or a folder's list of names, on the disk. */
export async function syncPath(path: string): Promise<void> {
  const descriptor = openSync(path, 'r');
  await promisify(fsync)(descriptor).finally(() => closeSync(descriptor));
}
