/** Jaeger's own JSON, as its UI exports it and as it stores it in Elasticsearch. */
import type { Feed } from '../feed.js';
import { isObject, type Json, objectOf, objectsOf, textOf } from '../json.js';
import { type Origin, splitLabels } from '../services.js';
import { addLinks, fromMicroseconds, idOf, spanKind } from './spans.js';

export function isJaegerTrace(trace: Json): boolean {
  return Array.isArray(trace.spans) && (isObject(trace.processes) || 'traceID' in trace);
}

/** A span as Jaeger keeps it in Elasticsearch, with its process inside it. */
export function isJaegerSpan(span: Json): boolean {
  return 'spanID' in span && isObject(span.process);
}

function tagsOf(pairs: unknown): Json {
  const tags: Json = {};
  for (const { key, value } of objectsOf(pairs)) if (typeof key === 'string') tags[key] = value;
  return tags;
}

function processOf(process: unknown): Origin {
  const { serviceName, tags } = objectOf(process);
  const { instance, resource } = splitLabels(tagsOf(tags)).origin;
  return { service: textOf(serviceName), instance, resource };
}

export function decodeJaegerTrace(trace: Json, feed: Feed): void {
  const processes = new Map(Object.entries(objectOf(trace.processes)).map(([id, process]) => [id, processOf(process)]));
  for (const span of objectsOf(trace.spans)) decodeJaegerSpan(span, feed, processes.get(String(span.processID)));
}

export function decodeJaegerSpan(span: Json, feed: Feed, process = processOf(span.process)): void {
  const tags = tagsOf(span.tags);
  const { 'span.kind': kind, 'internal.span.format': _, ...attributes } = tags;
  for (const { fields } of objectsOf(span.logs)) {
    for (const { key, value } of objectsOf(fields))
      if (String(key).startsWith('exception.')) attributes[String(key)] = value;
  }
  const references = objectsOf(span.references);
  // A reference into another trace is a link, not a parent.
  const inTrace = references.filter(({ traceID }) => (traceID ?? span.traceID) === span.traceID);
  const parent = inTrace.find(({ refType }) => refType === 'CHILD_OF') ?? inTrace.at(0);
  const links = references.filter((reference) => reference !== parent);
  if (links.length > 0)
    addLinks(
      attributes,
      links.map(({ traceID, spanID }) => [traceID ?? span.traceID, spanID]),
    );
  feed.span({
    service: process.service,
    instance: process.instance,
    resource: process.resource,
    time: fromMicroseconds(span.startTime),
    durationMs: fromMicroseconds(span.duration),
    traceId: idOf(span.traceID) ?? '',
    spanId: idOf(span.spanID) ?? '',
    parentId: idOf(parent?.spanID ?? span.parentSpanID),
    operation: textOf(span.operationName),
    kind: spanKind(kind),
    error: tags.error === true || tags.error === 'true' || tags['otel.status_code'] === 'ERROR',
    attributes,
  });
}
