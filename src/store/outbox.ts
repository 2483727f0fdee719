import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import type { Database } from './database.js';
import type { Attachment, Message, Place } from './message.js';
import { turnIn } from './turns.js';

/** A row that is ready to go. It holds a message or one of a message's files. */
export interface Outgoing {
  seq: number;
  key: string;
  channel: string;
  threadTs: string | null;
  onlyFor: string | null;
  responseUrl: string | null;
  message: Message | { file: Attachment };
  version: number;
  /** Earlier tries. Any of them may have reached Slack. */
  attempts: number;
  fileId: string | null;
  createdAt: Date;
  foldable: boolean;
  waitedMs: number;
  /** Rows of this channel that have yet to go, this one included. */
  waitingInChannel: number;
}

/** A claim's count of attempts also tells it from any later claim on the same row. */
export type Claim = Pick<Outgoing, 'seq' | 'attempts'>;
const STILL_CLAIMED = 'seq = $1 and attempts = $2::int + 1';

export interface Edit extends Claim {
  channel: string;
  ts: string;
  message: Message;
  version: number;
}

/** A sender that dies holds its row for this long. */
export const LEASE_MS = 9000;
/** Allows for our clock and Slack's disagreeing. */
export const CLOCK_SKEW_MS = 10 * 60_000;

const fromNow = (milliseconds: string): string => `now() + ${milliseconds} * interval '1 millisecond'`;
const CLAIM = `not_before = ${fromNow(String(LEASE_MS))}, attempts = attempts + 1`;

/**
 * What we mean to say in Slack, written in the same transaction as the change that it reports.
 *
 * A row is `waiting`, then `sent` or `failed`. Rows of one thread go in the order of their sequence numbers. An edit
 * overwrites the row and raises its version, so edits that Slack had no time for collapse into the newest.
 * `not_before` is both a sender's lease and the time of the next try. Emits `post` or `edit` when there is something to send.
 */
export class Outbox extends EventEmitter<{ post: []; edit: [urgent: boolean] }> {
  constructor(private readonly db: Database) {
    super();
  }

  /** Returns the message's key. A key that was used before posts nothing. */
  async post(place: Place, { files = [], foldable, ...message }: Message, key: string = randomUUID()): Promise<string> {
    await this.db.transaction(async () => {
      await this.insert(place, message, key, foldable);
      const thread = place.threadTs || place.under ? place : { ...place, under: key };
      for (const [index, file] of files.entries()) await this.insert(thread, { file }, `${key}-file-${index}`);
      this.db.afterCommit(() => this.emit('post'));
    });
    return key;
  }

  /** Shares a file with no message of its own. */
  async postFile(place: Place, file: Attachment, key: string): Promise<void> {
    await this.insert(place, { file }, key);
    this.db.afterCommit(() => this.emit('post'));
  }

  /** Slack's id for a file that has been shared. */
  async fileIdOf(key: string): Promise<string | undefined> {
    return (
      (await this.db.first<{ id: string | null }>('select file_id as id from outbox where key = $1', [key]))?.id ??
      undefined
    );
  }

  private async insert(place: Place, message: Outgoing['message'], key: string, foldable = false): Promise<void> {
    const { workspace, channel, threadTs, under, onlyFor, responseUrl } = place;
    await this.db.query(
      `insert into outbox (key, workspace, channel, thread_ts, under, only_for, response_url, message, foldable)
       values ($1, $2, $3, $4, $5, $6, $7, $8, $9) on conflict (key) do nothing`,
      [key, workspace, channel, threadTs, under, onlyFor, responseUrl, JSON.stringify(message), foldable],
    );
  }

  /** Slack cannot add a picture in an edit. An `urgent` edit answers a click, so it goes ahead of progress. */
  async edit(key: string, message: Omit<Message, 'picture' | 'files'>, urgent = false): Promise<void> {
    await this.db.query(
      `update outbox set message = $2::text::json, version = version + 1, urgent = urgent or $3
       where key = $1 and message::text <> $2::text`,
      [key, JSON.stringify(message), urgent],
    );
    this.db.afterCommit(() => this.emit('edit', urgent));
  }

