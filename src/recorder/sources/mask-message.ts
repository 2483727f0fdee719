/** Masks the secrets of a message that no decoder could read, and leaves the rest so that it can be mended. */
import { isUtf8 } from 'node:buffer';
import { constants, gunzipSync } from 'node:zlib';
import { redact, redactInPlace, SECRET_NAME } from '../../common/redact.js';
import { decompress } from '../compression.js';

const MAX_UNPACKED_BYTES = 64 * 2 ** 20;
const MAX_LAYERS = 3;
const STAR = 0x2a;
/** Protobuf's tag for a field of bytes numbered 1, which in OTLP's `AnyValue` is the string. */
const STRING_TAG = 0x0a;

/** By the bytes that they begin with. Gzip that is cut off gives what it has. */
const UNPACKERS: Record<string, (packed: Buffer) => Buffer> = {
  '1f8b': (packed) => gunzipSync(packed, { finishFlush: constants.Z_SYNC_FLUSH, maxOutputLength: MAX_UNPACKED_BYTES }),
  '789c': (packed) => decompress('deflate', packed, MAX_UNPACKED_BYTES),
  '28b52ffd': (packed) => decompress('zstd', packed, MAX_UNPACKED_BYTES),
  '04224d18': (packed) => decompress('lz4', packed, MAX_UNPACKED_BYTES),
  '82534e41': (packed) => decompress('snappy', packed, MAX_UNPACKED_BYTES),
};
const PACKED_NOTE =
  'This message is compressed and cannot be unpacked, so its secrets cannot be masked and it was not copied.\n' +
  "Read it from Kafka: this file's name gives its topic, partition and offset.\n";

/** The tags of an attribute's value and of a log's body. */
const VALUE_TAG = new RegExp(`[${String.fromCharCode(0x12, 0x2a)}]`, 'g');
const CONTROL_BYTE = /[^\t\n\r -\xff]/;
const TEXT_RUN = /[\t\n\r -\xff]{6,}/g;
/** A string's length comes just before it, and may look like a letter of its first word. */
const TEXT_AFTER_LENGTH = /(?<=[^ -~][ -~])[ -~]{6,}/g;
/** Formats that keep a name apart from its value, where the patterns for text do not see the pair. */
const OTLP_JSON_SECRET = new RegExp(
  `((?:${SECRET_NAME})"\\s*,\\s*"value"\\s*:[\\s{[]*(?:"\\w+"\\s*:[\\s{[]*){1,4}")(?:[^"\\\\]|\\\\.){1,4000}(?!"\\s*:)(?="|$)`,
  'gi',
);
const PROTOBUF_SECRET_NAME = new RegExp(`(?:${SECRET_NAME})\\x12`, 'gi');
const FRAMED_SECRET = new RegExp(`((?:${SECRET_NAME})(?!\\x12)[^ -~]{1,3})([ -~]+)`, 'gi');

/** The bounds of the field whose length stands at `at`, as a varint. */
function fieldAt(bytes: Buffer, at: number): { start: number; end: number } {
  let start = at;
  let length = 0;
  for (let scale = 1; start < Math.min(bytes.length, at + 5); scale *= 128) {
    length += (bytes[start] & 0x7f) * scale;
    if (bytes[start++] < 0x80) break;
  }
  return { start, end: Math.min(start + length, bytes.length) };
}

/** Cuts around each of OTLP's string values, or a secret that ends one would take the next field's tag with it. */
function piecesOf(text: string, bytes: Buffer): string[] {
  const cuts = [0];
  for (const { index } of text.matchAll(VALUE_TAG)) {
    const value = fieldAt(bytes, index + 1);
    if (index < cuts[cuts.length - 1] || bytes[value.start] !== STRING_TAG) continue;
    const { start, end } = fieldAt(bytes, value.start + 1);
    if (end === value.end && end < bytes.length && !CONTROL_BYTE.test(text.slice(start, end))) cuts.push(start, end);
  }
  return cuts.map((cut, at) => text.slice(cut, cuts[at + 1]));
}

function maskPiece(piece: string): string {
  return piece
    .replace(TEXT_RUN, redactInPlace)
    .replace(TEXT_AFTER_LENGTH, redactInPlace)
    .replace(FRAMED_SECRET, (_, name: string, value: string) => name + '*'.repeat(value.length));
}

/** No length changes, so the lengths that the format has stored still hold. */
function maskBinary(original: string): Buffer {
  const bytes = Buffer.from(original, 'latin1');
  bytes.write(piecesOf(original, bytes).map(maskPiece).join(''), 'latin1');
  let maskedTo = 0;
  for (const name of original.matchAll(PROTOBUF_SECRET_NAME)) {
    if (name.index < maskedTo) continue;
    const value = fieldAt(bytes, name.index + name[0].length);
    const inner = fieldAt(bytes, value.start + 1);
    const isWrapped = inner.end === value.end && (bytes[value.start] & 7) === 2;
    if (isWrapped) bytes[value.start] = STRING_TAG;
    bytes.fill(STAR, isWrapped ? inner.start : value.start, value.end);
    maskedTo = value.end;
  }
  return bytes;
}

/** What is compressed comes back unpacked, since no pattern can see into it. */
export function maskMessage(message: Buffer, layers = 0): Buffer | string {
  const head = message.toString('hex', 0, 4);
  const [, unpack] = Object.entries(UNPACKERS).find(([magic]) => head.startsWith(magic)) ?? [];
  if (unpack) {
    try {
      return layers < MAX_LAYERS ? maskMessage(unpack(message), layers + 1) : PACKED_NOTE;
    } catch {
      return PACKED_NOTE;
    }
  }
  const bytes = message.toString('latin1');
  if (isUtf8(message) && !CONTROL_BYTE.test(bytes))
    return redact(String(message).replace(OTLP_JSON_SECRET, '$1[redacted]'));
  return maskBinary(bytes.replace(OTLP_JSON_SECRET, (match, name: string) => name.padEnd(match.length, '*')));
}
