/**
 * Splits a log line into words and masks those that are plainly values: anything with digits, paths, host names,
 * quoted text, dates and units. It makes one pass and allocates nothing, because every log line goes through it.
 */

/** Longer lines are told apart by their beginning. What follows is nearly always a payload. */
const MAX_TOKENS = 64;
const MAX_CHARS = 2048;

/** The latest scan. It is overwritten by the next, so read it straight away. */
export const scanned = {
  count: 0,
  starts: new Int32Array(MAX_TOKENS),
  ends: new Int32Array(MAX_TOKENS),
  kinds: new Uint8Array(MAX_TOKENS),
  /** Two independent hashes of the masked line. */
  hash: 0,
  check: 0,
  /** True if the line went on past the last token. */
  cut: false,
};

export const WORD = 0;
/** A run of values, with whatever separates them. */
export const VALUE = 1;
/** Where the line was logged, such as `cart.go:41` or `a.b.Cart#41`. */
export const LOCATION = 2;

const LOWER = 1;
const UPPER = 2;
const DIGIT = 4;
const DOT = 8;
const PATH = 16;
const JOINER = 32;
const NOT_HEX = 64;

/** What each Latin-1 character adds to a word. Zero separates words, as a no-break space does. */
const CLASSES = new Uint8Array(256).fill(LOWER | NOT_HEX, 161);
for (const [characters, bits] of [
  ['abcdef', LOWER],
  ['ghijklmnopqrstuvwxyz', LOWER | NOT_HEX],
  ['ABCDEF', UPPER],
  ['GHIJKLMNOPQRSTUVWXYZ', UPPER | NOT_HEX],
  ['0123456789', DIGIT],
  ['.', DOT | NOT_HEX],
  ['/\\@', PATH | NOT_HEX],
  ['-_+$%~', JOINER | NOT_HEX],
] as const) {
  for (const character of characters) CLASSES[character.charCodeAt(0)] = bits;
}

function hashesOf(words: string): Set<number> {
  const hashOf = (word: string): number => [...word].reduce((hash, c) => (hash * 31 + c.charCodeAt(0)) | 0, 0);
  return new Set(words.split(' ').map(hashOf));
}

const CALENDAR = hashesOf('Mon Tue Wed Thu Fri Sat Sun Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec');
const UNITS = hashesOf('B bytes KB MB GB TB kB KiB MiB GiB TiB ns us µs ms s sec min h AM PM UTC GMT');
const SOURCE_SUFFIXES = hashesOf('java scala kt go py js mjs ts rb rs c cc cpp h cs php ex erl swift');
/** Quoted text after one of these keys is the message itself, not a value in it. */
const PROSE_KEYS = hashesOf('msg message Message event err error Error reason level severity');

const DOMAINS = hashesOf('com org net edu gov io local internal svc');
const STATUS_KEYS = hashesOf('status Status code statusCode status_code');
const REQUEST_LINE = /(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS) /y;

