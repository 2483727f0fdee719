import { InputError } from '../common/input-error.js';
import type { Database } from './database.js';
import { importFolder } from './import-folder.js';

/** Each `migrations/NNN-name.ts`, which exports `sql`, that the store has not had yet, or `only` those named. */
export async function pendingMigrations(db: Database, only?: string[]): Promise<[name: string, { sql: string }][]> {
  const known = await importFolder<{ sql: string }>(new URL('./migrations/', import.meta.url));
  const isNew = await db.first(`select 1 where to_regclass('migrations') is null`);
  const applied = isNew ? [] : (await db.query<{ name: string }>('select name from migrations')).map((row) => row.name);
  const unknown = [...applied, ...(only ?? [])].find((name) => !known.has(name));
  if (unknown) {
    throw new InputError(`The store was written by a newer faultline (it has migration ${unknown}). Upgrade this one.`);
  }
  return [...known].filter(([name]) => !applied.includes(name) && only?.includes(name) !== false);
}

export async function migrate(db: Database, only?: string[]): Promise<void> {
  await db.transaction(async () => {
    // Two bots may start together.
    await db.lock('migrations');
    await db.exec('create table if not exists migrations (name text primary key)');
    for (const [name, { sql }] of await pendingMigrations(db, only)) {
      await db.exec(sql);
      await db.query('insert into migrations values ($1)', [name]);
    }
  });
}
