/** How `serve` and `worker` stop: gracefully at the first signal, and at once at the second or at a deadline. */
import type { Logger } from 'pino';
import { createLog } from './log.js';
import { loadDotEnv, readSettings, type Settings } from './settings.js';

const DEADLINE_MS = 8000;
/** Once the patience is spent, each later step still gets a moment, and all of them together this long. */
const MOMENT_MS = 500;
const OVERTIME_MS = 1500;

/** What has been started, so that it can be stopped in reverse, also after a start that failed half-way. */
export class Shutdown {
  private readonly steps: { stop(): unknown; isLocal: boolean }[] = [];
  /** Tells whoever runs the process that it cannot go on, and why. */
  onFailure: (error: Error) => void = (err) => this.log.error({ err }, 'Cannot go on');

  constructor(
    private readonly log: Logger,
    private readonly patienceMs = DEADLINE_MS / 2,
  ) {}

  readonly add = (stop: () => unknown): void => {
    this.steps.push({ stop, isLocal: false });
  };

  /** For a step that waits on no other server. It can be slow but it does not hang, so it is always waited for. */
  addLocal(stop: () => unknown): void {
    this.steps.push({ stop, isLocal: true });
  }

  /** A step that hangs, as closing a queue does while Redis is down, is left behind so that the later ones still run. */
  readonly run = async (): Promise<void> => {
    const deadline = Date.now() + this.patienceMs;
    for (const { stop, isLocal } of this.steps.splice(0).reverse()) {
      const left = deadline - Date.now();
      let timer: NodeJS.Timeout | undefined;
      const patience = new Promise((resolve) => {
        if (!isLocal) timer = setTimeout(resolve, Math.max(left, Math.min(MOMENT_MS, left + OVERTIME_MS), 0));
      });
      await Promise.race([Promise.resolve().then(stop), patience]).catch((err) =>
        this.log.warn({ err }, 'Could not stop cleanly'),
      );
      clearTimeout(timer);
    }
  };
}

/** Runs `start`, waits for a signal or a failure, and stops. A second signal, or the deadline, ends the process at once. */
export async function runUntilSignal(
  start: (settings: Settings, log: Logger, shutdown: Shutdown) => Promise<unknown>,
): Promise<never> {
  loadDotEnv();
  const settings = readSettings();
  const log = createLog(settings);
  const shutdown = new Shutdown(log);
  let firstSignalAt: number | undefined;
  const ended = new Promise<Error | undefined>((resolve) => {
    const stop = (failure?: Error): void => {
      setTimeout(() => process.exit(1), DEADLINE_MS);
      resolve(failure);
    };
    shutdown.onFailure = stop;
    const onSignal = (): void => {
      // Under `npm start` one Ctrl-C arrives twice: from the terminal, and passed on by npm.
      if (firstSignalAt !== undefined && Date.now() - firstSignalAt > 500) process.exit(1);
      firstSignalAt ??= Date.now();
      stop();
    };
    process.on('SIGINT', onSignal).on('SIGTERM', onSignal);
  });
  // Libraries reconnect in the background, and a rejection there should not end every replay.
  process.on('unhandledRejection', (err) => log.error({ err }, 'A background operation failed'));
  try {
    await start(settings, log, shutdown);
    const failure = await ended;
    if (failure) throw failure;
    log.info('Stopping');
  } finally {
    await shutdown.run();
  }
  process.exit(0);
}
