import { describe, expect, it } from 'vitest';
import { canaryOf } from '../../src/exceptions/canary.js';
import { Tally } from '../../src/exceptions/tally.js';
import { javaTrace, tablesOf } from '../support/exceptions.js';
import { SINGLE_TRACES } from './support.js';

const sum = (rows: { count: number }[]) => rows.reduce((total, { count }) => total + count, 0);

describe('the tally', () => {
  it('keeps its totals past its limits', () => {
    const tally = new Tally();
    for (let n = 0; n < 25_000; n++) tally.add(tally.instanceOf('cart', `host-${n}`, '1'), 0, javaTrace(`m${n}`), true);
    const { exceptions, instances, counts } = tally.finish();
    expect([exceptions.length, instances.length, sum(exceptions), sum(counts)]).toEqual([5001, 10_001, 25_000, 25_000]);
  });

  it('groups error lines by their template', () => {
    const tally = new Tally();
    const lines = ['ann', 'bob', 'cy'].map((name) => `no cart for ${name} today`);
    for (const text of [...SINGLE_TRACES.map(([text]) => text), ...lines])
      tally.add(tally.instanceOf('a', 'b', 'c'), 0, text, true);
    expect(tally.finish().exceptions[0]).toMatchObject({ message: 'no cart for <*> today', count: 3 });
  });
});

describe('the canary', () => {
  function changeWith(counts: [number, number], traffic: [number, number]) {
    const tables = tablesOf(...counts.map((count, at) => ({ method: 'add', time: 0, count, version: `${at}` })));
    for (const [at, lines] of traffic.entries()) tables.instances[at].lines = lines;
    const { passed, findings } = canaryOf(tables, 'cart', ['0', '1']);
    return [findings[0]?.change, passed];
  }

  it.each<[string, [number, number], [number, number], string | undefined, boolean]>([
    ['one that only the new version has', [0, 1], [1000, 1000], 'new', false],
    ['more of them with more traffic', [10, 100], [100, 1000], undefined, true],
    ['as many with a tenth of the traffic', [20, 20], [1000, 100], 'rose', false],
    ['a rise that chance explains', [1, 4], [1000, 1000], undefined, true],
    ['one that the old version had no time to show', [0, 2], [10, 1000], 'unproven', true],
    ['one that went away', [50, 0], [1000, 1000], undefined, true],
  ])('judges %s', (_, counts, traffic, change, passed) => {
    expect(changeWith(counts, traffic)).toEqual([change, passed]);
  });
});
