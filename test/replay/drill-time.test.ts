import { expect, test } from 'vitest';
import { cronOf, parseDrillTime } from '../../src/replay/drill-time.js';

test.each([
  ['friday 15:00', '0 15 * * 5', undefined],
  ['Fri 3pm', '0 15 * * 5', undefined],
  ['every Tuesday at 9.30 am europe/berlin', '30 9 * * 2', 'Europe/Berlin'],
  ['sundays  12am UTC', '0 0 * * 0', 'UTC'],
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
  ['friday 15:00 IST', 'not a time zone'],
  ['friday 15:00 Mars/Olympus', 'not a time zone'],
])('%s is refused', (text, reason) => {
  expect(() => parseDrillTime(text)).toThrow(reason);
});
