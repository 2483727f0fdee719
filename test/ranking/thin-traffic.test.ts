import { describe, expect, test } from 'vitest';
import { Random } from '../../generator/random.js';
import { START, snapshotOf, trace } from '../support/engine.js';

const MINUTE = 60_000;
const SEEDS = ['a', 'b', 'c', 'd', 'e', 'f'];

/** A sample a minute from each of two instances, which sums up the few requests that it served. */
function samples(service: string, minutes: number, requestsIn: (minute: number) => { ms: number; failed: boolean }[]) {
  return Array.from({ length: 2 * minutes }, (_, at) => {
    const requests = requestsIn(at >> 1);
    const sorted = requests.map(({ ms }) => ms).sort((a, b) => a - b);
    const readings = [
      ['requests', '1/s', requests.length / 60],
      ['latency_p50', 'ms', sorted[Math.floor(0.5 * sorted.length)]],
      ['latency_p90', 'ms', sorted[Math.floor(0.9 * sorted.length)]],
      ['error_rate', '%', (100 * requests.filter(({ failed }) => failed).length) / requests.length],
    ] as const;
    const common = { time: START + (at >> 1) * MINUTE, service, instance: `${service}-${at % 2}`, kind: 'gauge' };
    return readings
      .filter(([, , value]) => value >= 0)
      .map(([name, unit, value]) => ({ ...common, name, unit, value }));
  }).flat();
}

/** A quarter of the requests hit a cache, one in forty stalls, and one in a hundred fails. */
function quietService(seed: string, minutes: number, slowdownAt = (_minute: number) => 1) {
  const random = new Random(seed);
  const request = (minute: number) => ({
    ms: (random.chance(0.25) ? 3 : 25) * (random.chance(0.025) ? 20 : 1) * random.factor(0.3) * slowdownAt(minute),
    failed: random.chance(0.01),
  });
  return samples('quotes', minutes, (minute) => Array.from({ length: random.integer(0, 6) }, () => request(minute)));
}

test.each(SEEDS)('seed %s: percentiles and error rates of a few requests a minute are no harm', (seed) => {
  expect(snapshotOf({ metrics: quietService(seed, 600) }, 600 * 60).episodes).toEqual([]);
});

test.each(SEEDS)('seed %s: the same service is seen to be hurt when all of its requests slow down', (seed) => {
  const metrics = quietService(seed, 310, (minute) => (minute >= 300 ? 30 : 1));
  const { episodes, verdict } = snapshotOf({ metrics }, 310 * 60);
  expect(verdict).toMatchObject({ kind: 'culprit', contenders: ['quotes'] });
  expect(episodes).toHaveLength(1);
  expect(Math.abs(episodes[0].start - (START + 300 * MINUTE))).toBeLessThanOrEqual(2 * MINUTE);
});

describe('a median of a dozen requests', () => {
  const episodesOf = (msAt: (minute: number) => number) => {
    const requestsIn = (minute: number) => Array.from({ length: 12 }, () => ({ ms: msAt(minute), failed: false }));
    return snapshotOf({ metrics: samples('quotes', 120, requestsIn) }, 120 * 60).episodes;
  };
  const slowIn = (minutes: number[]) => (minute: number) => (minutes.includes(minute) ? 300 : 40);
  const STRAY = 31;

  test('is harm when it is high twice running, unless it has strayed that high before', () => {
    expect(episodesOf(slowIn([110, 111]))).toHaveLength(1);
    expect(episodesOf(slowIn([STRAY, 110, 111]))).toEqual([]);
  });

  test('is harm all the same when it stays high, or goes far higher than it has strayed', () => {
    expect(episodesOf(slowIn([STRAY, 110, 111, 112, 113]))).toMatchObject([{ start: START + 110 * MINUTE }]);
    const farHigher = (minute: number) => (minute === 110 || minute === 111 ? 3000 : slowIn([STRAY])(minute));
    expect(episodesOf(farHigher)).toMatchObject([{ start: START + 110 * MINUTE }]);
  });
});

test('one quick first sample does not hide a fault an hour later', () => {
  const random = new Random('first');
  const requestsIn = (minute: number) =>
    Array.from({ length: minute === 0 ? 1 : 5 }, () => ({
      ms: (minute === 0 ? 3 : minute < 60 ? 25 : 500) * random.factor(0.2),
      failed: false,
    }));
  const { episodes } = snapshotOf({ metrics: samples('quotes', 70, requestsIn) }, 70 * 60);
  expect(episodes).toMatchObject([{ start: START + 60 * MINUTE, culprits: ['quotes'] }]);
});

test('the return from a lull is no harm, but a rise beyond the old level is, against that level', () => {
  const episodesWith = (after: number) => {
    const levelAt = (minute: number) => (minute < 60 ? 40 : minute < 75 ? 12 : after);
    const random = new Random('lull');
    const requestsIn = (minute: number) =>
      Array.from({ length: 100 }, () => ({ ms: levelAt(minute) * random.factor(0.2), failed: false }));
    return snapshotOf({ metrics: samples('quotes', 90, requestsIn) }, 90 * 60).episodes;
  };
  expect(episodesWith(40)).toEqual([]);
  expect(episodesWith(400)).toMatchObject([{ harm: expect.stringMatching(/usually (39|4\d|5\d)[\d.]* ms/) }]);
});

test('a run of failures that would be rare in minutes, and is not in hours, is harm only in minutes', () => {
  const episodesAfter = (calm: number) => {
    const spans = Array.from({ length: calm + 100 }, (_, at) => {
      const error = at < calm ? at % 100 === 50 : at % 8 === 0;
      return trace(`t${at}`, START + at * 1000, { service: 'web', kind: 'server', own: 10, error });
    }).flat();
    return snapshotOf({ spans }, calm + 110).episodes;
  };
  expect(episodesAfter(1000)).toHaveLength(1);
  expect(episodesAfter(20_000)).toEqual([]);
});

test('a slight rise in failures needs no more certainty for following two calm minutes', () => {
  const spans = Array.from({ length: 1500 }, (_, at) => {
    const error = at < 1200 ? at % 100 === 50 : at % 20 === 0 || at === 1499;
    return trace(`t${at}`, START + at * 100, { service: 'web', kind: 'server', own: 10, error });
  }).flat();
  expect(snapshotOf({ spans }, 160).episodes).toHaveLength(1);
});
