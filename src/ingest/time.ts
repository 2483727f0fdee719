/** Reads the times of one file, and refuses those that have more than one meaning. */
import { InputError } from '../common/input-error.js';
import { DAY_MS } from '../common/time-units.js';
import { quoted } from './quoted.js';
import { monthNumber, offsetOf, type TimeParts, timeParts } from './time-spellings.js';
import { ZoneClock } from './zone.js';

export interface TimeOptions {
  /** The zone of times that name none. */
  zone?: string;
  /** Dates rows that have no time, and gives its year to dates that have none. */
  time?: number;
  dateOrder?: 'dmy' | 'mdy';
}

const NUMBER = /^\d+(?:[.,]\d+)?(?:e\+?\d+)?$/i;

/** Milliseconds in one unit of an epoch time. From 1973 to 5138, its size tells seconds from nanoseconds. */
export function epochUnit(count: number): number {
  if (!(count >= 1e8 && count < 1e20)) return Number.NaN;
  return count < 1e11 ? 1000 : count < 1e14 ? 1 : count < 1e17 ? 1e-3 : 1e-6;
}

/** Cuts digits off the text, since a double holds too few of them for nanoseconds. */
export function fromNanoseconds(count: unknown): number {
  if (typeof count === 'number') return Math.round(count / 1000) / 1000;
  return typeof count === 'string' || typeof count === 'bigint'
    ? Number(String(count).slice(0, -3)) / 1000
    : Number.NaN;
}

function fromEpoch(count: number): number {
  return Math.round(count * epochUnit(count) * 1000) / 1000;
}

/** Whether text is a date, with or without a time. It needs no zone, so it serves to recognise a format. */
export function isDate(text: string): boolean {
  return timeParts(text.trim()) !== undefined;
}

export function isEpoch(text: string): boolean {
  return NUMBER.test(text) && epochUnit(Number(text.replace(',', '.'))) > 0;
}

/** Reads one file's times. It keeps what earlier rows showed: the order of day and month, the year, the hour. */
export class TimeReader {
  readonly clock: ZoneClock | undefined;
  private dateOrder: TimeOptions['dateOrder'];
  private lastYearless: number | undefined;
  private givenDate: string | undefined;
  private lastClock: number | undefined;
  /** The last text up to its seconds, what followed them, and the meaning of both. Neighbouring rows share these. */
  private minuteText = '';
  private zoneText = '';
  private minuteWall = 0;
  private minuteOffset: number | undefined;

  constructor(
    private readonly options: TimeOptions,
    private readonly note: (text: string) => void = () => {},
  ) {
    this.dateOrder = options.dateOrder;
    this.clock = options.zone === undefined ? undefined : new ZoneClock(options.zone, note);
  }

  /** Looks ahead for a day above 12, which settles the order of day and month for the whole file. */
  study(texts: Iterable<string>): void {
    for (const text of texts) {
      if (this.dateOrder) return;
      const parts = timeParts(text.trim());
      if (parts?.first) this.learnOrder(parts);
    }
  }

  /** Epoch milliseconds, or NaN for what is no time. Throws where a time has more than one meaning. */
  read(value: unknown): number {
    if (typeof value === 'number') return fromEpoch(value);
    if (typeof value === 'bigint') return this.read(String(value));
    if (value instanceof Date) return value.getTime();
    if (typeof value !== 'string') return Number.NaN;
    const known = this.inSameMinute(value);
    if (!Number.isNaN(known)) return known;
    const count = Number(value);
    if (count < 1e17) return fromEpoch(count);
    const text = value.trim();
    if (/^\d{18,19}$/.test(text)) return fromNanoseconds(text);
    return NUMBER.test(text) ? fromEpoch(Number(text.replace(',', '.'))) : this.readWritten(text);
  }

  /** A time of day on the date that `--time` gives, or on the next once it has passed midnight. NaN without the flag. */
  readClock(clock: string): number {
    if (this.options.time === undefined) return Number.NaN;
    this.givenDate ??= this.clock?.dateAt(this.options.time) ?? new Date(this.options.time).toISOString().slice(0, 10);
    const time = this.read(`${this.givenDate} ${clock}`);
    const previous = this.lastClock ?? time;
    if (!Number.isNaN(time)) this.lastClock = time + Math.round((previous - time) / DAY_MS) * DAY_MS;
    return this.lastClock ?? Number.NaN;
  }

