/** `serve` with the embedded store and the practice channel, while nobody asks or sends anything. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Result } from './compare.js';
import { cpuSeconds, metricOf, startServe } from './recorder/servers.js';

export async function run(report: (result: Result) => void): Promise<void> {
  const serve = await startServe();
  try {
    await sleep(60_000);
    const seconds = await cpuSeconds(serve, () => sleep(60_000));
    const megabytes = Math.round((await metricOf(serve.url, 'faultline_memory_bytes')) / 1e6);
    report({ work: 'CPU seconds in its second minute', figure: `${seconds}`, target: '0.5', met: seconds <= 0.5 });
    report({ work: 'Memory after that', figure: `${megabytes} MB`, target: '300 MB', met: megabytes <= 300 });
  } finally {
    await serve.stop();
  }
}
