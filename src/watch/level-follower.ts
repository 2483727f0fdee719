/**
 * Follows one series at a constant cost for each look, and notices when it gets worse, and when it changes again. It is a
 * cumulative sum test, set to be keener than the search for harm: it only says when that search is worth its cost.
 */
import { type Fit, levelOf, type Segment, surpriseOf } from '../ranking/statistics/segments.js';

export interface ChangeTest {
  /** The nearest level that is worse by enough to matter. It is lower, for a measure that falls when things go wrong. */
  worseThan(level: number): number;
  /** `variance` is of one event, for the fits that do not know it themselves. */
  fit(variance: number): Fit;
  /** Whether a stretch that differs from the usual level by `step` holds enough to go on. */
  isEnough(stretch: Stretch, step: number, usual: Stretch): boolean;
}

export interface Stretch extends Segment {
  /** Of each look's deviation from the level that was usual then, and how many looks there were. */
  squares: number;
  looks: number;
  /** The looks that were at least halfway to a change by themselves. */
  hits: number;
}

/** A G statistic. */
const CERTAINTY = 14;
/** What has been a little off for this long, and for this many looks, is taken in, or it would dilute a real change. */
const [LONGEST_MS, LONGEST_LOOKS] = [180_000, 10];
/** The usual level follows the day: its past counts half as much after each such time, if there is enough of it. */
const [HALF_LIFE_MS, ENOUGH_LOOKS] = [15 * 60_000, 30];

/** A level that was seen for fewer looks than this may have been chance, and gives way to one that holds. */
const LEAST_LOOKS = 3;

const stretchAt = (from: number): Stretch => ({ from, last: from, weight: 0, sum: 0, squares: 0, looks: 0, hits: 0 });

function absorb(into: Stretch, { last, weight, sum, squares, looks }: Stretch): void {
  if (last - into.from >= HALF_LIFE_MS && into.looks >= ENOUGH_LOOKS) {
    for (const field of ['weight', 'sum', 'squares', 'looks'] as const) into[field] /= 2;
    into.from = last;
  }
  into.weight += weight;
  into.sum += sum;
  into.squares += squares;
  into.looks += looks;
}

export class LevelFollower {
  private usual = stretchAt(0);
  /** Its level since it got worse, or null while it is as usual. */
  private bad: Stretch | null = null;
  /** The looks since it last left its level, all in one direction. */
  private readonly recent = stretchAt(0);
  private direction = 0;
  /** When it last changed, and whether it is still worse than usual. */
  changedAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly test: ChangeTest) {}

  get isBad(): boolean {
    return this.bad !== null;
  }

  /** Takes what has been added to the series since the last look. */
  take(now: number, weight: number, sum: number): void {
    const { recent, test, usual } = this;
    const reference = this.bad ?? usual;
    const level = reference.weight > 0 ? levelOf(reference) : sum / weight;
    // Traffic that has stopped can get no worse, so its return is measured against the fall.
    const step = test.worseThan(level) - level || (this.bad ? level - levelOf(usual) : 0);
    const off = (sum / weight - level) / step || 0;
    if (this.direction < 0 && off >= 1) this.settle(reference);
    if (recent.looks === 0) {
      recent.from = now;
      this.direction = this.bad && off < 0 ? -1 : 1;
    }
    recent.last = now;
    recent.weight += weight;
    recent.sum += sum;
    recent.squares += weight * (sum / weight - level) ** 2;
    recent.looks++;
    if (off * this.direction >= 0.5) recent.hits++;
    const moved = levelOf(recent) - level;
    const steps = (this.direction * moved) / step || 0;
    // A level may not be able to fall by a whole step, as from twice the usual share of failures.
    const isFar = step !== 0 && steps >= (this.direction > 0 ? 1 : 0.5);
    if (isFar && test.isEnough(recent, moved, usual) && this.isCertain(reference)) {
      this.changedAt = now;
      this.bad = Object.assign(stretchAt(now), recent, { squares: 0, looks: 0 });
      Object.assign(recent, stretchAt(now));
    } else if (steps < 0.5 || (now - recent.from >= LONGEST_MS && recent.looks >= LONGEST_LOOKS))
      this.settle(reference);
    if (this.bad && usual.looks < LEAST_LOOKS && this.bad.looks >= LONGEST_LOOKS)
      [this.usual, this.bad] = [this.bad, null];
    if (this.bad && (levelOf(this.bad) - levelOf(usual)) / (test.worseThan(levelOf(usual)) - levelOf(usual)) < 0.5)
      this.bad = null;
  }

  private isCertain(reference: Stretch): boolean {
    const variance = (this.usual.squares + (this.bad?.squares ?? 0)) / (this.usual.looks + (this.bad?.looks ?? 0));
    const least = (0.02 * (levelOf(this.recent) - levelOf(reference))) ** 2;
    return surpriseOf(this.test.fit(Math.max(variance, least)), this.recent, reference) >= CERTAINTY;
  }

  private settle(reference: Stretch): void {
    const { recent } = this;
    absorb(reference, recent);
    recent.weight = recent.sum = recent.squares = recent.looks = recent.hits = 0;
  }
}
