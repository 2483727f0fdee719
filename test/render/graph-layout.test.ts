import fc from 'fast-check';
import { expect, test } from 'vitest';
import { layOutGraph } from '../../src/render/graph-layout.js';

const size = { width: 568, nodeHeight: 40 };

test('callers are above their callees', () => {
  const { centres } = layOutGraph(
    [80, 80, 80],
    [
      { from: 2, to: 0 },
      { from: 0, to: 1 },
    ],
    size,
  );
  expect(centres[2].y).toBeLessThan(centres[0].y);
  expect(centres[0].y).toBeLessThan(centres[1].y);
});

test('any graph, cycles included, fits the width with no overlap, and each route joins its two nodes', () => {
  const anyWidths = fc.array(fc.integer({ min: 60, max: 180 }), { minLength: 2, maxLength: 16, size: 'max' });
  const anyPairs = fc.uniqueArray(fc.tuple(fc.nat(15), fc.nat(15)), { maxLength: 40, size: 'max', selector: String });
  fc.assert(
    fc.property(anyWidths, anyPairs, (widths, pairs) => {
      const links = pairs
        .filter(([from, to]) => from !== to && Math.max(from, to) < widths.length)
        .map(([from, to]) => ({ from, to }));
      const { centres, routes } = layOutGraph(widths, links, size);
      for (const [node, { x, y }] of centres.entries()) {
        expect(Math.abs(x - size.width / 2) + widths[node] / 2).toBeLessThan(size.width / 2 + 0.01);
        const touching = centres.filter(
          (other, at) => other.y === y && Math.abs(other.x - x) < (widths[at] + widths[node]) / 2,
        );
        expect(touching).toHaveLength(1);
      }
      for (const [link, { from, to }] of links.entries()) {
        for (const [node, point] of [
          [from, routes[link][0]],
          [to, routes[link].at(-1)!],
        ] as const) {
          expect(Math.abs(point.y - centres[node].y)).toBe(size.nodeHeight / 2);
          expect(Math.abs(point.x - centres[node].x)).toBeLessThan(widths[node] / 2);
        }
      }
    }),
    { numRuns: 60 },
  );
});
