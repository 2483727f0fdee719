/** Finds where a series left its usual level, and measures that against the series' own noise. */

import { clamp } from '../../common/clamp.js';
import { scratchSpace } from '../../common/typed-arrays.js';
import { COUNT, SQUARES, STRIDE, SUM } from '../../engine/series/layout.js';
import { greatestOf, median, quantile } from '../../engine/series/robust-statistics.js';
import { meansOf, type Series } from '../../engine/series/series.js';
import { tumble } from '../../engine/time/windows.js';
import { MEAN_STEP } from './noise.js';
import { highStretch, type Stretch } from './stretch.js';

export type Direction = 1 | -1;

export interface LevelShift {
  direction: Direction;
  level: number;
  usual: number;
  /**
   * Telemetry's noise grows with its level, so these three are on a logarithmic scale: the size of the shift, the
   * standard deviation of a window in normal times, and the standard error that scatter within the stretch adds.
   */
  contrast: number;
  noise: number;
  wobble: number;
  since: number;
  /** When it came back, or null if it has not. */
  until: number | null;
  /** From the stretch's first window to its last. */
  seenForMs: number;
  /** Events and windows in the stretch, and windows of normal behind `usual`. */
  samples: number;
  windows: number;
  referenceWindows: number;
  /** The usual time between windows. */
  cadence: number;
  /** It differs from the reference from its first sample, so we never saw it change. */
  fromStart: boolean;
}

export interface LevelOptions {
  /** The windows hold logarithms. */
  logarithmic: boolean;
  /** A change smaller than this share of the level is not looked at. */
  leastChange: number;
  directions: readonly Direction[];
}

/** With this many windows before a shift, they say what is usual better than a baseline from another time does. */
export const ENOUGH_WINDOWS = 5;
const MAX_ROUNDS = 4;
/** More rises in a row than this, each at least this share of the whole shift, are a ramp and not chance. */
const RAMP_STEPS = 3;
const MIN_RAMP_STEP = 1 / 60;
/** The logarithmic scale turns linear below this share of the larger level, so that zero has a place on it. */
const LINEAR_BELOW = 1 / 50;

const [valuesSpace, referenceSpace, excessSpace, scaledSpace, scaledReferenceSpace] = Array.from(
  { length: 5 },
  scratchSpace,
);
const NO_VALUES = new Float64Array(0);

/** The standard deviation that the steps between neighbours imply. An earlier fault adds only two steps to these. */
function stepNoise(
  values: Float64Array,
  from: number,
  to: number,
  skipFrom = to,
  skipTo = to,
  more: Float64Array = NO_VALUES,
): number {
  let total = 0;
  let steps = 0;
  for (let i = from + 1; i < skipFrom; i++, steps++) total += Math.abs(values[i] - values[i - 1]);
  for (let i = skipTo + 1; i < to; i++, steps++) total += Math.abs(values[i] - values[i - 1]);
  for (let i = 1; i < more.length; i++, steps++) total += Math.abs(more[i] - more[i - 1]);
  return steps > 0 ? total / steps / MEAN_STEP : 0;
}

/** The standard deviation that one side of the first `end` values implies, which also catches a slow wander. */
function sideNoise(values: Float64Array, end: number, side: number): number {
  return end < 3 ? 0 : Math.abs(quantile(values, 0.5 + 0.35 * side, 0, end) - median(values, 0, end));
}

/** The standard deviation of single events around their window's mean, over the first `end` windows. */
function scatterOf(windows: readonly number[], end: number): number {
  let squares = 0;
  let freedom = 0;
  for (let at = 0; at < end * STRIDE; at += STRIDE) {
    squares += windows[at + SQUARES] - windows[at + SUM] ** 2 / windows[at + COUNT];
    freedom += windows[at + COUNT] - 1;
  }
  return freedom > 0 && squares > 0 ? Math.sqrt(squares / freedom) : 0;
}

function further(direction: Direction, a: number, b: number): number {
  return direction > 0 ? Math.max(a, b) : Math.min(a, b);
}

/** A series' level at its beginning. NaN with no data. */
export function openingLevel(values: Float64Array): number {
  return median(values, 0, Math.min(values.length, clamp(values.length >> 2, 1, 2 * ENOUGH_WINDOWS)));
}

