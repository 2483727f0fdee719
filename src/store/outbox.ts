import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import type { Database } from './database.js';
import type { Attachment, Message, Place } from './message.js';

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
}

export interface Edit {
  seq: number;
  channel: string;
  ts: string;
  message: Message;
  version: number;
}

/** A sender that dies holds its row for this long. */
export const LEASE_MS = 9000;

const fromNow = (milliseconds: string): string => `now() + ${milliseconds} * interval '1 millisecond'`;

/**
 * What we mean to say in Slack, written in the same transaction as the change that it reports.
 *
 * A row is `waiting`, then `sent` or `failed`. Rows of one thread go in the order of their sequence numbers. An edit
 * overwrites the row and raises its version, so edits that Slack had no time for collapse into the newest.
 * `not_before` is both a sender's lease and the time of the next try. Emits `change` when there is something to send.
 */
export class Outbox extends EventEmitter<{ change: [] }> {
  constructor(private readonly db: Database) {
    super();
  }

  /** Returns the message's key. A key that was used before posts nothing. */
  async post(place: Place, { files = [], ...message }: Message, key: string = randomUUID()): Promise<string> {
    await this.db.transaction(async () => {
      await this.insert(place, message, key);
      const thread = place.threadTs || place.under ? place : { ...place, under: key };
      for (const [index, file] of files.entries()) await this.insert(thread, { file }, `${key}-file-${index}`);
      this.db.afterCommit(() => this.emit('change'));
    });
    return key;
  }

  private async insert(place: Place, message: Outgoing['message'], key: string): Promise<void> {
    const { workspace, channel, threadTs, under, onlyFor, responseUrl } = place;
    await this.db.query(
      `insert into outbox (key, workspace, channel, thread_ts, under, only_for, response_url, message)
       values ($1, $2, $3, $4, $5, $6, $7, $8) on conflict (key) do nothing`,
      [key, workspace, channel, threadTs, under, onlyFor, responseUrl, JSON.stringify(message)],
    );
  }

  /** Slack cannot add a picture in an edit. An `urgent` edit answers a click, so it goes ahead of progress. */
  async edit(key: string, message: Omit<Message, 'picture' | 'files'>, urgent = false): Promise<void> {
    await this.db.query(
      `update outbox set message = $2::text::json, version = version + 1, urgent = urgent or $3
       where key = $1 and message::text <> $2::text`,
      [key, JSON.stringify(message), urgent],
    );
    this.db.afterCommit(() => this.emit('change'));
  }

  async status(key: string): Promise<{ state: 'waiting' | 'sent' | 'failed'; ts: string | null } | undefined> {
    return this.db.first('select state, ts from outbox where key = $1', [key]);
  }

  /** Leases the first waiting row of each thread. */
  claimPosts(workspace: string, most: number): Promise<Outgoing[]> {
    return this.db.query(
      `with heads as (
         select distinct on (o.channel, coalesce(o.thread_ts, parent.ts, o.under), o.only_for)
           o.seq, o.under, o.not_before, coalesce(o.thread_ts, parent.ts) as thread_ts
         from outbox o left join outbox parent on parent.key = o.under
         where o.workspace = $1 and o.state = 'waiting'
         order by o.channel, coalesce(o.thread_ts, parent.ts, o.under), o.only_for, o.seq
       ), ready as (
         select * from heads where not_before <= now() and (under is null or thread_ts is not null) order by seq limit $2
       )
       update outbox o set not_before = ${fromNow('$3')}, attempts = attempts + 1
       from ready where o.seq = ready.seq and o.state = 'waiting' and o.not_before <= now()
       returning o.seq, key, channel, ready.thread_ts as "threadTs", only_for as "onlyFor", message, version,
         response_url as "responseUrl", attempts - 1 as attempts, file_id as "fileId", created_at as "createdAt"`,
      [workspace, most, LEASE_MS],
    );
  }

  /** Leases the message that has waited longest for its edit. */
  claimEdit(workspace: string): Promise<Edit | undefined> {
    return this.db.first(
      `update outbox set not_before = ${fromNow('$2')}, urgent = false
       where not_before <= now() and seq = (
         select seq from outbox where workspace = $1 and state = 'sent' and shown_version < version and not_before <= now()
         order by urgent desc, not_before limit 1
       ) returning seq, channel, ts, message, version`,
      [workspace, LEASE_MS],
    );
  }

  /** Extends a lease, or puts off the next try. */
  async hold(seq: number, milliseconds: number): Promise<void> {
    await this.db.query(`update outbox set not_before = ${fromNow('$2')} where seq = $1`, [seq, milliseconds]);
  }

  /** Only for a process that knows that it is the only sender. */
  async releaseLeases(): Promise<void> {
    await this.db.query('update outbox set not_before = now() where not_before > now()');
  }

  async noteFile(seq: number, fileId: string): Promise<void> {
    await this.db.query('update outbox set file_id = $2 where seq = $1', [seq, fileId]);
  }

  async markShown(seq: number, ts: string | null, version: number): Promise<void> {
    await this.db.query(
      `update outbox set state = 'sent', ts = $2, shown_version = $3, not_before = now(), response_url = null where seq = $1`,
      [seq, ts, version],
    );
  }

  /** Gives up on a row, and on the replies that were to go under it. */
  async markFailed(key: string): Promise<void> {
    await this.db.query(`update outbox set state = 'failed', response_url = null where $1 in (key, under)`, [key]);
  }

  /** Drops old rows, apart from the root messages through which replays are found. */
  async prune(olderThanMs: number): Promise<void> {
    await this.db.query(
      `delete from outbox where created_at < ${fromNow('$1')} and key not in (select id from replays)`,
      [-olderThanMs],
    );
  }
}
