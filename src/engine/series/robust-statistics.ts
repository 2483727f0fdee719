/** Statistics that a few wild values cannot move. */

/** Makes the median absolute deviation of normal data equal its standard deviation. */
const MAD_TO_SIGMA = 1.4826;

/** Interpolates between neighbours. NaN for no values. */
export function quantileOfSorted(values: ArrayLike<number>, q: number): number {
  const rank = q * (values.length - 1);
  const below = Math.floor(rank);
  return values[below] + (values[Math.ceil(rank)] - values[below]) * (rank - below);
}

let scratch = new Float64Array(256);

/** Hoare's selection: afterwards `scratch[rank]` is in its sorted place, with nothing smaller after it. */
function select(length: number, rank: number): void {
  const values = scratch;
  for (let low = 0, high = length - 1; low < high; ) {
    const pivot = values[rank];
    let i = low;
    let j = high;
    while (i <= j) {
      while (values[i] < pivot) i++;
      while (values[j] > pivot) j--;
      if (i > j) break;
      const swapped = values[i];
      values[i++] = values[j];
      values[j--] = swapped;
    }
    if (j < rank) low = i;
    if (rank < i) high = j;
  }
}

/** A quantile of `values[from]` up to `values[to]`. A snapshot takes thousands, so it neither sorts nor allocates. */
export function quantile(values: ArrayLike<number>, q: number, from = 0, to = values.length): number {
  const length = to - from;
  if (length <= 0) return Number.NaN;
  if (length > scratch.length) scratch = new Float64Array(2 * length);
  for (let i = 0; i < length; i++) scratch[i] = values[from + i];
  const rank = q * (length - 1);
  const below = Math.floor(rank);
  select(length, below);
  if (below === rank) return scratch[below];
  let above = scratch[below + 1];
  for (let i = below + 2; i < length; i++) if (scratch[i] < above) above = scratch[i];
  return scratch[below] + (above - scratch[below]) * (rank - below);
}

export function median(values: ArrayLike<number>, from = 0, to = values.length): number {
  return quantile(values, 0.5, from, to);
}

/** The median, and the median absolute deviation on the scale of a standard deviation. */
export function medianAndMad(values: Float64Array): { median: number; mad: number } {
  const middle = median(values);
  return { median: middle, mad: MAD_TO_SIGMA * median(values.map((value) => Math.abs(value - middle))) };
}

export function greatestOf(values: Float64Array, from = 0): number {
  let greatest = Number.NEGATIVE_INFINITY;
  for (let i = from; i < values.length; i++) greatest = Math.max(greatest, values[i]);
  return greatest;
}
