/** The ways in which people and programs write a date and time. */
import { capitalised } from '../common/format.js';
import { HOUR_MS } from '../common/time-units.js';

const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];

/** Hours from UTC. Abbreviations with several meanings (CST, IST, BST) are left to `--tz`. */
const ZONE_HOURS: Record<string, number> = {
  Z: 0,
  UT: 0,
  UTC: 0,
  GMT: 0,
  WET: 0,
  WEST: 1,
  CET: 1,
  CEST: 2,
  EET: 2,
  EEST: 3,
  MSK: 3,
  SGT: 8,
  HKT: 8,
  JST: 9,
  KST: 9,
  AEST: 10,
  AEDT: 11,
  EST: -5,
  EDT: -4,
  CDT: -5,
  MST: -7,
  MDT: -6,
  PST: -8,
  PDT: -7,
};

const MONTH = `(?:${MONTHS.map(capitalised).join('|')})[a-z]{0,6}\\.?`;
const WEEKDAY = '(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?';
const ZONE_NAME = `(?:${Object.keys(ZONE_HOURS).join('|')}|CST|IST|BST)\\b`;
const ZONE = `(?: ?(?:UTC|GMT)?(?<offset>[+-]\\d\\d(?::?\\d\\d)?)(?!\\d)(?: ${ZONE_NAME})?| ?(?<zone>${ZONE_NAME}))?`;
const CLOCK = `(?<hour>\\d\\d?):(?<minute>\\d\\d)(?::(?<second>\\d\\d)(?:[.,](?<fraction>\\d{1,9}))?)?(?:\\s?(?<half>[AaPp])\\.?[Mm]\\b\\.?)?${ZONE}`;
const THEN = '(?:T|_|:|-|,? +(?:@ |at |- )?)';

const DATES = [
  '(?<year>\\d{4})[-/.](?<month>\\d\\d?)[-/.](?<day>\\d\\d?)',
  '(?<first>\\d\\d?)(?<mark>[-/.])(?<other>\\d\\d?)[-/.](?<year>\\d{4}|\\d\\d)',
  `${WEEKDAY}(?<day>\\d\\d?)(?:st|nd|rd|th|\\.)?[-/ ](?<month>${MONTH})[-/ ](?<year>\\d{4}|\\d\\d)`,
  `${WEEKDAY}(?<month>${MONTH}) +(?<day>\\d\\d?)(?:st|nd|rd|th)?,? (?<year>\\d{4})`,
];

const WITH_CLOCK = [
  ...DATES.map((date) => date + THEN + CLOCK),
  `(?<year>\\d{4})(?<month>\\d\\d)(?<day>\\d\\d)[T -](?<hour>\\d\\d):?(?<minute>\\d\\d):?(?<second>\\d\\d)(?:[.,](?<fraction>\\d{1,9}))?${ZONE}`,
  `${WEEKDAY}(?<month>${MONTH}) +(?<day>\\d\\d?) ${CLOCK}(?: (?<year>20\\d\\d)\\b)?`,
  `(?<month>[01]\\d)-?(?<day>[0-3]\\d) ${CLOCK}`,
];

const uncaptured = (source: string): string => source.replace(/\(\?<\w+>/g, '(?:');

/** The source of a pattern, with no capturing group, for a date and time inside a longer line. */
export const TIME_PATTERN = uncaptured(WITH_CLOCK.join('|'));
/** Its first and commonest alternative. */
export const YEAR_FIRST_PATTERN = uncaptured(WITH_CLOCK[0]);

// Go appends its monotonic clock, Java the zone's id and JavaScript the zone's name.
const TRAILER = '(?: m=[+-][\\d.]+|\\[[\\w/+-]+\\]| \\([\\w ]+\\))?';
const SPELLINGS = [...WITH_CLOCK, ...DATES].map((spelling) => new RegExp(`^${spelling}${TRAILER}$`, 'i'));

/** The parts of a written time. `first` and `other` are a day and a month, in an order yet to be settled. */
export type TimeParts = Partial<
  Record<
    'year' | 'month' | 'day' | 'first' | 'other' | 'mark' | 'hour' | 'minute' | 'second' | 'fraction' | 'half',
    string
  > &
    Record<'offset' | 'zone', string>
>;

export function timeParts(text: string): TimeParts | undefined {
  if (text.length > 80) return undefined;
  for (const spelling of SPELLINGS) {
    const match = spelling.exec(text);
    if (match) return match.groups;
  }
  return undefined;
}

/** From 1 to 12, for a number or an English name. */
export function monthNumber(month: string): number {
  return Number(month) || MONTHS.indexOf(month.slice(0, 3).toLowerCase()) + 1;
}

/** Milliseconds ahead of UTC, or undefined where the text does not say. */
export function offsetOf({ offset, zone }: TimeParts): number | undefined {
  if (offset) {
    const minutes = Number(offset.slice(1, 3)) * 60 + (offset.length > 3 ? Number(offset.slice(-2)) : 0);
    return (offset[0] === '-' ? -minutes : minutes) * 60_000;
  }
  const hours = zone === undefined ? undefined : ZONE_HOURS[zone.toUpperCase()];
  return hours === undefined ? undefined : hours * HOUR_MS;
}
