import { expect, it } from 'vitest';
import { formatList, formatValue } from '../../src/common/format.js';

it.each([
  [0.4567, 'ms', '0.46 ms'],
  [1234, 'ms', '1.23 s'],
  [59.99, 's', '1 min'],
  [5_430_000, 'ms', '1 h 31 min'],
  [0.941, 'share', '94.1%'],
  [0, 'By', '0 B'],
  [3 * 2 ** 29, 'bytes', '1.5 GiB'],
  [16, '1/s', '16/s'],
  [-25_000, 'widgets', '-25k widgets'],
])('shows %d %s as %s', (value, unit, text) => expect(formatValue(value, unit)).toBe(text));

it('counts the names that it leaves out', () => {
  expect(formatList(['a', 'b', 'c'])).toBe('a, b and c');
  expect(formatList(['a', 'b', 'c', 'd', 'e'])).toBe('a, b, c and 2 others');
});
