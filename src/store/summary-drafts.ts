/** The summary that each thread has been shown, and people's corrections to it. No message of theirs is kept here. */
import type { Database } from './database.js';
import type { Place } from './message.js';

export interface Draft {
  /** Rises with each correction, which tells a summary that was begun before one. */
  revision: number;
  /** Set when the summary is of the whole channel. */
  period: { from: number; to: number } | null;
  /** By part, with `by` as a user's id. */
  ownWords: Record<string, { text: string; by: string }>;
  /** The outbox's keys of the message and its file, and what they show. */
  posted: { key: string; fileKey: string; revision: number; digest: string } | null;
}

export interface StoredMark {
  id: string;
  as: string;
  by: string;
}

/** Makes the draft if there is none, and holds it against other transactions until this one ends. */
export async function lockDraft(db: Database, { workspace, channel, threadTs }: Place): Promise<Draft> {
  const [draft] = await db.query<Draft>(
    `insert into summary_drafts (workspace, channel, thread_ts) values ($1, $2, $3)
     on conflict (workspace, channel, thread_ts) do update set revision = summary_drafts.revision
     returning revision, period, own_words as "ownWords", posted`,
    [workspace, channel, threadTs],
  );
  return draft;
}

export async function saveDraft(db: Database, { workspace, channel, threadTs }: Place, draft: Draft): Promise<void> {
  const json = [draft.period, draft.ownWords, draft.posted].map((value) => value && JSON.stringify(value));
  await db.query(
    `update summary_drafts set revision = $4, period = $5::text::json, own_words = $6::text::json, posted = $7::text::json
     where workspace = $1 and channel = $2 and thread_ts = $3`,
    [workspace, channel, threadTs, draft.revision, ...json],
  );
}

/** The channel's threads in which a summary has been asked for. */
export function draftsIn(
  db: Database,
  { workspace, channel }: Place,
): Promise<({ threadTs: string } & Pick<Draft, 'period'>)[]> {
  return db.query(
    'select thread_ts as "threadTs", period from summary_drafts where workspace = $1 and channel = $2 order by thread_ts',
    [workspace, channel],
  );
}

/** Marks are the channel's, so a thread's summary and the whole channel's agree. Reactions stay in Slack. */
export function marksIn(db: Database, { workspace, channel }: Place): Promise<StoredMark[]> {
  return db.query(
    `select line_id as id, mark as "as", marked_by as "by" from summary_marks
     where workspace = $1 and channel = $2 order by line_id, mark`,
    [workspace, channel],
  );
}

export async function clearMarks(
  db: Database,
  { workspace, channel }: Place,
  id: string,
  only?: string,
): Promise<void> {
  await db.query(
    'delete from summary_marks where workspace = $1 and channel = $2 and line_id = $3 and mark = coalesce($4, mark)',
    [workspace, channel, id, only ?? null],
  );
}

export async function saveMark(db: Database, { workspace, channel }: Place, { id, as, by }: StoredMark): Promise<void> {
  await db.query('insert into summary_marks values ($1, $2, $3, $4, $5) on conflict do nothing', [
    workspace,
    channel,
    id,
    as,
    by,
  ]);
}
