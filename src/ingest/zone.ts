import { Temporal } from 'temporal-polyfill';
import { InputError } from '../engine/input-error.js';

/** Clocks change on a quarter of an hour, so one look-up serves all the times within it. */
const QUARTER_MS = 900_000;
/** Log lines are written a little out of order. A step back that is longer than this is the clock's. */
const JITTER_MS = 120_000;

export function checkZone(zone: string): void {
  try {
    Temporal.Instant.fromEpochMilliseconds(0).toZonedDateTimeISO(zone);
  } catch {
    throw new InputError(`"${zone}" is not a time zone. Use a name such as UTC or Europe/Berlin, or +02:00.`);
  }
}

/** Puts one file's wall-clock readings on UTC. The order of the rows settles the hour that happens twice in autumn. */
export class ZoneClock {
  /** Set where no two rows share a time, so that an equal reading must be the second of the two. */
  distinct = false;
  private readonly offsets = new Map<number, [earlier: number, later: number]>();
  private previous = Number.NaN;
  private descending = false;
  private repeating = false;

  constructor(
    private readonly zone: string,
    private readonly note: (text: string) => void,
  ) {}

  /** The date here at a moment, as in `2026-03-02`. */
  dateAt(time: number): string {
    return Temporal.Instant.fromEpochMilliseconds(Math.floor(time))
      .toZonedDateTimeISO(this.zone)
      .toPlainDate()
      .toString();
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

  private offsetsAt(wall: number): [number, number] {
    let found = this.offsets.get(wall);
    if (!found) {
      if (this.offsets.size === 0) this.note(`Times with no zone were read as ${this.zone}.`);
      const reading = Temporal.Instant.fromEpochMilliseconds(wall).toZonedDateTimeISO('UTC').toPlainDateTime();
      const offset = (disambiguation: 'compatible' | 'later'): number =>
        reading.toZonedDateTime(this.zone, { disambiguation }).epochMilliseconds - wall;
      found = [offset('compatible'), offset('later')];
      this.offsets.set(wall, found);
    }
    return found;
  }
}
