/** Opens the store. It is the same SQL on one machine as on many, so nothing else needs to know which it is. */
import { join } from 'node:path';
import { BACKUP_NAME, readBackup, writeBackup } from './backup.js';
import { fillFrom } from './copy.js';
import { Database } from './database.js';
import { migrate } from './migrate.js';
import type { Pglite } from './pglite.js';

/** BullMQ's are there only when the queue is embedded too. */
const BUSY_TABLES = ['tasks', 'replays', 'outbox', 'bullmq.job', 'bullmq.event'];
/** Fewer leave too little behind to be worth a vacuum. */
const WRITES_BETWEEN_VACUUMS = 50;

export interface Store {
  db: Database;
  /** Set when the store is embedded, which also means that no other process shares it. */
  pglite: Pglite | null;
  /** PGlite has no autovacuum. Without this, every replay step slows the next, and is planned as if for empty tables. */
  tidyBusyTables(): Promise<void>;
  /** Does for PGlite what a server does for itself: vacuums, and leaves a synced copy on disk. */
  maintain(): Promise<void>;
  close(): Promise<void>;
}

export interface StoreOptions {
  dataDir: string;
  databaseUrl?: string;
  /** PostgreSQL has dropped a connection, which passes. Or the embedded store has lost its lock, and is closed for good. */
  onError(error: Error): void;
}

async function prepared(db: Database, prepare: () => Promise<void>, close = () => db.close()): Promise<void> {
  try {
    await db.transaction(prepare);
  } catch (error) {
    await close();
    throw error;
  }
}

/** Opens PostgreSQL if there is a URL, and otherwise PGlite in the data folder, and brings it up to date. */
export async function openStore({ dataDir, databaseUrl, onError }: StoreOptions): Promise<Store> {
  if (databaseUrl) {
    const { openPostgres } = await import('./postgres.js');
    const db = new Database(await openPostgres(databaseUrl, onError));
    await prepared(db, () => migrate(db));
    return { db, pglite: null, tidyBusyTables: async () => {}, maintain: async () => {}, close: () => db.close() };
  }
  const { openEmbedded } = await import('./embedded.js');
  const { pglite, unlock } = await openEmbedded(dataDir, onError);
  const db = new Database(pglite);
  const close = (): Promise<void> => db.close().finally(unlock);
  const backupFile = join(dataDir, BACKUP_NAME);
  const prepare = async (): Promise<void> => {
    const [{ empty }] = await db.query<{ empty: boolean }>(`select to_regclass('public.migrations') is null as empty`);
    const backup = empty ? await readBackup(backupFile) : null;
    await (backup ? fillFrom(db, backup) : migrate(db));
  };
  await prepared(db, prepare, close);
  let vacuumedAt = 0;
  return {
    db,
    pglite,
    async tidyBusyTables() {
      const [{ writes }] = await db.query<{ writes: number }>(
        'select pg_snapshot_xmax(pg_current_snapshot())::text::float8 as writes',
      );
      if (writes - vacuumedAt < WRITES_BETWEEN_VACUUMS) return;
      vacuumedAt = writes;
      const present = 'select name from unnest($1::text[]) name where to_regclass(name) is not null';
      for (const { name } of await db.query<{ name: string }>(present, [BUSY_TABLES]))
        await db.exec(`vacuum analyze ${name}`);
    },
    async maintain() {
      await db.exec('vacuum analyze');
      await writeBackup(db, backupFile);
    },
    close: async () => (pglite.isClosed ? undefined : writeBackup(db, backupFile).finally(close)),
  };
}
