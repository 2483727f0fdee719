/** What a channel knows of each incident, which decides what is fair there. Copies of an incident count as one. */
import { fingerprintOf } from '../incident/fingerprint.js';
import { fingerprintsShownTo } from '../store/answers-shown.js';
import type { Database } from '../store/database.js';
import { channelHistory } from '../store/replays.js';
import { dirsLinkedIn } from '../store/thread-links.js';

interface Channel {
  workspace: string;
  channel: string;
}

/** Whether the incident in a folder is one of a kind. */
type Test = (dir: string) => Promise<boolean>;

async function among(dirs: string[], fingerprints: string[] = []): Promise<Test> {
  const all = new Set([...(await Promise.all(dirs.map(fingerprintOf))), ...fingerprints]);
  return async (dir) => all.size > 0 && all.has(await fingerprintOf(dir));
}

/** Those that are the subject of an unrevealed game, or that are playing. */
export async function incidentsInUse(db: Database, channel: Channel, use: 'inGame' | 'playing'): Promise<Test> {
  return among([...(await channelHistory(db, channel))].filter(([, uses]) => uses[use]).map(([dir]) => dir));
}

/** Those that the channel has replayed, played, linked a thread to, or been given a verdict on. */
export async function incidentsSeen(db: Database, channel: Channel): Promise<Test> {
  const dirs = [...(await channelHistory(db, channel)).keys(), ...(await dirsLinkedIn(db, channel))];
  return among(dirs, await fingerprintsShownTo(db, channel.workspace, channel.channel));
}