  async status(key: string): Promise<{ state: 'waiting' | 'sent' | 'failed'; ts: string | null } | undefined> {
    return this.db.first('select state, ts from outbox where key = $1', [key]);
  }

  /**
   * Slack shows a message before we have its `ts`, and for some seconds before if its reply was lost. So a `ts` that we
   * do not know may be ours for as long as a try at one of the channel's own messages has had no answer.
   */
  async mayBeUnrecorded({ workspace, channel }: Place, ts: string): Promise<boolean> {
    const inDoubt = await this.db.first(
      `select 1 from outbox where workspace = $1 and channel = $2 and state = 'waiting' and attempts > 0
         and thread_ts is null and under is null and only_for is null and created_at < to_timestamp($4)
         and not exists (select from outbox where channel = $2 and ts = $3) limit 1`,
      [workspace, channel, ts, (Number(ts) || 0) + CLOCK_SKEW_MS / 1000],
    );
    return inDoubt !== undefined;
  }

  /** Leases the first waiting row of each thread. Channels take turns, each until it has `perChannel` being posted. */
  claimPosts(workspace: string, most: number, perChannel = most, posting: string[] = []): Promise<Outgoing[]> {
    return this.db.query(
      `with heads as (
         select distinct on (o.channel, coalesce(o.thread_ts, parent.ts, o.under), o.only_for)
           o.seq, o.channel, o.only_for, o.under, o.not_before, coalesce(o.thread_ts, parent.ts) as thread_ts,
           count(*) over (partition by o.channel)::int as waiting
         from outbox o left join outbox parent on parent.key = o.under
         where o.workspace = $1 and o.state = 'waiting'
         order by o.channel, coalesce(o.thread_ts, parent.ts, o.under), o.only_for, o.seq
       ), turns as (
         select seq, thread_ts, waiting, case when only_for is not null then 0 else
           ${turnIn('channel, only_for', 'seq')} + cardinality(array_positions($4::text[], channel))
         end as turn
         from heads where not_before <= now() and (under is null or thread_ts is not null)
       ), ready as (select * from turns where turn <= $3 order by turn, seq limit $2)
       update outbox o set ${CLAIM}
       from ready where o.seq = ready.seq and o.state = 'waiting' and o.not_before <= now()
       returning o.seq, key, channel, ready.thread_ts as "threadTs", only_for as "onlyFor", message, version, foldable,
         response_url as "responseUrl", attempts - 1 as attempts, file_id as "fileId", created_at as "createdAt",
         extract(epoch from now() - created_at)::float8 * 1000 as "waitedMs", waiting as "waitingInChannel"`,
      [workspace, most, perChannel, posting],
    );
  }

  /** Extends a claim, or puts off the next try. False if the claim ran out and another sender has made one since. */
  async keep({ seq, attempts }: Claim, milliseconds: number): Promise<boolean> {
    const statement = `update outbox set not_before = ${fromNow('$3')} where ${STILL_CLAIMED} returning seq`;
    return (await this.db.first(statement, [seq, attempts, milliseconds])) !== undefined;
  }

  /** Puts off a row whose try is known to have posted nothing, and so does not count. */
  async putBack({ seq, attempts }: Claim, milliseconds: number): Promise<void> {
    const statement = `update outbox set not_before = ${fromNow('$3')}, attempts = $2 where ${STILL_CLAIMED}`;
    await this.db.query(statement, [seq, attempts, milliseconds]);
  }

