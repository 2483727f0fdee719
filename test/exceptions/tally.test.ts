import fc from 'fast-check';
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
    for (const [at, lines] of traffic.entries()) Object.assign(tables.instances[at], { lines, repeats: lines });
    const { result, findings } = canaryOf(tables, 'cart', ['0', '1']);
    return [findings[0]?.change, result];
  }

  it.each<[string, [number, number], [number, number], string | undefined, string]>([
    ['one that only the new version has', [0, 1], [1000, 1000], 'new', 'fail'],
    ['more of them with more traffic', [10, 100], [100, 1000], undefined, 'pass'],
    ['as many with a tenth of the traffic', [20, 20], [1000, 100], 'rose', 'fail'],
    ['a rise that chance explains', [1, 4], [1000, 1000], undefined, 'pass'],
    ['one that went away', [50, 0], [1000, 1000], undefined, 'pass'],
    ['one that the old version had no time to show', [0, 2], [100, 10_000], 'unproven', 'inconclusive'],
    ['400 against an old log of ten lines', [0, 400], [10, 20_000], 'unproven', 'inconclusive'],
    ['400 against one in an old log of ten lines', [1, 400], [10, 1000], undefined, 'inconclusive'],
    ['a version that has hardly run', [5, 0], [1000, 3], undefined, 'inconclusive'],
    ['a version that only ever fails', [30, 30], [10_000, 0], undefined, 'inconclusive'],
    ['two logs of errors alone', [30, 30], [0, 0], undefined, 'pass'],
    ['none, whatever the old version did', [0, 0], [1, 1000], undefined, 'pass'],
  ])('judges %s', (_, counts, traffic, change, result) => {
    expect(changeWith(counts, traffic)).toEqual([change, result]);
  });

  it('does not pass exceptions that it could only count together', () => {
    const tally = new Tally();
    const [older, newer] = ['0', '1'].map((version) => tally.instanceOf('cart', 'a', version));
    for (let n = 0; n < 5030; n++) tally.add(older, 0, javaTrace(`m${n}`), true, true);
    tally.endOfInput();
    for (let n = 0; n < 5030; n++) tally.add(newer, 0, javaTrace(n < 5029 ? `m${n}` : 'fresh'), true, true);
    expect(canaryOf(tally.finish(), 'cart', ['0', '1']).result).toBe('inconclusive');
  });
});

describe('inputs that overlap', () => {
  const range = (from: number, to: number) => Array.from({ length: to - from }, (_, at) => from + at);
  /** Each input is the events of one minute, by number. */
  function countOf(...inputs: number[][]) {
    const tally = new Tally();
    for (const input of inputs) {
      for (const n of input) tally.add(tally.instanceOf('cart', 'unknown', '1'), n + 0.5, 'disk is full', true);
      tally.endOfInput();
    }
    return tally.finish().exceptions[0]?.count ?? 0;
  }

  it('count each event once', () => {
    fc.assert(
      fc.property(fc.array(fc.uniqueArray(fc.nat(100), { size: 'medium' }), { maxLength: 4 }), (inputs) => {
        expect(countOf(...inputs)).toBe(new Set(inputs.flat()).size);
      }),
    );
  });

  it('count copies and unrelated inputs exactly however large they are, and the rest closely', () => {
    const [a, b] = [range(0, 9000), range(9000, 16_000)];
    expect([countOf(a, a, a), countOf(a, b), countOf(a, b, a, b), countOf(a, a.slice(0, 4000))]).toEqual([
      9000, 16_000, 16_000, 9000,
    ]);
    expect(Math.abs(countOf(a, range(6000, 15_000)) / 15_000 - 1)).toBeLessThan(0.1);
  });

  it('keep equal events of one input, and events with no time', () => {
    expect([countOf([1, 1, 1], [1]), countOf([Number.NaN], [Number.NaN])]).toEqual([3, 2]);
  });

  it('add up unnamed pods that log the same text in the same second', () => {
    const tally = new Tally();
    for (const pod of ['a', 'b']) {
      const instance = tally.instanceOf('cart', 'unknown', '1');
      tally.add(instance, 1000, `request ${pod}`, false);
      tally.add(instance, 1000, 'disk is full', true);
      tally.endOfInput();
    }
    expect(tally.finish().exceptions[0].count).toBe(2);
  });
});
