/** Which channels and people have been shown what an incident's answer is, or what the engine makes of it. */
import type { Database } from './database.js';

/** `audience` is a channel's id or a person's. */
export async function noteShown(db: Database, workspace: string, audience: string, fingerprint: string): Promise<void> {
  await db.query(
    `insert into answers_shown (workspace, audience, fingerprint) values ($1, $2, $3)
     on conflict (workspace, audience, fingerprint) do update set shown_at = now()`,
    [workspace, audience, fingerprint],
  );
}

export async function fingerprintsShownTo(db: Database, workspace: string, audience: string): Promise<string[]> {
  const rows = await db.query<{ fingerprint: string }>(
    'select fingerprint from answers_shown where workspace = $1 and audience = $2',
    [workspace, audience],
  );
  return rows.map(({ fingerprint }) => fingerprint);
}

/** Those who have been shown the incident since a game on it began. */
export async function shownDuring(db: Database, replay: string, fingerprint: string): Promise<string[]> {
  const rows = await db.query<{ audience: string }>(
    `select audience from answers_shown a join replays r on r.workspace = a.workspace
     where r.id = $1 and fingerprint = $2 and shown_at >= r.created_at`,
    [replay, fingerprint],
  );
  return rows.map(({ audience }) => audience);
}