/** Only one is in use at a time, since its arrays are borrowed. */
class Profile {
  readonly values: Float64Array;
  private readonly reference: Float64Array;
  private readonly referenceLevel: number;
  private readonly lowest: number;
  private readonly highest: number;

  constructor(
    private readonly series: Series,
    private readonly referenceWindows: readonly number[],
    private readonly options: LevelOptions,
  ) {
    const values = meansOf(series.windows, options.logarithmic, valuesSpace(series.windows.length / STRIDE));
    let lowest = Number.POSITIVE_INFINITY;
    for (let i = 0; i < values.length; i++) lowest = Math.min(lowest, values[i]);
    this.values = values;
    this.reference = meansOf(referenceWindows, options.logarithmic, referenceSpace(referenceWindows.length / STRIDE));
    this.referenceLevel = median(this.reference);
    this.lowest = lowest;
    this.highest = greatestOf(values);
  }

  /** No two of its values are far enough apart for `stretchBeyond`. Most series are like this. */
  get isFlat(): boolean {
    const { lowest, highest } = this;
    return highest - lowest <= this.leastExcess(Math.min(Math.abs(lowest), Math.abs(highest)), -1);
  }

  /** A change that we saw happen: the series was at one level, then at another. */
  changeWithin(direction: Direction, opening: number): LevelShift | null {
    let stretch = this.stretchBeyond(opening, direction, true);
    let shift: LevelShift | null = null;
    // The foot of a ramp spoils the first estimate of usual, so each time that the start moves back, measure again.
    for (let round = 0; stretch && round < MAX_ROUNDS; round++) {
      const before = median(this.values, 0, stretch[0]);
      const usual =
        stretch[0] < ENOUGH_WINDOWS && this.reference.length > 0
          ? further(direction, before, this.referenceLevel)
          : before;
      const next = this.describe(direction, stretch, usual, 1);
      const start: number = next ? next.referenceWindows - this.reference.length : stretch[0];
      shift = next ?? shift;
      stretch = start < stretch[0] && start >= ENOUGH_WINDOWS ? [start, stretch[1]] : null;
    }
    return shift;
  }

  /** A change from the reference, for a series that shows too little of its own normal, or none. */
  changeFromReference(direction: Direction): LevelShift | null {
    // A level that the reference had already settled at by its end is not news.
    const usual = further(
      direction,
      this.referenceLevel,
      median(this.reference, Math.max(0, this.reference.length - 3)),
    );
    const stretch = this.stretchBeyond(usual, direction, false);
    return stretch && stretch[0] < ENOUGH_WINDOWS ? this.describe(direction, stretch, usual, 0) : null;
  }

  private leastExcess(level: number, direction: Direction): number {
    return this.options.leastChange * Math.abs(level) * (direction > 0 ? 1 : 0.75);
  }

  private stretchBeyond(level: number, direction: Direction, afterCalm: boolean): Stretch | null {
    const { values } = this;
    const least = this.leastExcess(level, direction);
    if (direction * ((direction > 0 ? this.highest : this.lowest) - level) <= least) return null;
    const excess = excessSpace(values.length);
    let from = 0;
    for (let i = values.length - 1; i >= 0; i--) {
      excess[i] = direction * (values[i] - level);
      if (afterCalm && excess[i] <= least) from = i + 1;
    }
    return highStretch(excess, from, Math.abs(level), least);
  }

  private timeOf(window: number): number {
    return this.series.windows[window * STRIDE];
  }

