/** A length of recent time, as people type it at the end of a command and as we say it back. */
import { formatDuration } from '../common/format.js';
import { InputError } from '../common/input-error.js';
import { DAY_MS } from '../common/time-units.js';
import { parseDuration } from './cursor.js';

const LONGEST_WINDOW_MS = 7 * DAY_MS;
const UNIT = '(?:seconds?|secs?|minutes?|mins?|hours?|hrs?|days?|[smhd])';
const TRAILING_WINDOW = new RegExp(
  `(?:^|\\s)(?:(?:in |over )?(?:the )?(?:last|past) )?((?:\\d+(?:\\.\\d+)? ?${UNIT}){1,3}|(?<=last |past )(?:minute|hour|day))$`,
  'i',
);

/** Splits `cart last 20 minutes` into `cart` and that length in milliseconds. */
export function takeWindow(text: string, otherwise: number, longest = LONGEST_WINDOW_MS): [rest: string, ms: number] {
  const tidy = text.trim().replace(/\s+/g, ' ');
  const match = TRAILING_WINDOW.exec(tidy);
  if (!match) return [tidy, otherwise];
  const ms = parseDuration(match[1].replace(/^(?=\D)/, '1').replace(/([a-z])[a-z]+/gi, '$1'));
  if (!ms) throw new InputError('A window has to be longer than nothing.');
  if (ms > longest) throw new InputError(`A window is ${describeLength(longest)} at most.`);
  return [tidy.slice(0, match.index), ms];
}

/** Several whole days are told in days. */
export function describeLength(ms: number): string {
  return ms > DAY_MS && ms % DAY_MS === 0 ? `${ms / DAY_MS} days` : formatDuration(ms);
}

export function describeWindow({ from, to }: { from: number; to: number }): string {
  return `the last ${describeLength(to - from)}`;
}
