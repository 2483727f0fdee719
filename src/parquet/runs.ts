/** Parquet's runs, in which it stores dictionary codes, flags and which rows are null. */
import { viewOf } from '../engine/columns/dictionary.js';

/** Values are read four bytes at a time, from any bit of the first. */
export const WIDEST_CODE = 25;

function unpackBits(view: DataView, at: number, width: number, out: Int32Array, from: number, to: number): number {
  const mask = (1 << width) - 1;
  let greatest = 0;
  for (let index = from, bit = 0; index < to; index++, bit += width) {
    const value = (view.getInt32(at + (bit >> 3), true) >> (bit & 7)) & mask;
    out[index] = value;
    if (value > greatest) greatest = value;
  }
  return greatest;
}

/** Fills `out` from runs that either repeat one value or pack `width` bits for each. Gives the greatest. */
export function unpackRuns(bytes: Uint8Array, width: number, out: Int32Array): number {
  if (width > WIDEST_CODE) throw new Error(`codes of ${width} bits`);
  if (width === 0) out.fill(0);
  const padded = new Uint8Array(bytes.length + 4);
  padded.set(bytes);
  const view = viewOf(padded);
  let greatest = 0;
  for (let at = 0, filled = 0; filled < out.length && width > 0; ) {
    if (at >= bytes.length) throw new Error('a page ends early');
    let header = 0;
    for (let shift = 0, byte = 128; byte >= 128; shift += 7) {
      byte = padded[at++];
      header |= (byte & 127) << shift;
    }
    const count = header >>> 1;
    const end = Math.min(out.length, filled + (header & 1 ? 8 * count : count));
    if (header & 1) {
      greatest = Math.max(greatest, unpackBits(view, at, width, out, filled, end));
      at += count * width;
    } else {
      const value = view.getInt32(at, true) & ((1 << width) - 1);
      out.fill(value, filled, end);
      greatest = Math.max(greatest, value);
      at += (width + 7) >> 3;
    }
    filled = end;
  }
  return greatest;
}
