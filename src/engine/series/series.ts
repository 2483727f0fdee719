/** The one shape in which the engine remembers a measure, whatever signal it came from. */

import { BASE_WINDOW_MS, tumble } from '../time/windows.js';
import { COUNT, SQUARES, STRIDE, SUM } from './layout.js';
import { mergeAlike } from './merge-alike.js';

/**
 * One measure over time, in bounded memory: a list of tumbling windows that doubles its width whenever it outgrows
 * {@link MAX_WINDOWS}. Empty windows are not stored, so a gap stays a gap and sparse samples keep their own times.
 *
 * A detailed series has as many windows again, which it spends on the recent past and on the moments at which it
 * changed. So ten bad minutes in a day keep their edges. {@link evenWindows} gives the tumbling windows of either.
 */
export interface Series {
  /** {@link STRIDE} numbers a window, oldest first: its first event's time, the count, the sum, the sum of squares. */
  windows: number[];
  /** The same for `baseline/`. */
  baseline: number[];
  width: number;
  detailed: boolean;
  /** Over `windows`. */
  count: number;
  sum: number;
  /** Examples, for series that come from traces. */
  firstTrace: string | null;
  lastTrace: string | null;
  peakTrace: string | null;
  peakValue: number;
  peakTime: number;
  /** What the ranking last worked out from this series alone. Any event clears it. */
  analysis: unknown;
  /** The same for the windows that begin before `until`. Only a change to one of those clears it. */
  settled: { until: number } | null;
}

export const MAX_WINDOWS = 64;

export function createSeries(): Series {
  return {
    windows: [],
    baseline: [],
    width: BASE_WINDOW_MS,
    detailed: false,
    count: 0,
    sum: 0,
    firstTrace: null,
    lastTrace: null,
    peakTrace: null,
    peakValue: Number.NEGATIVE_INFINITY,
    peakTime: Number.NaN,
    analysis: null,
    settled: null,
  };
}

export function createDetailedSeries(): Series {
  const series = createSeries();
  series.detailed = true;
  return series;
}

/** Sums time-ordered windows into windows of the given width. */
export function rewindow(windows: readonly number[], width: number): number[] {
  const merged: number[] = [];
  for (let at = 0; at < windows.length; ) {
    const first = windows[at];
    const end = tumble(first, width) + width;
    let count = 0;
    let sum = 0;
    let squares = 0;
    for (; at < windows.length && windows[at] < end; at += STRIDE) {
      count += windows[at + COUNT];
      sum += windows[at + SUM];
      squares += windows[at + SQUARES];
    }
    merged.push(first, count, sum, squares);
  }
  return merged;
}

function isTooMany(windows: readonly number[], width: number): boolean {
  let count = 0;
  for (let at = 0, end = -Infinity; at < windows.length && count <= MAX_WINDOWS; at += STRIDE) {
    if (windows[at] < end) continue;
    end = tumble(windows[at], width) + width;
    count++;
  }
  return count > MAX_WINDOWS;
}

/** The narrowest width, from the given one up, at which they would make at most {@link MAX_WINDOWS} tumbling windows. */
function evenWidth(windows: readonly number[], narrowest: number): number {
  if (windows.length <= MAX_WINDOWS * STRIDE) return narrowest;
  const [first, last] = [windows[0], windows[windows.length - STRIDE]];
  let width = narrowest;
  while (tumble(last, width) - tumble(first, width) >= MAX_WINDOWS * width && isTooMany(windows, width)) width *= 2;
  return width;
}

/** The narrowest tumbling windows, from the given width up, of which there are at most {@link MAX_WINDOWS}. */
export function evenWindows(windows: readonly number[], narrowest: number): { windows: number[]; width: number } {
  const width = evenWidth(windows, narrowest);
  return { windows: rewindow(windows, width), width };
}

