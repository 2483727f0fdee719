import { expect, test } from 'vitest';
import { cronOf, nextDrillDate, parseDrillTime } from '../../src/replay/drill-time.js';

test.each([
  ['friday 15:00', '0 15 * * 5', undefined],
  ['Fri 3pm', '0 15 * * 5', undefined],
  ['every Tuesday at 9.30 am europe/berlin', '30 9 * * 2', 'Europe/Berlin'],
  ['sundays  12am UTC', '0 0 * * 0', 'UTC'],
  ['friday 3 p.m.', '0 15 * * 5', undefined],
  ['friday 3:30 P.M. UTC', '30 15 * * 5', 'UTC'],
  ['friday 03:30', '30 3 * * 5', undefined],
  ['friday 10:30', '30 10 * * 5', undefined],
  ['friday at noon', '0 12 * * 5', undefined],
  ['thurs 12pm', '0 12 * * 4', undefined],
])('%s', (text, pattern, zone) => {
  const time = parseDrillTime(text);
  expect([cronOf(time), time.zone]).toEqual([pattern, zone]);
});

test.each([
  ['friday', 'a day and a time'],
  ['friday 25:00', 'a day and a time'],
  ['someday 15:00', 'a day and a time'],
  ['friday 3', '3am or 3pm?'],
  ['friday 3:30', '3:30am or 3:30pm?'],
  ['friday 15:00 IST', 'not a time zone'],
  ['friday 15:00 Mars/Olympus', 'not a time zone'],
])('%s is refused', (text, reason) => {
  expect(() => parseDrillTime(text)).toThrow(reason);
});

test.each([
  ['2026-03-05T16:00Z', '6 March 2026'],
  ['2026-03-06T05:59Z', '6 March 2026'],
  ['2026-03-06T06:00Z', '13 March 2026'],
  ['2026-03-08T00:00Z', '13 March 2026'],
])('at %s, the next drill on Fridays at 15:00 in Tokyo is on %s', (now, date) => {
  expect(nextDrillDate({ weekday: 5, minuteOfDay: 900, zone: 'Asia/Tokyo' }, Date.parse(now))).toBe(date);
});
