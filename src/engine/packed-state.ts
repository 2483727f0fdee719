/**
 * The state as a checkpoint holds it: the windows of all series in one array, and the bins of all sketches in another.
 * Cloning thousands of small arrays is slow, and brings their numbers back boxed, which slows every later step severalfold.
 */
import { forEachSeries } from './fleet.js';
import type { Series } from './series/series.js';
import { type Bins, NO_COUNTS } from './series/sketch.js';
import { STATE_VERSION, type State } from './state.js';

export interface PackedState {
  version: number;
  /** Without its windows and bins. */
  state: State;
  /** Each list, after its length. */
  windows: Float64Array;
  bins: Uint32Array;
}

const NO_WINDOWS: number[] = [];

function partsOf(state: State): { series: Series[]; bins: Bins[] } {
  const series: Series[] = [];
  const bins: Bins[] = [];
  forEachSeries(state, (each) => series.push(each));
  for (const { latency } of state.services) {
    for (const { sketch } of latency.values()) {
      if (sketch.positive.total > 0) bins.push(sketch.positive);
      if (sketch.negative.total > 0) bins.push(sketch.negative);
    }
  }
  return { series, bins };
}

function joined<Packed extends Float64Array | Uint32Array>(
  Kind: new (length: number) => Packed,
  lists: ArrayLike<number>[],
): Packed {
  const packed = new Kind(lists.reduce((total, { length }) => total + 1 + length, 0));
  let at = 0;
  for (const list of lists) {
    packed[at] = list.length;
    packed.set(list, at + 1);
    at += 1 + list.length;
  }
  return packed;
}

/** Lends `write` the packed state, which shares its objects with the live one and is only good until it returns. */
export function withPackedState<Result>(state: State, write: (packed: PackedState) => Result): Result {
  const { series, bins } = partsOf(state);
  const originals = series.map(({ windows, baseline, analysis, settled }) => ({
    windows,
    baseline,
    analysis,
    settled,
  }));
  const counts = bins.map((each) => each.counts);
  const lists: number[][] = [];
  for (const each of series) {
    lists.push(each.windows, each.baseline);
    each.windows = each.baseline = NO_WINDOWS;
    each.analysis = each.settled = null;
  }
  for (const each of bins) each.counts = NO_COUNTS;
  try {
    return write({
      version: STATE_VERSION,
      state,
      windows: joined(Float64Array, lists),
      bins: joined(Uint32Array, counts),
    });
  } finally {
    for (const [index, each] of series.entries()) Object.assign(each, originals[index]);
    for (const [index, each] of bins.entries()) each.counts = counts[index];
  }
}

/** Takes over a copy of what `withPackedState` lent. */
export function unpackState({ version, state, windows, bins }: PackedState): State {
  if (version !== STATE_VERSION) {
    throw new Error(`The engine's saved state has version ${version}, and this one reads ${STATE_VERSION}.`);
  }
  const parts = partsOf(state);
  let at = 0;
  const nextWindows = (): number[] => {
    const list: number[] = [];
    for (let left = windows[at++]; left > 0; left--) list.push(windows[at++]);
    return list;
  };
  for (const series of parts.series) {
    series.windows = nextWindows();
    series.baseline = nextWindows();
  }
  // The engine writes to its bins, and these may be a view of the caller's bytes.
  const counts = bins.slice();
  at = 0;
  for (const each of parts.bins) {
    each.counts = counts.subarray(at + 1, at + 1 + counts[at]);
    at += 1 + each.counts.length;
  }
  return state;
}
