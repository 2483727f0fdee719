/** Replays and games. Each is one row, so that any bot can take its next step or answer its buttons. */
import type { Database } from './database.js';

/** Where a replay has got to, as its last step saw it. */
export interface Progress {
  cursor: number;
  /** The engine's verdict and its best suspects. A game keeps them to itself. */
  verdict: string;
  /** Who is hurt, what broke and what to do, once someone is named. */
  diagnosis?: string[];
  leaders: { service: string; score: number }[];
  /** Events known by the cursor, and a hash of the whole snapshot: what a recovery must come back with. */
  events: number;
  digest: string;
  /** What a game's players can buy, vaguest first. */
  hints: string[];
}

/** What a game opens with, from a look at the whole incident. */
export interface Opening {
  services: string[];
  /** For each, its kind in brackets, unless it is a service. */
  kinds?: string[];
  /** The alert or the symptom, in words that name no service. */
  pager: string | null;
}

/** What the thread has been told, so that each thing is said once. */
export interface Announced {
  through: number;
  /** Short hashes of the deploys, log messages and straying services. */
  seen: string[];
  anomaly: boolean;
  logs: number;
  /** Each service that took the lead, and when. The last is the engine's guess in a game. */
  leads: { service: string; at: number }[];
}

/**
 *     playing ⇄ paused        A seek makes an `ended` replay play again. `stopped` and `failed` are final.
 *        ↓ the last step, or the reveal
 *      ended
 *
 * Each control but the speed raises `generation`, which voids the step that is in the queue.
 */
export interface Replay {
  /** Also the outbox key of the root message. */
  id: string;
  workspace: string;
  channel: string;
  visibility: 'workspace' | 'channel';
  mode: 'replay' | 'game';
  host: string;
  incident: {
    name: string;
    dir: string;
    title: string;
    start: number;
    end: number;
    alert: string | null;
    synthetic: boolean;
    /** This channel had seen it before, so a game on it does not count. */
    seenBefore: boolean;
  };
  status: 'playing' | 'paused' | 'ended' | 'stopped' | 'failed';
  reveal: 'hidden' | 'revealing' | 'shown';
  cursor: number;
  speed: number;
  generation: number;
  /** Set while it is `playing` in name only, waiting for others to finish. Counts from 1. */
  queuePlace: number | null;
  /** Null before the first step, and from a seek back until the next. */
  progress: Progress | null;
  /** What its thread has heard, under the name of its column. */
  told: Announced | null;
  opening: Opening | null;
}

type Channel = Pick<Replay, 'workspace' | 'channel'>;

const COLUMNS = `r.id, r.workspace, r.channel, visibility, mode, host, incident, status, reveal, cursor, speed, generation,
  progress, told, opening, queue_place as "queuePlace"`;

export async function saveReplay(db: Database, replay: Replay): Promise<void> {
  const { id, workspace, channel, visibility, mode, host, incident, status, reveal, cursor, speed, generation } =
    replay;
  const fixed = [id, workspace, channel, visibility, mode, host, JSON.stringify(incident), incident.dir];
  const state = [replay.progress, replay.told, replay.opening].map((part) => JSON.stringify(part));
  await db.query(
    `insert into replays (id, workspace, channel, visibility, mode, host, incident, incident_dir,
                          status, reveal, cursor, speed, generation, progress, told, opening, queue_place)
     values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)
     on conflict (id) do update set
       status = $9, reveal = $10, cursor = $11, speed = $12, generation = $13, progress = $14, told = $15, opening = $16,
       queue_place = $17, touched_at = now()`,
    [...fixed, status, reveal, cursor, speed, generation, ...state, status === 'playing' ? replay.queuePlace : null],
  );
}

/** Inside a transaction, nobody else can change the replay until it ends. */
export function lockReplay(db: Database, id: string): Promise<Replay | undefined> {
  return db.first(`select ${COLUMNS} from replays r where id = $1 for update`, [id]);
}

