import { expect, test } from 'vitest';
import { runLimited } from '../../../src/incident/query/limited.js';
import { rowObjectAt } from '../../../src/sql/result.js';
import '../../support/slow.js';

const ask = async (query: string, seconds = 100) =>
  rowObjectAt(await runLimited({ query, threads: 1 }, { seconds, megabytes: 1024 }), 0);

test('queries share no answers, one after another or at once, and one that is stopped harms no other', async () => {
  expect(await ask("select 'a' x")).toEqual({ x: 'a' });
  const runaway = expect(ask("select regexp_matches(repeat('a', 99), '(a+)+b')", 0.2)).rejects.toThrow(
    'limit of 200 ms',
  );
  expect(await Promise.all([ask("select 'b' x"), ask('select 3 x')])).toEqual([{ x: 'b' }, { x: 3 }]);
  await runaway;
  await expect(ask('select y')).rejects.toThrow('no column');
  expect(await ask("select 'c' x")).toEqual({ x: 'c' });
});
