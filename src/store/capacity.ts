/** Which replays play and which wait. One that waits has the status `playing`, and a place in the queue. */
import type { Database } from './database.js';

/** Until the transaction ends, nobody else can take one of these. Lock the replay first. */
export async function freeSeats(db: Database, workspace: string, capacity: number): Promise<number> {
  await db.lock('capacity');
  const [{ playing }] = await db.query<{ playing: number }>(
    `select count(*)::int as playing from replays where workspace = $1 and status = 'playing' and queue_place is null`,
    [workspace],
  );
  return capacity - playing;
}

/** Channels take turns: a channel's second replay, counting those that play, goes after any other channel's first. */
export async function joinQueue(db: Database, id: string): Promise<void> {
  await db.query(
    `update replays joining set queue_place = 0, queue_turn = (
       select 1 + greatest(count(*), max(queue_turn) filter (where queue_place is not null)) from replays
       where workspace = joining.workspace and channel = joining.channel and status = 'playing' and id <> $1
     ) where id = $1`,
    [id],
  );
}

/** In the order in which they will start. */
export function waitingReplays(db: Database, workspace: string): Promise<{ id: string; toldPlace: number }[]> {
  return db.query(
    `select id, queue_place as "toldPlace" from replays
     where workspace = $1 and status = 'playing' and queue_place is not null order by queue_turn, created_at`,
    [workspace],
  );
}
