import type { Command } from 'commander';
import { wholeNumber } from '../whole-number.js';

export function define(command: Command): void {
  command
    .description('run one more worker, on the configured Redis or PostgreSQL')
    .option('--concurrency <n>', 'child processes for replays, and as many for other work', wholeNumber(1, 256))
    .action(async ({ concurrency }: { concurrency?: number }) => {
      const { runUntilSignal } = await import('../shutdown.js');
      await runUntilSignal(async (settings, log, shutdown) => {
        const queues = await (await import('../../jobs/queues.js')).Queues.open(settings, log);
        shutdown.add(() => queues.close());
        await (await import('../../jobs/workers.js')).startWorkers(queues, concurrency);
        log.info({ queue: queues.name }, 'Ready');
      });
    });
}
