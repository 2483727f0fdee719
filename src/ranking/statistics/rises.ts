/**
 * Finds every stretch in which a series stood above what was usual until then. Each stretch is judged only against
 * the calm before it, so a later fault does not change the account of an earlier one, and a fault never becomes usual.
 */
import { scratchSpace } from '../../common/typed-arrays.js';
import { COUNT, SQUARES, STRIDE, SUM } from '../../engine/series/layout.js';
import { HARM } from '../parameters.js';
import {
  binomialFit,
  type Fit,
  joined,
  levelOf,
  normalFit,
  poissonFit,
  type Segment,
  segmentsOf,
  surpriseOf,
  weightedMedian,
} from './segments.js';

export interface Rise {
  since: number;
  /** When the last window in it began, and when the first calm one after it did, if there has been one. */
  last: number;
  until: number | null;
  level: number;
  usual: number;
  /** Requests or samples in it. */
  count: number;
  /** It differs from the reference from the series' first window, so we never saw it change. */
  fromStart: boolean;
}

/** The usual level, if the segment stands far enough above the calm ones before it. `own` leaves out the reference's. */
type Judge = (segment: Segment, own: Segment[], reference: Segment[]) => number | null;

/** A level that has held this long is the usual one, whatever came before it: traffic and latency follow the day. */
const SETTLED_MS = 600_000;
/** A stretch at either end that rises by less than this share of the typical height is noise beside it. */
const FOOT = 0.25;
const CHANCE_FOOT_MS = 5000;
const MEAN_STEP = 1.128;
const ENOUGH_FREEDOM = 20;
const ENOUGH_EVENTS = 8;
/** A level that has been watched for no time at all may wander this far, and half as far after this long. */
const [UNKNOWN_WANDER, WATCHED_MS] = [0.4, 15_000];
const LEAST_BLOCKS = 4;
/** A few calm requests may all have been of a quick kind, but not this much quicker, on a logarithmic scale. */
const BEYOND_ANY_MIX = 3;
/** Many requests make up for a short time, each for this much of it. */
const MS_PER_REQUEST = 600;
const NEAR_MS = 2 * 3_600_000;
/** No series is so unsteady that a rise of seventy times means nothing. */
const [MAX_STRAY, REFERENCE_STRAY] = [1.2, 0.6];

function riseOver(segments: Segment[], indices: number[], usual: number): Rise {
  const middle = weightedMedian(indices.map((index) => segments[index])) - usual;
  const high = indices.filter((index) => levelOf(segments[index]) - usual >= FOOT * middle);
  // A few slightly slow requests just before a far larger rise are chance, and would date the harm before its cause.
  const foot = high.findIndex((index) => levelOf(segments[index]) - usual >= 0.75 * middle);
  const isChance =
    foot > 0 &&
    joined(segments.slice(high[0], high[foot])).weight < ENOUGH_EVENTS &&
    segments[high[foot]].from - segments[high[0]].from < CHANCE_FOOT_MS;
  const [first, end] = [high[isChance ? foot : 0], (high.at(-1) as number) + 1];
  const whole = joined(segments.slice(first, end));
  const until = segments[end]?.from ?? null;
  return {
    since: whole.from,
    last: whole.last,
    until,
    level: levelOf(whole),
    usual,
    count: whole.weight,
    fromStart: first === 0,
  };
}