  /** The rows that follow this one in its thread, up to the first that must go by itself. */
  foldableAfter({ seq, channel, threadTs }: Outgoing): Promise<{ seq: number; message: Message }[]> {
    return this.db.query(
      `select seq, message from (
         select o.seq, o.message, bool_and(o.foldable) over (order by o.seq) as unbroken
         from outbox o left join outbox parent on parent.key = o.under
         where o.state = 'waiting' and o.seq > $1 and o.channel = $2 and o.only_for is null
           and coalesce(o.thread_ts, parent.ts) = $3
       ) following where unbroken order by seq`,
      [seq, channel, threadTs],
    );
  }

  /** Makes a claimed row say `message`, and removes the rows that this takes the place of. */
  fold({ seq, attempts }: Claim, message: Message, absorbed: number[]): Promise<boolean> {
    return this.db.transaction(async () => {
      const statement = `update outbox set message = $3, foldable = false where ${STILL_CLAIMED} returning seq`;
      if (!(await this.db.first(statement, [seq, attempts, JSON.stringify(message)]))) return false;
      await this.db.query('delete from outbox where seq = any($1)', [absorbed]);
      return true;
    });
  }

  /** Leases the messages that have waited longest for their edits. */
  claimEdits(workspace: string, most: number): Promise<Edit[]> {
    return this.db.query(
      `update outbox set ${CLAIM}, urgent = false
       where seq = any(array(
         select seq from outbox where workspace = $1 and state = 'sent' and shown_version < version and not_before <= now()
         order by urgent desc, not_before limit $2 for update skip locked
       )) returning seq, attempts - 1 as attempts, channel, ts, message, version`,
      [workspace, most],
    );
  }

  /** Only for a process that knows that it is the only sender. */
  async releaseLeases(): Promise<void> {
    await this.db.query('update outbox set not_before = now() where not_before > now()');
  }

  async noteFile(seq: number, fileId: string): Promise<void> {
    await this.db.query('update outbox set file_id = $2 where seq = $1', [seq, fileId]);
  }

  /** Also ends the claim, so that a renewal which is on its way does not hold up the next edit. */
  async markShown(seq: number, ts: string | null, version: number): Promise<void> {
    const row = await this.db.first<{ isStale: boolean; urgent: boolean }>(
      `update outbox set state = 'sent', ts = $2, shown_version = $3, not_before = now(), response_url = null,
         attempts = attempts + 1
       where seq = $1 returning version > $3 as "isStale", urgent`,
      [seq, ts, version],
    );
    if (row?.isStale) this.emit('edit', row.urgent);
  }

  /** Gives up on a row, on the replies that were to go under it, and on the replay whose root message it is. */
  markFailed(key: string): Promise<void> {
    return this.db.transaction(async () => {
      await this.db.query(`update replays set status = 'failed', generation = generation + 1 where id = $1`, [key]);
      await this.db.query(`update outbox set state = 'failed', response_url = null where $1 in (key, under)`, [key]);
    });
  }

  /** Nobody can watch them, and they would keep others from their turn. */
  async endReplaysIn(workspace: string, channel: string): Promise<void> {
    await this.db.query(
      `update replays set status = 'failed', generation = generation + 1
       where workspace = $1 and channel = $2 and status in ('playing', 'paused')`,
      [workspace, channel],
    );
  }

  /** The files of the messages that have yet to go. */
  async waitingFiles(): Promise<string[]> {
    const rows = await this.db.query<Pick<Outgoing, 'message'>>(`select message from outbox where state = 'waiting'`);
    return rows.flatMap(({ message }) => ('file' in message ? message.file : message.picture)?.path ?? []);
  }

  /** Drops old rows, apart from what has yet to go and the root messages that may still be replied to. */
  async prune(olderThanMs: number): Promise<void> {
    await this.db.query(
      `delete from outbox where created_at < ${fromNow('$1')} and state <> 'waiting'
         and key not in (select id from replays union all select under from outbox where state = 'waiting' and under is not null)
         and not exists (select from outages where key = 'outage-' || outages.id || '-' || channel)`,
      [-olderThanMs],
    );
  }
}
