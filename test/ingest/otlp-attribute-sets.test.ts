import { expect, test } from 'vitest';
import { AttributeSets } from '../../src/ingest/formats/otlp-attribute-sets.js';

const pair = (key: string, value: object) => ({ key, value });

test('attributes are shared only where they are the same, and are right once the memory is full', () => {
  const sets = new AttributeSets();
  const text = [pair('b', { stringValue: '1' }), pair('a', { boolValue: true })];
  expect(sets.of(text)).toBe(sets.of(structuredClone(text)));
  const others = [[pair('b', { intValue: '1' })], text.slice(0, 1), [pair('b', { arrayValue: { values: [] } })], []];
  const written = () => [text, ...others].map((pairs) => JSON.stringify(sets.of(pairs)));
  const expected = ['{"a":true,"b":"1"}', '{"b":1}', '{"b":"1"}', '{"b":[]}', '{}'];
  expect(written()).toEqual(expected);
  const ids = Array.from({ length: 60_000 }, (_, id) => id);
  expect(ids.filter((id) => sets.of([pair('id', { intValue: id })]).id !== id)).toEqual([]);
  expect(written()).toEqual(expected);
});
