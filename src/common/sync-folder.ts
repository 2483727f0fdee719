import { closeSync, fsync, openSync } from 'node:fs';
import { promisify } from 'node:util';

export async function syncFolder(dir: string): Promise<void> {
  const folder = openSync(dir, 'r');
  await promisify(fsync)(folder).finally(() => closeSync(folder));
}
