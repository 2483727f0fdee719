import { expect, test } from 'vitest';
import { LastReadings } from '../../src/recorder/intake/last-readings.js';
import { RecentBatches } from '../../src/recorder/intake/recent-batches.js';
import { recentVerdict } from '../../src/watch/recent-verdict.js';
import { scratch } from '../support/paths.js';
import { sendSeconds } from './fleet.js';
import { gauge, otlpMetrics, post, startRecorder } from './support.js';

test('a series that has stopped makes room for another', () => {
  const book = new LastReadings(2);
  const admits = (instance: string) =>
    book.admit({ service: 'cart', name: 'cpu', kind: 'gauge', instance }) !== undefined;
  expect(['a', 'b', 'c', 'a'].map(admits)).toEqual([true, true, false, true]);
  for (let minutes = 1; minutes <= 6; minutes++) {
    expect(admits('c')).toBe(false);
    admits('a');
    book.age(Date.now() + minutes * 61_000);
  }
  expect(['c', 'b', 'a'].map(admits)).toEqual([true, false, true]);
});

test('a batch is remembered for five minutes, and only so many are', () => {
  const recent = new RecentBatches();
  const partial = { stored: 1, rejected: { 'no value': 2 } };
  recent.add('first', partial);
  const after = (minutes: number) => {
    recent.age(Date.now() + minutes * 61_000);
    return recent.get('first');
  };
  expect([1, 2, 3, 4, 5, 6].map(after)).toEqual([...Array(5).fill(partial), undefined]);
  for (let n = 0; n < 600_000; n++) recent.add(`${n}`, { stored: 3, rejected: {} });
  expect(['0', '100000'].map((digest) => recent.get(digest))).toEqual([undefined, { stored: 3, rejected: {} }]);
});

test('with too many series the live engine gives up the least telling metrics, and still finds the fault', async () => {
  const { url, dir, stop } = await startRecorder(scratch());
  const now = Date.now();
  await sendSeconds(url, now - 240_000, now - 90_000);
  await sendSeconds(url, now - 90_000, now, { hot: 'cart' });
  const many = Array.from({ length: 20_100 }, (_, n) => gauge(`widget_${n}`, now - 1000, 1));
  await post(`${url}/v1/metrics`, otlpMetrics('web', many));
  await stop();
  const { verdict } = (await recentVerdict(dir, [now - 300_000, Date.now()], 'default'))!;
  expect(verdict.contenders).toEqual(['cart']);
  expect(verdict.notes.join()).toContain('leaves out 108 metrics');
});
