/** The ids of what has taken effect, so that a second copy of a request or a drill does nothing. */
import type { Database } from './database.js';

/** True the first time that an id is offered. Slack may send an event again for up to a day. */
export async function markSeen(db: Database, id: string): Promise<boolean> {
  return (
    (await db.query('insert into seen_events (id) values ($1) on conflict do nothing returning id', [id])).length > 0
  );
}

export async function wasSeen(db: Database, id: string): Promise<boolean> {
  return (await db.first('select id from seen_events where id = $1', [id])) !== undefined;
}

export async function pruneSeenEvents(db: Database): Promise<void> {
  await db.query(`delete from seen_events where seen_at < now() - interval '2 days'`);
}
