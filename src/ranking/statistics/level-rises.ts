/** Finds every stretch in which a level, such as a latency, stood above what was usual until then. */

import { COUNT, STRIDE, SUM } from '../../engine/series/layout.js';
import { firstFrom } from '../../engine/series/series.js';
import { HARM } from '../parameters.js';
import { Cells } from './cells.js';
import { strayOf, varianceOf } from './noise.js';
import { ENOUGH_EVENTS, type Judge, type Rise, risesAmong } from './rises.js';
import type { Scale } from './scale.js';
import { joined, levelOf, normalFit, type Segment, weightedMedian } from './segments.js';

/** A level that has held this long is the usual one, whatever came before it: traffic and latency follow the day. */
const SETTLED_MS = 600_000;
/** A level that has been watched for no time at all may wander this far, and half as far after this long. */
const [UNKNOWN_WANDER, WATCHED_MS] = [0.4, 15_000];
/** A few calm requests may all have been of a quick kind, but not this much quicker, on a logarithmic scale. */
const BEYOND_ANY_MIX = 3;
/** Many requests make up for a short time, each for this much of it. */
const MS_PER_REQUEST = 600;
const NEAR_MS = 2 * 3_600_000;
/** No series is so unsteady that a rise of seventy times means nothing. */
const [MAX_STRAY, REFERENCE_STRAY] = [1.2, 0.6];

const [cells, referenceCells, calmCells] = [new Cells(), new Cells(), new Cells()];

export interface LevelTest {
  scale: Scale;
  /** The least rise that matters, as a ratio and in the series' own units. */
  ratio: number;
  added: number;
  /** The time that each sample of a metric sums up, or 0 for single requests. */
  cadence: number;
}

/** Whether the highest window is far enough above the lowest. */
function hasRoomToRise(windows: readonly number[], reference: readonly number[], test: LevelTest): boolean {
  const { scale, ratio, added } = test;
  let highest = -Infinity;
  let lowest = Infinity;
  for (let at = 0; at < windows.length; at += STRIDE) {
    const mean = windows[at + SUM] / windows[at + COUNT];
    if (mean > highest) highest = mean;
    if (mean < lowest) lowest = mean;
  }
  for (let at = 0; at < reference.length; at += STRIDE)
    lowest = Math.min(lowest, reference[at + SUM] / reference[at + COUNT]);
  const top = scale.to(highest);
  const bottom = scale.to(lowest);
  return top - bottom >= Math.log(ratio) && scale.from(top) - scale.from(bottom) >= added;
}

/** Most series never come near a rise, and this spares cutting those. */
function mayRise(least: number, variance: number): boolean {
  const ofReference = referenceCells.length > 0 ? referenceCells.level() : Infinity;
  const lowest = Math.min(cells.level(), cells.level(Math.ceil(cells.length / 8)), ofReference);
  for (let cell = 0, excess = 0, weight = 0; cell < cells.length; cell++) {
    excess += cells.sum[cell] - cells.weight[cell] * (lowest + least / 2);
    weight += cells.weight[cell];
    if (excess <= 0) excess = weight = 0;
    else if (excess * excess > 4 * variance * weight) return true;
  }
  return false;
}

