import { expect, test } from 'vitest';
import { metric, snapshotOf, wobble } from '../support/engine.js';

test('a service that suffers a little is drawn against its level before the fault, and a late one against its own', () => {
  const rise = (before: number, after: number) => (second: number) => (second < 40 ? before : after) * wobble(second);
  const metrics = [
    ...metric('cart', 'cpu', 120, rise(5, 90)),
    ...metric('web', 'latency', 120, rise(100, 140)),
    ...metric('mail', 'latency', 120, (second) => (second < 60 ? null : 20)),
  ];
  const { rows } = snapshotOf({ metrics }, 120).heatmap;
  const usual = Object.fromEntries(rows.map(({ service, usual }) => [service, usual]));
  expect(usual).toMatchObject({ web: expect.closeTo(100, -1), mail: 20 });
});
