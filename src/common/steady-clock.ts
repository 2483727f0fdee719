/** The time of day, for work that a wrong clock would ruin, such as deleting what is old. */
import { uptime } from 'node:os';
import { HOUR_MS } from './time-units.js';

/** Some systems give their uptime in whole seconds. */
const TOLERANCE_MS = 5000;
/** Asking for the uptime reads a file. So soon after a time that was believed, the system's clock cannot have jumped. */
const TRUSTED_FOR_MS = 100;

/**
 * Follows the system's clock, but believes a jump only once it has lasted as long as it is large, or `patienceMs`.
 * Until then it counts on from the last time that it believed. It counts by the machine's uptime, which goes on
 * during sleep, so waking is no jump.
 */
export class SteadyClock {
  private offset: number;
  private jumpedAt: number | undefined;
  private believed = Number.NaN;

  /** `start` is the latest that it can be known to be. */
  constructor(
    private readonly patienceMs = HOUR_MS,
    start = Date.now(),
  ) {
    this.offset = start - uptime() * 1000;
  }

  /** Whether the system's clock was not believed at the last reading. */
  get isInDoubt(): boolean {
    return this.jumpedAt !== undefined;
  }

  readonly now = (): number => {
    const wall = Date.now();
    if (!this.isInDoubt && wall >= this.believed && wall - this.believed < TRUSTED_FOR_MS) return wall;
    const elapsed = uptime() * 1000;
    const jump = Math.abs(wall - elapsed - this.offset);
    if (jump > TOLERANCE_MS) {
      this.jumpedAt ??= elapsed;
      if (elapsed - this.jumpedAt < Math.min(jump, this.patienceMs)) return Math.round(elapsed + this.offset);
    }
    [this.offset, this.jumpedAt, this.believed] = [wall - elapsed, undefined, wall];
    return wall;
  };
}
