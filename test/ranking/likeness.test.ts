import { expect, test } from 'vitest';
import { shareInCommon, wordsOf } from '../../src/ranking/diagnosis/likeness.js';

const likeness = (a, b) => shareInCommon(wordsOf(a), wordsOf(b));

test('two spells of one fault are alike, whatever their figures, ids and routes', () => {
  const first = 'cart throws `TypeError` on `GET /cart`, 12 times on pod abc12def.';
  expect(likeness(first, 'Cart throws `TypeError` on `POST /items`, 90 times on pod fed34cba.')).toBe(1);
});

test('likeness is the share of all words that both have', () => {
  expect(likeness('cart throws TypeError', 'cart throws RangeError')).toBe(0.5);
  expect(likeness('cart throws', undefined)).toBe(0);
  expect(likeness(undefined, undefined)).toBe(1);
});
