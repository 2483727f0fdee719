/** The store in the data folder, for when there is no server: creates it, and keeps other processes out. */
import { execFile } from 'node:child_process';
import { addAbortListener } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import lockfile from 'proper-lockfile';
import { InputError } from '../common/input-error.js';
import { syncPath } from '../common/sync-path.js';
import { Pglite } from './pglite.js';

export const STORE_NAME = 'store';
const CREATE_SCRIPT = fileURLToPath(new URL('../../dist/store/create-embedded.js', import.meta.url));
/** How long the lock of a killed process outlives it. */
const LOCK_STALE_MS = 5000;

export interface Embedded {
  pglite: Pglite;
  unlock(): Promise<void>;
}

/** PGlite itself lets two processes open one folder, which corrupts it. */
async function lock(folder: string, onCompromised: () => void): Promise<() => Promise<void>> {
  try {
    const retries = { retries: 28, factor: 1, minTimeout: 250 };
    return await lockfile.lock(folder, { realpath: false, stale: LOCK_STALE_MS, update: 1000, retries, onCompromised });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') throw error;
    throw new InputError(`Another faultline is using ${folder}. Stop it, or give this one its own --data folder.`);
  }
}

/** Creating a database takes twice the memory of running one and never gives it back, so a child process does it. */
async function create(folder: string): Promise<void> {
  const unfinished = `${folder}.new`;
  await rm(unfinished, { recursive: true, force: true });
  await promisify(execFile)(process.execPath, [CREATE_SCRIPT, unfinished]);
  await rename(unfinished, folder);
  await syncPath(dirname(folder));
}

export async function openEmbedded(dataDir: string, onLost: (error: Error) => void): Promise<Embedded> {
  const folder = join(dataDir, STORE_NAME);
  await mkdir(dataDir, { recursive: true, mode: 0o700 });
  const lost = new AbortController();
  const release = await lock(folder, () =>
    lost.abort(
      new InputError(`The lock on ${folder} was removed or taken by another faultline, so this one has stopped.`),
    ),
  );
  const unlock = async (): Promise<void> => (lost.signal.aborted ? undefined : release());
  try {
    if (!existsSync(folder)) await create(folder);
    const pglite = await Pglite.open(folder).catch(() => {
      throw new InputError(
        `The store in ${folder} is damaged. Move that folder away, and the last backup is restored.`,
      );
    });
    // Another process may have the folder open by now, so not even a clean close may write to it.
    addAbortListener(lost.signal, () => pglite.abandon().then(() => onLost(lost.signal.reason)));
    return { pglite, unlock };
  } catch (error) {
    await unlock();
    throw error;
  }
}
