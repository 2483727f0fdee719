import { expect, test } from 'vitest';
import { call, metric, START, snapshotOf, trace, wobble } from '../support/engine.js';

const upTo = (count: number) => [...Array(count).keys()];

test('a fact counts all of a thousand services that suffered, and names fifty', () => {
  const rises = (service: string, name: string, from: number, times: number) =>
    metric(service, name, 60, (second) => wobble(second, from) * (second < from ? 1 : times));
  const callers = upTo(1000).map((index) => `caller-${index}`);
  const metrics = [...rises('db', 'cpu', 30, 30), ...callers.flatMap((caller) => rises(caller, 'latency', 35, 10))];
  const { verdict, ranking } = snapshotOf({ metrics }, 60, { calls: callers.map((caller) => [caller, 'db']) });

  expect(verdict.contenders).toEqual(['db']);
  const { text, value, related } = ranking[0].facts.find(({ part }) => part === 'downstream')!;
  expect(text).toBe('db is needed by 1000, of which caller-0, caller-1, caller-10 and 997 others went wrong');
  expect([value, related.length]).toEqual([1000, 50]);
});

test.each([
  ['db', () => true],
  ['caller-7', (index: number) => index === 7],
])('%s is blamed for slow calls among 500 callers of one database', (culprit, isSlow) => {
  const spans = upTo(500).flatMap((index) =>
    upTo(40).flatMap((second) => {
      const [service, network] = [`caller-${index}`, second >= 20 && isSlow(index) ? 100 : 1];
      const children = [call(service, { service: 'db', own: 1 }, network)];
      return trace(`${index}-${second}`, START + second * 1000, { service, kind: 'server', own: 1, children });
    }),
  );
  expect(snapshotOf({ spans }, 40).ranking[0].service).toBe(culprit);
});
