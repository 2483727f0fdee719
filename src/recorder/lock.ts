/**
 * The lock is free, held, or in doubt. It is a file that its holder renews each second, and that others may take after
 * five. A holder that stood still is in doubt, and writes nothing, until a renewal has succeeded or failed.
 */
import lockfile from 'proper-lockfile';

const STALE_MS = 5000;
const RENEW_MS = 1000;
/** A process that stood still for this long may have let the lock go stale. */
const LONGEST_PAUSE_MS = STALE_MS - 2 * RENEW_MS;
/** By then the lock has been renewed, or found to be someone else's. */
const DOUBT_MS = 2 * RENEW_MS;

/** Bots may share a data folder. The one that holds this records, and another takes over if it dies or hangs. */
export class RecordingLock {
  private unlock: (() => Promise<void>) | undefined;
  private lastBeat = Date.now();
  private doubtfulUntil = 0;
  private readonly heartbeat = setInterval(() => this.beat(), RENEW_MS / 2).unref();

  constructor(private readonly dir: string) {}

  get isHeld(): boolean {
    return this.unlock !== undefined;
  }

  /** A holder that has just woken does not know yet whether it still is one. */
  isCertain(): boolean {
    this.beat();
    return this.isHeld && Date.now() >= this.doubtfulUntil;
  }

  private beat(): void {
    if (Date.now() - this.lastBeat > LONGEST_PAUSE_MS) this.doubtfulUntil = Date.now() + DOUBT_MS;
    this.lastBeat = Date.now();
  }

  /** Does nothing if another process has it. */
  async claim(onLost: (error: Error) => void): Promise<void> {
    const onCompromised = (error: Error): void => {
      this.unlock = undefined;
      onLost(error);
    };
    this.unlock = await lockfile.lock(this.dir, { stale: STALE_MS, update: RENEW_MS, onCompromised }).catch((error) => {
      if (error.code !== 'ELOCKED') throw error;
      return undefined;
    });
  }

  async release(): Promise<void> {
    clearInterval(this.heartbeat);
    await this.unlock?.();
  }
}
