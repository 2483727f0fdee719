/**
 * A list of texts, as strings or as UTF-8. Making a string for each of millions of ids costs more than all that a query
 * does with them, so comparing, hashing and copying work on the bytes. Each form is made from the other on demand.
 */
import { grown } from '../../common/typed-arrays.js';

export interface Dictionary {
  length: number;
  texts: readonly (string | null)[] | undefined;
  packed: PackedTexts | undefined;
  /** Stretches of `packed` that were lately read as strings. Keeping all would double the cost of making them. */
  decoded: (Stretch | undefined)[];
  /** The first code of the stretch that was last missed. */
  missed: number;
}

interface Stretch {
  first: number;
  texts: (string | null)[];
}

/** Texts lie in `bytes` in the order of their codes, and `SPARE_BYTES` or more follow the last. */
export interface PackedTexts {
  bytes: Uint8Array;
  /** The same memory as `bytes`. */
  words: DataView;
  starts: Int32Array;
  /** `NULL_SIZE` for NULL. */
  sizes: Int32Array;
}

export const NULL_SIZE = -1;
/** Texts are read four bytes at a time, and so past their ends. */
export const SPARE_BYTES = 4;
const MAX_BYTES = 2 ** 31 - 1;
const LONGEST_JOINED = 2 ** 28;
/** A call of the decoder costs as much as several slices of what it gives. */
const DECODED_TOGETHER = 64;
const STRETCHES_KEPT = 64;
/** From this size, a call that copies is faster than a loop. */
const LONG_TEXT = 256;

/**
 * A loop that does nothing but read waits for many misses of the cache at once. So scattered reads are first made this
 * many at a time, and something of them is put in `fetched`, or the compiler would drop the loop.
 */
export const FETCHED_TOGETHER = 256;
export const fetched = new Int32Array(1);

const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
const encoder = new TextEncoder();

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function dictionaryOf(texts: readonly (string | null)[]): Dictionary {
  return { length: texts.length, texts, packed: undefined, decoded: [], missed: 0 };
}

export function packedDictionary(bytes: Uint8Array, starts: Int32Array, sizes: Int32Array): Dictionary {
  return {
    length: starts.length,
    texts: undefined,
    packed: { bytes, words: viewOf(bytes), starts, sizes },
    decoded: [],
    missed: 0,
  };
}

function decode({ bytes, starts, sizes }: PackedTexts, first: number, end: number): (string | null)[] {
  const stretch = bytes.subarray(starts[first], starts[end - 1] + Math.max(0, sizes[end - 1]));
  const joined = stretch.length < LONGEST_JOINED ? decoder.decode(stretch) : '';
  const isBytePerCharacter = joined.length === stretch.length;
  const texts = new Array<string | null>(end - first);
  for (let code = first; code < end; code++) {
    const from = starts[code] - starts[first];
    if (sizes[code] === NULL_SIZE) texts[code - first] = null;
    else if (isBytePerCharacter) texts[code - first] = joined.slice(from, from + sizes[code]);
    else texts[code - first] = decoder.decode(stretch.subarray(from, from + sizes[code]));
  }
  return texts;
}

export function textAt(dictionary: Dictionary, code: number): string | null {
  const { texts, packed, decoded, missed, length } = dictionary;
  if (texts) return texts[code];
  const first = code - (code % DECODED_TOGETHER);
  const slot = (first / DECODED_TOGETHER) % STRETCHES_KEPT;
  let stretch = decoded[slot];
  if (stretch?.first !== first) {
    dictionary.missed = first;
    const isScattered = stretch && first !== missed && first !== missed + DECODED_TOGETHER;
    if (isScattered) return decode(packed as PackedTexts, code, code + 1)[0];
    stretch = { first, texts: decode(packed as PackedTexts, first, Math.min(first + DECODED_TOGETHER, length)) };
    decoded[slot] = stretch;
  }
  return stretch.texts[code - first];
}

/** Room for `size` bytes, and for as many as `wanted` if that is allowed. */
function roomFor(size: number, wanted = size): Uint8Array {
  if (size + SPARE_BYTES > MAX_BYTES) throw new RangeError('a column holds over 2 GiB of text');
  return new Uint8Array(Math.min(wanted + SPARE_BYTES, MAX_BYTES));
}

