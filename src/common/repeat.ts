/** Background work on a timer. */
import type { Logger } from 'pino';

export interface Repeating {
  /** Runs the work now or, if it is running, once more straight afterwards. */
  wake(): void;
  /** Waits for a run that is under way. */
  stop(): Promise<void>;
}

/** Runs `work` every `everyMs`, never twice at once. A failure is logged, and the next run goes ahead. */
export function repeat(what: string, everyMs: number, log: Logger, work: () => Promise<unknown>): Repeating {
  let running: Promise<void> | null = null;
  let wanted = false;
  let stopped = false;

  async function drain(): Promise<void> {
    while (wanted && !stopped) {
      wanted = false;
      await work().catch((err) => log.error({ err }, `Could not ${what}`));
    }
    running = null;
  }

  function wake(): void {
    wanted = true;
    if (!stopped) running ??= Promise.resolve().then(drain);
  }

  const timer = setInterval(wake, everyMs);
  return {
    wake,
    async stop() {
      stopped = true;
      clearInterval(timer);
      await running;
    },
  };
}
