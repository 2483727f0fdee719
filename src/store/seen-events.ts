/** The ids of what has taken effect, so that a second copy of a request or a drill does nothing. */
import { DAY_MS } from '../common/time-units.js';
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

/** Nobody reads an answer and asks for the same again within this time. */
export const DOUBLE_CLICK_MS = 1000;

/**
 * Notes a person's click, and says whether it only repeats their last: it is on the same thing, and was made before
 * the last one's effect could be seen. `who` and `what` are hashes.
 */
export async function isDoubleClick(
  db: Database,
  { who, what, request, at }: { who: string; what: string; request: string; at: number },
): Promise<boolean> {
  const noted = await db.first(
    `insert into last_clicks as last values ($1, $2, $3, $4)
     on conflict (who) do update set what = $2, request = $3, handled_at = $4
     where last.what <> $2 or last.request = $3 or last.handled_at < $5 returning 1`,
    [who, what, request, Date.now(), at - DOUBLE_CLICK_MS],
  );
  return noted === undefined;
}

export async function pruneSeenEvents(db: Database): Promise<void> {
  await db.query('delete from last_clicks where handled_at < $1', [Date.now() - DAY_MS]);
  await db.query(`delete from seen_events where seen_at < now() - interval '2 days'`);
}
