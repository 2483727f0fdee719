/** Reads the window of a capture as people type it. */
import { InputError } from '../../common/input-error.js';
import { parseDuration } from '../../incident/cursor.js';
import { TimeReader } from '../time.js';
import { checkZone } from '../zone.js';
import type { Period } from './pull.js';

/** `from` may be a time ago, such as `30m`, and `to` a time since `from`. With no `to`, the window ends now. */
export function parseWindow(from: string, to: string | undefined, zone: string | undefined, now = Date.now()): Period {
  if (zone !== undefined) checkZone(zone);
  const read = (text: string, origin: number, direction: number): number => {
    const duration = parseDuration(
      text.replace(/(?<=\d\s?)(?:minutes?|mins)\b/i, 'm').replace(/(?<=\d\s?)(?:hours?|hrs?)\b/i, 'h'),
    );
    if (duration !== null) return origin + direction * duration;
    const time = text === 'now' ? now : new TimeReader({ zone }).read(text);
    if (Number.isNaN(time))
      throw new InputError(`"${text}" is not a time such as 2026-03-02T10:00:00Z, or a length such as 30m.`);
    return time;
  };
  const start = Math.max(0, read(from, now, -1));
  return [start, read(to ?? 'now', start, 1)];
}
