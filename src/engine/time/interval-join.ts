/** From and to how long after one side's time the other side's may lie, both ends included. */
export interface Band {
  from: number;
  to: number;
}

/** The first index of the ascending `times`, from `low` up to `high`, whose time is not before `time`. */
function firstAtOrAfter(times: ArrayLike<number>, time: number, low = 0, high = times.length): number {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (times[middle] < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** One side of a join, sorted by key and then by time. */
export interface IntervalIndex {
  /** A key's places run from `starts[key]` up to `starts[key + 1]`. */
  starts: Int32Array;
  /** By place. */
  rows: Int32Array;
  times: Float64Array;
}

/** Keys count from 0. A row with a negative key or no time can match nothing, and is left out. */
export function indexByKeyAndTime(keys: Int32Array, keyCount: number, times: ArrayLike<number>): IntervalIndex {
  const usable = (row: number): boolean => keys[row] >= 0 && !Number.isNaN(times[row]);
  const starts = new Int32Array(keyCount + 1);
  for (let row = 0; row < keys.length; row++) if (usable(row)) starts[keys[row] + 1]++;
  for (let key = 0; key < keyCount; key++) starts[key + 1] += starts[key];
  const rows = new Int32Array(starts[keyCount]);
  const next = starts.slice();
  const unsorted = new Set<number>();
  for (let row = 0; row < keys.length; row++) {
    if (!usable(row)) continue;
    const place = next[keys[row]]++;
    rows[place] = row;
    if (place > starts[keys[row]] && times[row] < times[rows[place - 1]]) unsorted.add(keys[row]);
  }
  for (const key of unsorted) rows.subarray(starts[key], starts[key + 1]).sort((a, b) => times[a] - times[b] || a - b);
  const sortedTimes = new Float64Array(rows.length);
  for (let place = 0; place < rows.length; place++) sortedTimes[place] = times[rows[place]];
  return { starts, rows, times: sortedTimes };
}

/** Pairs rows with the indexed rows of the same key whose times lie in the band after theirs, a batch at a time. */
export class IntervalProbe {
  private row = 0;
  /** Where to go on among the matches of `row`, or -1 before they are looked for. */
  private place = -1;

  constructor(
    private readonly index: IntervalIndex,
    private readonly keys: Int32Array,
    private readonly times: ArrayLike<number>,
    private readonly band: Band,
  ) {}

  /** Writes the next pairs, as many as fit, and says how many. 0 means that there are no more. */
  next(probing: Int32Array, indexed: Int32Array): number {
    const { keys, times } = this;
    const { starts, rows, times: indexedTimes } = this.index;
    const { from, to } = this.band;
    let count = 0;
    for (let { row, place } = this; row < keys.length; row++, place = -1) {
      const key = keys[row];
      if (key < 0) continue;
      const end = starts[key + 1];
      const latest = times[row] + to;
      if (place < 0) place = firstAtOrAfter(indexedTimes, times[row] + from, starts[key], end);
      for (; place < end && indexedTimes[place] <= latest; place++) {
        if (count === probing.length) {
          this.row = row;
          this.place = place;
          return count;
        }
        probing[count] = row;
        indexed[count++] = rows[place];
      }
    }
    this.row = keys.length;
    return count;
  }
}

/**
 * A left interval join of one key's rows. Calls `emit` for each pair in which the right time lies in the band after
 * the left time, and once with -1 for a left row with no match. It goes by left row, and then by right time.
 */
export function leftIntervalJoin(
  leftTimes: ArrayLike<number>,
  rightTimes: ArrayLike<number>,
  band: Band,
  emit: (left: number, right: number) => void,
): void {
  const index = indexByKeyAndTime(new Int32Array(rightTimes.length), 1, rightTimes);
  const probe = new IntervalProbe(index, new Int32Array(leftTimes.length), leftTimes, band);
  const [left, right] = [new Int32Array(1), new Int32Array(1)];
  let unmatched = 0;
  while (probe.next(left, right) > 0) {
    while (unmatched < left[0]) emit(unmatched++, -1);
    emit(left[0], right[0]);
    unmatched = left[0] + 1;
  }
  while (unmatched < leftTimes.length) emit(unmatched++, -1);
}
