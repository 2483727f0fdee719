/** What we mean to write to Jira, kept before it is sent. A ticket's first write creates it, and the rest are comments. */
import type { Database } from '../../store/database.js';
import type { Place } from '../../store/message.js';

export type Reason = 'asked' | 'rule' | 'digest';

export interface Write {
  /** Unique within its ticket, so that deciding the same thing twice writes it once. */
  key: string;
  body: string;
  /** One for each fingerprint that the write brings to the ticket. */
  labels: string[];
  /** Where to say how it went. */
  place?: Place;
}

export interface NextWrite {
  id: number;
  ticket: number;
  place: Place | null;
  due: number;
}

export interface TriedWrite extends Omit<Write, 'place'> {
  summary: string;
  issue: string | null;
  /** This one included. Any earlier one may have reached Jira. */
  attempts: number;
}

/** Decisions about tickets are made one at a time, by whichever bot, each on what the last one left. */
export function deciding<Result>(db: Database, decide: () => Promise<Result>): Promise<Result> {
  return db.transaction(async () => {
    await db.lock('tickets');
    return decide();
  });
}

export async function addTicket(
  db: Database,
  workspace: string,
  reason: Reason,
  summary: string,
  deploy: string | null,
  now: number,
): Promise<number> {
  const [{ id }] = await db.query<{ id: number }>(
    'insert into exception_tickets (workspace, reason, summary, deploy, created_at) values ($1, $2, $3, $4, $5) returning id',
    [workspace, reason, summary, deploy, now],
  );
  return id;
}

/** Also the groups' members, which then keep the ticket if they are split off. */
export async function assignTicket(db: Database, ticket: number, groups: number[]): Promise<void> {
  await db.query(
    'update exceptions set ticket = $1, held_at = null where coalesce(merged_into, id) = any($2) and ticket is null',
    [ticket, groups],
  );
}

export async function holdForDigest(db: Database, groups: number[], now: number): Promise<void> {
  await db.query('update exceptions set held_at = $2 where id = any($1) and held_at is null', [groups, now]);
}

export function ticketsSince(
  db: Database,
  workspace: string,
  time: number,
): Promise<{ id: number; reason: Reason; deploy: string | null; createdAt: number }[]> {
  return db.query(
    'select id, reason, deploy, created_at as "createdAt" from exception_tickets where workspace = $1 and created_at >= $2',
    [workspace, time],
  );
}

export async function addWrite(db: Database, ticket: number, { key, body, labels, place }: Write): Promise<void> {
  await db.query(
    'insert into ticket_writes (ticket, key, body, labels, place) values ($1, $2, $3, $4, $5) on conflict do nothing',
    [ticket, key, body.replaceAll('\0', ''), labels, place ? JSON.stringify(place) : null],
  );
}

/** Each ticket's oldest unfinished write, since a comment has to wait for its issue. */
export function nextWrites(db: Database, workspace: string): Promise<NextWrite[]> {
  return db.query(
    `select distinct on (ticket) writes.id, ticket, place, not_before as due
     from ticket_writes writes join exception_tickets tickets on tickets.id = ticket
     where workspace = $1 and not done order by ticket, writes.id`,
    [workspace],
  );
}

/** Notes a try before it is made, so that the next one waits even after a crash. Undefined while it is too soon. */
export function noteTry(db: Database, id: number, now: number, waitMs: number): Promise<TriedWrite | undefined> {
  return db.first(
    `update ticket_writes writes set attempts = attempts + 1, not_before = $2::float8 + $3::float8 * least(attempts + 1, 30)
     from exception_tickets tickets where tickets.id = ticket and writes.id = $1 and not done and not_before <= $2
     returning key, body, labels, attempts, summary, issue`,
    [id, now, waitMs],
  );
}

/** The text is dropped, since it quotes a sample whose incident may be removed. */
export async function finishWrite(db: Database, { id, ticket }: NextWrite, issue: string): Promise<void> {
  await db.query(`update ticket_writes set done = true, body = '' where id = $1`, [id]);
  await db.query('update exception_tickets set issue = $2, summary = $3 where id = $1', [ticket, issue, '']);
}

export async function hasHeldBefore(db: Database, workspace: string, time: number): Promise<boolean> {
  return (
    (await db.first('select from exceptions where workspace = $1 and held_at < $2', [workspace, time])) !== undefined
  );
}

/** Lets go of what a digest left out, such as a group that was muted while it waited. */
export async function releaseHeld(db: Database, workspace: string, time: number): Promise<void> {
  await db.query('update exceptions set held_at = null where workspace = $1 and held_at < $2', [workspace, time]);
}