function levelJudge({ scale, ratio, added, cadence }: LevelTest, variance: number): Judge {
  const least = Math.log(ratio);
  const watchedMs = (some: Segment[]): number =>
    some.reduce((total, { from, last }) => total + last - from + cadence, 0);
  return (segment, own, referenceSegments) => {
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
}

function cellsOutside(faults: readonly Rise[], from: number, to: number): Cells {
  calmCells.clear();
  for (let cell = 0, fault = 0; cell < cells.length && cells.from[cell] < to; cell++) {
    const time = cells.from[cell];
    while (fault < faults.length && time >= (faults[fault].until ?? Infinity)) fault++;
    if (time > from && (fault === faults.length || time < faults[fault].since))
      calmCells.add(time, cells.weight[cell], cells.sum[cell]);
  }
  return calmCells;
}

/** Whether a rise is high enough for its length, and beyond how far the series strays outside it and any rise like it. */
function holds(rise: Rise, rises: readonly Rise[], { ratio, cadence }: LevelTest): boolean {
  const lengthOf = ({ since, until, last }: Rise): number => (until ?? last + cadence) - since;
  const [least, height, length] = [Math.log(ratio), rise.level - rise.usual, lengthOf(rise)];
  const lasted = Math.max(length, Math.min(3 * length, cadence === 0 ? MS_PER_REQUEST * rise.count : 0));
  if (height < Math.min(least * Math.sqrt(Math.max(1, HARM.fullLengthMs / lasted)), least + Math.log(HARM.graveRatio)))
    return false;
  const isBeyond = (calm: Cells, most: number): boolean =>
    height >= HARM.levelCertainty * most ||
    height >= HARM.levelCertainty * strayOf(calm, rise.last - rise.since, rise.count);
  const faults = rises.filter(
    (other) => other.since === rise.since || (other.level - other.usual >= height / 2 && lengthOf(other) >= length / 2),
  );
  const near = cellsOutside(faults, rise.since - NEAR_MS - length, rise.since + NEAR_MS + length);
  // A baseline's own level may differ, and it may hold earlier faults, so its stray counts for less.
  return isBeyond(near, MAX_STRAY) && isBeyond(referenceCells, REFERENCE_STRAY);
}

/** The middle level from `from` until a rise, outside the faults before it. NaN if too little is left to say. */
function levelBefore({ since }: Rise, faults: readonly Rise[], from: number): number {
  const calm = cellsOutside(faults, from, since);
  return calm.totalWeight() < 2 * ENOUGH_EVENTS ? Number.NaN : calm.takeMedian();
}

/** A lull, or a few quick first events, must not pass for usual, or the return from them would be a rise. */
function againstItsPast(rise: Rise, faults: readonly Rise[], { ratio }: LevelTest): Rise {
  const least = rise.usual + Math.log(ratio) / 2;
  const lately = levelBefore(rise, faults, rise.since - NEAR_MS);
  const usual = lately >= least ? Math.min(lately, levelBefore(rise, faults, -Infinity)) : lately;
  return usual >= least ? { ...rise, usual } : rise;
}

function upheld(rises: Rise[], test: LevelTest): Rise[] {
  const [kept, faults]: Rise[][] = [[], []];
  for (const found of rises) {
    if (!holds(found, rises, test)) continue;
    const rise = againstItsPast(found, faults, test);
    if (rise !== found && !holds(rise, rises, test)) continue;
    kept.push(rise);
    const calm = referenceCells.totalWeight() + cells.totalWeight(cells.from.indexOf(rise.since));
    if (calm >= ENOUGH_EVENTS) faults.push(rise);
  }
  return kept;
}

/** `reference` is windows from another time, or from other instances, that count as normal. */
export function levelRises(windows: readonly number[], reference: readonly number[], test: LevelTest): Rise[] {
  if (!hasRoomToRise(windows, reference, test)) return [];
  const { scale, ratio } = test;
  cells.fill(windows, scale);
  referenceCells.fill(reference, scale);
  const variance = varianceOf([reference, windows], scale);
  if (!mayRise(Math.log(ratio), variance)) return [];
  const rises = risesAmong(cells, referenceCells, normalFit(variance), levelJudge(test, variance));
  const isOnFewSamples =
    test.cadence > 0 &&
    reference.length === 0 &&
    rises.length > 0 &&
    cells.totalWeight(cells.from.indexOf(rises[0].since)) < ENOUGH_EVENTS;
  const found = upheld(rises, test).map((rise) => ({
    ...rise,
    level: scale.from(rise.level),
    usual: scale.from(rise.usual),
  }));
  return (isOnFewSamples && risesFromLevelOf(rises[0], windows, test)) || found;
}

/** The first few samples may be low by chance. The level after them would then be a rise, and hide any real one. */
function risesFromLevelOf(first: Rise, windows: readonly number[], test: LevelTest): Rise[] | null {
  const settled = first.since + SETTLED_MS;
  if (windows[windows.length - STRIDE] < settled) return null;
  const later = levelRises(windows.slice(firstFrom(windows, first.since)), [], test);
  const isFromIt = ({ since, usual }: Rise): boolean =>
    since >= settled && test.scale.to(usual) - first.usual >= Math.log(test.ratio);
  return later.some(isFromIt) ? later : null;
}
