import { expect, test } from 'vitest';
import { parsePeriod } from '../../../src/bot/summary/period.js';

/** 11:00 in Berlin. */
const NOW = Date.parse('2026-03-02T10:00Z');

test.each([
  ['', '03-01T10:00', '03-02T10:00'],
  ['last 3 hours', '03-02T07:00', '03-02T10:00'],
  ['today', '03-01T23:00', '03-02T10:00'],
  ['Yesterday', '02-28T23:00', '03-01T23:00'],
  ['since 9:30', '03-02T08:30', '03-02T10:00'],
  ['from 23:00 to 01:30', '03-01T22:00', '03-02T00:30'],
  ['2026-02-20 10:00 to 12:30', '02-20T09:00', '02-20T11:30'],
])('"%s" is a period in the person’s own zone', (text, from, to) => {
  expect(parsePeriod(text, 'Europe/Berlin', NOW)).toEqual({
    from: Date.parse(`2026-${from}Z`),
    to: Date.parse(`2026-${to}Z`),
  });
});

test.each(['the other day', '2027-01-01 10:00'])('"%s" is refused', (text) => {
  expect(() => parsePeriod(text, 'UTC', NOW)).toThrow(/is not a time|has not begun/);
});
