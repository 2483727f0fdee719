/** Tumbling and hopping windows. All are aligned to the epoch, so a window is the same one wherever it is used. */

/** The narrowest window. Wider ones are this times a power of two, so that two neighbours merge into one. */
export const BASE_WINDOW_MS = 1000;

/** The start of the tumbling window that holds `time`. */
export function tumble(time: number, size: number): number {
  return Math.floor(time / size) * size;
}

/** `tumble` for a column. Neighbouring rows mostly share a window, which spares the division. */
export function tumbleAll(times: Float64Array, size: number): Float64Array {
  const starts = new Float64Array(times.length);
  let start = Number.NaN;
  for (let row = 0; row < times.length; row++) {
    const time = times[row];
    if (!(time >= start && time < start + size)) start = tumble(time, size);
    starts[row] = start;
  }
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
