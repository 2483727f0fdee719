import { expect, it } from 'vitest';
import { metric, START, snapshotOf, wobble } from '../support/engine.js';

const [SECONDS, ONSET] = [480, 240];

const series = (service: string, name: string, unit: string, before: number, after = before) =>
  metric(service, name, SECONDS, (second) => (second < ONSET ? before : after) * wobble(second, service.length), {
    unit,
    kind: 'gauge',
  });
const served = (service: string, before: number, after = before, failing = 0) => [
  ...series(service, 'latency', 'ms', before, after),
  ...series(service, 'requests', '1/s', 20),
  ...series(service, 'errors', '1/s', 0, failing),
];
const lines = (service: string, error: string, every: number) =>
  Array.from({ length: SECONDS }, (_, second) => ({
    time: START + second * 1000,
    service,
    ...(second >= ONSET && second % every === 0
      ? { level: 'error', message: error }
      : { level: 'info', message: 'handled a request' }),
  }));

it('blames the one callee that all the slow services share, though its own latency is as usual', () => {
  const { verdict } = snapshotOf(
    {
      metrics: [
        ...served('web', 40, 340),
        ...served('feed', 30, 330),
        ...served('mail', 20),
        ...served('users', 5),
        ...served('stock', 8),
      ],
    },
    SECONDS,
    {
      calls: [
        ['web', 'users'],
        ['feed', 'users'],
        ['web', 'stock'],
        ['mail', 'stock'],
      ],
    },
  );
  expect(verdict).toMatchObject({ kind: 'culprit', contenders: ['users'] });
});

it('blames a stalled callee for the failures of the caller that gives up on it', () => {
  const { verdict } = snapshotOf({ metrics: [...served('web', 40, 2000, 10), ...served('stock', 8, 4000)] }, SECONDS, {
    calls: [['web', 'stock']],
  });
  expect(verdict).toMatchObject({ kind: 'culprit', contenders: ['stock'] });
});

it('blames a few errors of a service’s own over many that say a call got no answer', () => {
  const logs = [
    ...lines('web', 'connect ECONNREFUSED 10.0.0.7:8080', 2),
    ...lines('stock', 'cannot parse the price list', 12),
  ];
  expect(snapshotOf({ logs }, SECONDS).verdict).toMatchObject({ kind: 'culprit', contenders: ['stock'] });
});

it('blames the service that a refused call names', () => {
  const logs = [
    ...lines('web', 'dial tcp stock.shop.svc:7070: connection refused', 2),
    ...lines('stock', '', Infinity).slice(0, ONSET),
    ...lines('mail', '', Infinity),
  ];
  expect(snapshotOf({ logs }, SECONDS).ranking[0].service).toBe('stock');
});