const COLOUR = /\[[\d;]{0,20}m/y;

const ESCAPE = 27;
const QUOTE = 34;
const HASH = 35;
const APOSTROPHE = 39;
const PERIOD = 46;
const COLON = 58;
const SPACE = 32;

function classAt(line: string, at: number): number {
  if (at >= line.length) return 0;
  const code = line.charCodeAt(at);
  return code < 256 ? CLASSES[code] : LOWER | NOT_HEX;
}

/** The hash of what follows the last dot of the word that ends at `end`. */
function suffixOf(line: string, end: number): number {
  let hash = 0;
  for (let at = line.lastIndexOf('.', end - 1) + 1; at < end; at++) hash = (hash * 31 + line.charCodeAt(at)) | 0;
  return hash;
}

/** Whether a dotted word names a source file or a class. */
function namesCode(line: string, end: number): boolean {
  const isClass = classAt(line, line.lastIndexOf('.', end - 1) + 1) & UPPER && classAt(line, end - 1) & LOWER;
  return isClass !== 0 || SOURCE_SUFFIXES.has(suffixOf(line, end));
}

/** Whether three digits are an HTTP status from 500 up: after a key that says so, or after an access log's request. */
function isServerError(line: string, start: number, previousWord: number): boolean {
  if (line.charCodeAt(start) !== 53) return false;
  return STATUS_KEYS.has(previousWord) || (start >= 10 && line.startsWith('HTTP/', start - 10));
}

function colourEnd(line: string, at: number): number {
  COLOUR.lastIndex = at;
  return COLOUR.test(line) ? COLOUR.lastIndex : at;
}

function opensProse(line: string, quote: number, previousWord: number): boolean {
  REQUEST_LINE.lastIndex = quote + 1;
  return PROSE_KEYS.has(previousWord) || (classAt(line, quote + 1) & UPPER ? REQUEST_LINE.test(line) : false);
}

/** Whether a word is a name such as `OAuth2Client`, in spite of a digit. */
function isNameWithDigit(line: string, start: number, end: number): boolean {
  let digits = 0;
  for (let at = start; at < end && digits < 2; at++) if (classAt(line, at) === DIGIT) digits++;
  return digits === 1 && classAt(line, start) !== DIGIT && classAt(line, end - 1) !== DIGIT;
}

/** Where the quoted value that opens at `at` ends, or -1 if the quotes hold a JSON key or never close. */
function quotedValueEnd(line: string, at: number, limit: number): number {
  const quote = line.charCodeAt(at);
  for (let end = at + 1; end < limit; end++) {
    const code = line.charCodeAt(end);
    if (code === 92) end++;
    else if (code === quote) {
      const isKey = end + 2 < limit && line.charCodeAt(end + 1) === COLON && isInObject(line, at);
      return isKey || classAt(line, end + 1) & (LOWER | UPPER) ? -1 : end;
    }
  }
  return -1;
}

function isInObject(line: string, at: number): boolean {
  const before = line.charCodeAt(line.charCodeAt(at - 1) === SPACE ? at - 2 : at - 1);
  return before === 123 || before === 44;
}

/** Fills {@link scanned}. */
export function scan(line: string): void {
  const { starts, ends, kinds } = scanned;
  const limit = Math.min(line.length, MAX_CHARS);
  let count = 0;
  let hash = 0;
  let check = 0;
  let previousWord = 0;
  let afterValue = false;
  let inQuotes = false;
  let at = 0;
  while (at < limit && count < MAX_TOKENS) {
    let code = line.charCodeAt(at);
    let start = at;
    let word = 0;
    let kind = VALUE;
    if (code < 256 && (CLASSES[code] & ~(DOT | NOT_HEX)) === 0) {
      at++;
      if (code === ESCAPE) at = colourEnd(line, at);
      if (code !== QUOTE && code !== APOSTROPHE) continue;
      if (inQuotes) {
        inQuotes = code !== QUOTE;
        continue;
      }
      if (start > 0 && classAt(line, start - 1) !== 0) continue;
      const end = code === QUOTE && opensProse(line, start, previousWord) ? -1 : quotedValueEnd(line, start, limit);
      if (end < 0) {
        inQuotes = code === QUOTE;
        continue;
      }
      at = end + 1;
    } else {
      let bits = 0;
      for (; at < limit; at++) {
        code = line.charCodeAt(at);
        const added = code < 256 ? CLASSES[code] : LOWER | NOT_HEX;
        // A full stop belongs to a word only if more of the word follows.
        if (added === 0 || (code === PERIOD && (classAt(line, at + 1) & ~(DOT | NOT_HEX)) === 0)) break;
        bits |= added;
        word = (Math.imul(word, 31) + code) | 0;
      }
      const length = at - start;
      if ((bits & (LOWER | UPPER | DIGIT | PATH)) === 0) continue;
      if (
        bits & DOT &&
        bits & LOWER &&
        (code === COLON || code === HASH) &&
        classAt(line, at + 1) === DIGIT &&
        namesCode(line, at)
      ) {
        kind = LOCATION;
        for (at++; at < limit && classAt(line, at) === DIGIT; at++) word = (word * 31 + line.charCodeAt(at)) | 0;
      } else if (bits & DIGIT) {
        const mixedCase = (bits & (LOWER | UPPER | JOINER | PATH)) === (LOWER | UPPER);
        if (mixedCase && length >= 8 && isNameWithDigit(line, start, at)) kind = WORD;
        else if (bits === DIGIT && length === 3 && isServerError(line, start, previousWord)) kind = WORD;
      } else if (bits & PATH) {
        // `I/O` is a word.
        if (length <= 3) kind = WORD;
      } else if (bits & DOT) {
        const hasPort = code === COLON && classAt(line, at + 1) === DIGIT && (bits & UPPER) === 0;
        if (!hasPort && !DOMAINS.has(suffixOf(line, at))) kind = WORD;
      } else if (bits & NOT_HEX || length < 8) {
        const isDate = length === 3 && bits & UPPER && CALENDAR.has(word);
        if (!isDate && !(afterValue && length <= 5 && UNITS.has(word))) kind = WORD;
      }
    }
    previousWord = kind === VALUE ? 0 : word;
    if (kind === VALUE && afterValue) start = starts[--count];
    else {
      hash = Math.imul(hash ^ previousWord, 0x9e3779b1) + 1;
      hash ^= hash >>> 15;
      check = (Math.imul(check, 0x01000193) + previousWord + 1) | 0;
    }
    afterValue = kind === VALUE;
    starts[count] = start;
    ends[count] = at;
    kinds[count++] = kind;
  }
  scanned.count = count;
  // 30 bits stay small integers, which a Map looks up without allocating.
  scanned.hash = hash >> 2;
  scanned.check = check >> 2;
  scanned.cut = at < line.length;
}