function risesAmong(cells: Segment[], referenceCells: Segment[], fit: Fit, judge: Judge): Rise[] {
  const segments = segmentsOf(cells, fit);
  const reference = segmentsOf(referenceCells, fit);
  const own: Segment[] = [];
  const runs: { usual: number; indices: number[]; calm: Segment[] }[] = [];
  for (const [index, segment] of segments.entries()) {
    const usual = own.length + reference.length > 0 ? judge(segment, own, reference) : null;
    const run = runs.at(-1);
    const pause = run ? segments.slice((run.indices.at(-1) as number) + 1, index) : [];
    // Harm that comes and goes is one stretch, so long as it is still harm with its pauses counted in.
    const goesOn = (): boolean =>
      pause.length === 0 ||
      (segment.from - pause[0].from < HARM.pauseMs &&
        judge(joined(segments.slice(run?.indices[0], index + 1)), run?.calm ?? [], reference) !== null &&
        joined(pause).weight < 4 * segment.weight + ENOUGH_EVENTS);
    if (usual === null) own.push(segment);
    else if (run && goesOn()) run.indices.push(index);
    else runs.push({ usual, indices: [index], calm: [...own] });
  }
  return runs.map(({ usual, indices }) => riseOver(segments, indices, usual));
}

/** How a series' values are put on the scale on which its noise is even, and taken off it again. */
export interface Scale {
  to(mean: number): number;
  from(level: number): number;
  /** The slope of `to`. */
  slope(mean: number): number;
}

/** For windows that hold logarithms already. */
export const OF_LOGARITHMS: Scale = { to: (mean) => mean, from: Math.exp, slope: () => 1 };

/** Logarithmic, but linear below `knee`, so that zero has a place on it. */
export function logarithmicAbove(knee: number): Scale {
  const slope = (mean: number): number => 1 / (Math.max(0, mean) + knee);
  return {
    to: (mean) => -Math.log(slope(mean)),
    from: (level) => (Math.exp(level) > knee * 1.000001 ? Math.exp(level) - knee : 0),
    slope,
  };
}

function cellsOf(windows: readonly number[], to: Scale['to'] = Number): Segment[] {
  const cells: Segment[] = [];
  for (let at = 0; at < windows.length; at += STRIDE) {
    const weight = windows[at + COUNT];
    cells.push({ from: windows[at], last: windows[at], weight, sum: weight * to(windows[at + SUM] / weight) });
  }
  return cells;
}

const stepsSpace = scratchSpace();

/** Of one event: from the scatter inside windows or, where each holds one, from the steps between them. */
export function varianceOf(lists: (readonly number[])[], scale: Scale): number {
  let squares = 0;
  let freedom = 0;
  for (const windows of lists) {
    for (let at = 0; at < windows.length; at += STRIDE) {
      if (windows[at + COUNT] === 1) continue;
      const mean = windows[at + SUM] / windows[at + COUNT];
      const slope = scale.slope(mean);
      squares += Math.max(0, windows[at + SQUARES] - windows[at + SUM] * mean) * slope * slope;
      freedom += windows[at + COUNT] - 1;
    }
  }
  if (freedom >= ENOUGH_FREEDOM) return Math.max(HARM.leastWander ** 2, squares / freedom);
  const all = stepsSpace(lists.reduce((total, { length }) => total + length / STRIDE, 0));
  let count = 0;
  for (const windows of lists) {
    for (let at = 0, before = 0; at < windows.length; at += STRIDE) {
      const level = scale.to(windows[at + SUM] / windows[at + COUNT]);
      if (at > 0) all[count++] = Math.abs(level - before);
      before = level;
    }
  }
  // A fault's beginning and end are two steps that are not noise.
  const calm = all
    .subarray(0, count)
    .sort()
    .subarray(0, Math.max(count - 2, count >> 1));
  const meanStep = calm.reduce((total, step) => total + step, 0) / calm.length || 0;
  return Math.max(HARM.leastWander, meanStep / MEAN_STEP) ** 2;
}

/** The highest of the windows' means, or with a `side` of -1 the lowest. */
function extremeOf(windows: readonly number[], side: 1 | -1): number {
  let most = -Infinity;
  for (let at = 0; at < windows.length; at += STRIDE) {
    const mean = (side * windows[at + SUM]) / windows[at + COUNT];
    if (mean > most) most = mean;
  }
  return side * most;
}

