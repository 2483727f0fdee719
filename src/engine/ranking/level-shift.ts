/** Finds where a series left its usual level, with no onset given. */
import { clamp, median, quantileOfSorted, sorted } from '../robust.js';
import { COUNT, type Series, SQUARES, STRIDE, SUM } from '../series.js';
import { tumble } from '../windows.js';

export type Direction = 1 | -1;

export interface LevelShift {
  direction: Direction;
  level: number;
  usual: number;
  /** How far the series strayed in this direction in normal times, like a standard deviation. */
  spread: number;
  since: number;
  /** When it came back, or null if it has not. */
  until: number | null;
  /** The time of the window whose value is nearest to `level`. */
  time: number;
  /** Events and windows in the stretch, and windows of normal behind `usual`. */
  samples: number;
  windows: number;
  referenceWindows: number;
  /** The usual time between windows. */
  cadence: number;
  /** It differs from the reference from its first sample, so we never saw it change. */
  fromStart: boolean;
}

export interface LevelAnalysis {
  /** Its level at the beginning. NaN with no data. */
  typical: number;
  shifts: LevelShift[];
}

export interface LevelOptions {
  /** The windows hold logarithms. */
  logarithmic: boolean;
  /** A change smaller than this share of the level is not looked at. */
  leastChange: number;
  directions: readonly Direction[];
}

/** With this many windows before a shift, they say what is usual better than a baseline from another time does. */
const ENOUGH_WINDOWS = 5;
/** A window counts towards a stretch once it is this share of the way to the peak. */
const SHARE_OF_PEAK = 0.25;

export function meansOf(windows: readonly number[], logarithmic: boolean): number[] {
  const means: number[] = [];
  for (let at = 0; at < windows.length; at += STRIDE) {
    const mean = windows[at + SUM] / windows[at + COUNT];
    means.push(logarithmic ? Math.exp(mean) : mean);
  }
  return means;
}

/** The run of windows with the most to show above a threshold set by their peak: Kadane's maximum subarray. */
function strongestRun(
  excess: number[],
  from: number,
  level: number,
  leastChange: number,
): [start: number, end: number] | null {
  const last = excess.length - 1;
  // A peak must hold for two windows, unless it is the newest, so that one spike does not set the threshold.
  let peak = 0;
  for (let i = from; i <= last; i++)
    peak = Math.max(peak, i === last ? excess[i] * SHARE_OF_PEAK : Math.min(excess[i], excess[i + 1]));
  if (last - from < ENOUGH_WINDOWS) peak = Math.max(...excess.slice(from));
  else if (peak <= leastChange * level) peak = excess[last];
  if (!(peak > leastChange * level)) return null;
  // Against a hundredfold peak, a tenfold rise is still part of the fault.
  const threshold = clamp(Math.sqrt(peak * level) / 2, peak / 20, peak * SHARE_OF_PEAK);
  let best: [number, number] | null = null;
  let bestGain = 0;
  let gain = 0;
  for (let i = from, start = from; i <= last; i++) {
    gain += clamp(excess[i] / threshold - 1, -1.5, 3);
    if (gain <= 0) {
      gain = 0;
      start = i + 1;
    } else if (gain >= bestGain) {
      bestGain = gain;
      best = [start, i + 1];
    }
  }
  return best;
}

/** The larger of the spreads that the middle and the shoulder imply, so that a bursty series is not taken for a calm one. */
function spreadOf(values: Float64Array, direction: Direction): number {
  if (values.length < 2) return 0;
  const at = (q: number): number => quantileOfSorted(values, direction > 0 ? q : 1 - q);
  return Math.max(Math.abs(at(0.75) - at(0.25)) / 1.35, Math.abs(at(0.85) - at(0.5)) / 1.04);
}

/** The standard deviation of single events around their window's mean. */
function scatterOf(windows: readonly number[], end: number): number {
  let squares = 0;
  let freedom = 0;
  for (let at = 0; at < end * STRIDE; at += STRIDE) {
    squares += windows[at + SQUARES] - windows[at + SUM] ** 2 / windows[at + COUNT];
    freedom += windows[at + COUNT] - 1;
  }
  return freedom > 0 && squares > 0 ? Math.sqrt(squares / freedom) : 0;
}

class Profile {
  readonly values: number[];
  readonly reference: number[];
  private referenceInOrder: Float64Array | null = null;

  constructor(
    private readonly series: Series,
    private readonly referenceWindows: readonly number[],
    private readonly options: LevelOptions,
  ) {
    this.values = meansOf(series.windows, options.logarithmic);
    this.reference = meansOf(referenceWindows, options.logarithmic);
  }

  get sortedReference(): Float64Array {
    this.referenceInOrder ??= sorted(this.reference);
    return this.referenceInOrder;
  }

