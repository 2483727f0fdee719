/** Tumbling and hopping windows. All are aligned to the epoch, so a window is the same one wherever it is used. */

/** The narrowest window. Wider ones are this times a power of two, so that two neighbours merge into one. */
export const BASE_WINDOW_MS = 1000;

/** The start of the tumbling window that holds `time`. */
export function tumble(time: number, size: number): number {
  return Math.floor(time / size) * size;
}

/** Stretches of neighbouring rows that share a value. Each lasts up to its end. */
export interface Runs {
  values: Float64Array;
  ends: Int32Array;
}

function endOfRun(times: Float64Array, from: number, start: number, end: number): number {
  let row = from;
  while (row < times.length && times[row] >= start && times[row] < end) row++;
  return row;
}

/** `tumble` for a column, as runs, or null if it is so far out of order that there would be more than `most`. */
export function tumbleRuns(times: Float64Array, size: number, most: number): Runs | null {
  const starts: number[] = [];
  const ends: number[] = [];
  for (let row = 0; row < times.length; ) {
    if (starts.length >= most) return null;
    const start = tumble(times[row], size);
    row = endOfRun(times, row + 1, start, start + size);
    starts.push(start);
    ends.push(row);
  }
  return { values: new Float64Array(starts), ends: new Int32Array(ends) };
}

/** `tumble` for a column. */
export function tumbleAll(times: Float64Array, size: number): Float64Array {
  const starts = new Float64Array(times.length);
  for (let row = 0; row < times.length; row++) starts[row] = tumble(times[row], size);
  return starts;
}

/** The starts of the hopping windows that hold `time`, oldest first. */
export function hop(time: number, size: number, slide: number): number[] {
  const starts: number[] = [];
  for (let start = tumble(time - size, slide) + slide; start <= time; start += slide) starts.push(start);
  return starts;
}

/** The narrowest width at which `most` tumbling windows cover `from` to `to`. It never shrinks as `to` grows. */
export function widthToCover(from: number, to: number, most: number): number {
  let width = BASE_WINDOW_MS;
  while ((tumble(to, width) - tumble(from, width)) / width >= most) width *= 2;
  return width;
}
