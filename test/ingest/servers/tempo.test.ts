import { expect, test } from 'vitest';
import { T } from '../support.js';
import { captured, standIn } from './support.js';

const base64 = (hex: string) => Buffer.from(hex, 'hex').toString('base64');
/** Two traces a second, for a minute. Tempo drops an id's leading zeros. */
const TRACES = Array.from({ length: 120 }, (_, n) => ({
  id: (Math.imul(n + 1, 0x9e3779b1) >>> 0).toString(16),
  time: T + n * 500,
}));

function tempo(lost?: string) {
  return standIn(({ pathname, searchParams }, _, response) => {
    if (pathname === '/api/search') {
      const [start, end, limit] = ['start', 'end', 'limit'].map((name) => Number(searchParams.get(name)));
      const found = TRACES.filter(({ time }) => time >= start * 1000 && time < end * 1000);
      return { traces: found.slice(-limit).map(({ id }) => ({ traceID: id })) };
    }
    const trace = TRACES.find(({ id }) => pathname === `/api/traces/${id}` && id !== lost);
    if (!trace) return response.writeHead(404).end();
    const span = {
      traceId: base64(trace.id.padStart(32, '0')),
      spanId: base64('1'.repeat(16)),
      kind: 'SPAN_KIND_SERVER',
      startTimeUnixNano: `${trace.time}000000`,
      endTimeUnixNano: `${trace.time + 5}000000`,
    };
    const resource = { attributes: [{ key: 'service.name', value: { stringValue: 'cart' } }] };
    return { batches: [{ resource, scopeSpans: [{ spans: [span] }] }] };
  });
}

const WINDOW: [number, number] = [T + 20_000, T + 60_000];

test('every trace is taken once though a search gives only 10, and one that has gone is named', async () => {
  const { receipt } = await captured(WINDOW, [{ type: 'tempo', url: await tempo(TRACES[99].id), pageSize: 10 }], '20s');
  expect(receipt).toMatchObject({ spans: 79, baseline: { spans: 40 }, services: ['cart'], complete: false });
  expect(receipt.missing).toEqual(['tempo: 1 trace: it answered HTTP 404']);
});

test('what fits in maxRows is spread over the whole window', async () => {
  const { receipt, rows } = await captured([T, T + 60_000], [{ type: 'tempo', url: await tempo(), maxRows: 40 }]);
  expect(receipt.missing).toEqual([expect.stringContaining('80 of 120 traces')]);
  const early = (await rows('spans')).filter(({ at }) => at < 30_000).length;
  expect(Math.abs(early - 20)).toBeLessThan(4);
});
