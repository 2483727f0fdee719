import { expect, test } from 'vitest';
import { type TimeOptions, TimeReader } from '../../src/ingest/time.js';

const T = Date.UTC(2026, 2, 2, 10);
function read(texts: unknown[], options: TimeOptions = {}) {
  const times = new TimeReader(options);
  return texts.map((text) => times.read(text));
}

test.each([
  1772445600,
  1772445600000,
  1772445600000000,
  '1772445600000000000',
  '1772445600.0',
  '1.7724456e+12',
  '2026-03-02T10:00:00Z',
  '2026-03-02T12:00:00+02:00',
  '2026-03-02 05:00:00 -0500',
  '2026-03-02 15:30+05:30',
  '2026-03-02 10:00:00.000 +0000 UTC m=+0.113',
  '20260302T100000Z',
  '02/Mar/2026:11:00:00 +0100',
  'Mon, 02 Mar 2026 10:00:00 GMT',
  'Mon Mar  2 11:00:00 CET 2026',
  '2026-03-02T11:00+01:00[Europe/Berlin]',
  'Mon Mar 02 2026 11:00:00 GMT+0100 (Central European Time)',
])('%s needs no zone', (text) => {
  expect(read([text])).toEqual([T]);
});

test.each([
  '2026-03-02 11:00:00',
  '2026/3/2 11:00',
  '02.03.2026 11:00:00',
  'Mar 2, 2026 @ 11:00:00.000',
  'March 2nd 2026, 11:00 AM',
  '2-MAR-26 11:00',
  ' 2026-03-02T11:00:00,000 ',
])('%s is read in the given zone, and refused without one', (text) => {
  expect(read([text], { zone: 'Europe/Berlin' })).toEqual([T]);
  expect(() => read([text])).toThrow('--tz');
});

test('nanoseconds are cut, not rounded, and rows of one minute keep their own fraction and offset', () => {
  const texts = [
    '2026-03-02T10:00:00.999999999Z',
    '2026-03-02T10:00:01.5Z',
    '2026-03-02T10:00:02+01:00',
    '1772445600999999999',
  ];
  expect(read(texts)).toEqual([T + 999.999, T + 1500, T + 2000 - 3_600_000, T + 999.999]);
});

test.each(['service 1', '2026-02-30T10:00:00Z', '2026-03-02T25:00:00Z', '21:24', '', 42, null])(
  '%s is no time',
  (text) => {
    expect(read([text], { zone: 'UTC' })).toEqual([Number.NaN]);
  },
);

test('day or month first is settled by a later row or the flag, and never guessed', () => {
  expect(() => read(['02/03/2026 10:00'], { zone: 'UTC' })).toThrow('--date-order');
  expect(read(['3/2/26 10:00 AM'], { zone: 'UTC', dateOrder: 'mdy' })).toEqual([T]);
  const times = new TimeReader({ zone: 'UTC' });
  times.study(['02/03/2026 10:00', '13/03/2026 10:00']);
  expect(times.read('02/03/2026 10:00')).toBe(T);
});

test('the repeated hour follows the order of the rows, up or down', () => {
  const walls = ['01:30', '02:00', '02:30', '02:00', '02:30', '03:00'].map((clock) => `2025-10-26 ${clock}:00`);
  const right = walls.map((_, index) => Date.UTC(2025, 9, 25, 23, 30 + 30 * index));
  expect(read(walls, { zone: 'Europe/Berlin' })).toEqual(right);
  expect(read(walls.toReversed(), { zone: 'Europe/Berlin' })).toEqual(right.toReversed());
});

test('dates with no year cross New Year', () => {
  expect(read(['Dec 31 23:59:59', 'Jan  1 00:00:01'], { zone: 'UTC', time: Date.UTC(2025, 5) })).toEqual([
    Date.UTC(2026, 0) - 1000,
    Date.UTC(2026, 0) + 1000,
  ]);
});
