/** What Zipkin's reporters post, as JSON or protobuf, put in the shape that the importer reads. */
import protobuf from 'protobufjs';
import { InputError } from '../../common/input-error.js';
import { otlpNumber } from '../../ingest/formats/otlp-common.js';
import { type Json, objectsOf, parseJson } from '../../ingest/json.js';
import { checkedText, parseProtobuf } from './complexity.js';

export const LIST_OF_SPANS = protobuf
  .parse(`syntax = "proto3";
message ListOfSpans { repeated Span spans = 1; }
message Endpoint { string service_name = 1; bytes ipv4 = 2; }
message Span {
  bytes trace_id = 1; bytes parent_id = 2; bytes id = 3; int32 kind = 4; string name = 5;
  fixed64 timestamp = 6; uint64 duration = 7; Endpoint local_endpoint = 8; Endpoint remote_endpoint = 9;
  map<string, string> tags = 11; bool shared = 13;
}`)
  .root.lookupType('ListOfSpans');

const KINDS = [undefined, 'CLIENT', 'SERVER', 'PRODUCER', 'CONSUMER'];

interface Span extends Json, Record<'traceId' | 'parentId' | 'id', Uint8Array> {
  kind: number;
  timestamp: unknown;
  duration: unknown;
  localEndpoint: { serviceName: string; ipv4: Uint8Array } | null;
}

const hex = (id: Uint8Array): string => Buffer.from(id).toString('hex');

export function zipkinSpans(bytes: Buffer, isProtobuf: boolean): Json[] {
  if (isProtobuf) {
    return parseProtobuf<{ spans: Span[] }>(bytes, LIST_OF_SPANS).spans.map((span) => ({
      name: span.name,
      tags: span.tags,
      shared: span.shared,
      remoteEndpoint: span.remoteEndpoint,
      traceId: hex(span.traceId),
      parentId: hex(span.parentId),
      id: hex(span.id),
      kind: KINDS[span.kind],
      timestamp: otlpNumber(span.timestamp),
      duration: otlpNumber(span.duration),
      localEndpoint: { serviceName: span.localEndpoint?.serviceName, ipv4: span.localEndpoint?.ipv4.join('.') },
    }));
  }
  const spans = parseJson(checkedText(bytes));
  if (!Array.isArray(spans)) throw new InputError("it is not a JSON list of Zipkin's spans");
  return objectsOf(spans);
}
