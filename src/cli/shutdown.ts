import type { Logger } from 'pino';
import { createLog } from './log.js';
import { loadDotEnv, readSettings, type Settings } from './settings.js';

const DEADLINE_MS = 8000;

/** What has been started, so that it can be stopped in reverse, also after a start that failed half-way. */
export class Shutdown {
  private readonly steps: (() => unknown)[] = [];

  constructor(
    private readonly log: Logger,
    private readonly patienceMs = DEADLINE_MS / 2,
  ) {}

  readonly add = (stop: () => unknown): void => {
    this.steps.push(stop);
  };

  /** A step that hangs, as closing a queue does while Redis is down, is left behind so that the later ones still run. */
  readonly run = async (): Promise<void> => {
    const deadline = Date.now() + this.patienceMs;
    for (const stop of this.steps.splice(0).reverse()) {
      let timer: NodeJS.Timeout | undefined;
      const patience = new Promise((resolve) => {
        timer = setTimeout(resolve, Math.max(500, deadline - Date.now()));
      });
      await Promise.race([Promise.resolve().then(stop), patience]).catch((err) =>
        this.log.warn({ err }, 'Could not stop cleanly'),
      );
      clearTimeout(timer);
    }
  };
}

/** Runs `start`, waits for SIGINT or SIGTERM, and stops. A second signal, or the deadline, ends the process at once. */
export async function runUntilSignal(
  start: (settings: Settings, log: Logger, shutdown: Shutdown) => Promise<unknown>,
): Promise<never> {
  loadDotEnv();
  const settings = readSettings();
  const log = createLog(settings);
  const shutdown = new Shutdown(log);
  let firstSignalAt: number | undefined;
  const signalled = new Promise<void>((resolve) => {
    const onSignal = (): void => {
      // Under `npm start` one Ctrl-C arrives twice: from the terminal, and passed on by npm.
      if (firstSignalAt !== undefined && Date.now() - firstSignalAt > 500) process.exit(1);
      firstSignalAt ??= Date.now();
      setTimeout(() => process.exit(1), DEADLINE_MS);
      resolve();
    };
    process.on('SIGINT', onSignal).on('SIGTERM', onSignal);
  });
  // Libraries reconnect in the background, and a rejection there should not end every replay.
  process.on('unhandledRejection', (err) => log.error({ err }, 'A background operation failed'));
  try {
    await start(settings, log, shutdown);
    await signalled;
    log.info('Stopping');
  } finally {
    await shutdown.run();
  }
  process.exit(0);
}
