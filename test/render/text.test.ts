import fc from 'fast-check';
import { expect, test } from 'vitest';
import { clip, printable, shorten, textWidth, wrap } from '../../src/render/text.js';

const font = { size: 15 };
const anyText = fc.string({ unit: 'binary', maxLength: 200, size: 'max' });

test('control characters, lone surrogates and direction overrides are taken out', () => {
  expect(printable(' a\u0000b\n\tc\ud800\u202e\uffff <b> é ')).toBe('a b c <b> é');
});

test('a clipped name keeps both ends', () => {
  expect(clip(`payments-${'x'.repeat(200)}-eu`, 160, font)).toMatch(/^payments-x*…x*-eu$/);
  expect(clip('cart', 160, font)).toBe('cart');
});

test('wrapping breaks at spaces and marks what it cuts', () => {
  expect(wrap('one two three four', 80, font, 3)).toEqual(['one two', 'three four']);
  expect(wrap('one two three four five six', 80, font, 2)).toEqual(['one two', expect.stringMatching(/^three.*…$/)]);
});

test('no line is wider than asked, and no text longer', () => {
  fc.assert(
    fc.property(anyText, fc.integer({ min: 30, max: 500 }), (text, limit) => {
      for (const line of [clip(text, limit, font), ...wrap(text, limit, font, 3)]) {
        expect(textWidth(line, font)).toBeLessThanOrEqual(limit + 1e-6);
      }
      expect(shorten(text, limit).length).toBeLessThanOrEqual(limit);
    }),
  );
});
