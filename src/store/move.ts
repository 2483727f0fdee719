/** `faultline move-store`: from one machine to many, with nothing left behind. */
import { existsSync } from 'node:fs';
import { mkdtemp, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../common/input-error.js';
import { BACKUP_NAME } from './backup.js';
import { copyOf, fillFrom, rowCounts } from './copy.js';
import { STORE_NAME } from './embedded.js';
import { openStore } from './store.js';

export interface Moved {
  /** By table, as counted in PostgreSQL. */
  rows: Record<string, number>;
  /** Where the embedded store is now. */
  keptIn: string;
}

async function copyOver(dataDir: string, databaseUrl: string): Promise<Moved['rows']> {
  // A lost connection also fails the query that needed it.
  const onError = (): void => {};
  const target = await openStore({ dataDir, databaseUrl, onError });
  try {
    const source = await openStore({ dataDir, onError });
    const copy = await copyOf(source.db).finally(source.close);
    return await target.db.transaction(async () => {
      const [used] = Object.entries(await rowCounts(target.db)).find(([, count]) => count > 0) ?? [];
      if (used) {
        throw new InputError(`The database in DATABASE_URL has rows in its table ${used}. Give an empty database.`);
      }
      await fillFrom(target.db, copy);
      return rowCounts(target.db);
    });
  } finally {
    await target.close();
  }
}

/** Copies the embedded store to PostgreSQL in one transaction. Jobs need no copying: they are made from rows. */
export async function moveToPostgres(dataDir: string, databaseUrl: string): Promise<Moved> {
  const parts = [STORE_NAME, BACKUP_NAME];
  if (!parts.some((part) => existsSync(join(dataDir, part)))) {
    throw new InputError(`There is no embedded store in ${dataDir}. Name the data folder with --data.`);
  }
  const rows = await copyOver(dataDir, databaseUrl);
  // Left in place, a start without DATABASE_URL would play and post again whatever was under way.
  const keptIn = await mkdtemp(join(dataDir, 'moved-'));
  for (const part of parts) await rename(join(dataDir, part), join(keptIn, part));
  return { rows, keptIn };
}
