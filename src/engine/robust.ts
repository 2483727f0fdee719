/** Statistics that a few wild values cannot move. */

/** Makes the median absolute deviation of normal data equal its standard deviation. */
const MAD_TO_SIGMA = 1.4826;

export function sorted(values: ArrayLike<number>): Float64Array {
  return new Float64Array(values).sort();
}

/** Interpolates between neighbours. NaN for no values. */
export function quantileOfSorted(values: ArrayLike<number>, q: number): number {
  const rank = q * (values.length - 1);
  const below = Math.floor(rank);
  return values[below] + (values[Math.ceil(rank)] - values[below]) * (rank - below);
}

export function median(values: ArrayLike<number>): number {
  return quantileOfSorted(sorted(values), 0.5);
}

/** The median, and the median absolute deviation on the scale of a standard deviation. */
export function medianAndMad(values: ArrayLike<number>): { median: number; mad: number } {
  const scratch = sorted(values);
  const middle = quantileOfSorted(scratch, 0.5);
  for (let i = 0; i < scratch.length; i++) scratch[i] = Math.abs(scratch[i] - middle);
  return { median: middle, mad: MAD_TO_SIGMA * quantileOfSorted(scratch.sort(), 0.5) };
}

export function clamp(value: number, low: number, high: number): number {
  return Math.min(high, Math.max(low, value));
}

/** Code-unit order, which unlike `localeCompare` is the same on every machine. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
