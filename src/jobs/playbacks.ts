import { join } from 'node:path';
import type { ScorerName, Snapshot } from '../engine/snapshot.js';
import { type Incident, openIncident } from '../incident/incident.js';
import { Playback } from '../incident/playback.js';
import { Checkpoints } from './checkpoints.js';
import { derivedName } from './data-folder.js';

/** A point in an incident. Without a cursor it is the end. */
export interface Moment {
  dir: string;
  cursor?: number;
  scorer?: ScorerName;
}

export interface Sighting {
  incident: Incident;
  snapshot: Snapshot;
  /** The name of what is derived from the incident; see `derivedName`. */
  name: string;
  checkpoints: Checkpoints;
  /** The cursor of the checkpoint that it took to get here, if it took one. */
  restoredFrom: number | null;
  corruptCheckpoints: number;
}

interface Warm {
  name: string;
  incident: Incident;
  playback: Playback;
}

const MOST_WARM = 4;
const MOST_CHECKPOINTS = 40;

/** This process's playbacks, least recently used first. Losing them costs only time. */
let warm: Warm[] = [];

export function forgetPlaybacks(dir: string): void {
  warm = warm.filter(({ incident }) => incident.dir !== dir);
}

/** A playback is out of the list while it moves, so one that fails half-way is never used again. */
function takeNearest(name: string, cursor: number): Warm | undefined {
  const [nearest] = warm
    .filter((each) => each.name === name && each.playback.cursor <= cursor)
    .sort((a, b) => b.playback.cursor - a.playback.cursor);
  warm = warm.filter((each) => each !== nearest);
  return nearest;
}

async function checkpointIfDue(checkpoints: Checkpoints, { incident, playback }: Warm): Promise<void> {
  const spacing = (incident.manifest.end - incident.manifest.start) / MOST_CHECKPOINTS;
  const previous = (await checkpoints.cursors()).find((cursor) => cursor <= playback.cursor);
  if (previous !== undefined && playback.cursor - previous < spacing) return;
  // A checkpoint only saves time, so a full disk need not stop a replay.
  await checkpoints
    .write(playback.cursor, playback.save())
    .catch((error: Error) => process.emitWarning(`Could not write a checkpoint: ${error.message}`));
}

/** The snapshot at a moment, reached from the nearest of a playback in memory, a checkpoint and the start. */
export async function sight(dataDir: string, { dir, cursor, scorer }: Moment): Promise<Sighting> {
  const name = await derivedName(dir);
  const incident = warm.find((each) => each.name === name)?.incident ?? (await openIncident(dir));
  const target = cursor ?? incident.manifest.end;
  const checkpoints = new Checkpoints(join(dataDir, 'checkpoints', name));
  const near = takeNearest(name, target)?.playback;
  const { restored, corrupt } = await checkpoints.recover({ after: near?.cursor, upTo: target }, (state) =>
    Playback.open(incident, state),
  );
  const restoredFrom = restored?.cursor ?? null;
  const playback = restored ?? near ?? (await Playback.open(incident));
  await playback.advanceTo(target);
  await checkpointIfDue(checkpoints, { name, incident, playback });
  warm = [...warm, { name, incident, playback }].slice(-MOST_WARM);
  return {
    incident,
    snapshot: playback.snapshot(scorer),
    name,
    checkpoints,
    restoredFrom,
    corruptCheckpoints: corrupt,
  };
}
