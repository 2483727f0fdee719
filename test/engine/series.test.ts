import fc from 'fast-check';
import { expect, it } from 'vitest';
import { STRIDE } from '../../src/engine/series/layout.js';
import { medianAndMad, quantile, quantileOfSorted } from '../../src/engine/series/robust-statistics.js';
import {
  createDetailedSeries,
  createSeries,
  evenWindows,
  MAX_WINDOWS,
  observe,
  totalsBetween,
} from '../../src/engine/series/series.js';
import { tumble } from '../../src/engine/time/windows.js';

it('holds what grouping the events by its width gives, in any order, in bounded space', () => {
  const events = fc.array(fc.tuple(fc.nat(3_600_000), fc.integer({ min: -99, max: 99 })), {
    maxLength: 400,
    size: 'max',
  });
  fc.assert(
    fc.property(events, (pairs) => {
      const series = createSeries();
      for (const [time, value] of pairs) observe(series, time, value);
      const expected = new Map<number, number[]>();
      for (const [time, value] of pairs.toSorted((a, b) => a[0] - b[0])) {
        const [first, count, sum, squares] = expected.get(tumble(time, series.width)) ?? [time, 0, 0, 0];
        expected.set(tumble(time, series.width), [first, count + 1, sum + value, squares + value * value]);
      }
      expect(series.windows).toEqual([...expected.values()].flat());
      expect(series.windows.length).toBeLessThanOrEqual(MAX_WINDOWS * STRIDE);
    }),
  );
});

it('selects the same quantile as sorting does', () => {
  fc.assert(
    fc.property(
      fc.array(fc.integer({ min: -20, max: 20 }), { minLength: 1, maxLength: 600, size: 'max' }),
      fc.nat(100),
      (values, percent) => {
        expect(quantile(values, percent / 100)).toBeCloseTo(
          quantileOfSorted(
            values.toSorted((a, b) => a - b),
            percent / 100,
          ),
          9,
        );
      },
    ),
  );
  expect(medianAndMad([1, 2, 3, 4, 1000])).toEqual({ median: 3, mad: 1.4826 });
});

it('keeps the edges of a short change in a day of a detailed series, and the same even windows as a plain one', () => {
  const [plain, detailed] = [createSeries(), createDetailedSeries()];
  const [from, to] = [40_000_000, 40_600_000];
  for (let time = 0; time < 86_400_000; time += 5000) {
    for (const series of [plain, detailed]) observe(series, time, (time >= from && time < to ? 50 : 10) + (time % 7));
  }
  expect(detailed.windows.length).toBeLessThanOrEqual(2 * MAX_WINDOWS * STRIDE);
  expect(totalsBetween(detailed.windows, from, to).count).toBe(120);
  expect(evenWindows(detailed.windows, detailed.width).windows).toEqual(plain.windows);
});
