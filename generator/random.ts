const ID_BYTES = Buffer.alloc(16);

/** A seeded source of chance (Chris Doty-Humphrey's sfc32). The same seed gives the same draws everywhere. */
export class Random {
  private a = 0;
  private b = 0;
  private c = 0;
  private count = 1;

  constructor(seed: string) {
    for (const character of seed.padEnd(seed.length + 16)) {
      this.a ^= character.charCodeAt(0);
      this.word();
    }
  }

  private word(): number {
    const result = (this.a + this.b + this.count++) | 0;
    this.a = this.b ^ (this.b >>> 9);
    this.b = (this.c + (this.c << 3)) | 0;
    this.c = (((this.c << 21) | (this.c >>> 11)) + result) | 0;
    return result >>> 0;
  }

  /** Uniform, and never exactly 0 or 1, so that its logarithm is finite. */
  unit(): number {
    return (this.word() + 0.5) / 2 ** 32;
  }

  between(low: number, high: number): number {
    return low + (high - low) * this.unit();
  }

  /** Uniform in the logarithm, for sizes that spread over orders of magnitude. */
  scale(low: number, high: number): number {
    return low * Math.exp(Math.log(high / low) * this.unit());
  }

  /** A whole number; both ends are possible. */
  integer(low: number, high: number): number {
    return Math.floor(this.between(low, high + 1));
  }

  chance(probability: number): boolean {
    return probability > 0 && this.unit() < probability;
  }

  normal(): number {
    return Math.sqrt(-2 * Math.log(this.unit())) * Math.cos(2 * Math.PI * this.unit());
  }

  /** A log-normal factor whose median is 1. */
  factor(spread: number): number {
    return Math.exp(spread * this.normal());
  }

  exponential(mean: number): number {
    return -mean * Math.log(this.unit());
  }

  pick<T>(items: readonly T[]): T {
    return items[Math.floor(this.unit() * items.length)];
  }

  shuffled<T>(items: readonly T[]): T[] {
    return items
      .map((item) => ({ item, place: this.unit() }))
      .sort((left, right) => left.place - right.place)
      .map(({ item }) => item);
  }

  hex(digits: 8 | 16 | 32 = 8): string {
    for (let at = 0; at < digits / 2; at += 4) ID_BYTES.writeUInt32BE(this.word(), at);
    return ID_BYTES.toString('hex', 0, digits / 2);
  }
}

/** A factor that wanders around 1 and forgets its past over `memoryMs` (a log Ornstein-Uhlenbeck process). */
export class Wander {
  private level: number;

  constructor(
    private readonly random: Random,
    private readonly spread: number,
    private readonly memoryMs: number,
  ) {
    this.level = random.normal();
  }

  advance(elapsedMs: number): number {
    const kept = Math.exp(-elapsedMs / this.memoryMs);
    this.level = this.level * kept + Math.sqrt(1 - kept * kept) * this.random.normal();
    return Math.exp(this.spread * this.level);
  }
}
