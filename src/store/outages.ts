/** What the live watch must remember over a restart: who is watching, the outages, and the alerts that were heard. */
import { DAY_MS } from '../common/time-units.js';
import type { Suspect } from '../ranking/result.js';
import type { Database } from './database.js';
import type { Announced, Progress } from './replays.js';

/** A channel that has asked to be told of outages. */
export interface Watch {
  workspace: string;
  channel: string;
  user: string;
  /** The outbox key of the message that says what is being watched. */
  key: string;
  /** Who may see the incidents that are frozen for it. */
  visibility: 'workspace' | 'channel';
  snoozedUntil: number;
}

/** An outage's thread in one channel. */
export interface OutageThread {
  channel: string;
  /** What the thread has heard. Outages are stored with this name. */
  told: Announced;
  acknowledgedBy?: string;
  disputed?: { user: string; service: string };
  snoozed?: { user: string; until: number };
  /** The latest frozen copy, and whether the thread's commands have been pointed at it. */
  incident?: { id: string; dir: string; linked: boolean };
}

export interface Outage {
  id: string;
  workspace: string;
  openedAt: number;
  /** Where its frozen copies start, and where the engine's history does, which is later after a relapse. */
  from: number;
  hold: number;
  /** Since when nothing has been wrong. */
  calmSince: number | null;
  ended: { at: number; how: 'recovered' | 'unexplained' | 'lasting' } | null;
  /** The engine's latest word. Once it has named anyone, the latest that did. */
  finding: {
    lines: string[];
    contenders: string[];
    onset: number | null;
    leaders: Progress['leaders'];
    leader?: Suspect;
  };
  alerts: string[];
  threads: OutageThread[];
  /** Whom the webhook was last told to blame. */
  notifiedCulprits?: string[];
}

export interface StoredAlert {
  text: string;
  firing: boolean;
  isNew: boolean;
}

const KEEP_MS = 7 * DAY_MS;

/** Runs `work` in a transaction in which nobody else changes a watch or an outage. */
export function withOutages<Result>(db: Database, work: () => Promise<Result>): Promise<Result> {
  return db.transaction(async () => {
    await db.lock('outages');
    return work();
  });
}

export async function watchesOf(db: Database, workspace: string): Promise<Watch[]> {
  const rows = await db.query<{ state: Watch }>('select state from watches where workspace = $1 order by channel', [
    workspace,
  ]);
  return rows.map(({ state }) => state);
}

export async function saveWatch(db: Database, watch: Watch): Promise<void> {
  await db.query(
    `insert into watches values ($1, $2, $3::text::json) on conflict (workspace, channel) do update set state = excluded.state`,
    [watch.workspace, watch.channel, JSON.stringify(watch)],
  );
}

export async function deleteWatch(db: Database, { workspace, channel }: Watch): Promise<void> {
  await db.query('delete from watches where workspace = $1 and channel = $2', [workspace, channel]);
}

/** By id, or else the latest. */
export async function findOutage(db: Database, workspace: string, id?: string): Promise<Outage | undefined> {
  const row = await db.first<{ state: Outage }>(
    'select state from outages where workspace = $1 and id = coalesce($2, id) order by opened_at desc limit 1',
    [workspace, id ?? null],
  );
  return row?.state;
}

export async function saveOutage(db: Database, outage: Outage): Promise<void> {
  await db.query(
    'insert into outages values ($1, $2, $3, $4::text::json) on conflict (id) do update set state = excluded.state',
    [outage.id, outage.workspace, outage.openedAt, JSON.stringify(outage)],
  );
  await db.query('delete from outages where opened_at < $1', [outage.openedAt - KEEP_MS]);
}

/** An alert that is sent again while it fires stays with the outage that it first joined. */
export async function noteAlerts(
  db: Database,
  workspace: string,
  alerts: { key: string; text: string; firing: boolean }[],
): Promise<void> {
  // Each text stays JSON, which can hold what PostgreSQL's text cannot.
  const rows = new Map(alerts.map(({ key, text, firing }) => [key, { key, text: JSON.stringify(text), firing }]));
  await db.query(
    `insert into alerts select $1, md5(key), text::json, firing, null, $3
     from json_to_recordset($2::text::json) as heard (key text, text text, firing boolean)
     on conflict (workspace, key) do update set firing = excluded.firing, heard_at = $3`,
    [workspace, JSON.stringify([...rows.values()]), Date.now()],
  );
  await db.query('delete from alerts where heard_at < $1', [Date.now() - KEEP_MS]);
}

/** The firing alerts that belong to no outage yet, and all that belong to this one. */
export function alertsFor(db: Database, workspace: string, outage: string | undefined): Promise<StoredAlert[]> {
  return db.query(
    `select text, firing, outage is null as "isNew" from alerts
     where workspace = $1 and (outage is null and firing or outage = $2) order by heard_at, key`,
    [workspace, outage ?? null],
  );
}

export async function claimAlerts(db: Database, { workspace, id }: Outage): Promise<void> {
  await db.query('update alerts set outage = $2 where workspace = $1 and outage is null and firing', [workspace, id]);
}
