/** A Parquet column's texts. They stay as the bytes of their pages. */
import { type Dictionary, NULL_SIZE, packedDictionary, SPARE_BYTES, viewOf } from '../engine/columns/dictionary.js';
import { integersIn, type Memory } from './arena.js';

/** What the footer claims is believed up to this. */
const MAX_BYTES_EXPECTED = 2 ** 28;

/** Collects the column's dictionary, then NULL, then any text that the dictionary had no room for. */
export class ColumnTexts {
  length = 0;
  private used = 0;
  private bytes: Uint8Array;
  private starts: Int32Array = new Int32Array(0);
  private sizes: Int32Array = new Int32Array(0);

  constructor(
    private readonly memory: Memory,
    expectedBytes: number,
  ) {
    this.bytes = memory.bytes(Math.min(Math.max(0, expectedBytes), MAX_BYTES_EXPECTED) + SPARE_BYTES);
  }

  /** Makes room for this many more entries. */
  expect(count: number): void {
    const { starts, sizes, length, memory } = this;
    if (length + count <= starts.length) return;
    this.starts = integersIn(memory, length + count);
    this.sizes = integersIn(memory, length + count);
    this.starts.set(starts);
    this.sizes.set(sizes);
  }

  addNull(): void {
    this.starts[this.length] = this.used;
    this.sizes[this.length++] = NULL_SIZE;
  }

  /** In a page each text follows its size. */
  addPage(page: Uint8Array, count: number): void {
    const { starts, sizes, used, length } = this;
    const end = used + page.length;
    if (end + SPARE_BYTES > this.bytes.length) {
      const held = this.bytes.subarray(0, used);
      this.bytes = this.memory.bytes(used + end + SPARE_BYTES);
      this.bytes.set(held);
    }
    this.bytes.set(page, used);
    const view = viewOf(this.bytes);
    let at = used;
    for (let code = length; code < length + count; code++) {
      const size = view.getInt32(at, true);
      if (size < 0 || size > end - at - 4) throw new Error('a page ends early');
      // Neighbouring texts are decoded together, and a larger size between them would not be UTF-8.
      if (size > 127) view.setInt32(at, 0);
      starts[code] = at + 4;
      sizes[code] = size;
      at += 4 + size;
    }
    this.length += count;
    this.used = at;
  }

  finish(): Dictionary {
    return packedDictionary(this.bytes, this.starts.subarray(0, this.length), this.sizes.subarray(0, this.length));
  }
}

/** Each text in memory of its own, for a reader that keeps a few for long. `textAt` gives slices of longer strings. */
export function separateTexts({ length, texts, packed }: Dictionary): readonly (string | null)[] {
  if (!packed) return texts ?? [];
  const { bytes, starts, sizes } = packed;
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const separate = new Array<string | null>(length);
  for (let code = 0; code < length; code++) {
    separate[code] =
      sizes[code] === NULL_SIZE ? null : buffer.toString(undefined, starts[code], starts[code] + sizes[code]);
  }
  return separate;
}
