/** Puts wall-clock times on UTC, also in the hour that happens twice when a zone's clocks go back. */
import { createRequire } from 'node:module';
import type { Temporal } from 'temporal-polyfill';
import { InputError } from '../common/input-error.js';
import { remembering } from '../common/remembering.js';

/** Clocks change on a quarter of an hour, so one look-up serves all the times within it. */
const QUARTER_MS = 900_000;
/** Log lines are written a little out of order. A step back that is longer than this is the clock's. */
const JITTER_MS = 120_000;

type Offsets = [earlier: number, later: number];

let temporal: typeof Temporal | undefined;

/** The library is loaded on first use, since most files name their zone or are in UTC. */
function zoned(time: number, zone: string): Temporal.ZonedDateTime {
  temporal ??= createRequire(import.meta.url)('temporal-polyfill').Temporal as typeof Temporal;
  return temporal.Instant.fromEpochMilliseconds(Math.floor(time)).toZonedDateTimeISO(zone);
}

export function checkZone(zone: string): void {
  try {
    if (zone !== 'UTC') zoned(0, zone);
  } catch {
    throw new InputError(`"${zone}" is not a time zone. Use a name such as UTC or Europe/Berlin, or +02:00.`);
  }
}

/** What puts a reading, given as `WALL ZONE`, on UTC. It is shared, since the files of an import cover the same hours. */
const offsetsOf = remembering((key): Offsets => {
  const [wall, zone] = key.split(' ');
  if (zone === 'UTC') return [0, 0];
  const reading = zoned(Number(wall), 'UTC').toPlainDateTime();
  const offset = (disambiguation: 'compatible' | 'later'): number =>
    reading.toZonedDateTime(zone, { disambiguation }).epochMilliseconds - Number(wall);
  return [offset('compatible'), offset('later')];
}, 100_000);

/** Puts one file's wall-clock readings on UTC. The order of the rows settles the hour that happens twice in autumn. */
export class ZoneClock {
  /** Set where no two rows share a time, so that an equal reading must be the second of the two. */
  distinct = false;
  private quarter = Number.NaN;
  private offsets: Offsets = [0, 0];
  private previous = Number.NaN;
  private descending = false;
  private repeating = false;

  constructor(
    private readonly zone: string,
    private readonly note: (text: string) => void,
  ) {}

  /** The date here at a moment, as in `2026-03-02`. */
  dateAt(time: number): string {
    return zoned(time, this.zone).toPlainDate().toString();
  }

  /** `wall` is the reading as if it were UTC. */
  toUtc(wall: number): number {
    const [first, second] = this.offsetsAt(wall - (wall % QUARTER_MS));
    this.previous = first === second ? wall + first : this.choose(wall + first, wall + second);
    this.repeating = first !== second;
    return this.previous;
  }

  private choose(earlier: number, later: number): number {
    if (Number.isNaN(this.previous)) {
      this.note('It starts in the hour that happens twice when clocks go back; the first of the two was assumed.');
      return earlier;
    }
    if (!this.repeating) this.descending = this.previous > later;
    const slack = this.distinct ? -0.001 : JITTER_MS;
    if (this.descending) return later <= this.previous + slack ? later : earlier;
    return earlier >= this.previous - slack ? earlier : later;
  }

  private offsetsAt(quarter: number): Offsets {
    if (quarter === this.quarter) return this.offsets;
    if (Number.isNaN(this.quarter)) this.note(`Times with no zone were read as ${this.zone}.`);
    this.quarter = quarter;
    this.offsets = offsetsOf(`${quarter} ${this.zone}`);
    return this.offsets;
  }
}
