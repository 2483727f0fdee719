/** The period of a channel's summary, as people type it. */
import { InputError } from '../../common/input-error.js';
import { DAY_MS } from '../../common/time-units.js';
import { parseWindow } from '../../ingest/servers/window.js';

const FORM =
  /^(?:(?:over|during) the )?(?:last |past |from |since |between )?(.{1,40}?)(?: ago)?(?: (?:to|until|and) (.{1,40}))?$/i;
const CLOCK = /^\d{1,2}:\d\d$/;

/** Takes `last 3h`, `today`, `since 14:00` or `2026-03-02 10:00 to 2026-03-02 12:30`. With no words, the last day. */
export function parsePeriod(text: string, zone: string | undefined, now: number): { from: number; to: number } {
  const dayOf = (time: number): string => new Date(time).toLocaleDateString('sv-SE', { timeZone: zone ?? 'UTC' });
  const timeOf = (words: string): number => parseWindow(words, undefined, zone, now)[0];
  const named: Record<string, string> = {
    '': '24h',
    'last hour': '1h',
    'last day': '24h',
    today: `${dayOf(now)} 00:00`,
    yesterday: `${dayOf(now - DAY_MS)} 00:00 to ${dayOf(now)} 00:00`,
  };
  const typed = text.trim().replace(/\s+/g, ' ');
  const [, start, end] =
    FORM.exec(Object.hasOwn(named, typed.toLowerCase()) ? named[typed.toLowerCase()] : typed) ?? [];
  if (!start) throw new InputError('Give a period, such as "last 3h", "since 14:00" or "2026-03-02 10:00 to 12:30".');

  // A time of day is the latest such time for a start, and the next one after the start for an end.
  const onDay = (time: number, clock: string): string => `${dayOf(time)} ${clock.padStart(5, '0')}`;
  const first = CLOCK.test(start) ? onDay(timeOf(onDay(now, start)) > now ? now - DAY_MS : now, start) : start;
  const began = timeOf(first);
  const last = end && CLOCK.test(end) ? onDay(timeOf(onDay(began, end)) > began ? began : began + DAY_MS, end) : end;
  const [from, to] = parseWindow(first, last, zone, now);
  if (from >= to) throw new InputError('That period ends before it starts, or has not begun.');
  return { from, to };
}
