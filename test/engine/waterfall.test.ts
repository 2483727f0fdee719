import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compareTraces, likeness, type TraceSpan } from '../../src/engine/traces/waterfall.js';
import { span } from '../support/traces.js';

const trace = (...spans: TraceSpan[]) => ({ id: 't', spans });
const criticalOf = (...spans: TraceSpan[]) =>
  Object.fromEntries(compareTraces(trace(...spans), null).map(({ service, now }) => [service, now!.critical]));

test('the critical path follows the last of parallel calls, and each of sequential ones', () => {
  const spans = [
    span('web', null, 0, 100),
    span('auth', 'web', 5, 20),
    span('quick', 'web', 30, 50),
    span('slow', 'web', 30, 90),
    span('store', 'slow', 40, 80),
  ];
  expect(criticalOf(...spans)).toEqual({
    web: [
      [0, 5],
      [20, 30],
      [90, 100],
    ],
    auth: [[5, 20]],
    quick: [],
    slow: [
      [30, 40],
      [80, 90],
    ],
    store: [[40, 80]],
  });
  expect(compareTraces(trace(...spans), null)[0].now!.ownMs).toBe(25);
});

test('work that goes on after the reply is off the path, but a skewed clock is forgiven', () => {
  expect(criticalOf(span('web', null, 0, 10), span('mail', 'web', 5, 500))).toEqual({ web: [[0, 10]], mail: [] });
  expect(criticalOf(span('web', null, 0, 100), span('cart', 'web', 5, 102))).toEqual({
    web: [[0, 5]],
    cart: [[5, 102]],
  });
});

test("Zipkin's two halves of one id are caller and callee, and a repeated span counts once", () => {
  const client = span('call', 'web', 1, 9, { service: 'web', kind: 'CLIENT' });
  const server = span('call', 'web', 2, 8, { service: 'cart', kind: 'SERVER' });
  const steps = compareTraces(
    trace(span('store', 'call', 3, 4), server, client, client, span('web', null, 0, 10)),
    null,
  );
  expect(steps.map(({ service, parent }) => [service, parent])).toEqual([
    ['web', null],
    ['web', 0],
    ['cart', 1],
    ['store', 2],
  ]);
});

test('steps are matched by name whatever ids the operation holds, and the others are new or missing', () => {
  const now = trace(span('web', null, 1000, 1050, { operation: 'GET /order/77' }), span('retry', 'web', 1010, 1020));
  const usual = trace(span('web', null, 0, 20, { operation: 'GET /order/4f2a-91' }), span('pay', 'web', 5, 15));
  expect(compareTraces(now, usual).map((step) => [step.service, step.now?.to, step.usual?.to])).toEqual([
    ['web', 50, 20],
    ['retry', 20, undefined],
    ['pay', undefined, 15],
  ]);
  expect(likeness(now, usual)).toBeCloseTo(1 / 3);
});

test('a chain of 20,000 spans does not overflow the stack', () => {
  const spans = Array.from({ length: 20_000 }, (_, at) => span(`s${at}`, at ? `s${at - 1}` : null, at, 50_000 - at));
  expect(compareTraces({ id: 't', spans }, null).at(-1)!.parent).toBe(19_998);
});

test('with any parents, cycles included, each span is one step that holds its own stretches of the path', () => {
  const shape = fc.record({ parent: fc.nat(14), start: fc.nat(50), length: fc.nat(50) });
  fc.assert(
    fc.property(fc.array(shape, { minLength: 1, maxLength: 12 }), (shapes) => {
      const spans = shapes.map(({ parent, start, length }, at) => span(`s${at}`, `s${parent}`, start, start + length));
      const steps = compareTraces(trace(...spans), null);
      expect(steps).toHaveLength(spans.length);
      expect(compareTraces(trace(...spans.toReversed()), null)).toEqual(steps);
      for (const { now } of steps)
        for (const [from, to] of now!.critical) expect(now!.from <= from && from < to && to <= now!.to).toBe(true);
    }),
  );
});
