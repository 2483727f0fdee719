import { Tally } from '../../src/exceptions/tally.js';
import { IncidentWriter } from '../../src/incident/writer.js';

export const javaTrace = (method: string, id = 7) =>
  `request failed\njava.lang.IllegalStateException: order ${id} is stuck\n\tat shop.Cart.${method}(Cart.java:4)`;

export interface Burst {
  method: string;
  time: number;
  count?: number;
  version?: string;
  service?: string;
}

export function tablesOf(...bursts: Burst[]) {
  const tally = new Tally();
  for (const { method, time, count = 1, version = '1', service = 'cart' } of bursts) {
    const instance = tally.instanceOf(service, `${service}-${version}`, version);
    for (let n = 0; n < count; n++) tally.add(instance, time, javaTrace(method, n), true);
  }
  return tally.finish();
}

/**
 * Ten minutes in which cart 2 takes a fifth of the traffic of cart 1. `add` fails at the same rate in both, `pay` five
 * times as often in 2, `ship` only in 2, and `undo` in 0 and 2. Test `checkout-412` fails in bank, under cart and web.
 */
export async function writeRelease(dir: string, start: number) {
  const writer = await IncidentWriter.create(dir);
  const plan = {
    0: { spans: 10, undo: 2 },
    1: { spans: 500, add: 50, pay: 20 },
    2: { spans: 100, add: 10, pay: 20, ship: 6, undo: 3 },
  };
  for (const [version, { spans, ...failures }] of Object.entries(plan)) {
    const where = { service: 'cart', instance: `cart-${version}` };
    const time = (n: number) => start + (version === '0' ? 0 : 120_000 + ((n * n * 7919) % 480_000));
    writer.add('deployments', { ...where, time: start, version });
    for (let n = 0; n < spans; n++) {
      writer.add('spans', {
        ...where,
        time: time(n),
        trace_id: `t${version}-${n}`,
        span_id: 'a',
        operation: 'GET /',
        duration_ms: 1,
      });
    }
    for (const [method, count] of Object.entries(failures)) {
      for (let n = 0; n < count; n++)
        writer.add('logs', { ...where, time: time(n), level: 'error', message: javaTrace(method, n) });
    }
  }
  const calls = [
    ['web', null, true],
    ['search', 'web', false],
    ['till', 'web', true],
    ['bank', 'till', true],
  ] as const;
  for (const [service, parent_id, error] of calls) {
    const attributes = parent_id
      ? null
      : JSON.stringify({ 'http.request.header.baggage': 'team=a,test.id=checkout-412' });
    const ids = { trace_id: 'abc123', span_id: service, parent_id };
    writer.add('spans', {
      time: start,
      service,
      ...ids,
      operation: `POST /${service}`,
      duration_ms: 5,
      error,
      attributes,
    });
  }
  const message = 'ERROR <!channel> card 4 declined, password=hunter2';
  writer.add('logs', { time: start, service: 'bank', trace_id: 'abc123', span_id: 'bank', message });
  await writer.commit({ title: 'A release' });
}
