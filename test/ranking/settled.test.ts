import { expect, test } from 'vitest';
import { Random } from '../../generator/random.js';
import { Engine } from '../../src/engine/engine.js';
import { createDetailedSeries, observe } from '../../src/engine/series/series.js';
import { levelRises } from '../../src/ranking/statistics/level-rises.js';
import { AS_STORED } from '../../src/ranking/statistics/scale.js';
import { FOR_LOGARITHMS, risesIn } from '../../src/ranking/statistics/settled.js';
import { takeSnapshot } from '../../src/snapshot/take-snapshot.js';
import { call, engineOf, metric, offerAll, START, traffic, wobble } from '../support/engine.js';

const TEST = { scale: AS_STORED, ratio: 1.35, added: 8, cadence: 0 };
const search = ({ windows }) => levelRises(windows, [], TEST);

/** Five requests a second for half an hour, with a look at the series after each second. */
function follow(seed: string, msAt: (second: number) => number) {
  const [random, series] = [new Random(seed), createDetailedSeries()];
  return Array.from({ length: 1800 }, (_, second) => {
    for (let at = 0; at < 5; at++)
      observe(series, START + second * 1000 + at * 200, Math.log(msAt(second) * random.factor(0.3)));
    let wasSearched = false;
    const rises = risesIn(series, FOR_LOGARITHMS, (part) => {
      wasSearched = true;
      return search(part);
    });
    return { wasSearched, rises, afresh: second >= 1400 ? search(series) : [] };
  });
}

test('a long series that goes on as before is seldom searched', () => {
  const looks = follow('calm', () => 50).slice(1200);
  expect(looks.flatMap(({ rises }) => rises)).toEqual([]);
  expect(looks.filter(({ wasSearched }) => wasSearched).length).toBeLessThan(looks.length / 4);
});

test.each([2, 5, 30])('a rise of %i times, and its end, are seen as soon as by a search afresh', (times) => {
  const looks = follow('fault', (second) => (second >= 1500 && second < 1650 ? 50 * times : 50));
  const moments = (side: 'rises' | 'afresh') => [
    looks.findIndex((look) => look[side].length > 0),
    looks.findIndex((look) => look[side][0]?.until),
  ];
  const [began, ended] = moments('afresh');
  expect([began >= 1500 && began < 1650, ended >= 1650]).toEqual([true, true]);
  expect(moments('rises')).toEqual([began, ended]);
});

test('a snapshot of a long recording is the same after other snapshots, and after a restore', () => {
  const slowdownAt = (second: number) => (second >= 1000 && second < 1200 ? 8 : 1);
  const tables = {
    spans: traffic(1300, (second, at) => ({
      service: 'web',
      own: 3 * wobble(at),
      children: [call('web', { service: 'cart', own: 20 * wobble(at, 1) * slowdownAt(second) })],
    })),
    metrics: metric('cart', 'cpu', 1300, (second) => 10 * wobble(second) * slowdownAt(second)),
  };
  const watched = engineOf(tables);
  for (let second = 900; second <= 1300; second += 4) {
    watched.advanceTo(START + second * 1000);
    const snapshot = takeSnapshot(watched.state);
    if (second % 80 !== 0) continue;
    const direct = engineOf(tables);
    direct.advanceTo(START + (second - 7) * 1000);
    const restored = Engine.restore(direct.save(structuredClone));
    offerAll(restored, tables);
    for (const engine of [direct, restored]) {
      engine.advanceTo(START + second * 1000);
      expect(takeSnapshot(engine.state)).toEqual(snapshot);
    }
  }
  expect(takeSnapshot(watched.state).verdict).toMatchObject({ kind: 'culprit', contenders: ['cart'] });
});
