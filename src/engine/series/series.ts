/** The one shape in which the engine remembers a measure, whatever signal it came from. */
import { BASE_WINDOW_MS, tumble } from '../time/windows.js';

/**
 * One measure over time, in bounded memory: a list of tumbling windows that doubles its width whenever it outgrows
 * {@link MAX_WINDOWS}. Empty windows are not stored, so a gap stays a gap and sparse samples keep their own times.
 */
export interface Series {
  /** {@link STRIDE} numbers a window, oldest first: its first event's time, the count, the sum, the sum of squares. */
  windows: number[];
  /** The same for `baseline/`. */
  baseline: number[];
  width: number;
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

export const STRIDE = 4;
export const COUNT = 1;
export const SUM = 2;
export const SQUARES = 3;
export const MAX_WINDOWS = 64;

export function createSeries(): Series {
  return {
    windows: [],
    baseline: [],
    width: BASE_WINDOW_MS,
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

/** Sums time-ordered windows into windows of the given width. */
export function rewindow(windows: readonly number[], width: number): number[] {
  const merged: number[] = [];
  let end = Number.NEGATIVE_INFINITY;
  for (let at = 0; at < windows.length; at += STRIDE) {
    if (windows[at] >= end) {
      end = tumble(windows[at], width) + width;
      merged.push(windows[at], 0, 0, 0);
    }
    for (let field = COUNT; field < STRIDE; field++) merged[merged.length - STRIDE + field] += windows[at + field];
  }
  return merged;
}

/** The index of the window for `time`, which is made if need be. */
function locate(series: Series, time: number): number {
  const start = tumble(time, series.width);
  const { windows } = series;
  let at = windows.length;
  while (at > 0 && windows[at - STRIDE] >= start) at -= STRIDE;
  if (at < windows.length && windows[at] < start + series.width) return at;
  if (windows.length >= MAX_WINDOWS * STRIDE) {
    series.width *= 2;
    series.windows = rewindow(windows, series.width);
    series.openStart = tumble(series.openStart, series.width);
    series.openEnd = series.openStart + series.width;
    return locate(series, time);
  }
  if (at < windows.length) windows.splice(at, 0, time, 0, 0, 0);
  else {
    windows.push(time, 0, 0, 0);
    series.openStart = start;
    series.openEnd = start + series.width;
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
  Object.assign(series, createSeries(), { baseline: series.windows, firstTrace: series.firstTrace });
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

function interleaveAll(lists: readonly number[][]): number[] {
  const half = lists.length >> 1;
  return half === 0 ? lists[0] : interleave(interleaveAll(lists.slice(0, half)), interleaveAll(lists.slice(half)));
}

function poolWindows(lists: number[][], narrowest: number): { windows: number[]; width: number } {
  let width = narrowest;
  let windows = rewindow(interleaveAll(lists), width);
  while (windows.length > MAX_WINDOWS * STRIDE) {
    width *= 2;
    windows = rewindow(windows, width);
  }
  return { windows, width };
}

/** Field by field, which is many times faster than a spread and keeps every series in one shape. */
export function copySeries(from: Series, into = createSeries()): Series {
  into.windows = from.windows;
  into.baseline = from.baseline;
  into.width = from.width;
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
    ...poolWindows(
      members.map((member) => member.windows),
      width,
    ),
    baseline: poolWindows(
      members.map((member) => member.baseline),
      BASE_WINDOW_MS,
    ).windows,
    count: members.reduce((total, member) => total + member.count, 0),
    sum: members.reduce((total, member) => total + member.sum, 0),
    analysis: null,
  });
}

/** The count and sum of the windows that begin from `from` and before `to`. */
export function totalsBetween(windows: readonly number[], from: number, to: number): { count: number; sum: number } {
  const totals = { count: 0, sum: 0 };
  for (let at = 0; at < windows.length; at += STRIDE) {
    if (windows[at] < from || windows[at] >= to) continue;
    totals.count += windows[at + COUNT];
    totals.sum += windows[at + SUM];
  }
  return totals;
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
