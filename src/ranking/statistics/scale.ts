/** How a series' values are put on the scale on which its noise is even, and taken off it again. */
export class Scale {
  /** With a `knee` it takes logarithms. Without, the windows are on their scale already. */
  constructor(private readonly knee: number) {}

  to(mean: number): number {
    return this.knee === 0 ? mean : Math.log(Math.max(0, mean) + this.knee);
  }

  /** For a level that is a logarithm. */
  from(level: number): number {
    const value = Math.exp(level);
    return value > this.knee * 1.000001 ? value - this.knee : 0;
  }

  /** The slope of `to`. */
  slope(mean: number): number {
    return this.knee === 0 ? 1 : 1 / (Math.max(0, mean) + this.knee);
  }
}

/** For windows that hold logarithms already, or counts. */
export const AS_STORED = new Scale(0);

/** Logarithmic, but linear below `knee`, so that zero has a place on it. */
export function logarithmicAbove(knee: number): Scale {
  return new Scale(Math.max(knee, Number.MIN_VALUE));
}
