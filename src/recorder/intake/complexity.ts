/**
 * A body within the limit on bytes can still be millions of empty objects, each of which takes a hundred bytes or more
 * once parsed. They are counted first, since running out of memory would end every request under way.
 */
import protobuf from 'protobufjs';
import { InputError } from '../../common/input-error.js';
import { checkNesting } from '../../ingest/json.js';
import { textOfWhole } from '../../ingest/text.js';
import { Refusal } from '../refusal.js';

/** Brackets, commas and line ends. OTLP's JSON has about three million in 32 MiB. */
const MAX_TEXT_PARTS = 4_000_000;
/** Messages, and the numbers in their lists. */
const MAX_PROTOBUF_PARTS = 2_000_000;
const LENGTH_DELIMITED = 2;
const STARTS_A_PART = Uint8Array.from({ length: 256 }, (_, byte) => +'[{,\r\n'.includes(String.fromCharCode(byte)));

export function tooManyParts(max: number, parts = 'values'): Refusal {
  return new Refusal('size', `A request may hold ${max.toLocaleString('en')} ${parts} at most. Send smaller batches.`);
}

export function checkedText(bytes: Buffer): string {
  const text = textOfWhole(bytes);
  let parts = 0;
  if (bytes.length > MAX_TEXT_PARTS) for (let at = 0; at < bytes.length; at++) parts += STARTS_A_PART[bytes[at]];
  if (parts <= MAX_TEXT_PARTS) return text;
  // Smaller batches would be no remedy for that.
  checkNesting(text);
  throw tooManyParts(MAX_TEXT_PARTS);
}

function checkProtobufParts(bytes: Uint8Array, request: protobuf.Type): void {
  if (bytes.length <= MAX_PROTOBUF_PARTS) return;
  const reader = protobuf.Reader.create(bytes);
  let parts = 0;

  function count(type: protobuf.Type, end: number, depth: number): void {
    while (reader.pos < end && parts <= MAX_PROTOBUF_PARTS) {
      const tag = reader.uint32();
      const field = type.fieldsById[tag >>> 3]?.resolve();
      const inner = field?.resolvedType instanceof protobuf.Type && field.resolvedType;
      if (!field || !(inner || field.repeated || field.map)) reader.skipType(tag & 7);
      else if ((tag & 7) !== LENGTH_DELIMITED) {
        parts++;
        reader.skipType(tag & 7);
      } else {
        const length = reader.uint32();
        // A packed list's numbers take eight bytes each, or as little as one.
        parts += inner || field.map ? 1 : length / (/double|fixed64/.test(field.type) ? 8 : 1);
        if (inner && depth < protobuf.Reader.recursionLimit) count(inner, reader.pos + length, depth + 1);
        else reader.skip(length);
      }
    }
  }

  count(request, bytes.length, 0);
  if (parts > MAX_PROTOBUF_PARTS) throw tooManyParts(MAX_PROTOBUF_PARTS);
}

/** `whole` also has the fields that will be parsed later. */
export function parseProtobuf<Message>(bytes: Uint8Array, type: protobuf.Type, whole = type): Message {
  try {
    checkProtobufParts(bytes, whole);
    return type.decode(bytes) as Message;
  } catch (cause) {
    if (cause instanceof Refusal) throw cause;
    throw new InputError(`its protobuf is damaged or cut off (${(cause as Error).message})`, { cause });
  }
}
