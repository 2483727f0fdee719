/** Which of a double's two words holds its sign and exponent. */
export const HIGH_WORD = new Int32Array(Float64Array.of(1).buffer)[0] === 0 ? 1 : 0;

/** The same memory as two 32-bit words for each double. */
export function wordsOf(values: Float64Array): Int32Array {
  return new Int32Array(values.buffer, values.byteOffset, 2 * values.length);
}

/** The array itself if it has `length` places, or else a copy at least twice as long, with `filler` in the new ones. */
export function grown<Values extends Int32Array | Float64Array>(values: Values, length: number, filler = 0): Values {
  if (length <= values.length) return values;
  const longer = new (values.constructor as new (length: number) => Values)(Math.max(length, 2 * values.length));
  longer.set(values);
  if (filler !== 0) longer.fill(filler, values.length);
  return longer;
}

/** 0, 1, 2 and so on. */
export function sequence(length: number): Int32Array {
  const numbers = new Int32Array(length);
  for (let index = 0; index < length; index++) numbers[index] = index;
  return numbers;
}

/**
 * Gives arrays of any length over one piece of memory, so each overwrites the one before.
 * A snapshot looks at thousands of short series, and making an array for each would cost more than the looking.
 */
export function scratchSpace(): (length: number) => Float64Array {
  let memory = new Float64Array(256);
  let views: Float64Array[] = [];
  return (length) => {
    if (length > memory.length) [memory, views] = [grown(memory, length), []];
    views[length] ??= memory.subarray(0, length);
    return views[length];
  };
}
