/** Functions of time. The calendar is UTC's. */
import { InputError } from '../../common/input-error.js';
import { DAY_MS, HOUR_MS } from '../../common/time-units.js';
import { tumble } from '../../engine/time/windows.js';
import { quoted } from '../errors.js';
import { isoTime, toMicrosecond, unitNamed } from '../values.js';
import { byColumn, byRow, type Library, type Overload, rememberLast } from './scalar.js';

/** A Monday, where weeks start and from which `time_bucket` counts in DuckDB and TimescaleDB. */
const BUCKET_ORIGIN = Date.UTC(2000, 0, 3);
const MONTHS_IN = new Map(Object.entries({ month: 1, quarter: 3, year: 12 }));

function bucket(size: number, time: number, origin = BUCKET_ORIGIN): number {
  return size > 0 ? toMicrosecond(tumble(time - origin, size) + origin) : Number.NaN;
}

/** Numbers the units, such as hours or months, in order: which one holds a time, and when one starts. */
const calendarOf = rememberLast((name): { count(time: number): number; start(count: number): number } => {
  const unit = unitNamed(name);
  if (unit) {
    return {
      count: (time) => Math.floor(Math.round((time - BUCKET_ORIGIN) * 1000) / (unit.ms * 1000)),
      start: (count) => toMicrosecond(count * unit.ms + BUCKET_ORIGIN),
    };
  }
  const months = MONTHS_IN.get(name.toLowerCase().replace(/s$/, ''));
  if (!months) throw new InputError(`${quoted(name)} is not a unit of time, such as 'second', 'minute' or 'hour'.`);
  return {
    count: (time) => Math.floor((new Date(time).getUTCFullYear() * 12 + new Date(time).getUTCMonth()) / months),
    start: (count) => Date.UTC(2000, count * months - 2000 * 12),
  };
});

/** Times and intervals both have these. */
const CLOCK_PARTS: Record<string, (ms: number) => number> = {
  hour: (ms) => Math.trunc(ms / HOUR_MS) % 24,
  minute: (ms) => Math.trunc(ms / 60_000) % 60,
  second: (ms) => Math.trunc(ms / 1000) % 60,
  millisecond: (ms) => Math.trunc(ms % 60_000),
  microsecond: (ms) => Math.round((ms % 60_000) * 1000),
};

const TIME_PARTS: Record<string, (time: number) => number> = {
  ...CLOCK_PARTS,
  year: (time) => new Date(time).getUTCFullYear(),
  quarter: (time) => Math.floor(new Date(time).getUTCMonth() / 3) + 1,
  month: (time) => new Date(time).getUTCMonth() + 1,
  day: (time) => new Date(time).getUTCDate(),
  dow: (time) => new Date(time).getUTCDay(),
  dayofweek: (time) => new Date(time).getUTCDay(),
};

const seconds = (ms: number): number => Math.round(ms * 1000) / 1e6;

function partReader(type: string, parts: Record<string, (ms: number) => number>): Overload {
  const readers = new Map(Object.entries({ ...parts, epoch: seconds }));
  const readerOf = rememberLast((name) => readers.get(unitNamed(name)?.name ?? name.toLowerCase()));
  return byRow(`text ${type} -> integer`, (name: string, ms: number) => {
    const reader = readerOf(name);
    if (reader) return reader(ms);
    throw new InputError(`${quoted(name)} is not one of these parts: ${[...readers.keys()].join(', ')}.`);
  });
}

/** Where each `strftime` field is in an ISO time. */
const FIELDS: Record<string, [from: number, to: number]> = {
  Y: [0, 4],
  y: [2, 4],
  m: [5, 7],
  d: [8, 10],
  H: [11, 13],
  M: [14, 16],
  S: [17, 19],
  g: [20, 23],
  f: [20, 26],
  F: [0, 10],
  T: [11, 19],
  X: [11, 19],
};

function strftime(time: number, format: string): string {
  const iso = isoTime(time).replace('Z', '000');
  return format.replace(/%(.?)/g, (field, letter: string) => {
    if (letter === '%') return '%';
    if (letter in FIELDS) return iso.slice(...FIELDS[letter]);
    throw new InputError(`strftime has no field ${field}. It has %${Object.keys(FIELDS).join(', %')}.`);
  });
}

function ofTimeOrInterval(returns: string, ofRow: (ms: number) => number): Overload[] {
  return [byRow(`time -> ${returns}`, ofRow), byRow(`interval -> ${returns}`, ofRow)];
}

const datePart = [
  partReader('time', TIME_PARTS),
  partReader('interval', { ...CLOCK_PARTS, day: (ms) => Math.trunc(ms / DAY_MS) }),
];
const dateDiff = [
  byRow('text time time -> integer', (unit: string, from: number, to: number) => {
    return calendarOf(unit).count(to) - calendarOf(unit).count(from);
  }),
];
const intervalMakers = ['microsecond', 'millisecond', 'second', 'minute', 'hour', 'day', 'week'].map((name) => {
  const ms = unitNamed(name)?.ms as number;
  return [`to_${name}s`, [byRow('number -> interval', (count: number) => toMicrosecond(count * ms))]];
});

export const TIME_FUNCTIONS: Library = {
  ...Object.fromEntries(Object.entries(TIME_PARTS).map(([name, read]) => [name, [byRow('time -> integer', read)]])),
  ...Object.fromEntries(intervalMakers),
  tumble: [byRow('time interval -> time', tumble)],
  time_bucket: [
    byColumn('interval time -> time', (out, sizes, times) => {
      for (let row = 0; row < out.length; row++) out[row] = bucket(sizes[row], times[row]);
    }),
    byRow('interval time time -> time', bucket),
  ],
  date_trunc: [
    byRow('text time -> time', (unit: string, time: number) => calendarOf(unit).start(calendarOf(unit).count(time))),
  ],
  date_part: datePart,
  extract: datePart,
  date_diff: dateDiff,
  datediff: dateDiff,
  epoch: ofTimeOrInterval('number', seconds),
  epoch_ms: [...ofTimeOrInterval('integer', Math.round), byRow('number -> time', toMicrosecond)],
  epoch_us: ofTimeOrInterval('integer', (ms) => Math.round(ms * 1000)),
  to_timestamp: [byRow('number -> time', (count: number) => toMicrosecond(count * 1000))],
  strftime: [
    byRow('time text -> text', strftime),
    byRow('text time -> text', (format: string, time: number) => strftime(time, format)),
  ],
};
