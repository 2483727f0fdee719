/** Rows name incidents and files by their full paths, so they are rewritten when the data folder turns up elsewhere. */
import { sep } from 'node:path';
import type { Database } from './database.js';

const PATHS = {
  replays: 'incident_dir',
  thread_links: 'incident_dir',
  incident_adders: 'incident_dir',
  exception_sources: 'name',
};
const JSON_WITH_PATHS = { replays: 'incident', tasks: 'input', outbox: 'message', outages: 'state' };

/** How a JSON string that is a path in this folder starts. */
const inJson = (folder: string): string => JSON.stringify(folder).slice(0, -1);

export function followDataFolder(db: Database, dataDir: string): Promise<void> {
  return db.transaction(async () => {
    await db.lock('data folder');
    const before = await db.first<{ path: string }>('delete from data_folder returning path');
    await db.query('insert into data_folder values ($1)', [dataDir]);
    if (!before || before.path === dataDir) return;
    const [from, to] = [before.path + sep, dataDir + sep];
    for (const [table, column] of Object.entries(PATHS)) {
      await db.query(
        `update ${table} set ${column} = $2 || substr(${column}, length($1) + 1) where starts_with(${column}, $1)`,
        [from, to],
      );
    }
    for (const [table, column] of Object.entries(JSON_WITH_PATHS)) {
      await db.query(`update ${table} set ${column} = replace(${column}::text, $1, $2)::json`, [
        inJson(from),
        inJson(to),
      ]);
    }
    // The catalogue's id of a folder.
    await db.query(
      `update thread_links set incident_id = left(encode(sha256(convert_to(incident_dir, 'UTF8')), 'hex'), 12)`,
    );
  });
}
