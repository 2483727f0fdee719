/** Background work on a timer. */
import type { Logger } from 'pino';

export interface Repeating {
  /** Runs the work now or, if it is running, once more straight afterwards. */
  wake(): void;
  /** Waits for a run that is under way. */
  stop(): Promise<void>;
}

/** Work is at rest once it has not been woken, and has not resolved to true, for `QUIET_MS`. */
export interface Pace {
  busyMs: number;
  restMs: number;
}

const QUIET_MS = 15_000;

/** Runs `work` at a pace, or every so many ms, and never twice at once. A failure is logged, and the next run goes ahead. */
export function repeat(what: string, pace: number | Pace, log: Logger, work: () => Promise<unknown>): Repeating {
  const { busyMs, restMs } = typeof pace === 'number' ? { busyMs: pace, restMs: pace } : pace;
  let running: Promise<void> | null = null;
  let wanted = false;
  let stopped = false;
  let quietMs = 0;
  let timer = setTimeout(tick, busyMs);

  async function drain(): Promise<void> {
    while (wanted && !stopped) {
      wanted = false;
      if ((await work().catch((err) => log.error({ err }, `Could not ${what}`))) === true) endRest();
    }
    running = null;
  }

  function run(): void {
    wanted = true;
    if (!stopped) running ??= Promise.resolve().then(drain);
  }

  function tick(): void {
    quietMs += busyMs;
    timer = setTimeout(tick, quietMs < QUIET_MS ? busyMs : restMs);
    run();
  }

  function endRest(): void {
    if (quietMs >= QUIET_MS && restMs > busyMs && !stopped) {
      clearTimeout(timer);
      timer = setTimeout(tick, busyMs);
    }
    quietMs = 0;
  }

  return {
    wake() {
      endRest();
      run();
    },
    async stop() {
      stopped = true;
      clearTimeout(timer);
      await running;
    },
  };
}
