/** Threads being read for a summary. Slack may allow one page a minute, so the work is kept between pages. */
import type { Database } from './database.js';
import type { Place } from './message.js';

/** A message with its text still in Slack's markup. */
export interface ReadMessage {
  ts: string;
  /** A person's id, or else an app's name. */
  user?: string;
  app?: string;
  text: string;
}

export interface Reading {
  place: Place & { threadTs: string };
  startedAt: number;
  /** Slack's cursor for the next page: empty before the first, and null after the last that will be read. */
  cursor: string | null;
  complete: boolean;
  messages: ReadMessage[];
  /** By user id. */
  names: Record<string, string>;
  /** The permalink of the thread's first message. */
  url?: string | null;
  /** Tries in a row that failed. */
  failures: number;
}

const THREAD = 'workspace = $1 and channel = $2 and thread_ts = $3';

function keyOf({ place }: Reading): string[] {
  return [place.workspace, place.channel, place.threadTs];
}

/** False if the thread is being read already. */
export async function startReading(db: Database, place: Reading['place']): Promise<boolean> {
  const reading = { place, startedAt: Date.now(), cursor: '', complete: false, messages: [], names: {}, failures: 0 };
  const added = await db.query(
    'insert into thread_readings values ($1, $2, $3, $4, 0) on conflict do nothing returning 1',
    [...keyOf(reading), JSON.stringify(reading)],
  );
  return added.length > 0;
}

/** Leases the reading that has waited longest. */
export async function claimReading(db: Database, workspace: string, leaseMs: number): Promise<Reading | undefined> {
  const row = await db.first<{ progress: Reading }>(
    `update thread_readings set not_before = $3
     where not_before <= $2 and (workspace, channel, thread_ts) = (
       select workspace, channel, thread_ts from thread_readings
       where workspace = $1 and not_before <= $2 order by not_before limit 1
     ) returning progress`,
    [workspace, Date.now(), Date.now() + leaseMs],
  );
  return row?.progress;
}

export async function saveReading(db: Database, reading: Reading, waitMs: number): Promise<void> {
  await db.query(`update thread_readings set progress = $4, not_before = $5 where ${THREAD}`, [
    ...keyOf(reading),
    JSON.stringify(reading),
    Date.now() + waitMs,
  ]);
}

/** True for only one caller. */
export async function endReading(db: Database, reading: Reading): Promise<boolean> {
  return (await db.query(`delete from thread_readings where ${THREAD} returning 1`, keyOf(reading))).length > 0;
}
