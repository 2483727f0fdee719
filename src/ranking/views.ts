/** A series as the search for oddities sees it: in even windows, and only over some stretches of time. */
import { STRIDE } from '../engine/series/layout.js';
import {
  copySeries,
  evenWindows,
  MAX_WINDOWS,
  openWidthOf,
  type Series,
  totalsBetween,
  windowsBetween,
} from '../engine/series/series.js';
import { BASE_WINDOW_MS } from '../engine/time/windows.js';
import { EPISODES } from './parameters.js';
import { analysed } from './statistics/analysed.js';

export type View = (series: Series) => Series;

const evenBaselines = new WeakMap<number[], number[]>();

function evenBaselineOf({ baseline }: Series): number[] {
  if (baseline.length <= MAX_WINDOWS * STRIDE) return baseline;
  const even = evenBaselines.get(baseline) ?? evenWindows(baseline, BASE_WINDOW_MS).windows;
  evenBaselines.set(baseline, even);
  return even;
}

/** A series keeps its views, and with them what has been found in each. `stretches` tells them apart. */
function evenView(
  series: Series,
  stretches: string,
  windowsOf: (series: Series) => number[],
  narrowest: number,
): Series {
  const known = analysed(series, 'views', (): [stretches: string, view: Series][] => []);
  for (const each of known) if (each[0] === stretches) return each[1];
  const view = copySeries(series);
  ({ windows: view.windows, width: view.width } = evenWindows(windowsOf(series), narrowest));
  ({ count: view.count, sum: view.sum } = totalsBetween(view.windows));
  view.baseline = evenBaselineOf(series);
  view.detailed = false;
  if (known.push([stretches, view]) > 2 * EPISODES.most) known.shift();
  return view;
}

const allWindows = ({ windows }: Series): number[] => windows;

export const WHOLE_VIEW: View = (series) => {
  const isEven = !series.detailed || Math.max(series.windows.length, series.baseline.length) <= MAX_WINDOWS * STRIDE;
  return isEven ? series : evenView(series, '', allWindows, series.width);
};

export function viewOf(stretches: readonly [from: number, to: number][]): View {
  const name = stretches.join();
  const inSight = ({ windows }: Series): number[] =>
    stretches.map(([from, to]) => windowsBetween(windows, from, to)).reduce((all, more) => all.concat(more));
  return (series) => evenView(series, name, inSight, openWidthOf(series));
}
