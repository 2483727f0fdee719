/** OpenTelemetry's export requests: spans and logs here, and metrics in a module of their own. */
import type { Feed } from '../feed.js';
import { isObject, type Json, objectOf, objectsOf, textOf } from '../json.js';
import { LEVELS, levelOf } from '../logs/event.js';
import { withStack } from '../logs/record.js';
import { addKubernetesEvents, eventObjectIn, eventOf, type KubernetesEvent } from './kubernetes.js';
import { attributesOf, forEachItem, otlpTime, plainValue, type Resource, serviceOf } from './otlp-common.js';
import { decodeOtlpMetrics } from './otlp-metrics.js';
import { addLinks, idOf, spanKind } from './spans.js';

/** Tempo calls the resources `batches`, or wraps them in `trace`; Jaeger's newer API wraps them in `result`. */
function resourceSpansOf(request: Json): unknown {
  return request.resourceSpans ?? request.batches ?? objectOf(request.trace ?? request.result).resourceSpans;
}

export function isOtlp(request: Json): boolean {
  return Array.isArray(resourceSpansOf(request) ?? request.resourceMetrics ?? request.resourceLogs);
}

/** An export request of any signal, parsed from JSON or from protobuf. */
export function decodeOtlp(request: Json, feed: Feed): void {
  decodeSpans(resourceSpansOf(request), feed);
  decodeOtlpMetrics(request.resourceMetrics, feed);
  decodeLogs(request.resourceLogs, feed);
}

function decodeSpans(resources: unknown, feed: Feed): void {
  forEachItem(resources, 'Spans', (span, resource) => {
    const attributes = attributesOf(span.attributes);
    const status = objectOf(span.status);
    for (const event of objectsOf(span.events)) {
      if (event.name === 'exception') Object.assign(attributes, attributesOf(event.attributes));
    }
    if (status.message) attributes['otel.status_description'] = status.message;
    if (span.links)
      addLinks(
        attributes,
        objectsOf(span.links).map(({ traceId, spanId }) => [traceId, spanId]),
      );
    const time = otlpTime(span.startTimeUnixNano);
    feed.span({
      service: serviceOf(resource, attributes),
      guess: resource.origin.guess,
      instance: resource.origin.instance,
      resource: resource.origin.resource,
      time,
      durationMs: Math.round((otlpTime(span.endTimeUnixNano) - time) * 1000) / 1000,
      traceId: idOf(span.traceId) ?? '',
      spanId: idOf(span.spanId) ?? '',
      parentId: idOf(span.parentSpanId),
      operation: textOf(span.name),
      kind: spanKind(span.kind),
      error: status.code === 2 || status.code === 'STATUS_CODE_ERROR',
      attributes,
    });
  });
}

function levelOfRecord({ severityNumber: number, severityText }: Json): string | undefined {
  if (typeof number === 'number' && number > 0) return LEVELS[Math.floor((number - 1) / 4)];
  return levelOf(severityText || /^SEVERITY_NUMBER_(?!UNSPEC)([A-Z]+)/.exec(String(number))?.[1]);
}

function decodeLogs(resources: unknown, feed: Feed): void {
  const events: KubernetesEvent[] = [];
  forEachItem(resources, 'Logs', (record, resource) => {
    const { 'exception.stacktrace': stack, ...attributes } = attributesOf(record.attributes);
    const body = plainValue(record.body) ?? record.eventName ?? '';
    const text = typeof body === 'string' ? body : JSON.stringify(body);
    const time = otlpTime(record.timeUnixNano) || otlpTime(record.observedTimeUnixNano);
    // The Collector's `k8sobjects` receiver sends a whole Event, and its `k8s_events` receiver the parts of one.
    const object = isObject(body) ? eventObjectIn(body) : undefined;
    if (object) return void events.push({ ...eventOf(object, feed), resource: resource.origin.resource });
    if (attributes['k8s.event.reason'] !== undefined && resource.rest['k8s.object.name'] !== undefined)
      return void events.push(receivedEvent(time, text, levelOfRecord(record), attributes, resource));
    feed.log({
      time,
      message: withStack(text, stack, attributes['exception.type'], attributes['exception.message']),
      service: serviceOf(resource, attributes),
      guess: resource.origin.guess,
      instance: resource.origin.instance,
      resource: resource.origin.resource,
      level: levelOfRecord(record),
      version: resource.version,
      traceId: idOf(record.traceId),
      spanId: idOf(record.spanId),
      attributes,
    });
  });
  addKubernetesEvents(events, feed);
}

function receivedEvent(
  time: number,
  message: string,
  level: string | undefined,
  attributes: Json,
  { origin, rest }: Resource,
): KubernetesEvent {
  return {
    time,
    kind: String(rest['k8s.object.kind']),
    name: String(rest['k8s.object.name']),
    namespace: textOf(attributes['k8s.namespace.name'] ?? origin.resource?.['k8s.namespace.name']),
    node: textOf(origin.resource?.['k8s.node.name']),
    reason: String(attributes['k8s.event.reason']),
    message,
    isWarning: level !== undefined && level !== 'info',
    count: Number(attributes['k8s.event.count']) || undefined,
    resource: origin.resource,
  };
}
