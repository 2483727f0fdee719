import { expect, test } from 'vitest';
import { defaultSpeed, gameSpeed, parseSpeed } from '../../src/replay/pacing.js';

test.each([
  [15, 45],
  [120, 45],
  [900, 90],
  [1800, 180],
  [36_000, 180],
])('an incident of %i s replays in %i s, and is a game of four minutes', (seconds, expected) => {
  const span = { start: 5000, end: 5000 + seconds * 1000 };
  expect(seconds / defaultSpeed(span)).toBeCloseTo(expected);
  expect(seconds / gameSpeed(span)).toBeCloseTo(240);
});

test('a speed is read as people type it', () => {
  expect(['100x', '100X', '100×', 'x100', '100', '0.5x'].map(parseSpeed)).toEqual([100, 100, 100, 100, 100, 0.5]);
  for (const text of ['0x', '-2x', 'fast', '1,000x', '1e9x', '']) expect(() => parseSpeed(text)).toThrow('not a speed');
});
