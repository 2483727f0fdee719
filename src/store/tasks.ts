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

export async function insertTask(db: Database, { id, name, lane, place, input, due }: TaskRow): Promise<void> {
  await db.query('insert into tasks (id, name, lane, place, input, due) values ($1, $2, $3, $4, $5, $6)', [
    id,
    name,
    lane,
    JSON.stringify(place),
    JSON.stringify(input ?? null),
    due,
  ]);
}

/** How many of a channel's tasks in this lane are running or waiting for a worker. */
export async function backlogOf(db: Database, { lane, place }: TaskRow, now: number): Promise<number> {
  const [{ count }] = await db.query<{ count: number }>(
    `select count(*)::int from tasks where lane = $1 and place ->> 'channel' = $2 and due <= $3`,
    [lane, place.channel, now],
  );
  return count;
}

export function tasksDueBy(db: Database, time: number): Promise<TaskRow[]> {
  return db.query('select * from tasks where due <= $1 order by due', [time]);
}

/** Only one caller gets the row, however many times the job ran. */
export function takeTask(db: Database, id: string): Promise<TaskRow | undefined> {
  return db.first('delete from tasks where id = $1 returning *', [id]);
}
