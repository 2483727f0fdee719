/** A list of windows is a flat array, with these numbers for each window after its first event's time. */
export const STRIDE = 4;
export const COUNT = 1;
export const SUM = 2;
export const SQUARES = 3;
