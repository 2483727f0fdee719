import { expect, test } from 'vitest';
import { WarmPlaybacks } from '../../src/replay/warm-playbacks.js';

const warm = (name: string, cursor = 0, pieces = [{ bytes: 1 }]) => ({ name, playback: { cursor }, pieces });

test('a playback is taken once, from as near as can be without going back', () => {
  const playbacks = new WarmPlaybacks(10);
  for (const each of [warm('a', 1), warm('a', 5), warm('a', 9), warm('b', 6)]) playbacks.keep(each);
  expect([7, 7, 7].map((cursor) => playbacks.take('a', cursor)?.playback.cursor)).toEqual([5, 1, undefined]);
});

test('with twice as many replays as fit, about half still find their playback, and idle ones make room', () => {
  const playbacks = new WarmPlaybacks(50);
  const foundInRound = (group: string, now: number) =>
    Array.from({ length: 100 }, (_, index) => {
      const found = playbacks.take(`${group}${index}`, 0);
      playbacks.keep(warm(`${group}${index}`), now);
      return found;
    }).filter(Boolean).length;
  for (const [group, now] of [['early', 0] as const, ['late', 60_000] as const]) {
    expect(foundInRound(group, now)).toBe(0);
    for (const round of [1, 2, 3]) expect([49, 50]).toContain(foundInRound(group, now + 2000 * round));
  }
});

test('rows that playbacks share count once, and one playback is kept however large', () => {
  const playbacks = new WarmPlaybacks(12);
  const rows = { bytes: 10 };
  for (const name of ['a', 'b', 'c']) playbacks.keep(warm(name, 0, [rows, { bytes: 1 }]));
  expect(['a', 'b', 'c'].map((name) => playbacks.take(name, 0)?.name)).toEqual(['a', undefined, 'c']);
  playbacks.keep(warm('huge', 0, [{ bytes: 100 }]));
  expect(playbacks.take('huge', 0)).toBeDefined();
});
