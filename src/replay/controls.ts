/** What a person may do to a replay or a game, and what each move changes. One that would change nothing says why. */
import { clamp } from '../common/clamp.js';
import { formatClock, formatDuration } from '../common/format.js';
import { InputError } from '../common/input-error.js';
import { DAY_MS } from '../common/time-units.js';
import { parseCursor, parseDuration } from '../incident/cursor.js';
import type { Replay } from '../store/replays.js';
import { isHiddenGame } from './game-rules.js';
import { FASTEST, SLOWEST } from './pacing.js';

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

function finished(replay: Replay): InputError {
  return new InputError(
    isHiddenGame(replay)
      ? 'All of the evidence is in. Guess, or react with 🔍 on the first message.'
      : 'This replay has finished. Press Play again, or go back.',
  );
}

export function pause(replay: Replay): Change {
  if (replay.status === 'playing') return { status: 'paused' };
  throw replay.status === 'ended' ? finished(replay) : new InputError('It is paused already.');
}

export function resume(replay: Replay): Change {
  if (replay.status === 'paused') return { status: 'playing' };
  throw replay.status === 'ended' ? finished(replay) : new InputError('It is playing already.');
}

export function changeSpeed({ speed: before }: Replay, wanted: number): Change {
  const speed = clamp(wanted, SLOWEST, FASTEST);
  if (speed !== before) return { speed };
  throw new InputError(`It is at ${speed}× already${speed === wanted ? '' : ', which is the limit'}.`);
}

export function seekTo(replay: Replay, time: number): Change {
  const { incident, cursor: from, status } = replay;
  const cursor = Math.round(clamp(time, incident.start, incident.end));
  if (cursor > from) return { cursor };
  if (cursor < from) return { cursor, progress: null, status: status === 'ended' ? 'playing' : status };
  if (status === 'ended') throw finished(replay);
  throw new InputError(`It is at ${cursor === incident.start ? 'the start' : formatClock(cursor)} already.`);
}

/** `length` is as typed, such as `30s`. Without one it is a share of the incident. */
export function jump(replay: Replay, direction: 1 | -1, length = ''): Change {
  const { start, end } = replay.incident;
  const ms = length ? parseDuration(spelledShort(length.replace(/^by /i, ''))) : JUMP * (end - start);
  if (ms === null) throw new InputError(`"${length.slice(0, 80)}" is not a length of time. Try 30s or 2m.`);
  return seekTo(replay, replay.cursor + direction * ms);
}

function spelledShort(length: string): string {
  return length.replace(/^(?:an?|one) /i, '1 ').replace(/(?<=\d\s?)([smh])(?:ec(?:ond)?|in(?:ute)?|our|r)s?\b/gi, '$1');
}

/** The thread shows times of day, so `14:03:27` is taken as well as what the command line takes. */
function timesMeant(text: string, { start, end }: Replay['incident']): number[] {
  if (/^(?:start|beginning)$/i.test(text)) return [start];
  if (/^end$/i.test(text)) return [end];
  const clock = /^(\d{1,2}):([0-5]\d)(?::([0-5]\d))?(?: UTC)?$/i.exec(text);
  if (!clock) return [parseCursor(spelledShort(text), { start, end })];
  const time = new Date(start).setUTCHours(Number(clock[1]), Number(clock[2]), Number(clock[3] ?? 0), 0);
  return [time, time + DAY_MS];
}

export function parseTime(text: string, { incident }: Replay): number {
  if (!text) throw new InputError('Say where to: 90s from the start, or a time of day such as 14:03:27.');
  const { start, end } = incident;
  // Times are shown to the second, so one that was copied from the thread may be that far outside.
  const within = timesMeant(text, incident).find((time) => time > start - 1000 && time < end + 1000);
  if (within !== undefined) return within;
  throw new InputError(
    `${text} is outside the incident, which lasts ${formatDuration(end - start)}, from ${formatClock(start)} to ${formatClock(end)} UTC. For its end, type: seek end`,
  );
}
