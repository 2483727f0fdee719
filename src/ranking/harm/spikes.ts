/** Tells the rises of a metric that are harm from those that its own noise makes. */

import { clamp } from '../../common/clamp.js';
import { COUNT, STRIDE, SUM } from '../../engine/series/layout.js';
import type { Series } from '../../engine/series/series.js';
import { HARM } from '../parameters.js';
import { type LevelTest, levelRises } from '../statistics/level-rises.js';
import type { Rise } from '../statistics/rises.js';
import { lengthOf, withoutHabits } from './harm.js';

/** With fewer samples than this, a few high ones say little of how often they come. */
const ENOUGH_FOR_ODDS = 20;
/** Of a run beginning by chance at any one sample. A fleet takes some hundred thousand samples of its requests a day. */
const MAX_ODDS = 1e-6;
/** A window of more samples than this is a level that held. */
const LONGEST_STRAY = 2;

/**
 * The median of a few mixed requests is high now and then, and so at times twice running. The more often a series has
 * strayed that high, the more samples a rise needs. One wild sample is never enough, whatever it lifts beside it.
 */
function isOfStrays(rise: Rise, rises: readonly Rise[], windows: readonly number[]): boolean {
  const halfway = Math.sqrt(rise.level * rise.usual);
  const asHigh = Math.max(rise.level / 2, halfway);
  const longer = rises.filter(({ count }) => count > rise.count);
  let [before, strays, risen] = [0, 0, 0];
  for (let at = 0; windows[at] <= rise.last; at += STRIDE) {
    const [time, count] = [windows[at], windows[at + COUNT]];
    const mean = windows[at + SUM] / count;
    if (time >= rise.since) risen += mean >= halfway ? count : 0;
    else if (!longer.some(({ since, last }) => time >= since && time <= last)) {
      before += count;
      if (count <= LONGEST_STRAY && mean >= asHigh) strays += count;
    }
  }
  return before >= ENOUGH_FOR_ODDS && (risen < 2 || (strays / before) ** risen > MAX_ODDS);
}

/** A spike is noise in a series that has had two others like it, and so is one that a moment's hiccup could make. */
export function withoutSpikes(rises: Rise[], { windows, baseline, count }: Series, test: LevelTest): Rise[] {
  const { cadence } = test;
  const leastMs = clamp((count * cadence) / 6, HARM.slowForMs, HARM.smoothedForMs);
  const length = (rise: Rise): number => lengthOf(rise) + (rise.until === null ? cadence : 0);
  let earlier: Rise[] | undefined;
  const isSpike = (rise: Rise): boolean => {
    if (length(rise) >= Math.max(2 * HARM.smoothedForMs, 3 * cadence)) return false;
    earlier ??= levelRises(baseline, [], test);
    const isLike = (other: Rise): boolean =>
      other !== rise && other.level >= rise.level / 2 && length(other) >= length(rise) / 2;
    return [...earlier, ...rises].filter(isLike).length >= 2;
  };
  return withoutHabits(rises).filter(
    (rise) => rise.count >= 2 && length(rise) >= leastMs && !isSpike(rise) && !isOfStrays(rise, rises, windows),
  );
}
