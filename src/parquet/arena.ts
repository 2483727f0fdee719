/** Where decoded columns are put. A scan reuses one piece of memory for every row group. */

const ALIGNMENT = 8;

/** Memory for decoded columns, which is not zeroed. */
export interface Memory {
  bytes(length: number): Uint8Array;
}

export const FRESH_MEMORY: Memory = { bytes: (length) => new Uint8Array(length) };

/**
 * Memory that one row group after another is decoded into. Fresh memory for each would cost page faults and garbage
 * collection, which takes the second core. It is shared if `buffer` is, so that another thread can fill it.
 */
export class Arena implements Memory {
  private used = 0;

  constructor(public buffer: ArrayBufferLike = new ArrayBuffer(0)) {}

  bytes(length: number): Uint8Array {
    const start = this.used;
    this.used += Math.ceil(length / ALIGNMENT) * ALIGNMENT;
    // What was given out already stays in the old buffer. The new one has room for it next time.
    if (this.used > this.buffer.byteLength) {
      this.buffer = new (this.buffer.constructor as ArrayBufferConstructor)(Math.ceil(1.5 * this.used));
    }
    return new Uint8Array(this.buffer, start, length);
  }

  /** All that it has given out may now be overwritten. */
  reuse(): void {
    this.used = 0;
  }
}

export function integersIn(memory: Memory, length: number): Int32Array {
  const { buffer, byteOffset } = memory.bytes(4 * length);
  return new Int32Array(buffer, byteOffset, length);
}

export function doublesIn(memory: Memory, length: number): Float64Array {
  const { buffer, byteOffset } = memory.bytes(8 * length);
  return new Float64Array(buffer, byteOffset, length);
}
