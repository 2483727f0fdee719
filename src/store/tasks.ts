import type { Database } from './database.js';
import type { Place } from './message.js';

/** Work that has been asked for and whose result has not been committed. The queue only carries copies of these. */
export interface TaskRow {
  id: string;
  name: string;
  lane: string;
  place: Place;
  input: unknown;
  due: number;
}

/** Gives how many of its channel's tasks in its lane are running or waiting for a worker. */
export async function insertTask(
  db: Database,
  { id, name, lane, place, input, due }: TaskRow,
  now: number,
): Promise<number> {
  const [{ backlog }] = await db.query<{ backlog: number }>(
    `insert into tasks (id, name, lane, place, input, due) values ($1, $2, $3, $4, $5, $6)
     returning (select count(*)::int from tasks where lane = $3 and place ->> 'channel' = $7 and due <= $8) as backlog`,
    [id, name, lane, JSON.stringify(place), JSON.stringify(input ?? null), due, place.channel, now],
  );
  return backlog;
}

export function tasksDueBy(db: Database, time: number): Promise<TaskRow[]> {
  return db.query('select * from tasks where due <= $1 order by due', [time]);
}

/** Only one caller gets the row, however many times the job ran. */
export function takeTask(db: Database, id: string): Promise<TaskRow | undefined> {
  return db.first('delete from tasks where id = $1 returning *', [id]);
}
