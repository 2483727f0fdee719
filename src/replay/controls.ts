/** What a person may do to a replay or a game while it plays, and what each move changes. */
import { clamp } from '../common/clamp.js';
import { formatClock } from '../common/format.js';
import { InputError } from '../common/input-error.js';
import { DAY_MS } from '../common/time-units.js';
import { parseCursor } from '../incident/cursor.js';
import type { Replay } from '../store/replays.js';

export type Change = Partial<Pick<Replay, 'status' | 'cursor' | 'speed' | 'progress'>>;

/** The share of the incident that one press of Back or Ahead covers. */
const JUMP = 0.2;

export function refuseUnfair(replay: Replay, change: Change, user: string): void {
  if (user !== replay.host) throw new InputError('Only the host can pause a game or skip ahead.');
  if (change.status === 'stopped') throw new InputError('To end the game, react with 🔍 on its first message.');
  if (change.speed !== undefined || (change.cursor ?? replay.cursor) < replay.cursor) {
    throw new InputError('A game only goes forwards, at its own pace. You can pause it or skip ahead.');
  }
}

export function seekTo({ incident: { start, end }, cursor: from, status }: Replay, time: number): Change {
  const cursor = Math.round(clamp(time, start, end));
  if (cursor === from) return {};
  return cursor > from ? { cursor } : { cursor, progress: null, status: status === 'ended' ? 'playing' : status };
}

export function jump(replay: Replay, direction: 1 | -1): Change {
  return seekTo(replay, replay.cursor + direction * JUMP * (replay.incident.end - replay.incident.start));
}

/** The thread shows times of day, so `14:03:27` is taken as well as what the command line takes. */
export function parseTime(text: string, { incident: { start, end } }: Replay): number {
  if (!text) throw new InputError('Say where to: 90s from the start, or a time of day such as 14:03:27.');
  const clock = /^(\d{1,2}):(\d\d)(?::(\d\d))?(?: UTC)?$/i.exec(text);
  if (!clock) return parseCursor(text, { start, end });
  const time = new Date(start).setUTCHours(Number(clock[1]), Number(clock[2]), Number(clock[3] ?? 0), 0);
  const within = [time, time + DAY_MS].find((each) => each > start - 1000 && each <= end);
  if (within !== undefined) return within;
  throw new InputError(
    `${text} is outside the incident, which runs from ${formatClock(start)} to ${formatClock(end)} UTC.`,
  );
}
