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
  /** The bounds of the last window, which takes nearly every event. */
  openStart: number;
  openEnd: number;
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
}

export const MAX_WINDOWS = 64;

export function createSeries(): Series {
  return {
    windows: [],
    baseline: [],
    width: BASE_WINDOW_MS,
    detailed: false,
    openStart: Number.NaN,
    openEnd: Number.NaN,
    count: 0,
    sum: 0,
    firstTrace: null,
    lastTrace: null,
    peakTrace: null,
    peakValue: Number.NEGATIVE_INFINITY,
    peakTime: Number.NaN,
    analysis: null,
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

/** How many windows of the given width they would make, counted only until that is too many. */
function windowsOfWidth(windows: readonly number[], width: number): number {
  let count = 0;
  for (let at = 0, end = -Infinity; at < windows.length && count <= MAX_WINDOWS; at += STRIDE) {
    if (windows[at] < end) continue;
    end = tumble(windows[at], width) + width;
    count++;
  }
  return count;
}

/**
 * The narrowest tumbling windows, from the given width up, of which there are at most {@link MAX_WINDOWS}.
 * Windows that are so already are given back, not copied.
 */
export function evenWindows(windows: number[], narrowest: number): { windows: number[]; width: number } {
  let width = narrowest;
  let count = windowsOfWidth(windows, width);
  while (count > MAX_WINDOWS) {
    width *= 2;
    count = windowsOfWidth(windows, width);
  }
  return { windows: count * STRIDE === windows.length ? windows : rewindow(windows, width), width };
}

function makeRoom(series: Series): void {
  if (series.detailed) {
    series.width = evenWindows(series.windows, series.width).width;
    series.windows = mergeAlike(series.windows, series.width);
    return;
  }
  series.width *= 2;
  series.windows = rewindow(series.windows, series.width);
  series.openStart = tumble(series.openStart, series.width);
  series.openEnd = series.openStart + series.width;
}

/** How wide its new windows are. */
export function openWidthOf({ detailed, width }: Series): number {
  return detailed ? BASE_WINDOW_MS : width;
}

/** The index of the window for `time`, which is made if need be. */
function locate(series: Series, time: number): number {
  const { windows, detailed } = series;
  const width = openWidthOf(series);
  const start = tumble(time, width);
  let at = windows.length;
  while (at > 0 && windows[at - STRIDE] >= start) at -= STRIDE;
  if (at < windows.length && windows[at] < start + width) return at;
  if (windows.length >= (detailed ? 2 : 1) * MAX_WINDOWS * STRIDE) {
    makeRoom(series);
    return locate(series, time);
  }
  if (at < windows.length) windows.splice(at, 0, time, 0, 0, 0);
  else {
    windows.push(time, 0, 0, 0);
    series.openStart = start;
    series.openEnd = start + width;
  }
  return at;
}

export function observe(series: Series, time: number, value: number): void {
  const at = time >= series.openStart && time < series.openEnd ? series.windows.length - STRIDE : locate(series, time);
  const { windows } = series;
  if (time < windows[at]) windows[at] = time;
  windows[at + COUNT]++;
  windows[at + SUM] += value;
  windows[at + SQUARES] += value * value;
  series.count++;
  series.sum += value;
  series.analysis = null;
}

/** Observes a value that came from a trace, and keeps the trace if it makes a good example. */
export function observeInTrace(series: Series, time: number, value: number, trace: string | null): void {
  observe(series, time, value);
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

/** Field by field, which is many times faster than a spread and keeps every series in one shape. */
export function copySeries(from: Series, into = createSeries()): Series {
  into.windows = from.windows;
  into.baseline = from.baseline;
  into.width = from.width;
  into.detailed = from.detailed;
  into.openStart = from.openStart;
  into.openEnd = from.openEnd;
  into.count = from.count;
  into.sum = from.sum;
  into.firstTrace = from.firstTrace;
  into.lastTrace = from.lastTrace;
  into.peakTrace = from.peakTrace;
  into.peakValue = from.peakValue;
  into.peakTime = from.peakTime;
  into.analysis = from.analysis;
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
    analysis: null,
  });
}

/** The index of the first window that begins at `time` or later, by bisection. */
function firstFrom(windows: readonly number[], time: number): number {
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
