import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { DAY_MS, HOUR_MS } from '../../src/common/time-units.js';
import { importSettings } from '../../src/ingest/settings.js';
import { Intake } from '../../src/recorder/intake/intake.js';
import { recorderSettings } from '../../src/recorder/settings.js';
import { Compactor } from '../../src/recorder/storage/compactor.js';
import { createRecording } from '../../src/recorder/storage/layout.js';
import { scratch } from '../support/paths.js';
import { recorded } from './support.js';

const machine = vi.hoisted(() => ({ uptimeMs: 0 }));
vi.mock('node:os', async (original) => ({ ...(await original<object>()), uptime: () => machine.uptimeMs / 1000 }));

const T = Date.UTC(2026, 2, 2, 10);
const jump = (ms: number) => vi.setSystemTime(Date.now() + ms);
function pass(ms: number) {
  machine.uptimeMs += ms;
  jump(ms);
}

let dir: string;
let intake: Intake;
let compactor: Compactor;
const newCompactor = () => new Compactor({ dir, keep: 7 * DAY_MS, size: 1e9 });
const tidy = async () => compactor.tidy(await intake.seal());
const messages = async () => (await recorded(dir, 'logs')).map(({ message }) => message);
const send = (message: string, time?: number) =>
  intake.take({
    kind: 'events',
    source: 'test',
    body: new TextEncoder().encode(JSON.stringify({ message, time, level: 'info' })),
  });

beforeEach(async () => {
  vi.useFakeTimers({ toFake: ['Date'], now: T });
  dir = scratch();
  await createRecording(dir);
  intake = await Intake.open({ dir, limits: recorderSettings.parse({}).limits, importing: importSettings.parse({}) });
  compactor = newCompactor();
  await send('before');
  pass(120_000);
  await tidy();
});
afterEach(async () => {
  // The log's file is closed once it is a minute old.
  pass(60_000);
  await intake.seal();
  vi.useRealTimers();
});

test.each([8, -8])('a clock that is wrong by %i days for 5 s loses nothing, and misdates nothing', async (days) => {
  jump(days * DAY_MS);
  await tidy();
  pass(5000);
  await send('dated', T + 125_000);
  await send('undated');
  await tidy();
  jump(-days * DAY_MS);
  pass(1000);
  await send('after');
  await tidy();
  expect(await messages()).toEqual(['before', 'dated', 'undated', 'after']);
  for (const { time, arrival_time: arrival } of await recorded(dir, 'logs'))
    expect(Math.max(Math.abs(time - T), Math.abs(arrival - T))).toBeLessThanOrEqual(126_000);
});

test('starting with a wrong clock deletes nothing', async () => {
  jump(8 * DAY_MS);
  compactor = newCompactor();
  await tidy();
  pass(HOUR_MS);
  await tidy();
  expect(await messages()).toEqual(['before']);
});

test('a clock that has been put right is believed in the end, and senders are asked to wait until then', async () => {
  jump(8 * DAY_MS);
  await tidy();
  await expect(send('early', Date.now())).rejects.toMatchObject({ isRetryable: true });
  pass(HOUR_MS);
  await send('after', Date.now());
  pass(DAY_MS);
  await tidy();
  expect(await messages()).toEqual(['after']);
});

test('a machine that wakes from sleep is believed at once', async () => {
  pass(8 * DAY_MS);
  await send('after', Date.now());
  await tidy();
  expect(await messages()).toEqual(['after']);
});