/** Most series never come near a rise, and this spares cutting those. */
function mayRise(cells: Segment[], reference: Segment[], least: number, variance: number): boolean {
  if (cells.length === 0) return false;
  const opening = cells.slice(0, Math.ceil(cells.length / 8));
  const lowest = Math.min(
    ...[cells, opening, reference].flatMap((part) => (part.length > 0 ? levelOf(joined(part)) : [])),
  );
  let excess = 0;
  let weight = 0;
  for (const cell of cells) {
    excess += cell.sum - cell.weight * (lowest + least / 2);
    weight += cell.weight;
    if (excess <= 0) excess = weight = 0;
    else if (excess * excess > 4 * variance * weight) return true;
  }
  return false;
}

export interface LevelTest {
  scale: Scale;
  /** The least rise that matters, as a ratio and in the series' own units. */
  ratio: number;
  added: number;
  /** The time that each sample of a metric sums up, or 0 for single requests. */
  cadence: number;
}

/**
 * How far stretches as long as the rise stray upwards when nothing is wrong, which shows what no formula for noise does:
 * slow wander, heavy tails and changes of workload. `calm` are the windows outside it and outside any rise like it.
 */
function strayOf(calm: Segment[], { since, last, count }: Rise): number {
  if (calm.length < LEAST_BLOCKS) return 0;
  const size = Math.min(count, joined(calm).weight / (2 * LEAST_BLOCKS));
  const blocks: Segment[] = [];
  for (let start = 0, end = 1, weight = 0; end <= calm.length; end++) {
    weight += calm[end - 1].weight;
    if (weight < size && calm[end - 1].from - calm[start].from <= last - since) continue;
    if (weight < size / 2) continue;
    blocks.push(joined(calm.slice(start, end)));
    [start, weight] = [end, 0];
  }
  if (blocks.length < LEAST_BLOCKS) return 0;
  const typical = weightedMedian(blocks);
  const squares = blocks.reduce((total, block) => total + block.weight * Math.max(0, levelOf(block) - typical) ** 2, 0);
  return Math.sqrt((2 * squares) / joined(blocks).weight);
}

