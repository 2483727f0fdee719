import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hop, tumble, tumbleAll, tumbleRuns, widthToCover } from '../../src/engine/time/windows.js';

const time = fc.integer({ min: -40_000, max: 40_000 }).map((quarters) => quarters / 4);
const length = fc.integer({ min: 1, max: 3000 });

test('a column tumbles as its rows do', () => {
  const property = fc.property(fc.array(fc.oneof(time, fc.constant(Number.NaN))), length, (times, size) => {
    const starts = times.map((each) => tumble(each, size));
    expect([...tumbleAll(Float64Array.from(times), size)]).toEqual(starts);
    const { values, ends } = tumbleRuns(Float64Array.from(times), size, times.length)!;
    expect(times.map((_, row) => values[ends.findIndex((end) => end > row)])).toEqual(starts);
  });
  fc.assert(property);
});

test('a window holds its start and not its end', () => {
  expect([9999.999, 10_000, -0.001].map((each) => tumble(each, 10_000))).toEqual([0, 10_000, -10_000]);
  expect(hop(30, 30, 10)).toEqual([10, 20, 30]);
  expect(hop(29, 25, 10)).toEqual([10, 20]);
  expect(hop(7, 5, 10)).toEqual([]);
});

test('the width doubles once the windows would be too many', () => {
  expect([59_999, 60_000, 120_000].map((to) => widthToCover(0, to, 60))).toEqual([1000, 2000, 4000]);
});
