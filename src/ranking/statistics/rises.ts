/**
 * Finds every stretch in which a series stood above what was usual until then. Each stretch is judged only against
 * the calm before it, so a later fault does not change the account of an earlier one, and a fault never becomes usual.
 */
import { HARM } from '../parameters.js';
import type { Cells } from './cells.js';
import { type Fit, joined, levelOf, type Segment, segmentsOf, weightedMedian } from './segments.js';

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
export type Judge = (segment: Segment, own: Segment[], reference: Segment[]) => number | null;

/** The high segments of one rise, and how many calm ones came before it. */
interface Run {
  usual: number;
  indices: number[];
  calm: number;
}

/** A stretch at either end that rises by less than this share of the typical height is noise beside it. */
const FOOT = 0.25;
const CHANCE_FOOT_MS = 5000;
export const ENOUGH_EVENTS = 8;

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

export function risesAmong(cells: Cells, referenceCells: Cells, fit: Fit, judge: Judge): Rise[] {
  const segments = segmentsOf(cells, fit);
  const reference = segmentsOf(referenceCells, fit);
  const own: Segment[] = [];
  const runs: Run[] = [];
  // Harm that comes and goes is one stretch, so long as it is still harm with its pauses counted in.
  const goesOn = ({ indices, calm }: Run, index: number): boolean => {
    const pause = indices[indices.length - 1] + 1;
    return (
      pause === index ||
      (segments[index].from - segments[pause].from < HARM.pauseMs &&
        joined(segments.slice(pause, index)).weight < 4 * segments[index].weight + ENOUGH_EVENTS &&
        judge(joined(segments.slice(indices[0], index + 1)), own.slice(0, calm), reference) !== null)
    );
  };
  for (let index = 0; index < segments.length; index++) {
    const usual = own.length + reference.length > 0 ? judge(segments[index], own, reference) : null;
    const run = runs.at(-1);
    if (usual === null) own.push(segments[index]);
    else if (run && goesOn(run, index)) run.indices.push(index);
    else runs.push({ usual, indices: [index], calm: own.length });
  }
  return runs.map(({ usual, indices }) => riseOver(segments, indices, usual));
}
