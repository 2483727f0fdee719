/** Compares a series during an episode with the same series in calm times. */

import { clamp } from '../../common/clamp.js';
import { memoized } from '../../common/memoized.js';
import { sumOf } from '../../common/sum-of.js';
import type { Series, Totals } from '../../engine/series/series.js';
import { totalsOver } from '../../engine/series/series.js';
import type { Episode } from '../harm/episodes.js';
import { HARM } from '../parameters.js';

export interface Comparison {
  during: Totals;
  usual: Totals;
}

/** With this many calm events of its own, a series needs no baseline. */
const ENOUGH_EVENTS = 8;
/** With fewer than this, the time after the episode counts as calm too. */
const FEW_SAMPLES = 3;
/** Only this much of the calm before an episode counts, since levels follow the day. */
const RECENT_MS = 3_600_000;
const MAX_VARIANCE = 2;
const WANDER = 0.12;

export function together(all: readonly Totals[]): Totals {
  return { count: sumOf(all, 'count'), sum: sumOf(all, 'sum'), squares: sumOf(all, 'squares') };
}

export function meanOf({ count, sum }: Totals): number {
  return sum / count;
}

export function varianceIn(totals: Totals): number {
  return totals.count > 1 ? Math.max(0, totals.squares / totals.count - meanOf(totals) ** 2) : 0;
}

export class Period {
  readonly since: number;
  readonly until: number | null;
  /** The calm stretches before it, the latest first. */
  private readonly calm: { from: number; to: number }[] = [];
  private readonly comparisonOf = memoized((series: Series) => this.measure(series, ENOUGH_EVENTS));

  constructor({ since, until }: Pick<Episode, 'since' | 'until'>, all: readonly Episode[]) {
    this.since = since;
    this.until = until;
    let to = since;
    for (const earlier of all
      .filter((other) => other.since < since - HARM.failingForMs)
      .sort((a, b) => b.since - a.since)) {
      const end = earlier.until ?? Infinity;
      // An episode that began during another is measured against that one, so that it gets only what it added.
      if (end > since + HARM.failingForMs && to === since) this.calm.push({ from: earlier.since, to: since });
      else if (end < to) this.calm.push({ from: end, to });
      to = earlier.since;
      if (end > since + HARM.failingForMs) return;
    }
    const recent = Math.min(to, since - RECENT_MS);
    this.calm.push({ from: recent, to }, { from: -Infinity, to: recent });
  }

  /** `enough` is how many calm events make older ones, and the baseline's, unnecessary. */
  compare(series: Series, enough = ENOUGH_EVENTS): Comparison {
    return enough === ENOUGH_EVENTS ? this.comparisonOf(series) : this.measure(series, enough);
  }

  private measure({ windows, baseline }: Series, enough: number): Comparison {
    const usual = { count: 0, sum: 0, squares: 0 };
    for (const { from, to } of this.calm) {
      if (usual.count < enough || to > this.since - RECENT_MS) totalsOver(windows, from, to, usual);
    }
    if (usual.count < FEW_SAMPLES && this.until !== null) totalsOver(windows, this.until, null, usual);
    if (usual.count < enough) totalsOver(baseline, -Infinity, null, usual);
    return { during: totalsOver(windows, this.since, this.until), usual };
  }

  /** For series that are the same measure on several instances. One with no calm past is held against the others'. */
  compareAll(all: readonly Series[], enough = ENOUGH_EVENTS): Comparison[] {
    const each = all.map((series) => this.compare(series, enough));
    if (each.every(({ usual }) => usual.count >= enough)) return each;
    const usual = together(each.map((comparison) => comparison.usual));
    return each.map((comparison) =>
      comparison.usual.count >= enough ? comparison : { during: comparison.during, usual },
    );
  }
}

export interface Change {
  /** The typical value, and what it was. */
  value: number;
  usual: number;
  /** Over all events, less what chance may explain. */
  added: number;
  /** The log of the ratio, less the same. */
  strength: number;
}

export const NO_CHANGE: Change = { value: 0, usual: 0, added: 0, strength: 0 };

/** From 0, for a t statistic that chance gives, to 1. */
export function certaintyOf(t: number): number {
  return clamp((t - 1.5) / 2.5, 0, 1) || 0;
}

/** For the logarithms of milliseconds. */
export function addedTime({ during, usual }: Comparison): Change {
  const contrast = meanOf(during) - meanOf(usual);
  const spread = usual.count > 2 ? varianceIn(usual) : 1;
  const certainty = certaintyOf(contrast / Math.sqrt(spread / during.count + spread / usual.count + WANDER ** 2));
  if (certainty === 0) return NO_CHANGE;
  // A mean of logarithms hides the slow requests that make up most of the waiting, which their variance brings back.
  const average = (totals: Totals): number =>
    Math.exp(meanOf(totals) + Math.min(MAX_VARIANCE, Math.max(varianceIn(usual), varianceIn(totals))) / 2);
  const added = certainty * during.count * (average(during) - average(usual));
  return { value: Math.exp(meanOf(during)), usual: Math.exp(meanOf(usual)), added, strength: certainty * contrast };
}

/** For events that are 1 where a request failed. */
export function addedFailures({ during, usual }: Comparison): Change {
  const [value, before] = [meanOf(during), meanOf(usual) || 0];
  const extra = during.count * (value - before);
  const certainty = certaintyOf(
    extra / Math.sqrt(0.5 + during.count * before * (1 + during.count / Math.max(1, usual.count))),
  );
  return certainty === 0
    ? NO_CHANGE
    : { value, usual: before, added: certainty * extra, strength: certainty * Math.log1p(100 * (value - before)) };
}
