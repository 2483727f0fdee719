/** How fast a replay goes. A step is a fixed stretch of the wall clock, and the speed sets how far it moves. */
import { clamp } from '../common/clamp.js';
import { InputError } from '../common/input-error.js';

interface Span {
  start: number;
  end: number;
}

/** Wall-clock time between steps. Slack allows about one edit of a message in 1.2 s, over all replays. */
export const STEP_MS = 2000;

/** Replays and games that play at once, unless `--capacity` says otherwise. */
export const DEFAULT_CAPACITY = 240;

export const SLOWEST = 0.1;
export const FASTEST = 100_000;

const USUAL_SPEED = 10;
const SHORTEST_MS = 45_000;
const LONGEST_MS = 180_000;
const GAME_MS = 240_000;

/** 10×, slowed or hastened so that the replay lasts between 45 s and 3 min. */
export function defaultSpeed({ start, end }: Span): number {
  return clamp(USUAL_SPEED, (end - start) / LONGEST_MS, (end - start) / SHORTEST_MS);
}

export function gameSpeed({ start, end }: Span): number {
  return (end - start) / GAME_MS;
}

export function looksLikeSpeed(text: string): boolean {
  return /^[x×]?-?(?:\d*[.,])?\d+[x×]?$/i.test(text);
}

/** Takes `100x`, `100×`, `x100` or `100`. */
export function parseSpeed(text: string): number {
  const speed = looksLikeSpeed(text) ? Number(text.replace(/[x×]/gi, '')) : Number.NaN;
  if (speed >= SLOWEST && speed <= FASTEST) return speed;
  throw new InputError(`"${text}" is not a speed from ${SLOWEST}x to ${FASTEST}x. Try 30x.`);
}

/** A slow worker makes a step late, never longer, so the same replay always tells the same story. */
export function nextCursor(cursor: number, speed: number, { end }: Span): number {
  return Math.min(end, cursor + Math.ceil(speed * STEP_MS));
}