  private inSameMinute(text: string): number {
    let at = this.minuteText.length;
    if (at === 0 || text.slice(0, at) !== this.minuteText) return Number.NaN;
    const tens = text.charCodeAt(at++) - 48;
    const ones = text.charCodeAt(at++) - 48;
    if (!(tens >= 0 && tens <= 5 && ones >= 0 && ones <= 9)) return Number.NaN;
    let micros = (tens * 10 + ones) * 1e6;
    const mark = text.charCodeAt(at);
    if (mark === 46 || mark === 44) {
      for (let weight = 1e5; ++at < text.length; weight = (weight / 10) | 0) {
        const digit = text.charCodeAt(at) - 48;
        if (digit < 0 || digit > 9) break;
        micros += digit * weight;
      }
    }
    return text.slice(at) === this.zoneText ? this.withinMinute(micros, text) : Number.NaN;
  }

  private withinMinute(micros: number, text: string): number {
    const wall = (this.minuteWall * 1000 + micros) / 1000;
    if (this.minuteOffset !== undefined) return wall - this.minuteOffset;
    if (this.clock) return this.clock.toUtc(wall);
    throw new InputError(`the time ${quoted(text)} has no zone. Pass --tz, such as --tz UTC or --tz Europe/Berlin`);
  }

  private readWritten(text: string): number {
    const parts = timeParts(text);
    const wall = parts ? this.minuteOf(parts, text) : Number.NaN;
    if (!parts || Number.isNaN(wall) || Number(parts.second) > 60) return Number.NaN;
    const around = parts.second && /^(.*?\d:\d\d:)\d\d(?![:\d])(?:[.,]\d+)?(.*)$/.exec(text);
    [this.minuteText, this.zoneText] = around ? [around[1], around[2]] : ['', ''];
    this.minuteWall = wall;
    this.minuteOffset = offsetOf(parts);
    const micros = Number(parts.second ?? 0) * 1e6 + Number((parts.fraction ?? '').padEnd(6, '0').slice(0, 6));
    return this.withinMinute(micros, text);
  }

  private minuteOf(parts: TimeParts, text: string): number {
    const [month, day] = parts.first
      ? this.monthAndDay(parts, text)
      : [monthNumber(parts.month ?? ''), Number(parts.day)];
    const minute = Number(parts.minute ?? 0);
    let hour = Number(parts.hour ?? 0);
    if (parts.half) hour = (hour % 12) + (parts.half.toLowerCase() === 'p' ? 12 : 0);
    if (month < 1 || month > 12 || hour > 23 || minute > 59) return Number.NaN;
    const inYear = (year: number): number => Date.UTC(year, month - 1, day, hour, minute);
    const wall = parts.year ? inYear(Number(parts.year.padStart(4, '20'))) : this.withYear(inYear);
    return new Date(wall).getUTCDate() === day ? wall : Number.NaN;
  }

  private learnOrder({ first, other, mark }: TimeParts): void {
    // Nobody writes the month first with dots.
    if (Number(first) > 12 || mark === '.') this.dateOrder ??= 'dmy';
    else if (Number(other) > 12) this.dateOrder ??= 'mdy';
  }

  private monthAndDay(parts: TimeParts, text: string): [number, number] {
    this.learnOrder(parts);
    const [first, other] = [Number(parts.first), Number(parts.other)];
    if (this.dateOrder || first === other) return this.dateOrder === 'dmy' ? [other, first] : [first, other];
    throw new InputError(`${quoted(text)} may have the day or the month first. Pass --date-order dmy or mdy`);
  }

  /** Syslog and glog leave the year out. Later lines take the year nearest to the line before, to cross New Year. */
  private withYear(inYear: (year: number) => number): number {
    const reference = this.lastYearless ?? this.options.time ?? Date.now();
    let year = new Date(reference).getUTCFullYear();
    if (this.lastYearless !== undefined) {
      year -= Math.round((inYear(year) - reference) / (365 * DAY_MS));
    } else if (this.options.time === undefined) {
      if (inYear(year) > reference + DAY_MS) year--;
      this.note(
        `Its dates have no year, so ${year} was assumed. Pass --time with a date in another year to change that.`,
      );
    }
    this.lastYearless = inYear(year);
    return this.lastYearless;
  }
}
