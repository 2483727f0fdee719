/** Slack's numbered tiers, or `posting`: one message a second in each channel. */
export type Tier = 2 | 3 | 4 | 'posting' | 'unlimited';

/** Slack tolerates bursts without saying how large, so these are guesses. */
const ALLOWANCES = {
  2: { perMinute: 20, burst: 20 },
  3: { perMinute: 50, burst: 50 },
  4: { perMinute: 100, burst: 100 },
  posting: { perMinute: 60, burst: 5 },
};

/** A token bucket for each method and, for posting, each channel. */
export class RateLimits {
  private readonly buckets = new Map<string, { tokens: number; at: number }>();

  /** Takes one call from the allowance and returns 0, or returns the seconds to wait. */
  take(method: string, tier: Tier, channel: string, now: number): number {
    if (tier === 'unlimited') return 0;
    const { perMinute, burst } = ALLOWANCES[tier];
    const key = tier === 'posting' ? `${method} ${channel}` : method;
    const last = this.buckets.get(key) ?? { tokens: burst, at: now };
    const tokens = Math.min(burst, last.tokens + ((now - last.at) * perMinute) / 60_000);
    if (tokens < 1) return Math.ceil(((1 - tokens) * 60) / perMinute);
    this.buckets.set(key, { tokens: tokens - 1, at: now });
    return 0;
  }
}
