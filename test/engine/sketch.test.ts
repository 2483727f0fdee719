import { DDSketch } from '@datadog/sketches-js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  addToSketch,
  createSketch,
  mergeSketch,
  quantileOf,
  RELATIVE_ACCURACY,
} from '../../src/engine/series/sketch.js';
import { SketchColumn } from '../../src/engine/series/sketch-column.js';

const QUANTILES = [0, 0.1, 0.5, 0.95, 0.99, 1];
const finite = fc.oneof(
  fc.integer({ min: 0, max: 100 }).map((percent) => percent / 100),
  fc.integer({ min: -1000, max: 1_000_000 }).map((micros) => micros / 1000),
  fc.double({ min: -1e300, max: 1e300, noNaN: true }),
);
const gap = fc.constantFrom(Number.NaN, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY);

function sketchOf(values: number[]) {
  const sketch = createSketch();
  for (const value of values) addToSketch(sketch, value);
  return sketch;
}

const quantilesOf = (values: number[]) => QUANTILES.map((q) => quantileOf(sketchOf(values), q));

test("quantiles are those of sketches-js's own accept()", () => {
  const property = fc.property(fc.array(finite, { minLength: 1 }), (values) => {
    const theirs = new DDSketch({ relativeAccuracy: RELATIVE_ACCURACY });
    for (const value of values) theirs.accept(value);
    expect(quantilesOf(values)).toEqual(QUANTILES.map((q) => theirs.getValueAtQuantile(q)));
  });
  fc.assert(property, { numRuns: 60 });
});

test('merging equals one sketch, for ratios and negative values too', () => {
  const property = fc.property(fc.array(fc.array(fc.oneof(finite, gap))), (parts) => {
    const merged = createSketch();
    for (const part of parts) mergeSketch(merged, sketchOf(part));
    expect(QUANTILES.map((q) => quantileOf(merged, q))).toEqual(quantilesOf(parts.flat()));
  });
  const builtInMergeFails = [
    [0.1, 0.2],
    [0.5, 1],
  ];
  fc.assert(property, { numRuns: 60, examples: [[builtInMergeFails]] });
});

test('a column of sketches equals a sketch for each group, small or large, however it is batched', () => {
  const positive = fc.integer({ min: 0, max: 1_000_000 }).map((micros) => micros / 1000);
  const batchesOf = (value: fc.Arbitrary<number>) =>
    fc.array(fc.array(fc.tuple(fc.constantFrom(0, 0, 0, 0, 1, 3), value), { maxLength: 200, size: 'max' }), {
      maxLength: 3,
    });
  const property = fc.property(fc.oneof(batchesOf(positive), batchesOf(fc.oneof(finite, gap))), (batches) => {
    const column = new SketchColumn();
    for (const rows of batches)
      column.add(
        Int32Array.from(rows, ([group]) => group),
        Float64Array.from(rows, ([, value]) => value),
        4,
      );
    for (const group of [0, 1, 2, 3]) {
      const values = batches.flat().flatMap(([of, value]) => (of === group ? value : []));
      expect(QUANTILES.map((q) => column.quantile(group, q))).toEqual(quantilesOf(values));
    }
  });
  fc.assert(property, { numRuns: 40 });
});

test('values at the very edge of a bin land in the same one in bulk', () => {
  const { gamma } = new DDSketch({ relativeAccuracy: RELATIVE_ACCURACY }).mapping;
  const edges = Array.from({ length: 2400 }, (_, key) =>
    [1 - 1e-9, 1 - 2e-16, 1, 1 + 2e-16, 1 + 1e-9].map((nudge) => nudge * gamma ** (key - 1200)),
  ).flat();
  const column = new SketchColumn();
  // The second round finds the cells that the first has asked about.
  for (const _ of [1, 2]) column.add(Int32Array.from(edges.keys()), Float64Array.from(edges), edges.length);
  expect(
    edges.filter((value, group) => [0, 1].some((q) => column.quantile(group, q) !== quantileOf(sketchOf([value]), q))),
  ).toEqual([]);
});
