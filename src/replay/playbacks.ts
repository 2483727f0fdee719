/** Gets a worker to any moment of an incident. All that it remembers is a cache, so any worker can take any step. */
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { LRUCache } from 'lru-cache';
import { clamp } from '../common/clamp.js';
import { type Incident, openIncident } from '../incident/incident.js';
import { Playback } from '../incident/playback.js';
import { redactedIncident } from '../incident/redacted.js';
import type { ScorerName } from '../ranking/result.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { derivedName } from '../store/data-folder.js';
import { Checkpoints } from './checkpoints.js';
import { SharedIncident } from './shared-incident.js';
import { type Warm, WarmPlaybacks } from './warm-playbacks.js';

/** A point in an incident. Without a cursor it is the end. */
export interface Moment {
  dir: string;
  cursor?: number;
  scorer?: ScorerName;
}

export interface Frame {
  incident: Incident;
  snapshot: Snapshot;
  /** The name of what is derived from the incident; see `derivedName`. */
  name: string;
  checkpoints: Checkpoints;
  /** The cursor of the checkpoint that it took to get here, if it took one. */
  restoredFrom: number | null;
  corruptCheckpoints: number;
}

type Route = Pick<Frame, 'restoredFrom' | 'corruptCheckpoints'>;

const MEGABYTE = 2 ** 20;
/** Measured on small and large incidents: an engine's state is up to about this many times its snapshot's size. */
const STATE_PER_SNAPSHOT_BYTE = 60;
/** Playing this many rows costs about as much as restoring a checkpoint, or as writing two. */
const ROWS_WORTH_A_CHECKPOINT = 10_000;
const MIN_CHECKPOINTS = 8;
const MAX_CHECKPOINTS = 40;

/** What this process remembers, all by `derivedName`. Snapshots are serialised, so that each caller gets its own. */
const incidents = new LRUCache<string, SharedIncident>({ max: 500 });
const snapshots = new LRUCache<string, Buffer>({ maxSize: 32 * MEGABYTE, sizeCalculation: ({ length }) => length });
const playbacks = new WarmPlaybacks<Warm & { playback: Playback }>(256 * MEGABYTE);

export function forgetPlaybacks(dir: string): void {
  const name = derivedName(dir);
  for (const cache of [incidents, snapshots])
    for (const key of [...cache.keys()]) if (key.startsWith(name)) cache.delete(key);
  playbacks.forget(name);
}

async function checkpointIfDue(checkpoints: Checkpoints, shared: SharedIncident, playback: Playback): Promise<void> {
  const wanted = clamp(shared.rows / ROWS_WORTH_A_CHECKPOINT, MIN_CHECKPOINTS, MAX_CHECKPOINTS);
  const { start, end } = shared.incident.manifest;
  const previous = (await checkpoints.cursors()).find((cursor) => cursor <= playback.cursor);
  if (previous !== undefined && playback.cursor - previous < (end - start) / wanted) return;
  // A checkpoint only saves time, so a full disk need not stop a replay.
  await checkpoints
    .write(playback.cursor, playback.save())
    .catch((error: Error) => process.emitWarning(`Could not write a checkpoint: ${error.message}`));
}

/** Gets there by the cheapest of a playback in memory, a checkpoint and the start. */
async function playTo(
  target: number,
  name: string,
  shared: SharedIncident,
  checkpoints: Checkpoints,
): Promise<Route & { playback: Playback }> {
  const near = playbacks.take(name, target)?.playback;
  const after = near && near.cursor + shared.timeFor(ROWS_WORTH_A_CHECKPOINT);
  const { restored, corrupt } = await checkpoints.recover({ after, upTo: target }, (state) =>
    Playback.open(shared.forPlayback, state),
  );
  const restoredFrom = restored?.cursor ?? null;
  const playback = restored ?? near ?? (await Playback.open(shared.forPlayback));
  await playback.advanceTo(target);
  await checkpointIfDue(checkpoints, shared, playback);
  return { playback, restoredFrom, corruptCheckpoints: corrupt };
}

/** The snapshot at a moment. The engine is deterministic, so one that was taken for another replay will do. */
export async function frameAt(dataDir: string, { dir, cursor, scorer = 'default' }: Moment): Promise<Frame> {
  const name = derivedName(dir);
  const shared = incidents.get(name) ?? new SharedIncident(redactedIncident(await openIncident(dir)));
  incidents.set(name, shared);
  const { incident } = shared;
  const target = cursor ?? incident.manifest.end;
  const checkpoints = new Checkpoints(join(dataDir, 'checkpoints', name));
  const about = { incident, name, checkpoints };
  const key = `${name} ${target} ${scorer}`;
  const known = snapshots.get(key);
  if (known) return { ...about, snapshot: deserialize(known), restoredFrom: null, corruptCheckpoints: 0 };

  const { playback, ...route } = await playTo(target, name, shared, checkpoints);
  const snapshot = playback.snapshot(scorer);
  const saved = serialize(snapshot);
  snapshots.set(key, saved);
  if (target < incident.manifest.end) {
    const pieces = [{ bytes: saved.length * STATE_PER_SNAPSHOT_BYTE }, ...shared.heldAt(target)];
    playbacks.keep({ name, playback, pieces });
  }
  return { ...about, snapshot, ...route };
}
