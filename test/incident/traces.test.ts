import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import type { Row } from '../../src/engine/tables.js';
import { type Incident, openIncident } from '../../src/incident/incident.js';
import { readTracePair } from '../../src/incident/traces.js';
import { IncidentWriter } from '../../src/incident/writer.js';
import type { Fact } from '../../src/ranking/result.js';
import { scratch } from '../support/paths.js';
import { fact, ONSET, START, snapshotOf } from '../support/snapshots.js';

/** A request to checkout that spends all but 10 ms in cart. */
function request(id: string, time: number, ms: number, fields: Partial<Row<'spans'>> = {}): Row<'spans'>[] {
  const common = { trace_id: id, operation: 'buy', ...fields };
  return [
    { ...common, time, service: 'checkout', span_id: 'a', duration_ms: ms },
    { ...common, time: time + 5, service: 'cart', span_id: 'b', parent_id: 'a', duration_ms: ms - 10 },
  ];
}

let incident: Incident;
beforeAll(async () => {
  const dir = join(scratch(), 'incident');
  const writer = await IncidentWriter.create(dir);
  const rows = [
    request('quick', START + 1000, 20),
    request('middling', START + 2000, 30),
    request('longish', START + 3000, 40),
    request('failed', START + 4000, 35, { error: true }),
    request('slow', ONSET + 1000, 900),
    request('slowest', ONSET + 10_000, 5000),
    request('delayed', ONSET + 2000, 2000, { arrival_time: ONSET + 60_000 }),
  ];
  for (const row of rows.flat()) writer.add('spans', row);
  for (const row of request('tomorrow', START + 86_400_000, 25, { operation: 'browse' }))
    writer.addBaseline('spans', row);
  for (const row of request('browsing', ONSET + 500, 100, { operation: 'browse' })) writer.add('spans', row);
  await writer.commit({ title: 'Traces' });
  incident = await openIncident(dir);
});

async function pairAt(cursor: number, example: Partial<Fact> = {}, service?: string) {
  const snapshot = snapshotOf(undefined, { cursor });
  snapshot.ranking[0].facts = [fact('cart', example)];
  const pair = await readTracePair(incident, snapshot, service);
  return pair && [pair.service, pair.trace.id, pair.trace.spans.length, pair.usual?.id];
}

test("a fact's traces are used, and baseline/ counts even when it is from a later day", async () => {
  expect(await pairAt(ONSET + 99_000, { traceId: 'slow', usualTraceId: 'quick' })).toEqual([
    'cart',
    'slow',
    2,
    'quick',
  ]);
  expect(await pairAt(ONSET + 99_000, { traceId: 'browsing', usualTraceId: 'tomorrow' })).toEqual([
    'cart',
    'browsing',
    2,
    'tomorrow',
  ]);
});

test('a usual trace of another request gives way to one of the same', async () => {
  expect(await pairAt(ONSET + 99_000, { traceId: 'slow', usualTraceId: 'tomorrow' })).toEqual([
    'cart',
    'slow',
    2,
    'middling',
  ]);
});

test('with no example, the slowest trace is set beside a median one with no error from before the onset', async () => {
  expect(await pairAt(ONSET + 99_000)).toEqual(['cart', 'slowest', 2, 'middling']);
  expect(await pairAt(ONSET + 99_000, {}, 'checkout')).toEqual(['checkout', 'slowest', 2, 'middling']);
});

test('a span that has not ended, or has not arrived, is not read', async () => {
  expect(await pairAt(ONSET + 12_000)).toEqual(['cart', 'slow', 2, 'middling']);
  expect(await pairAt(ONSET + 14_997, { traceId: 'slowest' })).toEqual(['cart', 'slow', 2, 'middling']);
});

test('there is no pair before the first span, or for a service in no trace', async () => {
  expect(await pairAt(START)).toBeNull();
  expect(await pairAt(ONSET + 99_000, {}, 'ads')).toBeNull();
});
