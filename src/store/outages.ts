/** What the live watch must remember over a restart: who is watching, the outages, and the alerts that were heard. */
import { DAY_MS } from '../common/time-units.js';
import type { FaultKind, Suspect, Symptom } from '../ranking/result.js';
import type { Database } from './database.js';
import type { Place } from './message.js';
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
  /** Production, where it is absent. */
  scope?: Scope;
  /** Whoever started it may read the configured servers, whose telemetry then joins its incidents. */
  withServers?: boolean;
}

/** Names of environments and services, sorted and in lower case. Harm to one counts, and so does harm that one causes. */
export type Scope = string[];

/** The engine's word on an outage. */
export interface Finding {
  lines: string[];
  contenders: string[];
  /** The contenders are all culprits, and not rivals for the blame. */
  isShared?: boolean;
  onset: number | null;
  leaders: Progress['leaders'];
  leader?: Suspect;
}

/** What tells one fault of a service from another. */
export interface Cause {
  fault: FaultKind | null;
  /** The diagnosis's words on what broke, sorted, without its figures and routes. */
  words: string[];
  /** The release or setting that it followed. */
  change?: string;
}

/** An outage's thread in one channel. */
export interface OutageThread {
  channel: string;
  /** What the thread has heard. Outages are stored with this name. */
  told: Announced;
  acknowledgedBy?: string;
  /** When the channel's watch was stopped or changed, if the outage was open then. The thread hears no more. */
  stoppedAt?: number;
  disputed?: { user: string; service: string };
  snoozed?: { user: string; until: number };
  /** The latest frozen copy, and whether the thread's commands have been pointed at it. */
  incident?: { id: string; dir: string; linked: boolean };
}

export interface Outage {
  id: string;
  workspace: string;
  openedAt: number;
  scope?: Scope;
  /** Where its frozen copies start. */
  from: number;
  /** When its latest episode of harm began. Absent while only an alert says that anything is wrong. */
  harmSince?: number;
  /** The services at which harm has shown. */
  hurt?: string[];
  /** Outside production: the services that may be blamed. */
  suspects?: string[];
  /** Each way in which the engine has described its leading suspect's fault. */
  causes?: Cause[];
  /** What the alert that opened it was about. */
  symptom?: Symptom;
  /** Since when nothing has been wrong. */
  calmSince: number | null;
  ended: { at: number; how: 'recovered' | 'unexplained' | 'lasting' | 'unwatched' } | null;
  /** The engine's latest word. Once it has named anyone, the latest that did. */
  finding: Finding;
  alerts: string[];
  /** The addresses that its alerts gave. */
  runbooks?: string[];
  threads: OutageThread[];
  /** Whom the webhook was last told to blame. */
  notifiedCulprits?: string[];
}

/** What an alert's labels say that it is about. */
export type AlertSubject = Partial<Symptom> & { environment?: string | null; runbook?: string };

export interface FiringAlert {
  key: string;
  text: string;
  subject: AlertSubject;
  /** No look has dealt with it yet. */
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

export async function findOutage(db: Database, workspace: string, id: string): Promise<Outage | undefined> {
  const row = await db.first<{ state: Outage }>('select state from outages where workspace = $1 and id = $2', [
    workspace,
    id,
  ]);
  return row?.state;
}

/** Those that are open or ended after `since`, oldest first. */
export async function recentOutages(db: Database, workspace: string, since: number): Promise<Outage[]> {
  const rows = await db.query<{ state: Outage }>(
    'select state from outages where workspace = $1 and (ended_at is null or ended_at > $2) order by opened_at, id',
    [workspace, since],
  );
  return rows.map(({ state }) => state);
}

/** The outage whose first message starts this thread. */
export async function outageAt(db: Database, { workspace, channel, threadTs }: Place): Promise<Outage | undefined> {
  if (threadTs === undefined) return undefined;
  const row = await db.first<{ state: Outage }>(
    `select outages.state from outages join outbox on outbox.key = 'outage-' || outages.id || '-' || $2
     where outages.workspace = $1 and outbox.ts = $3`,
    [workspace, channel, threadTs],
  );
  return row?.state;
}

export async function saveOutage(db: Database, outage: Outage): Promise<void> {
  await db.query(
    `insert into outages values ($1, $2, $3, $4::text::json, $5)
     on conflict (id) do update set state = excluded.state, ended_at = $5`,
    [outage.id, outage.workspace, outage.openedAt, JSON.stringify(outage), outage.ended?.at ?? null],
  );
  await db.query('delete from outages where opened_at < $1', [outage.openedAt - KEEP_MS]);
}

/** An alert that is sent again while it fires stays with the outage that it first joined. */
export async function noteAlerts(
  db: Database,
  workspace: string,
  alerts: { key: string; text: string; firing: boolean; subject?: AlertSubject }[],
): Promise<void> {
  // Each text stays JSON, which can hold what PostgreSQL's text cannot.
  const rows = new Map(
    alerts.map(({ key, text, firing, subject = {} }) => [
      key,
      { key, text: JSON.stringify(text), firing, subject: JSON.stringify(subject) },
    ]),
  );
  await db.query(
    `insert into alerts select $1, md5(key), text::json, firing, null, $3, subject::json
     from json_to_recordset($2::text::json) as heard (key text, text text, firing boolean, subject text)
     on conflict (workspace, key) do update set firing = excluded.firing, heard_at = $3`,
    [workspace, JSON.stringify([...rows.values()]), Date.now()],
  );
  await db.query('delete from alerts where heard_at < $1', [Date.now() - KEEP_MS]);
}

/** Those that are new, or were last heard of after `since`. */
export function firingAlerts(db: Database, workspace: string, since: number): Promise<FiringAlert[]> {
  return db.query(
    `select key, text, subject, outage is null as "isNew" from alerts
     where workspace = $1 and firing and (outage is null or heard_at > $2) order by heard_at, key`,
    [workspace, since],
  );
}

/** They are new no more. One alert can join an outage in each scope, so it is the outages that list their alerts. */
export async function claimAlerts(db: Database, workspace: string, alerts: FiringAlert[]): Promise<void> {
  const keys = alerts.flatMap(({ key, isNew }) => (isNew ? key : []));
  if (keys.length > 0)
    await db.query(`update alerts set outage = '' where workspace = $1 and key = any($2)`, [workspace, keys]);
}
