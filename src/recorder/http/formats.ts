/** What a request's headers say of its body. Each protocol has its own defaults. */
import type { IncomingHttpHeaders } from 'node:http';
import { isOtlpKind, type Payload } from '../payload.js';
import { Refusal } from '../refusal.js';

const PROTOBUF_TYPE = /^application\/(?:x-)?protobuf\b/i;
const JSON_TYPE = /^application\/json\b/i;
/** An lz4 or zstd header can ask for gigabytes before a byte is unpacked, so those are only taken from Kafka. */
const CODECS = ['gzip', 'deflate', 'snappy'] as const;

export function isProtobuf(kind: string, { 'content-type': type = '' }: IncomingHttpHeaders): boolean {
  if (kind === 'prometheus' || kind === 'loki') return !JSON_TYPE.test(type);
  return (isOtlpKind(kind) || kind === 'zipkin') && PROTOBUF_TYPE.test(type);
}

export function codecNamed(name = 'identity'): Payload['codec'] {
  const codec = CODECS.find((each) => each === name.toLowerCase());
  if (codec || /^(?:identity|)$/i.test(name)) return codec;
  throw new Refusal('encoding', 'A body may be compressed with gzip, deflate or snappy.');
}

export function formatOf(kind: string, headers: IncomingHttpHeaders): Pick<Payload, 'protobuf' | 'codec'> {
  const { 'content-type': type = '', 'content-encoding': encoding } = headers;
  const [protobuf, codec] = [isProtobuf(kind, headers), codecNamed(encoding)];
  if (isOtlpKind(kind) && !protobuf && !JSON_TYPE.test(type))
    throw new Refusal('encoding', 'OTLP is application/x-protobuf or application/json. Other logs go to /v1/events.');
  if (kind === 'prometheus' && (!protobuf || /proto=(?!"?prometheus\.WriteRequest)/.test(type)))
    throw new Refusal('encoding', 'Send version 1 of remote write, with protobuf_message: prometheus.WriteRequest.');
  // Their protobuf is always in snappy, and Loki's senders do not say so.
  return { protobuf, codec: protobuf && (kind === 'prometheus' || kind === 'loki') ? 'snappy' : codec };
}