/** Until the transaction ends, nobody else can start a replay in this channel. */
export async function lockChannel(db: Database, { workspace, channel }: Channel): Promise<void> {
  await db.lock(`channel ${workspace} ${channel}`);
}

/** The replay whose root message has this `ts`. */
export function replayAt(db: Database, { workspace, channel }: Channel, ts: string): Promise<Replay | undefined> {
  return db.first(
    `select ${COLUMNS} from outbox o join replays r on r.id = o.key where o.workspace = $1 and o.channel = $2 and o.ts = $3`,
    [workspace, channel, ts],
  );
}

/** The replay or game that this channel started last. */
export function latestReplay(
  db: Database,
  { workspace, channel }: Channel,
): Promise<Pick<Replay, 'incident' | 'cursor'> | undefined> {
  return db.first(
    `select incident, cursor from replays where workspace = $1 and channel = $2 and status <> 'failed'
     order by created_at desc limit 1`,
    [workspace, channel],
  );
}

/** How each incident, by its folder, has been used in this channel. */
export async function channelHistory(
  db: Database,
  { workspace, channel }: Channel,
): Promise<Map<string, { playing: boolean; inGame: boolean }>> {
  const rows = await db.query<{ dir: string; playing: boolean; inGame: boolean }>(
    `select incident_dir as dir, bool_or(status = 'playing' or reveal = 'revealing') as playing,
       bool_or(mode = 'game' and reveal <> 'shown') as "inGame"
     from replays where workspace = $1 and channel = $2 and status <> 'failed' group by incident_dir`,
    [workspace, channel],
  );
  return new Map(rows.map(({ dir, ...use }) => [dir, use]));
}

/**
 * The most recently touched replays whose answer is still hidden, with the `ts` of their root messages.
 * `sinceLastMove` counts back from the last touch of any, which leaves out a time for which no bot ran.
 */
export function awaitingReveal(
  db: Database,
  workspace: string,
  { withinMs, sinceLastMove = false, most }: { withinMs: number; sinceLastMove?: boolean; most?: number },
): Promise<(Replay & { ts: string })[]> {
  return db.query(
    `select ${COLUMNS}, o.ts from replays r join outbox o on o.key = r.id
     where r.workspace = $1 and reveal = 'hidden' and status <> 'failed' and o.ts is not null
       and touched_at + $2 * interval '1 millisecond' > (
         select case when $4 then max(touched_at) else now() end from replays where workspace = $1
       )
     order by touched_at desc limit $3`,
    [workspace, withinMs, most ?? null, sinceLastMove],
  );
}

export function forgottenGames(db: Database, workspace: string, idleMs: number): Promise<(Replay & { ts: string })[]> {
  return db.query(
    `select ${COLUMNS}, o.ts from replays r join outbox o on o.key = r.id
     where r.workspace = $1 and mode = 'game' and reveal = 'hidden' and status in ('paused', 'ended')
       and touched_at < now() - $2 * interval '1 millisecond'`,
    [workspace, idleMs],
  );
}

/** Locks them, passing over any that someone is changing. A game that is left alone reveals itself instead. */
export function idleReplays(db: Database, workspace: string, idleMs: number): Promise<Replay[]> {
  return db.query(
    `select ${COLUMNS} from replays r
     where workspace = $1 and status in ('playing', 'paused') and (mode = 'replay' and reveal = 'hidden' or reveal = 'shown')
       and touched_at < now() - $2 * interval '1 millisecond' for update skip locked`,
    [workspace, idleMs],
  );
}

/** In every channel. */
export function lockReplaysOf(db: Database, incidentDir: string): Promise<Replay[]> {
  return db.query(`select ${COLUMNS} from replays r where incident_dir = $1 order by id for update`, [incidentDir]);
}

/** With its players and the stored copies of its replies. Its root message stays, for the caller to overwrite. */
export async function deleteReplay(db: Database, id: string): Promise<void> {
  await db.query('with gone as (delete from replays where id = $1) delete from outbox where under = $1', [id]);
}
