import type { Database } from './database.js';
import type { Replay } from './replays.js';

/** The replay or game that this channel started last. */
export function latestReplay(
  db: Database,
  { workspace, channel }: Pick<Replay, 'workspace' | 'channel'>,
): Promise<Pick<Replay, 'incident' | 'cursor'> | undefined> {
  return db.first(
    `select incident, cursor from replays where workspace = $1 and channel = $2 and status <> 'failed'
     order by created_at desc limit 1`,
    [workspace, channel],
  );
}