function pack(texts: readonly (string | null)[]): PackedTexts {
  const [starts, sizes] = [new Int32Array(texts.length), new Int32Array(texts.length)];
  let characters = 0;
  for (let code = 0; code < texts.length; code++) {
    starts[code] = characters;
    sizes[code] = texts[code]?.length ?? NULL_SIZE;
    characters += Math.max(0, sizes[code]);
  }
  let bytes = roomFor(characters);
  const copied = characters < LONGEST_JOINED ? encoder.encodeInto(texts.join(''), bytes) : undefined;
  if (copied?.read !== characters || copied.written !== characters) {
    bytes = roomFor(3 * characters);
    for (let code = 0, used = 0; code < texts.length; used += Math.max(0, sizes[code++])) {
      starts[code] = used;
      if (sizes[code] > 0) sizes[code] = encoder.encodeInto(texts[code] as string, bytes.subarray(used)).written;
    }
  }
  return { bytes, words: viewOf(bytes), starts, sizes };
}

export function packedOf(dictionary: Dictionary): PackedTexts {
  dictionary.packed ??= pack(dictionary.texts ?? []);
  return dictionary.packed;
}

/** How many bytes two stretches of `size` share before they differ. */
export function sharedBytes(a: DataView, startA: number, b: DataView, startB: number, size: number): number {
  for (let at = 0; at < size; at = (at + 4) | 0) {
    const differences = a.getInt32((startA + at) | 0) ^ b.getInt32((startB + at) | 0);
    if (differences !== 0) return Math.min(size, at + (Math.clz32(differences) >> 3));
  }
  return size;
}

/** Orders two texts, neither of them NULL, by code point. The first `known` bytes are known to be the same. */
export function compareEntries(a: PackedTexts, codeA: number, b: PackedTexts, codeB: number, known = 0): number {
  const startA = a.starts[codeA] + known;
  const startB = b.starts[codeB] + known;
  const size = Math.min(a.sizes[codeA], b.sizes[codeB]) - known;
  const shared = sharedBytes(a.words, startA, b.words, startB, size);
  return shared < size ? a.bytes[startA + shared] - b.bytes[startB + shared] : a.sizes[codeA] - b.sizes[codeB];
}

/** Copies entries of other dictionaries into one of its own. */
export class TextPacker {
  length = 0;
  private used = 0;
  /** Longer than what it holds. */
  readonly packed = pack([]);

  /** Gives the copy's code. */
  add(from: PackedTexts, code: number): number {
    const { packed, used, length } = this;
    const start = from.starts[code];
    const size = from.sizes[code];
    if (length === packed.starts.length || used + size + SPARE_BYTES > packed.bytes.length) this.grow(size);
    if (size >= LONG_TEXT) packed.bytes.set(from.bytes.subarray(start, start + size), used);
    else {
      const source = from.words;
      const target = packed.words;
      for (let at = 0; at < size; at = (at + 4) | 0)
        target.setInt32((used + at) | 0, source.getInt32((start + at) | 0, true), true);
    }
    packed.starts[length] = used;
    packed.sizes[length] = size;
    if (size > 0) this.used += size;
    return this.length++;
  }

  addAll(from: PackedTexts, codes: Int32Array): void {
    const { bytes, starts, sizes } = from;
    for (let first = 0; first < codes.length; first += FETCHED_TOGETHER) {
      const end = Math.min(codes.length, first + FETCHED_TOGETHER);
      let seen = 0;
      for (let index = first; index < end; index++) {
        const start = starts[codes[index]];
        seen |= bytes[start] | bytes[start + sizes[codes[index]] + 1];
      }
      fetched[0] = seen;
      for (let index = first; index < end; index++) this.add(from, codes[index]);
    }
  }

  private grow(size: number): void {
    const { packed, used, length } = this;
    packed.starts = grown(packed.starts, length + 1);
    packed.sizes = grown(packed.sizes, length + 1);
    if (used + size + SPARE_BYTES <= packed.bytes.length) return;
    // Memory that is never touched costs nothing, while copying does.
    const bytes = roomFor(used + size, 4 * (used + size));
    bytes.set(packed.bytes.subarray(0, used));
    packed.bytes = bytes;
    packed.words = viewOf(bytes);
  }

  finish(): Dictionary {
    const { bytes, starts, sizes } = this.packed;
    return packedDictionary(bytes, starts.subarray(0, this.length), sizes.subarray(0, this.length));
  }
}
