/**
 * Where a recording keeps what.
 *
 *     recording.json                      {"format": 1}
 *     wal/FIRST.wal                       a segment that is not compacted yet
 *     2026-03-02T10/FIRST_LAST_MIN_MAX/   a compacted one: a Parquet file for each table, and batches.json
 *
 * A segment holds what arrived from FIRST to LAST, and its events' own times run from MIN to MAX. The names are the
 * whole index, so there is none to keep in step with the files.
 */
import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { InputError } from '../../common/input-error.js';
import { namesIn } from '../../common/listing.js';
import { syncPath } from '../../common/sync-path.js';
import { DAY_MS } from '../../common/time-units.js';
import { readJsonObject } from '../../incident/manifest.js';

const RECORDING_FORMAT = 1;
export const RECORDINGS_FOLDER = 'recording';
export const FORMAT_FILE = 'recording.json';
export const BATCHES_FILE = 'batches.json';
const WAL_FOLDER = 'wal';

/**
 * No event is dated more than this after its arrival, which allows for any wrong time zone. Without a bound, one
 * sender's clock could put every segment in every window.
 */
export const FURTHEST_AHEAD_MS = DAY_MS;

const HOUR_FOLDER = /^\d{4}-\d\d-\d\dT\d\d$/;
const COMPACTED_NAME = /^\d+_\d+_\d+_\d+$/;

/** Bounds on a stretch of the recording: when its last rows arrived, and its rows' own times. */
export interface Extent {
  lastArrival: number;
  minTime: number;
  maxTime: number;
}

export interface Segment extends Extent {
  /** Its first arrival, which no other segment shares. */
  id: number;
  path: string;
  compacted: boolean;
}

export function recordingDir(dataDir: string, workspace: string): string {
  return join(dataDir, RECORDINGS_FOLDER, workspace);
}

export function walPath(dir: string, id: number): string {
  return join(dir, WAL_FOLDER, `${id}.wal`);
}

function hourFolder(dir: string, id: number): string {
  return join(dir, new Date(id).toISOString().slice(0, 13));
}

export function compactedPath(dir: string, id: number, { lastArrival, minTime, maxTime }: Extent): string {
  return join(hourFolder(dir, id), [id, lastArrival, Math.floor(minTime), Math.ceil(maxTime)].join('_'));
}

/** False if nothing has been recorded there. */
export async function checkFormat(dir: string): Promise<boolean> {
  const marker = await readJsonObject(join(dir, FORMAT_FILE));
  if (marker && marker.format !== RECORDING_FORMAT) {
    throw new InputError(
      `The recording has format ${marker.format}, and this faultline reads format ${RECORDING_FORMAT}: upgrade faultline.`,
    );
  }
  return marker !== null;
}

export async function createRecording(dir: string): Promise<void> {
  const exists = await checkFormat(dir);
  await mkdir(join(dir, WAL_FOLDER), { recursive: true, mode: 0o700 });
  if (exists) return;
  await writeFileAtomic(join(dir, FORMAT_FILE), `${JSON.stringify({ format: RECORDING_FORMAT })}\n`);
  for (const folder of [dir, dirname(dir), dirname(dirname(dir))]) await syncPath(folder);
}

/** A log's name says nothing of what is in it, so its extent is unbounded. */
export async function listLogs(dir: string): Promise<Segment[]> {
  const unbounded = { lastArrival: Number.POSITIVE_INFINITY, minTime: 0, maxTime: Number.POSITIVE_INFINITY };
  return (await namesIn(join(dir, WAL_FOLDER)))
    .filter((name) => /^\d+\.wal$/.test(name))
    .map((name) => Number.parseInt(name, 10))
    .sort((a, b) => a - b)
    .map((id) => ({ id, path: walPath(dir, id), compacted: false, ...unbounded }));
}

async function compactedIn(folder: string): Promise<Segment[]> {
  return (await namesIn(folder))
    .filter((name) => COMPACTED_NAME.test(name))
    .map((name) => {
      const [id, lastArrival, minTime, maxTime] = name.split('_').map(Number);
      return { id, lastArrival, minTime, maxTime, path: join(folder, name), compacted: true };
    });
}

export async function findCompacted(dir: string, id: number): Promise<Segment | undefined> {
  return (await compactedIn(hourFolder(dir, id))).find((segment) => segment.id === id);
}

/** Oldest first. With `after`, only those that may hold a later arrival. */
export async function listSegments(dir: string, after = 0): Promise<Segment[]> {
  // Logs first: one that is compacted meanwhile is then seen twice, and never missed.
  const byId = new Map((await listLogs(dir)).map((segment) => [segment.id, segment]));
  const hours = (await namesIn(dir)).filter((name) => HOUR_FOLDER.test(name)).sort();
  for (const hour of hours.reverse()) {
    const segments = await compactedIn(join(dir, hour));
    for (const segment of segments) byId.set(segment.id, segment);
    if (segments.some(({ id }) => id <= after)) break;
  }
  return [...byId.values()].filter(({ lastArrival }) => lastArrival > after).sort((a, b) => a.id - b.id);
}
