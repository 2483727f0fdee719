import { expect, test } from 'vitest';
import { SeriesBook } from '../../src/recorder/intake/series-book.js';
import { Follower } from '../../src/recorder/live-engine.js';
import { scratch } from '../support/paths.js';
import { sendSeconds } from './fleet.js';
import { gauge, otlpMetrics, post, startRecorder } from './support.js';

test('a series that has stopped makes room for another', () => {
  const book = new SeriesBook(2);
  const admits = (instance: string) =>
    book.admit({ service: 'cart', name: 'cpu', kind: 'gauge', instance }) !== undefined;
  expect(['a', 'b', 'c', 'a'].map(admits)).toEqual([true, true, false, true]);
  for (const hours of [1, 2]) {
    admits('a');
    book.age(Date.now() + hours * 3_600_000);
  }
  expect(['c', 'b', 'a'].map(admits)).toEqual([true, false, true]);
});

test('with too many series the live engine gives up the least telling metrics, and still finds the fault', async () => {
  const { url, dir, stop } = await startRecorder(scratch());
  const now = Date.now();
  await sendSeconds(url, now - 240_000, now - 90_000);
  await sendSeconds(url, now - 90_000, now, { hot: 'cart' });
  const many = Array.from({ length: 20_100 }, (_, n) => gauge(`widget_${n}`, now - 1000, 1));
  await post(`${url}/v1/metrics`, otlpMetrics('web', many));
  await stop();
  const sight = (await Follower.open(dir, 0))!.look('default');
  expect(sight).toMatchObject({ shed: 108, ongoing: true, snapshot: { verdict: { contenders: ['cart'] } } });
});