function makeRoom(series: Series): void {
  series.settled = null;
  if (series.detailed) {
    series.width = evenWidth(series.windows, series.width);
    mergeAlike(series.windows, series.width);
  } else {
    series.width *= 2;
    series.windows = rewindow(series.windows, series.width);
  }
}

/** How wide its new windows are. */
export function openWidthOf({ detailed, width }: Series): number {
  return detailed ? BASE_WINDOW_MS : width;
}

/** The index of the window for `time`, which is made if need be. Merging cannot be undone, so it can be forbidden. */
export function windowFor(series: Series, time: number, mayMerge: boolean): number {
  const { windows } = series;
  const width = openWidthOf(series);
  const start = tumble(time, width);
  let at = windows.length;
  while (at > 0 && windows[at - STRIDE] >= start + width) at -= STRIDE;
  unsettle(series, time);
  if (at > 0 && windows[at - STRIDE] >= start) return at - STRIDE;
  if (mayMerge && windows.length >= (series.detailed ? 2 : 1) * MAX_WINDOWS * STRIDE) {
    makeRoom(series);
    return windowFor(series, time, mayMerge);
  }
  for (let field = 0; field < STRIDE; field++) windows.push(0);
  for (let to = windows.length - 1; to >= at + STRIDE; to--) windows[to] = windows[to - STRIDE];
  windows[at] = time;
  windows[at + COUNT] = windows[at + SUM] = windows[at + SQUARES] = 0;
  return at;
}

/** To be called when the window for `time` changes. */
export function unsettle(series: Series, time: number): void {
  if (series.settled !== null && time < series.settled.until) series.settled = null;
}

export function observe(series: Series, time: number, value: number, at = windowFor(series, time, true)): void {
  const { windows } = series;
  if (time < windows[at]) windows[at] = time;
  windows[at + COUNT]++;
  windows[at + SUM] += value;
  windows[at + SQUARES] += value * value;
  series.count++;
  series.sum += value;
  series.analysis = null;
}

/** Keeps the trace that a value came from, if it makes a good example. */
export function noteTrace(series: Series, time: number, value: number, trace: string | null): void {
  series.firstTrace ??= trace;
  series.lastTrace = trace;
  if (value >= series.peakValue) {
    series.peakValue = value;
    series.peakTime = time;
    series.peakTrace = trace;
  }
}

/** Everything so far becomes the baseline. Its first trace stays, as an example of normal. */
export function endSeriesBaseline(series: Series): void {
  const { windows, firstTrace, detailed } = series;
  Object.assign(series, createSeries(), { baseline: windows, firstTrace, detailed });
}

/** Two lists of windows as one, oldest first. */
function interleave(a: readonly number[], b: readonly number[]): number[] {
  const both: number[] = [];
  for (let inA = 0, inB = 0; inA < a.length || inB < b.length; ) {
    const takesA = inB === b.length || a[inA] <= b[inB];
    for (let field = 0; field < STRIDE; field++) both.push(takesA ? a[inA++] : b[inB++]);
  }
  return both;
}

export function interleaveAll(lists: readonly number[][]): number[] {
  const half = lists.length >> 1;
  return half === 0 ? lists[0] : interleave(interleaveAll(lists.slice(0, half)), interleaveAll(lists.slice(half)));
}

/** Without its analyses. Field by field, which is many times faster than a spread and keeps every series in one shape. */
export function copySeries(from: Series): Series {
  const into = createSeries();
  into.windows = from.windows;
  into.baseline = from.baseline;
  into.width = from.width;
  into.detailed = from.detailed;
  into.count = from.count;
  into.sum = from.sum;
  into.firstTrace = from.firstTrace;
  into.lastTrace = from.lastTrace;
  into.peakTrace = from.peakTrace;
  into.peakValue = from.peakValue;
  into.peakTime = from.peakTime;
  return into;
}

