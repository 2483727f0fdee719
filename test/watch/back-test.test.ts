/** What opens a thread and what does not, through the back-test. Times are minutes from the start. */
import { expect, test } from 'vitest';
import { faultline } from '../support/cli.js';
import { during, incidentOf, MINUTE, type Shop, START, spansOf, threadsIn } from './shop.js';

const shop = (minutes: number, how?: Shop) => spansOf(START, START + minutes * MINUTE, how);
const faulty = (minutes: number, ...faults: Parameters<typeof during>) =>
  shop(minutes, { faultsAt: during(...faults) });

test('a healthy shop opens no thread', async () => {
  expect(await threadsIn(shop(20))).toEqual([]);
});

test('faults that follow each other have a thread each, which closes after a calm', async () => {
  const spans = faulty(14, [5, 6, { cart: 'fails' }], [7, 8, { stock: 8 }], [11, 14, { cart: 8 }]);
  expect(await threadsIn(spans)).toEqual(['cart 5-8', 'stock 7-10', 'cart 11-open']);
});

test('faults that overlap have a thread each', async () => {
  const spans = faulty(14, [5, 10, { cart: 'fails' }], [7, 8, { stock: 8 }]);
  expect(await threadsIn(spans)).toEqual(['cart 5-12', 'stock 7-10']);
});

test('a relapse continues its thread, unless it comes much later', async () => {
  const fails = { cart: 'fails' } as const;
  expect(await threadsIn(faulty(40, [5, 6, fails], [11, 12, fails], [35, 36, fails]))).toEqual([
    'cart 5-14',
    'cart 35-38',
  ]);
});

test('a fault that keeps coming back at even intervals is not taken for a job', async () => {
  const spans = faulty(44, [5, 6, { cart: 4 }], [24, 25, { cart: 4 }], [43, 44, { cart: 4 }]);
  expect(await threadsIn(spans)).toEqual(['cart 5-8', 'cart 24-27', 'cart 43-open']);
});

test('it watches production, or the environment or services that it is given', async () => {
  const staging = shop(10, { environment: 'staging', faultsAt: during([4, 10, { stock: 'fails' }]) });
  const spans = [...faulty(10, [7, 10, { cart: 'fails' }]), ...staging];
  expect(await threadsIn(spans)).toEqual(['cart 7-open']);
  expect(await threadsIn(spans, 'Staging')).toEqual(['stock (staging) 4-open']);
  expect(await threadsIn(spans, 'stock')).toEqual([]);
  expect(await threadsIn(spans, 'stock, web')).toEqual(['cart 7-open']);
});

test('the command prints the threads, as JSON or for a person', async () => {
  const dir = await incidentOf(faulty(9, [5, 6, { cart: 'fails' }]));
  expect(JSON.parse((await faultline(['watch', dir, '--json'])).stdout)).toMatchObject([
    {
      opened: expect.stringMatching(/^2026-03-02T10:05:[12]/),
      closed: expect.stringContaining('T10:08:'),
      culprits: ['cart'],
    },
  ]);
  expect((await faultline(['watch', dir])).stdout).toMatch(
    /would have opened 1 thread\.\n\n2026-03-02 10:05:\d\d {2}cart \(closed after/,
  );
  expect(await faultline(['watch', dir, '--only', 'carts'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('called carts'),
  });
});
