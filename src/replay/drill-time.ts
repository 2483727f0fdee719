/** The time of a weekly drill: as typed, as a cron pattern, and in words. */
import { InputError } from '../common/input-error.js';
import type { Drill } from '../store/drills.js';

const WEEKDAYS = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday'];
const FORM = /^(?:(?:every|on) )?([a-z]{3,}?)s?,? (?:at )?(\d{1,2})(?:[:.](\d\d))? ?([ap]m)?(?: (\S+))?$/i;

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
  const [, day = '?', hourText, minuteText, half, zone] = FORM.exec(text.replace(/\s+/g, ' ')) ?? [];
  const weekday = WEEKDAYS.findIndex((name) => name.toLowerCase().startsWith(day.toLowerCase()));
  const [hour, minute] = [Number(hourText), Number(minuteText ?? 0)];
  if (weekday < 0 || minute > 59 || hour > (half ? 12 : 23)) {
    throw new InputError('Give a day and a time, such as /faultline schedule friday 15:00, or "off".');
  }
  if (!half && !minuteText && hour <= 12) throw new InputError(`Is that ${hour}am or ${hour}pm?`);
  const hourOfDay = half ? (hour % 12) + (half.toLowerCase() === 'pm' ? 12 : 0) : hour;
  return { weekday, minuteOfDay: hourOfDay * 60 + minute, zone: zone && checkedZone(zone) };
}

export function cronOf({ weekday, minuteOfDay }: DrillTime): string {
  return `${minuteOfDay % 60} ${Math.floor(minuteOfDay / 60)} * * ${weekday}`;
}

export function describeDrill({ weekday, minuteOfDay, zone }: Drill): string {
  return `every ${WEEKDAYS[weekday]} at ${new Date(minuteOfDay * 60_000).toISOString().slice(11, 16)}, ${zone} time`;
}
