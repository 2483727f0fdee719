import { once } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Shutdown } from '../../src/cli/shutdown.js';
import { dataFolder, launch, testLog } from '../support/bot.js';
import { end } from '../support/processes.js';

test('steps that hang are left behind in time, however many, and a local step is waited for', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const shutdown = new Shutdown(testLog);
  const began = Date.now();
  const times: number[] = [];
  shutdown.addLocal(async () => {
    times.push(Date.now() - began);
    await new Promise((resolve) => setTimeout(resolve, 60_000));
  });
  for (let count = 0; count < 20; count++) shutdown.add(() => new Promise(() => {}));
  await Promise.all([shutdown.run().then(() => times.push(Date.now() - began)), vi.runAllTimersAsync()]);
  expect(times[0]).toBeLessThan(6000);
  expect(times[1] - times[0]).toBe(60_000);
});

test('a server whose store has lost its lock says so and ends, writing no more to it', async () => {
  const data = dataFolder();
  const { child, output } = await launch(['serve', '--port', '0', '--data', data]);
  onTestFinished(async () => void (await end(child, 'SIGKILL')));
  rmSync(join(data, 'store.lock'), { recursive: true });
  expect((await once(child, 'close'))[0]).toBe(1);
  expect(output()).toContain('was removed or taken by another faultline');
  expect(output()).not.toContain('ECOMPROMISED');
  expect(existsSync(join(data, 'store-backup.json.gz'))).toBe(false);
});
