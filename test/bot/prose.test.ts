import { expect, test } from 'vitest';
import { prose, smallProse } from '../../src/bot/blocks.js';
import { parseBlocks } from '../../src/practice/block-kit.js';
import { quoted } from '../../src/ranking/wording.js';

const elementsOf = (block) => (parseBlocks([block])[0] as any).elements[0].elements;
const words = (text) => ({ type: 'text', text });
const code = (text) => ({ type: 'text', text, style: { code: true } });

test('what the engine quotes is code, with no backticks or escapes', () => {
  expect(elementsOf(prose([`db keeps ${quoted('SELECT `a` WHERE b < ? && c')} waiting.`, '`GET /` failed']))).toEqual([
    words('db keeps '),
    code("SELECT 'a' WHERE b < ? && c"),
    words(' waiting.'),
    words('\n'),
    code('GET /'),
    words(' failed'),
  ]);
});

test("users' markup makes no element of its own, and a stray backtick takes no code with it", () => {
  expect(elementsOf(prose(["*a* <!here> <https://x.test|y> :fire: method `b' on `GET /`."]))).toEqual([
    words("*a* <\u2060!here> <\u2060https://x.test|y> :fire: method `b' on "),
    code('GET /'),
    words('.'),
  ]);
});

test('a line that is cut short keeps its code as code, and leaves room for the next', () => {
  expect(elementsOf(prose([`on \`${'x'.repeat(99)}\` now`, 'next'], 22))).toEqual([
    words('on '),
    code('xxxxxx…'),
    words('\nnext'),
  ]);
});

test('small print has only code in mrkdwn, and fits a context block', () => {
  expect(smallProse('*a* on `<!here>`', 100)).toEqual([
    { type: 'plain_text', text: '*a* on', emoji: false },
    { type: 'mrkdwn', text: '`&lt;!here&gt;`', verbatim: true },
  ]);
  expect(smallProse('and `a` '.repeat(20), 200).length).toBeLessThan(9);
});
