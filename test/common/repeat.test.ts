import { pino } from 'pino';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { repeat } from '../../src/common/repeat.js';

const log = pino({ level: 'silent' });
beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

async function runsIn(ms, work) {
  work.mockClear();
  await vi.advanceTimersByTimeAsync(ms);
  return work.mock.calls.length;
}

test('work slows down when it finds nothing, and speeds up when it finds something or is woken', async () => {
  const work = vi.fn(async () => false);
  const { wake, stop } = repeat('poll', { busyMs: 500, restMs: 10_000 }, log, work);
  expect(await runsIn(15_000, work)).toBe(30);
  expect(await runsIn(60_000, work)).toBe(6);
  wake();
  expect(await runsIn(15_000, work)).toBe(31);
  work.mockResolvedValue(true);
  expect(await runsIn(70_000, work)).toBe(121);
  await stop();
  expect(await runsIn(60_000, work)).toBe(0);
});

test('work with one interval keeps it, also after a failure', async () => {
  const work = vi.fn(() => Promise.reject(new Error('down')));
  const { stop } = repeat('poll', 1000, log, work);
  expect(await runsIn(60_000, work)).toBe(60);
  await stop();
});
