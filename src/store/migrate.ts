/** Brings a store's tables up to date, and refuses one that a newer faultline has written. */
import { InputError } from '../common/input-error.js';
import type { Database } from './database.js';

/** In the order in which they run. A store records their names, so one that is released is never edited or renamed. */
const MIGRATIONS: Record<string, () => Promise<{ sql: string }>> = {
  '001-delivery': () => import('./migrations/001-delivery.js'),
  '002-replays': () => import('./migrations/002-replays.js'),
  '003-games': () => import('./migrations/003-games.js'),
  '010-summaries': () => import('./migrations/010-summaries.js'),
  '030-exceptions': () => import('./migrations/030-exceptions.js'),
  '040-watching': () => import('./migrations/040-watching.js'),
  '050-sharing': () => import('./migrations/050-sharing.js'),
  '060-adders': () => import('./migrations/060-adders.js'),
  '070-requests': () => import('./migrations/070-requests.js'),
  '071-data-folder': () => import('./migrations/071-data-folder.js'),
  '080-exception-sources': () => import('./migrations/080-exception-sources.js'),
  '090-summary-drafts': () => import('./migrations/090-summary-drafts.js'),
  '091-fair-games': () => import('./migrations/091-fair-games.js'),
  '100-outages-side-by-side': () => import('./migrations/100-outages-side-by-side.js'),
  '110-precedents': () => import('./migrations/110-precedents.js'),
};

/** The names of the migrations that the store has not had yet, or of `only` some of them. */
export async function pendingMigrations(db: Database, only?: string[]): Promise<string[]> {
  const known = Object.keys(MIGRATIONS);
  const isNew = await db.first(`select 1 where to_regclass('migrations') is null`);
  const applied = isNew ? [] : (await db.query<{ name: string }>('select name from migrations')).map((row) => row.name);
  const unknown = [...applied, ...(only ?? [])].find((name) => !known.includes(name));
  if (unknown) {
    throw new InputError(`The store was written by a newer faultline (it has migration ${unknown}). Upgrade this one.`);
  }
  return known.filter((name) => !applied.includes(name) && only?.includes(name) !== false);
}

export async function migrate(db: Database, only?: string[]): Promise<void> {
  await db.transaction(async () => {
    // Two bots may start together.
    await db.lock('migrations');
    await db.exec('create table if not exists migrations (name text primary key)');
    for (const name of await pendingMigrations(db, only)) {
      await db.exec((await MIGRATIONS[name]()).sql);
      await db.query('insert into migrations values ($1)', [name]);
    }
  });
}
