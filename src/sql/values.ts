/** SQL's types, and their values as text. */
import { parseIsoTime } from '../common/iso-time.js';
import { DAY_MS, HOUR_MS } from '../common/time-units.js';
import type { Value } from '../engine/columns/vector.js';

/** An interval is milliseconds, and a date is the time at which it starts. `null` is the type of a bare NULL. */
export type Type = 'null' | 'boolean' | 'integer' | 'number' | 'text' | 'time' | 'date' | 'interval';

const SPELLINGS: [ms: number, name: string, ...others: string[]][] = [
  [0.001, 'microsecond', 'us', 'usec'],
  [1, 'millisecond', 'ms', 'msec'],
  [1000, 'second', 's', 'sec'],
  [60_000, 'minute', 'm', 'min'],
  [HOUR_MS, 'hour', 'h', 'hr'],
  [DAY_MS, 'day', 'd'],
  [604_800_000, 'week', 'w'],
];
const UNITS = new Map(
  SPELLINGS.flatMap(([ms, ...names]) => names.map((each) => [each, { ms, name: names[0] }] as const)),
);

const INTERVAL_TERM = /\s*(?:([+-]?\d+):(\d\d)(?::(\d\d(?:\.\d+)?))?|([+-]?(?:\d+(?:\.\d*)?|\.\d+))\s*([a-z]+))/gy;
const LATEST_TIME = 8.64e15;

/** A unit of fixed length, by any of its spellings. Months and years have none. */
export function unitNamed(spelling: string): { ms: number; name: string } | undefined {
  const lower = spelling.toLowerCase();
  return UNITS.get(lower) ?? UNITS.get(lower.replace(/s$/, ''));
}

/** Sums of times pick up error in the last bit, which would make equal times differ. */
export function toMicrosecond(ms: number): number {
  return Math.round(ms * 1000) / 1000;
}

/** `10 seconds`, `1h 30m` or `00:01:30`. NaN for anything else. */
export function parseInterval(text: string): number {
  const lower = text.trim().toLowerCase();
  const terms = [...lower.matchAll(INTERVAL_TERM)];
  if (terms.length === 0 || terms.map(([term]) => term).join('') !== lower) return Number.NaN;
  let total = 0;
  for (const [, hours, minutes, seconds = '0', amount, unit] of terms) {
    if (unit) total += Number(amount) * (unitNamed(unit)?.ms ?? Number.NaN);
    else total += (hours[0] === '-' ? -1000 : 1000) * (Math.abs(+hours) * 3600 + +minutes * 60 + +seconds);
  }
  return toMicrosecond(total);
}

/** A date, or a date and time, in UTC unless it has an offset. NaN for anything else. */
export function parseTime(text: string): number {
  const bare = text.trim().replace(/ ?(utc|gmt)$/i, '');
  return parseIsoTime(bare.length === 10 ? `${bare}T00:00` : bare, 'Z') ?? Number.NaN;
}

/** ISO 8601 in UTC, with microseconds where there are any. */
export function isoTime(time: number): string {
  if (!(Math.abs(time) < LATEST_TIME)) return time < 0 ? '-infinity' : 'infinity';
  const whole = Math.floor(time + 0.0005);
  const micros = Math.round((time - whole) * 1000);
  const iso = new Date(whole).toISOString();
  return micros > 0 ? `${iso.slice(0, -1)}${String(micros).padStart(3, '0')}Z` : iso;
}

/** The date and the time of day, without trailing zeros in the fraction. */
function dateAndClock(time: number): string[] {
  return isoTime(time)
    .replace(/\.?0*Z$/, '')
    .split('T');
}

function intervalText(ms: number): string {
  const sign = ms < 0 ? '-' : '';
  const days = Math.floor(Math.abs(ms) / DAY_MS);
  const rest = Math.abs(ms) % DAY_MS;
  const parts = days > 0 ? [`${sign}${days} ${days === 1 ? 'day' : 'days'}`] : [];
  return (rest > 0 || days === 0 ? [...parts, sign + dateAndClock(rest)[1]] : parts).join(' ');
}

function doubleText(value: number): string {
  const size = Math.abs(value);
  if (size === Number.POSITIVE_INFINITY) return value < 0 ? '-inf' : 'inf';
  if (size >= 1e16 || (size < 1e-4 && size > 0)) return value.toExponential().replace(/(?<=e[+-])\d$/, '0$&');
  return Number.isInteger(value) ? value.toFixed(1) : String(value);
}

/** What `CAST(value AS TEXT)` gives. */
export function textOf(value: number, type: Type): string {
  switch (type) {
    case 'boolean':
      return String(value === 1);
    case 'number':
      return doubleText(value);
    case 'time':
      return `${dateAndClock(value).join(' ')}+00`;
    case 'date':
      return dateAndClock(value)[0];
    case 'interval':
      return intervalText(value);
    default:
      return String(value);
  }
}

/** A value as JSON has it. */
export type Cell = string | number | boolean | null;

export function cellOf(value: Value, type: Type): Cell {
  if (typeof value !== 'number') return value;
  if (type === 'boolean') return value === 1;
  if (type === 'time') return isoTime(value);
  // Adding zero turns -0 into 0.
  return type === 'date' || type === 'interval' ? textOf(value, type) : value + 0;
}
