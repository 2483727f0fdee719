/**
 * What makes a ranking cost only what changed. Most of a long series' new events say that it goes on as before. It is
 * then searched without them, so the answers for its older windows are used again until those change.
 *
 * That choice follows from the series alone, and never from what was asked before. So a snapshot is the same however
 * many others were taken on the way to it.
 */

import { COUNT, STRIDE, SUM } from '../../engine/series/layout.js';
import { createSeries, firstFrom, type Series, totalsBetween } from '../../engine/series/series.js';
import { tumble } from '../../engine/time/windows.js';
import { analysed } from './analysed.js';
import type { Rise } from './rises.js';

/** Half of the least change that the search looks for: an amount, and a share of the level. */
export interface Allowance {
  amount: number;
  share: number;
}

export const FOR_LOGARITHMS: Allowance = { amount: 0.12, share: 0 };

interface Settled {
  until: number;
  /** Where the windows that say what is usual begin, and where those that are tested for news do. */
  first: number;
  tested: number;
  /** The usual level, and the variance of one event. */
  level: number;
  variance: number;
  /** The series up to `until`, once it has been needed. */
  part: Series | null;
}

/** A series with narrower even windows is under ten minutes old, and each second of it may matter. */
const LEAST_WIDTH_MS = 16_000;
/** Traces are measured a few seconds after they begin. */
const UNSETTLED_MS = 5000;
/** So many even windows say what going on as before means. A change stays news until it fills most of them. */
const USUAL_WIDTHS = 8;
const LEAST_USUAL_WINDOWS = 4;
/** In standard errors. It is less than any search asks for. */
const NEWS = 3;
/** The mean size of a draw from a normal distribution, in standard deviations. */
const MEAN_SIZE = 0.798;

function settle({ windows, width }: Series, until: number): Settled {
  // A change that began just before `until` may have ended since, so the end of the settled part is tested too.
  const tested = Math.max(0, firstFrom(windows, until - width / 2) - STRIDE);
  const first = Math.max(
    0,
    Math.min(firstFrom(windows, until - USUAL_WIDTHS * width), tested - LEAST_USUAL_WINDOWS * STRIDE),
  );
  let count = windows[first + COUNT];
  let sum = windows[first + SUM];
  let steps = 0;
  for (let at = first + STRIDE; at < tested; at += STRIDE) {
    const before = windows[at - STRIDE + COUNT];
    const own = windows[at + COUNT];
    const step = windows[at + SUM] / own - windows[at - STRIDE + SUM] / before;
    steps += Math.abs(step) * Math.sqrt((before * own) / (before + own));
    count += own;
    sum += windows[at + SUM];
  }
  const pairs = (tested - first) / STRIDE - 1;
  const variance = pairs < LEAST_USUAL_WINDOWS - 1 ? Number.NaN : (steps / pairs / MEAN_SIZE) ** 2;
  return { until, first, tested, level: sum / count, variance, part: null };
}

/** A cumulative sum test in each direction. */
function hasNews(windows: readonly number[], { tested, level, variance }: Settled, allowance: Allowance): boolean {
  if (Number.isNaN(variance)) return true;
  const allowed = allowance.amount + allowance.share * Math.abs(level);
  const limit = NEWS * NEWS * variance;
  for (let at = tested, above = 0, below = 0, countAbove = 0, countBelow = 0; at < windows.length; at += STRIDE) {
    const count = windows[at + COUNT];
    const excess = windows[at + SUM] - count * level;
    above = Math.max(0, above + excess - count * allowed);
    below = Math.max(0, below - excess - count * allowed);
    countAbove = above > 0 ? countAbove + count : 0;
    countBelow = below > 0 ? countBelow + count : 0;
    if (above * above > limit * countAbove || below * below > limit * countBelow) return true;
  }
  return false;
}

function partBefore(series: Series, until: number): Series {
  const part = createSeries();
  part.windows = series.windows.slice(0, firstFrom(series.windows, until));
  part.baseline = series.baseline;
  part.width = series.width;
  part.detailed = series.detailed;
  ({ count: part.count, sum: part.sum } = totalsBetween(part.windows));
  return part;
}

/** The series without its newest windows, which are about a hundredth of it, or all of it if they hold news. */
export function partToSearch(series: Series, allowance: Allowance): Series {
  const { windows, width, detailed } = series;
  if (width < LEAST_WIDTH_MS || windows.length === 0) return series;
  const until = tumble(windows[windows.length - STRIDE] - UNSETTLED_MS, detailed ? width / 2 : width);
  if (series.settled?.until !== until) series.settled = settle(series, until);
  const settled = series.settled as Settled;
  if (hasNews(windows, settled, allowance)) return series;
  settled.part ??= partBefore(series, until);
  return settled.part;
}

/** What `find` makes of the part to search, where a rise that had not ended goes on through the newest windows. */
export function risesIn(series: Series, allowance: Allowance, find: (part: Series) => Rise[]): Rise[] {
  const part = partToSearch(series, allowance);
  const rises = analysed(part, 'rises', find);
  const latest = rises.at(-1);
  if (part === series || latest?.until !== null) return rises;
  // A rise that is not yet the usual level may have ended without that being news.
  if (latest.since > series.windows[(series.settled as Settled).first]) return analysed(series, 'rises', find);
  const last = series.windows[series.windows.length - STRIDE];
  return rises.with(-1, { ...latest, last, count: latest.count + series.count - part.count });
}