/** `reference` is windows from another time, or from other instances, that count as normal. */
export function levelRises(
  windows: readonly number[],
  reference: readonly number[],
  { scale, ratio, added, cadence }: LevelTest,
): Rise[] {
  const least = Math.log(ratio);
  const [highest, lowest] = [extremeOf(windows, 1), Math.min(extremeOf(windows, -1), extremeOf(reference, -1))];
  const [top, bottom] = [scale.to(highest), scale.to(lowest)];
  if (!(top - bottom >= least && scale.from(top) - scale.from(bottom) >= added)) return [];
  const [cells, referenceCells] = [cellsOf(windows, scale.to), cellsOf(reference, scale.to)];
  const variance = varianceOf([reference, windows], scale);
  if (!mayRise(cells, referenceCells, least, variance)) return [];
  const watchedMs = (some: Segment[]): number =>
    some.reduce((total, { from, last }) => total + last - from + cadence, 0);
  const judge: Judge = (segment, own, referenceSegments) => {
    const isKnown = own.length > 0 && variance / joined(own).weight < (least / 2) ** 2 && watchedMs(own) >= WATCHED_MS;
    const calm = isKnown ? own : [...referenceSegments, ...own];
    const level = levelOf(segment);
    // Most segments are nowhere near a rise, and this spares sorting the calm ones for each.
    if (!calm.some((other) => level - levelOf(other) >= least)) return null;
    const [typical, before] = [weightedMedian(calm), calm[calm.length - 1]];
    if (cadence === 0 && joined(calm).weight < ENOUGH_EVENTS * (level - typical > BEYOND_ANY_MIX ? 0.25 : 1))
      return null;
    const usual = own.length > 0 && before.last - before.from >= SETTLED_MS ? levelOf(before) : typical;
    const wander = Math.max(HARM.leastWander, (UNKNOWN_WANDER * WATCHED_MS) / (WATCHED_MS + watchedMs(calm)));
    const error = Math.sqrt(variance / segment.weight + variance / joined(calm).weight + wander ** 2);
    const standsAbove = (base: number, by: number): boolean =>
      level - base >= Math.max(by, HARM.levelCertainty * error) && scale.from(level) - scale.from(base) >= added;
    const isAbrupt = level - levelOf(before) >= least / 2 || before.weight < segment.weight / 4;
    if (
      isAbrupt &&
      standsAbove(usual, isKnown || referenceSegments.length === 0 ? least : least + Math.log(HARM.unseenChange))
    )
      return usual;
    return standsAbove(typical, Math.max(least, Math.log(HARM.creepRatio))) ? typical : null;
  };
  const rises = risesAmong(cells, referenceCells, normalFit(variance), judge);
  const lengthOf = ({ since, until, last }: Rise): number => (until ?? last + cadence) - since;
  const holds = (rise: Rise): boolean => {
    const height = rise.level - rise.usual;
    const lasted = Math.max(
      lengthOf(rise),
      Math.min(3 * lengthOf(rise), cadence === 0 ? MS_PER_REQUEST * rise.count : 0),
    );
    if (
      height < least * Math.sqrt(Math.max(1, HARM.fullLengthMs / lasted)) &&
      height < least + Math.log(HARM.graveRatio)
    )
      return false;
    const faults = rises.filter(
      (other) => other === rise || (other.level - other.usual >= height / 2 && lengthOf(other) >= lengthOf(rise) / 2),
    );
    const isNear = ({ from }: Segment): boolean => Math.abs(from - rise.since) < NEAR_MS + lengthOf(rise);
    const own = cells.filter(
      (cell) =>
        isNear(cell) && !faults.some(({ since, until }) => cell.from >= since && cell.from < (until ?? Infinity)),
    );
    // A baseline's own level may differ, and it may hold earlier faults, so its stray counts for less.
    return (
      height >=
      HARM.levelCertainty *
        Math.max(Math.min(strayOf(own, rise), MAX_STRAY), Math.min(strayOf(referenceCells, rise), REFERENCE_STRAY))
    );
  };
  return rises.filter(holds).map((rise) => ({ ...rise, level: scale.from(rise.level), usual: scale.from(rise.usual) }));
}

function countJudge(fit: Fit, ratio: number, added: number): Judge {
  return (segment, own, reference) => {
    const calm = joined([...reference, ...own]);
    // A rate that has changed since the baseline, short of harm, is the usual one now.
    const usual = Math.max(levelOf(calm), own.length > 0 ? weightedMedian(own) : 0);
    const isLarge = levelOf(segment) >= Math.max(ratio * usual, usual + added);
    return isLarge && surpriseOf(fit, segment, calm) >= HARM.shareCertainty ? usual : null;
  };
}

/** For windows whose sums count the requests that failed. */
export function shareRises(windows: readonly number[], reference: readonly number[]): Rise[] {
  const judge = countJudge(binomialFit, HARM.failureRatio, HARM.leastFailedShare);
  return risesAmong(cellsOf(windows), cellsOf(reference), binomialFit, judge);
}

/** In the events per second, from `from` to `to`. `reference` is the events and seconds of normal times. */
export function rateRises(
  windows: readonly number[],
  from: number,
  to: number,
  reference: Pick<Segment, 'sum' | 'weight'>,
  ratio: number,
): Rise[] {
  const cells: Segment[] = [];
  const addCell = (start: number, end: number, sum: number): void => {
    if (end > start) cells.push({ from: start, last: start, weight: (end - start) / 1000, sum });
  };
  addCell(from, windows[0], 0);
  for (let at = 0; at < windows.length; at += STRIDE) {
    addCell(windows[at], windows[at + STRIDE] ?? Math.max(to, windows[at] + 1000), windows[at + COUNT]);
  }
  const referenceCells = reference.weight > 0 ? [{ from, last: from, ...reference }] : [];
  return risesAmong(cells, referenceCells, poissonFit, countJudge(poissonFit, ratio, 0));
}
