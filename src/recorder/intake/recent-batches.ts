/** A sender that misses our answer sends again. This is how the copy is told from new data. */
import type { Outcome } from '../payload.js';

export const REMEMBER_BATCHES_MS = 5 * 60_000;
const GENERATIONS = 5;
const MAX_IN_A_GENERATION = 100_000;

/** Hundreds of thousands are kept, and all that there is to say of most is how many events they held. */
type Kept = Outcome | number;

/** What the senders of the last few minutes' payloads were told, by digest. */
export class RecentBatches {
  /** Newest first. The first is still being filled. */
  private generations = [{ since: Date.now(), outcomes: new Map<string, Kept>() }];

  get(digest: string): Outcome | undefined {
    const kept = this.generations.find(({ outcomes }) => outcomes.has(digest))?.outcomes.get(digest);
    return typeof kept === 'number' ? { stored: kept, rejected: {} } : kept;
  }

  add(digest: string, outcome: Outcome): void {
    const [{ outcomes }] = this.generations;
    outcomes.set(digest, outcome.undated || Object.keys(outcome.rejected).length > 0 ? outcome : outcome.stored);
    if (outcomes.size === MAX_IN_A_GENERATION) this.turn(Date.now());
  }

  age(now: number): void {
    if (now - this.generations[0].since >= REMEMBER_BATCHES_MS / GENERATIONS) this.turn(now);
  }

  private turn(since: number): void {
    this.generations = [{ since, outcomes: new Map() }, ...this.generations.slice(0, GENERATIONS)];
  }
}
