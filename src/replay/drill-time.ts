/** The time of a weekly drill: as typed, as a cron pattern, and in words. */
import { Temporal } from 'temporal-polyfill';
import { InputError } from '../common/input-error.js';
import type { Drill } from '../store/drills.js';

const WEEKDAYS = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday'];
const FORM = /^(?:(?:every|on) )?([a-z]{3,}?)s?,? (?:at )?(\d{1,2})(?:[:.](\d\d))? ?(?:([ap])\.?m\.?)?(?: (\S+))?$/i;

type DrillTime = Pick<Drill, 'weekday' | 'minuteOfDay'>;

function checkedZone(zone: string): string {
  // Abbreviations such as IST and CST each name several zones, and some ignore summer time.
  if (zone.includes('/') || zone.toUpperCase() === 'UTC') {
    try {
      return new Intl.DateTimeFormat('en', { timeZone: zone }).resolvedOptions().timeZone;
    } catch {
      // Refused below.
    }
  }
  throw new InputError(`"${zone}" is not a time zone that I know. Use a name such as Europe/Berlin, or UTC.`);
}

/** Takes `friday 15:00`, `fri 3pm` or `every Friday at 3:30 pm Europe/Berlin`. */
export function parseDrillTime(text: string): DrillTime & { zone?: string } {
  const [, day = '?', hourText, minuteText, half, zone] =
    FORM.exec(text.replace(/\s+/g, ' ').replace(/\bnoon\b/i, '12pm')) ?? [];
  const weekday = WEEKDAYS.findIndex((name) => name.toLowerCase().startsWith(day.toLowerCase()));
  const [hour, minute] = [Number(hourText), Number(minuteText ?? 0)];
  if (weekday < 0 || minute > 59 || hour > (half ? 12 : 23)) {
    throw new InputError('Give a day and a time, such as /faultline schedule friday 15:00, or "off".');
  }
  // 03:30 and 10:30 are times of the 24-hour clock, but few who write 3:30 mean the night.
  if (!half && hour > 0 && (minuteText ? hourText.length === 1 : hour <= 12)) {
    const typed = minuteText ? `${hour}:${minuteText}` : hour;
    throw new InputError(`Is that ${typed}am or ${typed}pm?`);
  }
  const hourOfDay = half ? (hour % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : hour;
  return { weekday, minuteOfDay: hourOfDay * 60 + minute, zone: zone && checkedZone(zone) };
}

export function cronOf({ weekday, minuteOfDay }: DrillTime): string {
  return `${minuteOfDay % 60} ${Math.floor(minuteOfDay / 60)} * * ${weekday}`;
}

export function describeDrill({ weekday, minuteOfDay, zone }: Drill): string {
  return `every ${WEEKDAYS[weekday]} at ${new Date(minuteOfDay * 60_000).toISOString().slice(11, 16)}, ${zone} time`;
}

/** The day of the next drill in its own zone, such as `6 March 2026`. */
export function nextDrillDate({ weekday, minuteOfDay, zone }: DrillTime & { zone: string }, now: number): string {
  const local = Temporal.Instant.fromEpochMilliseconds(now).toZonedDateTimeISO(zone);
  const days = (weekday - local.dayOfWeek + 7) % 7 || (local.hour * 60 + local.minute < minuteOfDay ? 0 : 7);
  return local.toPlainDate().add({ days }).toLocaleString('en-GB', { day: 'numeric', month: 'long', year: 'numeric' });
}
