import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createLog } from '../src/cli/log.js';
import { type RunningServer, type ServeOptions, startServer } from '../src/cli/server.js';
import { Shutdown } from '../src/cli/shutdown.js';
import { InputError } from '../src/common/input-error.js';
import { DEFAULT_CAPACITY } from '../src/replay/pacing.js';
import { LOOPBACK } from './protocol.js';

/**
 * Runs `work` beside a `faultline serve`, until it is done or a signal comes, and then stops everything. The bot has
 * a temporary folder and none of the user's settings, so the lab's faults cannot reach their Slack, database or Jira.
 */
export async function runLab(
  port: number,
  work: (server: RunningServer, shutdown: Shutdown) => Promise<void>,
): Promise<never> {
  const settings = { logLevel: 'warn' };
  const log = createLog(settings);
  const shutdown = new Shutdown(log);
  const home = mkdtempSync(join(tmpdir(), 'faultline-lab-'));
  shutdown.add(() => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));
  process.chdir(home);
  delete process.env.FAULTLINE_CONFIG;
  const options: ServeOptions = {
    port,
    host: LOOPBACK,
    slackPort: 0,
    slackHost: LOOPBACK,
    data: join(home, 'data'),
    incidents: [],
    scorer: 'default',
    pacing: true,
    worker: true,
    capacity: DEFAULT_CAPACITY,
  };
  const signalled = new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve);
  });
  try {
    await Promise.race([signalled, work(await startServer(options, settings, log, shutdown), shutdown)]);
  } catch (error) {
    console.error(error instanceof InputError ? error.message : error);
    process.exitCode = 1;
  }
  await shutdown.run();
  process.exit();
}
