/** Unpacks what senders compress, and never to more than a limit. */
import { gunzipSync, inflateSync } from 'node:zlib';
import { Decompress } from 'fzstd';
import lz4 from 'lz4js';
import snappy from 'snappyjs';
import { Refusal } from './refusal.js';

/** Kafka's Java client cuts snappy into blocks, each after its length, behind a header that begins so. */
const XERIAL_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const XERIAL_HEADER_BYTES = 16;
/** Loki's protocol takes any other content type to be snappy. */
const JSON_ADVICE = ' If it is JSON, send it as application/json.';

function tooLarge(max: number): Refusal {
  return new Refusal('size', `The body unpacks to more than ${max} bytes. Send smaller batches.`);
}

function unsnappy(packed: Buffer, max: number): Uint8Array {
  if (!packed.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) return snappy.uncompress(packed, max);
  const blocks: Uint8Array[] = [];
  for (let at = XERIAL_HEADER_BYTES, size = 0; at < packed.length; ) {
    const end = at + 4 + packed.readUInt32BE(at);
    const block = snappy.uncompress(packed.subarray(at + 4, end), max - size);
    blocks.push(block);
    [at, size] = [end, size + block.length];
  }
  return Buffer.concat(blocks);
}

function unlz4(packed: Buffer, max: number): Uint8Array {
  if (Number(lz4.decompressBound(packed)) > max) throw tooLarge(max);
  return lz4.decompress(packed);
}

function unzstd(packed: Buffer, max: number): Uint8Array {
  const blocks: Uint8Array[] = [];
  let size = 0;
  new Decompress((block) => {
    size += block.length;
    if (size > max) throw tooLarge(max);
    blocks.push(block);
  }).push(packed, true);
  return Buffer.concat(blocks);
}

const CODECS = {
  gzip: (packed: Buffer, max: number): Uint8Array => gunzipSync(packed, { maxOutputLength: max }),
  deflate: (packed: Buffer, max: number): Uint8Array => inflateSync(packed, { maxOutputLength: max }),
  snappy: unsnappy,
  lz4: unlz4,
  zstd: unzstd,
};

export type Codec = keyof typeof CODECS;

function asBuffer({ buffer, byteOffset, length }: Uint8Array): Buffer {
  return Buffer.from(buffer, byteOffset, length);
}

export function decompress(codec: Codec, packed: Uint8Array, max: number): Buffer {
  try {
    return asBuffer(CODECS[codec](asBuffer(packed), max));
  } catch (error) {
    if (error instanceof Refusal) throw error;
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === 'ERR_BUFFER_TOO_LARGE' || message.includes('too big')) throw tooLarge(max);
    throw new Refusal('invalid', `The ${codec} is damaged or cut off.${codec === 'snappy' ? JSON_ADVICE : ''}`);
  }
}

/** Gzip need not be announced, since no text and no protobuf begins with its two bytes. Loki's may hold snappy. */
export function unpacked(body: Uint8Array, codec: Codec | undefined, max: number): Buffer {
  const isGzip = body[0] === 0x1f && body[1] === 0x8b;
  const inner = isGzip ? decompress('gzip', body, max) : asBuffer(body);
  return codec && codec !== 'gzip' && inner.length > 0 ? decompress(codec, inner, max) : inner;
}
