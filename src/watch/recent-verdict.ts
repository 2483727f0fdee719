/** The verdict on the last few minutes of the recording, for `now`. */
import type { ScorerName } from '../ranking/result.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { takeSnapshot } from '../snapshot/take-snapshot.js';
import { Follower, type Stretch } from './follower.js';
import { recordingArchive } from './recording-archive.js';

/** Without the time before the window, a fault that is older than the window would be its idea of normal. */
const NORMAL_MS = 30 * 60_000;

/** Null if nothing was recorded then. */
export async function recentVerdict(dir: string, [from, to]: Stretch, scorer: ScorerName): Promise<Snapshot | null> {
  const follower = await Follower.open(recordingArchive(dir), [from, to], [from - NORMAL_MS, from - 1]);
  return follower && takeSnapshot(follower.state, { scorer, gaps: follower.caveats() });
}
