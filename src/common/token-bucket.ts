/** A token bucket that hands out turns: a burst at once, then one per interval. */
export class TokenBucket {
  /** When the bucket will be full again. */
  private fullAt = 0;

  constructor(
    private readonly intervalMs: number,
    private readonly burst: number,
  ) {}

  /** Takes the next turn, and gives the milliseconds until it comes. */
  take(now: number): number {
    const wait = this.wait(now);
    this.fullAt = Math.max(this.fullAt, now) + this.intervalMs;
    return wait;
  }

  private wait(now: number): number {
    return Math.max(0, this.fullAt - (this.burst - 1) * this.intervalMs - now);
  }

  /** How many turns could be taken without a wait. */
  free(now: number): number {
    if (this.wait(now) > 0) return 0;
    return this.intervalMs > 0
      ? Math.floor(this.burst - Math.max(0, this.fullAt - now) / this.intervalMs)
      : Number.POSITIVE_INFINITY;
  }

  /** After a 429: no turn before `time`. */
  closeUntil(time: number): void {
    this.fullAt = Math.max(this.fullAt, time + (this.burst - 1) * this.intervalMs);
  }
}
