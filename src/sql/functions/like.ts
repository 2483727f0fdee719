/**
 * LIKE and its relatives, on the bytes of a text. Each stretch between two `%` is found in turn, as early as it can
 * be. A regular expression would backtrack, and take exponential time on `%a%a%a%a…`.
 */
import { NULL_SIZE, packedOf, textAt } from '../../engine/columns/dictionary.js';
import { type TextVector, type Vector, valueAt } from '../../engine/columns/vector.js';
import { type Library, type Overload, rememberLast, signature } from './scalar.js';
import { LOWER } from './text.js';

/** Stands among a stretch's bytes for `_`. */
const ANY_CHARACTER = -1;
const SAME_CASE = Uint8Array.from({ length: 256 }, (_, byte) => byte);
const LOWER_CASE = SAME_CASE.map((byte) => (byte >= 65 && byte <= 90 ? byte + 32 : byte));

const encoder = new TextEncoder();

interface Stretch {
  bytes: Int16Array;
  characters: number;
  /** How many of `bytes` come before any `_`. */
  literal: number;
  /** By the text's byte under the last of those: how far the stretch can move on (Horspool's search). */
  skips: Int32Array;
}

interface Pattern {
  stretches: Stretch[];
  /** What each byte of the text counts as. */
  cases: Uint8Array;
}

function continuesCharacter(byte: number): boolean {
  return (byte & 0xc0) === 0x80;
}

/** `characters` has null for `_`. */
function stretchOf(characters: (string | null)[], cases: Uint8Array): Stretch {
  const bytes = Int16Array.from(
    characters.flatMap((each) => (each === null ? ANY_CHARACTER : [...encoder.encode(each)])),
  );
  const literal = bytes.includes(ANY_CHARACTER) ? bytes.indexOf(ANY_CHARACTER) : bytes.length;
  const skips = new Int32Array(256).fill(Math.max(1, literal));
  for (let at = 0; at < literal - 1; at++) skips[bytes[at]] = literal - 1 - at;
  return { bytes, characters: characters.length, literal, skips: skips.map((_, byte) => skips[cases[byte]]) };
}

function patternOf(stretches: (string | null)[][], cases = SAME_CASE): Pattern {
  return { stretches: stretches.map((characters) => stretchOf(characters, cases)), cases };
}

function parseLike(pattern: string, escapeCharacter: string): (string | null)[][] {
  const stretches: (string | null)[][] = [[]];
  const characters = [...pattern];
  for (let at = 0; at < characters.length; at++) {
    const isEscaped = characters[at] === escapeCharacter && at + 1 < characters.length;
    const character = characters[isEscaped ? ++at : at];
    if (character === '%' && !isEscaped) stretches.push([]);
    else stretches[stretches.length - 1].push(character === '_' && !isEscaped ? null : character);
  }
  return stretches;
}

/** Where the stretch ends if it starts exactly at `at`, or -1. */
function matchAt({ bytes }: Stretch, cases: Uint8Array, text: Uint8Array, at: number, end: number): number {
  for (let index = 0; index < bytes.length; index++) {
    if (at >= end) return -1;
    if (bytes[index] === ANY_CHARACTER) for (at++; at < end && continuesCharacter(text[at]); ) at++;
    else if (bytes[index] !== cases[text[at++]]) return -1;
  }
  return at;
}

/** Where the stretch ends at its first place from `from` on, or -1. */
function find(stretch: Stretch, cases: Uint8Array, text: Uint8Array, from: number, end: number): number {
  const { literal, skips } = stretch;
  if (literal === 0) {
    for (let at = from; at <= end; at++) {
      const found = at < end && continuesCharacter(text[at]) ? -1 : matchAt(stretch, cases, text, at, end);
      if (found >= 0) return found;
    }
    return -1;
  }
  const last = stretch.bytes[literal - 1];
  for (let at = from + literal - 1; at < end; ) {
    const byte = text[at];
    const found = cases[byte] === last ? matchAt(stretch, cases, text, at - literal + 1, end) : -1;
    if (found >= 0) return found;
    at = (at + skips[byte]) | 0;
  }
  return -1;
}

function matches({ stretches, cases }: Pattern, text: Uint8Array, start: number, end: number): boolean {
  let at = matchAt(stretches[0], cases, text, start, end);
  if (stretches.length === 1) return at === end;
  for (let index = 1; index < stretches.length - 1 && at >= 0; index++)
    at = find(stretches[index], cases, text, at, end);
  if (at < 0) return false;
  const last = stretches[stretches.length - 1];
  let lastStart = end;
  for (let left = last.characters; left > 0 && lastStart >= at; ) if (!continuesCharacter(text[--lastStart])) left--;
  return lastStart >= at && matchAt(last, cases, text, lastStart, end) === end;
}

/** Takes a text, what to seek in it, and perhaps an escape character. */
function matcher(declared: string, prepare: (sought: string, escapeCharacter: string) => Pattern): Overload {
  const patternFor = rememberLast(prepare);
  return {
    ...signature(declared),
    run([given, sought, escapes], length): Vector {
      const { codes, dictionary } = given as TextVector;
      const { bytes, starts, sizes } = packedOf(dictionary);
      const patternAt = (row: number): Pattern | null => {
        const [text, mark] = [valueAt(sought, row), escapes ? valueAt(escapes, row) : ''];
        return text === null || mark === null ? null : patternFor(text as string, mark as string);
      };
      const isConstant = [sought, escapes].every((each) => !each || (each as TextVector).dictionary.length === 1);
      const constant = isConstant && length > 0 ? patternAt(0) : null;
      const out = new Float64Array(length);
      for (let row = 0; row < length; row++) {
        const code = codes[row];
        const pattern = constant ?? patternAt(row);
        if (!pattern || sizes[code] === NULL_SIZE) out[row] = Number.NaN;
        else out[row] = +matches(pattern, bytes, starts[code], starts[code] + sizes[code]);
      }
      return out;
    },
  };
}

const likeIgnoringAsciiCase = matcher('text text text? -> boolean', (pattern, mark) =>
  patternOf(parseLike(pattern.toLowerCase(), mark.toLowerCase()), LOWER_CASE),
);

const ilike: Overload = {
  ...likeIgnoringAsciiCase,
  run([text, ...others], length, returns): Vector {
    // Only a pattern with other letters in it needs the text's other letters lowered.
    const { dictionary } = others[0] as TextVector;
    const isAscii = dictionary.length === 1 && /^\p{ASCII}*$/u.test(textAt(dictionary, 0) ?? '');
    return likeIgnoringAsciiCase.run([isAscii ? text : LOWER.run([text], length, 'text'), ...others], length, returns);
  },
};

export const LIKE_FUNCTIONS: Library = {
  like: [matcher('text text text? -> boolean', (pattern, mark) => patternOf(parseLike(pattern, mark)))],
  ilike: [ilike],
  contains: [matcher('text text -> boolean', (sought) => patternOf([[], [...sought], []]))],
  starts_with: [matcher('text text -> boolean', (start) => patternOf([[...start], []]))],
  ends_with: [matcher('text text -> boolean', (end) => patternOf([[], [...end]]))],
};
