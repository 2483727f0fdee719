import { formatClock, formatDuration, formatList } from '../../engine/format.js';
import { InputError } from '../../engine/input-error.js';
import { parseDuration } from '../../incident/cursor.js';
import type { RecordedWindow, RecorderStatus } from '../../jobs/recording.js';

const LONGEST_WINDOW_MS = 7 * 86_400_000;
const UNIT = '(?:seconds?|secs?|minutes?|mins?|hours?|hrs?|days?|[smhd])';
const TRAILING_WINDOW = new RegExp(
  `(?:^|\\s)(?:(?:in |over )?(?:the )?last )?((?:\\d+(?:\\.\\d+)? ?${UNIT}){1,3}|(?<=last )(?:minute|hour|day))$`,
  'i',
);

/** Splits `cart last 20 minutes` into `cart` and that length in milliseconds. */
export function takeWindow(text: string, otherwise: number): [rest: string, ms: number] {
  const tidy = text.trim().replace(/\s+/g, ' ');
  const match = TRAILING_WINDOW.exec(tidy);
  if (!match) return [tidy, otherwise];
  const ms = parseDuration(match[1].replace(/^(?=\D)/, '1').replace(/([a-z])[a-z]+/gi, '$1'));
  if (!ms || ms > LONGEST_WINDOW_MS) throw new InputError('A window is longer than nothing, and 7 days at most.');
  return [tidy.slice(0, match.index), ms];
}

export function describeWindow({ from, to }: RecordedWindow): string {
  return `the last ${formatDuration(to - from)}`;
}

export function missingData(quiet: RecorderStatus['quiet']): string[] {
  const each = quiet.map(({ service, since }) => `${service} since ${formatClock(since)}`);
  return each.length > 0 ? [`Missing data: nothing from ${formatList(each, 6)}. That may be only the telemetry.`] : [];
}
