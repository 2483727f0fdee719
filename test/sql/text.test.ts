import fc from 'fast-check';
import { expect, test } from 'vitest';
import { dictionaryOf, packedDictionary, packedOf, textAt } from '../../src/engine/columns/dictionary.js';
import { scratch } from '../support/paths.js';
import { duck, expectAgreement, querying, writeManifest } from './support.js';

/** One to four bytes each. JavaScript's own order has the last two the other way round. */
const LETTERS = ['a', 'b', 'A', '_', '%', 'é', 'É', '＝', '😀'];
const spelling = (maxLength: number) => fc.string({ unit: fc.constantFrom(...LETTERS), maxLength });

const dir = scratch();
writeManifest(dir);
const letter = (salt: string) => `one_of(i, ${salt}, ['${LETTERS.join("', '")}', '', '', 'aaaaa'])`;
await duck.run(`create table logs as select moment(i) "time", ${letter('0')} || ${letter('9')} service,
  if(i % 50 = 0, null, ${['1', '2', '3', '4'].map(letter).join(' || ')}) message from range(1500) t(i);
  copy logs to '${dir}/logs.parquet'`);
const ask = await querying(dir);

test('text is the same after it has been bytes', () => {
  const texts = fc.array(fc.option(fc.oneof(fc.string(), fc.string({ unit: 'binary' }), fc.constant('\ufeffa'))), {
    size: 'large',
  });
  fc.assert(
    fc.property(texts, (given) => {
      const { bytes, starts, sizes } = packedOf(dictionaryOf(given));
      const packed = packedDictionary(bytes, starts, sizes);
      expect(given.map((_, code) => textAt(packed, code))).toEqual(given);
    }),
    { numRuns: 40 },
  );
});

test('texts of a large dictionary are read rightly in any order', () => {
  const given = Array.from({ length: 10_000 }, (_, code) => (code % 97 ? `text ${code}` : code % 2 ? null : 'é'));
  const { bytes, starts, sizes } = packedOf(dictionaryOf(given));
  const packed = packedDictionary(bytes, starts, sizes);
  const codes = [...given.keys(), ...[...given.keys()].map((code) => (code * 7919) % given.length)];
  expect(codes.filter((code) => textAt(packed, code) !== given[code])).toEqual([]);
});

test('searching and comparing agree with DuckDB, whatever the width of the characters', async () => {
  const tests = ['like', 'ilike', '=', '<', '>='].map((operator) => (text: string) => `message ${operator} '${text}'`);
  for (const name of ['contains', 'starts_with', 'ends_with']) tests.push((text) => `${name}(message, '${text}')`);
  for (const operator of ['like', 'ilike']) tests.push((text) => `message ${operator} '%${text}%'`);
  const property = fc.asyncProperty(spelling(4), async (text) => {
    const query = `select ${tests.map((each) => `sum(epoch_us(time) % 9973) filter (${each(text)})`)} from logs`;
    await expectAgreement(await ask(query), query);
  });
  await fc.assert(property, { numRuns: 60 });
});

test('a key of a flat JSON object is what it is in the same object with a space in it', async () => {
  const key = fc.constantFrom('a', 'a.b', 'b', ':', ',');
  const value = fc.oneof(
    key.map((each) => `"${each}"`),
    fc.constantFrom('1', '-0.50', '01', '1e3', 'true', 'null', '{}', '"'),
  );
  const property = fc.asyncProperty(fc.array(fc.tuple(key, value), { maxLength: 4 }), key, async (pairs, sought) => {
    const json = `{${pairs.map(([name, each]) => `"${name}":${each}`)}}`;
    const read = (text: string) => ask(`select '${text}'->>'${sought}' a, '${text}'->'${sought}' b`);
    expect(await read(json)).toEqual(await read(` ${json}`));
  });
  await fc.assert(property, { numRuns: 200 });
});

test.each([
  'select message, time from logs order by message, time',
  'select message from logs order by message desc limit 70',
  'select service, min(message), max(message), count(message), count(distinct message) from logs group by 1',
  'select message like service, message ilike service, message > service, greatest(message, service) from logs',
  'select message in (select service from logs), message not in (select message from logs where time < now()) from logs',
])('%s', async (query) => expectAgreement(await ask(query), query));