  private describe(direction: Direction, stretch: Stretch, usual: number, earliest: number): LevelShift | null {
    const { values, series, options } = this;
    let [start, end] = stretch;
    const level = quantile(values, 0.5 + 0.1 * direction, start, end);
    if (direction * (level - usual) <= (options.leastChange * Math.abs(usual)) / 2) return null;
    const knee = LINEAR_BELOW * Math.max(Math.abs(level), Math.abs(usual));
    const scale = (value: number): number => (options.logarithmic ? Math.log(value) : Math.asinh(value / knee));
    const scaled = scaledSpace(values.length);
    for (let i = 0; i < scaled.length; i++) scaled[i] = scale(values[i]);
    const reference = scaledReferenceSpace(this.reference.length);
    for (let i = 0; i < reference.length; i++) reference[i] = scale(this.reference[i]);
    const scaledUsual = scale(usual);
    const contrast = Math.abs(scale(level) - scaledUsual);
    const noiseOutside = (): number =>
      Math.max(
        stepNoise(scaled, 0, scaled.length, start, end, reference),
        sideNoise(scaled, start, direction),
        // A baseline may hold earlier faults, so only its calm side counts.
        sideNoise(reference, reference.length, -direction) * (start < ENOUGH_WINDOWS ? 1 : 0.5),
      );
    // A ramp crosses the threshold long after it began, so follow it back to the band of normal, and likewise onwards.
    const noise = noiseOutside();
    const rise = (window: number): number => direction * (scaled[window] - scaledUsual);
    const band = Math.max(2 * noise, contrast / 8);
    while (start > earliest && rise(start - 1) > band) start--;
    let foot = start;
    while (foot > earliest && rise(foot) - rise(foot - 1) > contrast * MIN_RAMP_STEP) foot--;
    if (start - foot > RAMP_STEPS && rise(start) < contrast * 0.75) start = foot + 1;
    while (end < values.length && rise(end) > band) end++;

    let samples = 0;
    for (let i = start; i < end; i++) {
      samples += series.windows[i * STRIDE + COUNT];
    }
    const scatter = Math.max(scatterOf(series.windows, start), scatterOf(this.referenceWindows, reference.length));
    // A few events scatter more than the windows of many that the noise was measured on.
    const fewEvents = (options.logarithmic ? scatter : scatter / Math.hypot(usual, knee)) / Math.sqrt(samples);
    const unsteady = end - start > 3 ? stepNoise(scaled, start + 1, end) / Math.sqrt(Math.min(end - start, 9)) : 0;
    const last = values.length - 1;
    return {
      direction,
      level,
      usual,
      contrast,
      noise: start === stretch[0] && end === stretch[1] ? noise : noiseOutside(),
      wobble: Math.max(fewEvents, unsteady),
      since: this.beginning(start, usual, level),
      until: end <= last ? this.timeOf(end) : null,
      seenForMs: this.timeOf(end - 1) - this.timeOf(start),
      samples,
      windows: end - start,
      referenceWindows: start + reference.length,
      cadence: last > 0 ? (this.timeOf(last) - this.timeOf(0)) / last : series.width,
      fromStart: start === 0,
    };
  }

  /** A wide window that is only part of the way to the new level was entered part of the way through. */
  private beginning(window: number, usual: number, level: number): number {
    const { width, windows } = this.series;
    const first = this.timeOf(window);
    if (window === 0 || window === this.values.length - 1 || windows[window * STRIDE + COUNT] < 8) return first;
    const scale = this.options.logarithmic ? Math.log : Number;
    const progress = clamp((scale(this.values[window]) - scale(usual)) / (scale(level) - scale(usual)), 0, 1);
    return Math.max(first, Math.round(tumble(first, width) + width * (1 - progress)));
  }
}

function shiftWithin(profile: Profile, direction: Direction, { leastChange }: LevelOptions): LevelShift | null {
  const { values } = profile;
  // Taking the calmer of the two levels keeps a warm-up at the start from hiding a later fault.
  const calm = further(-direction as Direction, openingLevel(values), median(values));
  // A fault in the first few samples has already moved both, so those get a second look.
  const first = further(direction, values[0], values[1]);
  const beganEarly = values.length > ENOUGH_WINDOWS && direction * (calm - first) > leastChange * Math.abs(first);
  return profile.changeWithin(direction, calm) ?? (beganEarly ? profile.changeWithin(direction, first) : null);
}

/** `reference` is windows from another time, or from other instances, that count as normal. */
export function findLevelShifts(series: Series, reference: readonly number[], options: LevelOptions): LevelShift[] {
  const shifts: LevelShift[] = [];
  if (series.windows.length === 0) return shifts;
  const profile = new Profile(series, reference, options);
  for (const direction of options.directions) {
    const within = profile.isFlat ? null : shiftWithin(profile, direction, options);
    const fromReference = reference.length > 0 ? profile.changeFromReference(direction) : null;
    if (within) shifts.push(within);
    if (fromReference) shifts.push(fromReference);
  }
  return shifts;
}
