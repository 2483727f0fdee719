import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import writeFileAtomic from 'write-file-atomic';
import { InputError } from '../engine/input-error.js';
import type { Database } from './database.js';

/** PGlite never syncs to disk, so a power cut may damage it. A backup is a synced file of every table's rows. */
interface Backup {
  format: number;
  /** Each table's rows, as the text of a JSON array. */
  tables: Record<string, string>;
}

const FORMAT = 1;

async function tableNames(db: Database): Promise<string[]> {
  const tables = await db.query<{ name: string }>(
    `select quote_ident(tablename) as name from pg_tables where schemaname = 'public' and tablename <> 'migrations'`,
  );
  return tables.map((table) => table.name);
}

export async function writeBackup(db: Database, file: string): Promise<void> {
  const backup: Backup = { format: FORMAT, tables: {} };
  await db.transaction(async () => {
    for (const name of await tableNames(db)) {
      // A row's own text form reads back exactly, whatever its columns' types.
      const [{ rows }] = await db.query<{ rows: string }>(
        `select coalesce(json_agg(whole::text), '[]')::text as rows from public.${name} whole`,
      );
      backup.tables[name] = rows;
    }
  });
  await writeFileAtomic(file, await promisify(gzip)(JSON.stringify(backup)));
}

async function readBackup(file: string): Promise<Backup> {
  let backup: Backup;
  try {
    backup = JSON.parse((await promisify(gunzip)(await readFile(file))).toString());
  } catch {
    throw new InputError(`The backup ${file} is damaged. Move it away to start with an empty store.`);
  }
  if (backup.format > FORMAT) throw new InputError(`The backup ${file} was written by a newer faultline.`);
  return backup;
}

/** Fills an empty, migrated store from the backup, if there is one. */
export async function restoreBackup(db: Database, file: string): Promise<void> {
  if (!existsSync(file)) return;
  const { tables } = await readBackup(file);
  await db.transaction(async () => {
    // Foreign keys go unchecked, so the order of the tables does not matter.
    await db.exec('set local session_replication_role = replica');
    for (const name of await tableNames(db)) {
      await db.query(
        `insert into public.${name} overriding system value
         select (whole::public.${name}).* from json_array_elements_text($1::json) whole`,
        [tables[name] ?? '[]'],
      );
    }
    const counters = await db.query<{ statement: string }>(
      `select format('select setval(%L, max(%I)) from public.%I', counter, column_name, table_name) as statement
       from information_schema.columns, pg_get_serial_sequence(format('%I.%I', table_schema, table_name), column_name) counter
       where table_schema = 'public' and counter is not null`,
    );
    for (const { statement } of counters) await db.exec(statement);
  });
}
