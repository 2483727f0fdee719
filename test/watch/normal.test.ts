/** What the watch takes as normal over hours and days, with a request to each service every 10 s. Times are minutes. */
import { expect, test } from 'vitest';
import '../support/slow.js';
import { during, MINUTE, type Shop, START, spansOf, threadsIn } from './shop.js';

const HOUR = 60;
const shop = (minutes: number, faultsAt: Shop['faultsAt']) =>
  spansOf(START, START + minutes * MINUTE, { faultsAt, everyMs: 5000 });
const minuteOf = (time: number) => (time - START) / MINUTE;

test('a slow leak is found', async () => {
  const leaking = shop(5 * HOUR, (time) => ({ cart: 1 + Math.max(0, minuteOf(time) - HOUR) / 40 }));
  expect(await threadsIn(leaking)).toEqual([expect.stringMatching(/^cart \d+-open$/)]);
});

test('an hourly job has a thread only the first time, and again when it overruns', async () => {
  const job = (hour: number, minutes = 5): Parameters<typeof during>[0] => [
    hour * HOUR,
    hour * HOUR + minutes,
    { cart: 4 },
  ];
  const threads = await threadsIn(shop(6 * HOUR, during(job(1), job(2), job(3), job(4), job(5, 30))));
  expect(threads).toEqual([expect.stringMatching(/^cart 6\d-6\d$/), expect.stringMatching(/^cart 3[01]\d-33\d$/)]);
});

test('slowness at the same time as yesterday is normal, and failures are not', async () => {
  const twice = (minute: number, faults: object) =>
    [minute, 24 * HOUR + minute].map((from) => [from, from + 5, faults] as Parameters<typeof during>[0]);
  const threads = await threadsIn(
    shop(27 * HOUR, during(...twice(HOUR, { cart: 8 }), ...twice(150, { stock: 'fails' }))),
  );
  expect(threads.map((thread) => thread.replace(/\d-.*/, ''))).toEqual(['cart 6', 'stock 15', 'stock 159']);
});

test('an outage of eight hours stays one open thread until it is over', async () => {
  expect(await threadsIn(shop(10 * HOUR, during([HOUR, 9 * HOUR, { cart: 8 }])))).toEqual([
    expect.stringMatching(/^cart 6\d-54\d$/),
  ]);
});
