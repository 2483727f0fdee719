import { join } from 'node:path';
import type { PGlite } from '@electric-sql/pglite';
import { restoreBackup, writeBackup } from './backup.js';
import { Database } from './database.js';
import { migrate } from './migrate.js';

export interface Store {
  db: Database;
  /** Set when the store is embedded, which also means that no other process shares it. */
  pglite: PGlite | null;
  /** Does for PGlite what a server does for itself: vacuums, and leaves a synced copy on disk. */
  maintain(): Promise<void>;
  close(): Promise<void>;
}

export interface StoreOptions {
  dataDir: string;
  databaseUrl?: string;
  onError(error: Error): void;
}

async function prepared(db: Database, prepare: () => Promise<void>): Promise<void> {
  try {
    await db.transaction(prepare);
  } catch (error) {
    await db.close();
    throw error;
  }
}

/** Opens PostgreSQL if there is a URL, and otherwise PGlite in the data folder, and brings it up to date. */
export async function openStore({ dataDir, databaseUrl, onError }: StoreOptions): Promise<Store> {
  if (databaseUrl) {
    const { openPostgres } = await import('./postgres.js');
    const db = new Database(await openPostgres(databaseUrl, onError));
    await prepared(db, () => migrate(db));
    return { db, pglite: null, maintain: async () => {}, close: () => db.close() };
  }
  const { openEmbedded } = await import('./embedded.js');
  const embedded = await openEmbedded(dataDir);
  const db = new Database(embedded);
  const backupFile = join(dataDir, 'store-backup.json.gz');
  await prepared(db, async () => {
    const [{ empty }] = await db.query<{ empty: boolean }>(`select to_regclass('public.migrations') is null as empty`);
    await migrate(db);
    if (empty) await restoreBackup(db, backupFile);
  });
  return {
    db,
    pglite: embedded.pglite,
    async maintain() {
      await db.exec('vacuum');
      await writeBackup(db, backupFile);
    },
    close: () => writeBackup(db, backupFile).finally(() => db.close()),
  };
}
