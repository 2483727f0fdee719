import fc from 'fast-check';
import { expect, test } from 'vitest';
import { IntervalProbe, indexByKeyAndTime, leftIntervalJoin } from '../../src/engine/time/interval-join.js';

const time = fc.oneof({ weight: 9, arbitrary: fc.nat(20) }, fc.constant(Number.NaN));
const rows = fc.array(fc.record({ key: fc.integer({ min: -1, max: 2 }), time }), { maxLength: 30, size: 'max' });
const band = fc.record({
  from: fc.integer({ min: -5, max: 3 }),
  to: fc.oneof(fc.nat(8), fc.constant(Number.POSITIVE_INFINITY)),
});

test('probing in batches of any size finds the pairs that two loops do', () => {
  const property = fc.property(rows, rows, band, fc.integer({ min: 1, max: 9 }), (left, right, { from, to }, room) => {
    const columns = (side: typeof left) =>
      [Int32Array.from(side, ({ key }) => key), side.map((row) => row.time)] as const;
    const [keys, times] = columns(right);
    const probe = new IntervalProbe(indexByKeyAndTime(keys, 3, times), ...columns(left), { from, to });
    const [probing, indexed] = [new Int32Array(room), new Int32Array(room)];
    const found: string[] = [];
    for (let count = probe.next(probing, indexed); count > 0; count = probe.next(probing, indexed)) {
      for (let pair = 0; pair < count; pair++) found.push(`${probing[pair]} ${indexed[pair]}`);
    }
    const pairs = left.flatMap((a, i) =>
      right.flatMap((b, j) =>
        a.key >= 0 && a.key === b.key && b.time >= a.time + from && b.time <= a.time + to ? `${i} ${j}` : [],
      ),
    );
    expect(found.sort()).toEqual(pairs.sort());
  });
  fc.assert(property);
});

test('a left join gives every left row, in order, with both ends of the band included', () => {
  const pairs: number[][] = [];
  leftIntervalJoin([0, 10, 30, 18, 50], [10, 15, 20], { from: 0, to: 5 }, (...pair) => pairs.push(pair));
  expect(pairs.join(' ')).toBe('0,-1 1,0 1,1 2,-1 3,2 4,-1');
});
