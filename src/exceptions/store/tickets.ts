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

export interface LeasedWrite extends Write {
  id: number;
  ticket: number;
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

/** Takes the oldest write that is due and whose ticket has no earlier one waiting, and keeps others off it for a while. */
export function leaseWrite(
  db: Database,
  workspace: string,
  now: number,
  leaseMs: number,
): Promise<LeasedWrite | undefined> {
  return db.first(
    `update ticket_writes set attempts = attempts + 1, not_before = $2::float8 + $3::float8 * least(attempts + 1, 30)
     from exception_tickets tickets
     where tickets.id = ticket and not_before <= $2 and ticket_writes.id = (
       select writes.id from ticket_writes writes join exception_tickets on exception_tickets.id = writes.ticket
       where workspace = $1 and not done and not_before <= $2
         and not exists (select from ticket_writes where ticket = writes.ticket and id < writes.id and not done)
       order by writes.id limit 1
     )
     returning ticket_writes.id, ticket, key, body, labels, place, attempts, summary, issue`,
    [workspace, now, leaseMs],
  );
}

/** The text is dropped, since it quotes a sample whose incident may be removed. */
export async function finishWrite(db: Database, { id, ticket }: LeasedWrite, issue: string): Promise<void> {
  await db.query(`update ticket_writes set done = true, body = '' where id = $1`, [id]);
  await db.query('update exception_tickets set issue = $2 where id = $1', [ticket, issue]);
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
