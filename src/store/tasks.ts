/** The rows behind the queue. `jobs/dispatcher.ts` says why a task is a row before it is a job. */
import type { Database } from './database.js';
import type { Place } from './message.js';
import { turnBehind, turnIn } from './turns.js';

const CHANNEL = `place ->> 'channel'`;

/** Work that has been asked for and whose result has not been committed. The queue only carries copies of these. */
export interface TaskRow {
  id: string;
  name: string;
  lane: string;
  place: Place;
  input: unknown;
  due: number;
}

/** Gives its turn, behind those of its channel's tasks in its lane that are running or waiting for a worker. */
export async function insertTask(
  db: Database,
  { id, name, lane, place, input, due }: TaskRow,
  now: number,
): Promise<number> {
  const [{ turn }] = await db.query<{ turn: number }>(
    `insert into tasks (id, name, lane, place, input, due) values ($1, $2, $3, $4, $5, $6)
     returning ${turnBehind(`tasks where lane = $3 and ${CHANNEL} = $7 and due <= $8`)} as turn`,
    [id, name, lane, JSON.stringify(place), JSON.stringify(input ?? null), due, place.channel, now],
  );
  return turn;
}

export function tasksDueBy(db: Database, time: number): Promise<(TaskRow & { turn: number })[]> {
  const turn = turnIn(`lane, ${CHANNEL}`, 'due');
  return db.query(`select *, ${turn} as turn from tasks where due <= $1 order by due`, [time]);
}

/** Those of one kind in a workspace. Hold a lock while asking, if what is added next depends on the answer. */
export function unfinishedTasks(db: Database, workspace: string, name: string): Promise<TaskRow[]> {
  return db.query(`select * from tasks where name = $1 and place ->> 'workspace' = $2`, [name, workspace]);
}

/** Only one caller gets the row, however many times the job ran. */
export function takeTask(db: Database, id: string): Promise<TaskRow | undefined> {
  return db.first('delete from tasks where id = $1 returning *', [id]);
}

/** The folders of incidents that have been asked for and may not exist yet. */
export async function dirsBeingMade(db: Database): Promise<string[]> {
  const tasks = await db.query<{ input: { dir: string } }>(
    `select input from tasks where name in ('import', 'capture', 'recording')`,
  );
  return tasks.map(({ input }) => input.dir);
}
