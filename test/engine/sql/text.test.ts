import fc from 'fast-check';
import { expect, test } from 'vitest';
import { dictionaryOf, packedDictionary, packedOf, textAt } from '../../../src/engine/sql/dictionary.js';
import { scratch } from '../../support/paths.js';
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

test.each([
  'select message, time from logs order by message, time',
  'select message from logs order by message desc limit 70',
  'select service, min(message), max(message), count(message), count(distinct message) from logs group by 1',
  'select message like service, message ilike service, message > service, greatest(message, service) from logs',
  'select message in (select service from logs), message not in (select message from logs where time < now()) from logs',
])('%s', async (query) => expectAgreement(await ask(query), query));
