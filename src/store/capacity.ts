/** Which replays play and which wait. One that waits has the status `playing`, and a place in the queue. */
import type { Database } from './database.js';
import { turnBehind } from './turns.js';

/** Until the transaction ends, nobody else can take one of these. Lock the replay first. */
export async function freeSeats(db: Database, workspace: string, capacity: number): Promise<number> {
  await db.lock('capacity');
  const [{ playing }] = await db.query<{ playing: number }>(
    `select count(*)::int as playing from replays where workspace = $1 and status = 'playing' and queue_place is null`,
    [workspace],
  );
  return capacity - playing;
}

/** Those of its channel that play count as ahead of it. The turn is stored, so that a place in the queue only improves. */
export async function joinQueue(db: Database, id: string): Promise<void> {
  const line = `replays where workspace = joining.workspace and channel = joining.channel and status = 'playing' and id <> $1`;
  await db.query(
    `update replays joining set queue_place = 0,
       queue_turn = greatest(${turnBehind(line)}, (select 1 + max(queue_turn) from ${line} and queue_place is not null))
     where id = $1`,
    [id],
  );
}

/** In the order in which they will start. */
export function waitingReplays(db: Database, workspace: string): Promise<{ id: string; shownPlace: number }[]> {
  return db.query(
    `select id, queue_place as "shownPlace" from replays
     where workspace = $1 and status = 'playing' and queue_place is not null order by queue_turn, created_at`,
    [workspace],
  );
}
