/** Spans in Zipkin's v2 JSON. */
import type { Feed } from '../feed.js';
import { type Json, objectOf, textOf } from '../json.js';
import { fromMicroseconds, idOf, spanKind } from './spans.js';

export function isZipkinSpan(span: Json): boolean {
  return 'traceId' in span && 'id' in span && !('message' in span || 'msg' in span);
}

/** The two halves of a call keep the id that they share; the engine tells them apart by their kind. */
export function decodeZipkinSpan(span: Json, feed: Feed): void {
  if ('binaryAnnotations' in span) return void feed.skip('Zipkin v1 span; export with /api/v2 instead');
  const local = objectOf(span.localEndpoint);
  const kind = spanKind(span.kind) ?? (span.shared === true ? 'server' : undefined);
  const remote = textOf(objectOf(span.remoteEndpoint).serviceName);
  const tags = objectOf(span.tags);
  feed.span({
    service: textOf(local.serviceName),
    instance: textOf(local.ipv4 ?? local.ipv6),
    time: fromMicroseconds(span.timestamp) || Number.NaN,
    // One-way messages and spans that were reported unfinished have none.
    durationMs: fromMicroseconds(span.duration ?? 0),
    traceId: idOf(span.traceId) ?? '',
    spanId: idOf(span.id) ?? '',
    parentId: idOf(span.parentId),
    operation: textOf(span.name),
    kind,
    // The tag holds the error's message, which may be empty.
    error: tags.error !== undefined && tags.error !== 'false',
    attributes: remote && kind !== 'server' ? { 'peer.service': remote, ...tags } : tags,
  });
}
