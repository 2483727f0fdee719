/** Which channels hold a weekly game, and when. The queue's schedulers are made from these rows. */
import type { Database } from './database.js';

/** A channel's weekly game. */
export interface Drill {
  workspace: string;
  channel: string;
  host: string;
  /** 0 is Sunday. */
  weekday: number;
  minuteOfDay: number;
  zone: string;
}

export function drillsOf(db: Database, workspace: string): Promise<Drill[]> {
  return db.query(
    'select workspace, channel, host, weekday, minute_of_day as "minuteOfDay", zone from drills where workspace = $1',
    [workspace],
  );
}

export async function saveDrill(db: Database, drill: Drill): Promise<void> {
  await db.query(
    `insert into drills (workspace, channel, host, weekday, minute_of_day, zone) values ($1, $2, $3, $4, $5, $6)
     on conflict (workspace, channel) do update set host = $3, weekday = $4, minute_of_day = $5, zone = $6`,
    [drill.workspace, drill.channel, drill.host, drill.weekday, drill.minuteOfDay, drill.zone],
  );
}

export async function deleteDrill(db: Database, workspace: string, channel: string): Promise<void> {
  await db.query('delete from drills where workspace = $1 and channel = $2', [workspace, channel]);
}
