import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { importSettings } from '../../src/ingest/settings.js';
import { Intake } from '../../src/recorder/intake/intake.js';
import { recorderSettings } from '../../src/recorder/settings.js';
import { scratch } from '../support/paths.js';
import { captured, jsonLines, post, recorded, type Started, startRecorder } from './support.js';

let on: Started;
beforeEach(async () => {
  on = await startRecorder(scratch());
});
afterEach(() => vi.useRealTimers() && on.stop());

const ROLLBACKS = ['1.0', '2.0', '1.0', '2.0'].map((version) => ({ service: 'cart', version }));
const FLAGS = [true, false, true].map((value) => ({ service: 'cart', flag: 'basket', value }));
const IN_ORDER = ['1.0', '2.0', '1.0', '2.0', 'flag basket=true', 'flag basket=false', 'flag basket=true'];

test.each([
  ['a request each', [...ROLLBACKS, ...FLAGS]],
  ['one request', [[...ROLLBACKS, ...FLAGS]]],
])('rollbacks and a flag that is set back all reach an incident, in order, from %s', async (_, bodies) => {
  for (const body of bodies) await post(`${on.url}/v1/changes`, body);
  const rows = await captured(on.dir, 'deployments');
  expect(rows.map(({ version }) => version)).toEqual(IN_ORDER);
  expect(new Set(rows.map(({ time }) => time)).size).toBe(IN_ORDER.length);
});

test.each([
  ['/v1/events', 'connection refused', 'logs'],
  ['/v1/events', { level: 'error', message: 'connection refused' }, 'logs'],
  ['/v1/events', { queue_length: 4 }, 'metrics'],
  ['/v1/logs', { resourceLogs: [{ scopeLogs: [{ logRecords: [{ body: { stringValue: 'again' } }] }] }] }, 'logs'],
  ['/_bulk', jsonLines([{ index: {} }, { message: 'again' }]), 'logs'],
  ['/v1/crashes', { message: 'boom', stack: 'Error: boom\n    at f (a.js:1:1)' }, 'logs'],
  ['/v1/crashes', 'java.lang.Error: boom\n\tat a.B.c(B.java:1)', 'logs'],
  ['/v1/crashes', [{ type: 'crash', age: 10.5, body: { reason: 'oom' } }], 'logs'],
] as const)('twenty equal events with no time are twenty: %s %j', async (path, body, table) => {
  const send = () => post(`${on.url}${path}?service=cart`, body);
  await Promise.all(Array.from({ length: 10 }, send));
  for (let n = 0; n < 10; n++) await send();
  expect(await recorded(on.dir, table)).toHaveLength(20);
});

test('of a batch that comes again, only the events with no time are new, also after a restart', async () => {
  const body = jsonLines([
    { level: 'info', message: 'dated', time: Date.now() },
    { level: 'info', message: 'undated' },
  ]);
  await Promise.all([1, 2].map(() => post(`${on.url}/v1/events`, body)));
  await on.stop();
  on = await startRecorder(on.dir);
  await post(`${on.url}/v1/events`, body);
  expect((await recorded(on.dir, 'logs')).map(({ message }) => message).join()).toBe('dated,undated,undated,undated');
});

test('the same clock time in another zone is another event', async () => {
  for (const zone of ['UTC', 'Asia/Tokyo', 'UTC'])
    await post(`${on.url}/v1/events?tz=${zone}`, { level: 'info', message: 'a', time: '2026-03-02 11:00:00' });
  expect(await recorded(on.dir, 'logs')).toHaveLength(2);
});

test('a resend is known however long the recorder was down', async () => {
  const text = JSON.stringify({ level: 'info', message: 'once', time: Date.now() });
  const payload = () => ({ kind: 'events' as const, source: 'test', body: new TextEncoder().encode(text) });
  await on.recorder.take(payload());
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 3_600_000 });
  const { limits } = recorderSettings.parse({});
  const later = await Intake.open({ dir: on.dir, limits, importing: importSettings.parse({}) });
  expect(await later.take(payload())).toMatchObject({ repeated: true });
});