  /** A change that we saw happen: the series was at one level, then at another. */
  changeWithin(direction: Direction, opening: number, middle: number): LevelShift | null {
    // Taking the calmer of the two keeps a warm-up at the start from hiding a later fault.
    const anchor = direction * Math.min(direction * opening, direction * middle);
    const excess = this.values.map((value) => direction * (value - anchor));
    const calm = excess.findIndex((value) => value <= this.options.leastChange * Math.abs(anchor));
    const run = calm < 0 ? null : strongestRun(excess, calm + 1, Math.abs(anchor), this.options.leastChange);
    if (!run) return null;
    const before = sorted(this.values.slice(0, run[0]));
    let usual = quantileOfSorted(before, 0.5);
    let spread = spreadOf(before, direction);
    if (this.reference.length > 0) {
      spread = Math.max(spread, spreadOf(this.sortedReference, direction) * (before.length < ENOUGH_WINDOWS ? 1 : 0.5));
      if (before.length < ENOUGH_WINDOWS)
        usual = direction * Math.max(direction * usual, direction * quantileOfSorted(this.sortedReference, 0.5));
    }
    return this.describe(direction, run, usual, spread, false);
  }

  /** A series that was already away from its reference at its first sample. */
  changeBefore(direction: Direction): LevelShift | null {
    // A level that the reference had already reached by its end is not news.
    const usual =
      direction *
      Math.max(direction * quantileOfSorted(this.sortedReference, 0.5), direction * median(this.reference.slice(-3)));
    const run = strongestRun(
      this.values.map((value) => direction * (value - usual)),
      0,
      Math.abs(usual),
      this.options.leastChange,
    );
    if (!run) return null;
    const shift = this.describe(direction, run, usual, spreadOf(this.sortedReference, direction), true);
    return shift && shift.since <= this.timeOf(0) ? shift : null;
  }

  private timeOf(window: number): number {
    return this.series.windows[window * STRIDE];
  }

  private describe(
    direction: Direction,
    run: [number, number],
    usual: number,
    calmSpread: number,
    fromStart: boolean,
  ): LevelShift | null {
    const { values, series, options } = this;
    let [start, end] = run;
    const level = quantileOfSorted(sorted(values.slice(start, end)), direction > 0 ? 0.65 : 0.35);
    const rise = direction * (level - usual);
    if (rise <= options.leastChange * Math.abs(usual)) return null;
    // A ramp crosses the threshold long after it began, so follow it back to the band of normal, and likewise onwards.
    const band = Math.max(3 * calmSpread, (options.leastChange * Math.abs(usual)) / 2, rise / 20);
    while (start > (fromStart ? 0 : 1) && direction * (values[start - 1] - usual) > band) start--;
    while (end < values.length && direction * (values[end] - usual) > band) end++;

    let samples = 0;
    let nearest = start;
    for (let i = start; i < end; i++) {
      samples += series.windows[i * STRIDE + COUNT];
      if (Math.abs(values[i] - level) < Math.abs(values[nearest] - level)) nearest = i;
    }
    const scatter = Math.max(scatterOf(series.windows, start), scatterOf(this.referenceWindows, this.reference.length));
    const last = values.length - 1;
    return {
      direction,
      level,
      usual,
      // A few events scatter more than the windows of many that the spread was measured on.
      spread: Math.max(calmSpread, (options.logarithmic ? scatter * usual : scatter) / Math.sqrt(samples)),
      since: this.beginning(start, clamp((values[start] - usual) / (level - usual), 0, 1)),
      until: end <= last ? this.timeOf(end) : null,
      time: this.timeOf(nearest),
      samples,
      windows: end - start,
      referenceWindows: start + this.reference.length,
      cadence: last > 0 ? (this.timeOf(last) - this.timeOf(0)) / last : series.width,
      fromStart,
    };
  }

  /** A wide window that is only part of the way to the new level was entered part of the way through. */
  private beginning(window: number, progress: number): number {
    const { width, windows } = this.series;
    const first = this.timeOf(window);
    if (window === 0 || window === this.values.length - 1 || windows[window * STRIDE + COUNT] < 8) return first;
    return Math.max(first, Math.round(tumble(first, width) + width * (1 - progress)));
  }
}

/** `reference` is windows from another time, or from other instances, that count as normal. */
export function analyseLevel(series: Series, reference: readonly number[], options: LevelOptions): LevelAnalysis {
  const profile = new Profile(series, reference, options);
  const { values } = profile;
  if (values.length === 0) return { typical: Number.NaN, shifts: [] };
  const opening = median(values.slice(0, clamp(values.length >> 2, 1, ENOUGH_WINDOWS)));
  const middle = median(values);
  const shifts = options.directions.flatMap((direction) => [
    profile.changeWithin(direction, opening, middle),
    reference.length > 0 ? profile.changeBefore(direction) : null,
  ]);
  return {
    typical: reference.length > 0 ? quantileOfSorted(profile.sortedReference, 0.5) : opening,
    shifts: shifts.filter((shift) => shift !== null),
  };
}

/** The analysis against the series' own baseline, which is worked out again only after a new event. */
export function levelOf(series: Series, options: LevelOptions): LevelAnalysis {
  series.analysis ??= analyseLevel(series, series.baseline, options);
  return series.analysis as LevelAnalysis;
}