/** Several series as one, such as a measure over all of a service's instances. One series is returned as it is. */
export function poolSeries(members: readonly Series[]): Series {
  if (members.length === 1) return members[0];
  const peak = members.reduce((best, member) => (member.peakValue > best.peakValue ? member : best));
  const width = members.reduce((widest, member) => Math.max(widest, member.width), BASE_WINDOW_MS);
  return Object.assign(copySeries(peak), {
    ...evenWindows(interleaveAll(members.map((member) => member.windows)), width),
    baseline: evenWindows(interleaveAll(members.map((member) => member.baseline)), BASE_WINDOW_MS).windows,
    detailed: false,
    count: members.reduce((total, member) => total + member.count, 0),
    sum: members.reduce((total, member) => total + member.sum, 0),
  });
}

/** The index of the first window that begins at `time` or later, by bisection. */
export function firstFrom(windows: readonly number[], time: number): number {
  let low = 0;
  for (let high = windows.length / STRIDE; low < high; ) {
    const middle = (low + high) >> 1;
    if (windows[middle * STRIDE] < time) low = middle + 1;
    else high = middle;
  }
  return low * STRIDE;
}

/** The count and sum of the windows that begin from `from` and before `to`. */
export function totalsBetween(
  windows: readonly number[],
  from = -Infinity,
  to = Infinity,
): { count: number; sum: number } {
  const totals = { count: 0, sum: 0 };
  for (let at = 0; at < windows.length; at += STRIDE) {
    if (windows[at] < from || windows[at] >= to) continue;
    totals.count += windows[at + COUNT];
    totals.sum += windows[at + SUM];
  }
  return totals;
}

export interface Totals {
  count: number;
  sum: number;
  squares: number;
}

/**
 * Of the events from `from` until `to`. A window that holds several, and lies across either end, counts in part.
 * Given `totals`, it adds to those.
 */
export function totalsOver(
  windows: readonly number[],
  from: number,
  to: number | null,
  totals: Totals = { count: 0, sum: 0, squares: 0 },
): Totals {
  const until = to ?? Infinity;
  for (
    let at = Math.max(0, firstFrom(windows, from) - STRIDE);
    at < windows.length && windows[at] < until;
    at += STRIDE
  ) {
    const start = windows[at];
    const next = at + STRIDE < windows.length ? windows[at + STRIDE] : start;
    const count = windows[at + COUNT];
    const isWide = count > 1 && next - start > 2 * BASE_WINDOW_MS;
    const share = isWide ? (Math.min(next, until) - Math.max(start, from)) / (next - start) : Number(start >= from);
    if (share <= 0) continue;
    totals.count += share * count;
    totals.sum += share * windows[at + SUM];
    totals.squares += share * windows[at + SQUARES];
  }
  return totals;
}

/** The windows that begin from `from` and before `to`. */
export function windowsBetween(windows: readonly number[], from: number, to: number | null): number[] {
  return windows.slice(firstFrom(windows, from), firstFrom(windows, to ?? Infinity));
}

/** The usual time between a series' events. */
export function cadenceOf(windows: readonly number[], count: number): number {
  return count > 1 ? (windows[windows.length - STRIDE] - windows[0]) / (count - 1) : 0;
}

/** Each window's mean. For windows of logarithms, that is the geometric mean of what they stand for. */
export function meansOf(
  windows: readonly number[],
  logarithmic: boolean,
  means: Float64Array = new Float64Array(windows.length / STRIDE),
): Float64Array {
  for (let window = 0, at = 0; at < windows.length; window++, at += STRIDE) {
    const mean = windows[at + SUM] / windows[at + COUNT];
    means[window] = logarithmic ? Math.exp(mean) : mean;
  }
  return means;
}

/** The highest of the windows' means. */
export function peakOf(windows: readonly number[]): number {
  let peak = -Infinity;
  for (let at = 0; at < windows.length; at += STRIDE) peak = Math.max(peak, windows[at + SUM] / windows[at + COUNT]);
  return peak;
}
