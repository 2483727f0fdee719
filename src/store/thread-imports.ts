/** What each thread has been given to import so far, so that mending one file or adding one flag keeps the rest. */
import type { Database } from './database.js';
import type { Place } from './message.js';

export interface SharedFile {
  id: string;
  name: string;
  size: number;
  url: string;
}

export interface ImportDraft {
  files: SharedFile[];
  flags: [name: string, value?: string][];
  /** The ids of every file that has been offered, also of those that were replaced or left out. */
  seen: string[];
  /** The ids of the files that stopped the last try, and that no flag would mend. */
  damaged: string[];
}

/** Inside a transaction, nobody else can change it until that ends. */
export async function importDraftOf(db: Database, { workspace, channel, threadTs }: Place): Promise<ImportDraft> {
  const row = await db.first<{ draft: ImportDraft }>(
    'select draft from thread_imports where workspace = $1 and channel = $2 and thread_ts = $3 for update',
    [workspace, channel, threadTs],
  );
  return row?.draft ?? { files: [], flags: [], seen: [], damaged: [] };
}

export async function saveImportDraft(
  db: Database,
  { workspace, channel, threadTs }: Place,
  draft: ImportDraft,
): Promise<void> {
  await db.query(
    `insert into thread_imports values ($1, $2, $3, $4::text::json)
     on conflict (workspace, channel, thread_ts) do update set draft = excluded.draft`,
    [workspace, channel, threadTs, JSON.stringify(draft)],
  );
}
