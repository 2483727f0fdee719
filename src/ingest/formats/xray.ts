/** AWS X-Ray's segments, bare or in the answer of `batch-get-traces`. A segment is a service's span, and holds the others. */
import { pathOf } from '../../engine/logs/request.js';
import type { Feed } from '../feed.js';
import { checkDepth, isObject, type Json, objectOf, objectsOf, parseJson, textOf } from '../json.js';
import { type Origin, splitLabels } from '../services.js';
import type { ExportFormat } from './export-format.js';

/** X-Ray has URLs and no routes, and an operation for each id would have nothing to be compared with. */
const ID_IN_PATH = /(?<=\/)(?:\d+|[\da-f-]{16,})(?=\/|$)/gi;

function originOfSegment({ name, aws, service }: Json): Origin {
  const { ec2, ecs, eks } = objectOf(aws);
  return splitLabels({
    'service.name': name,
    'service.version': objectOf(service).version,
    pod: objectOf(eks).pod,
    instance: objectOf(ecs).container,
    'host.name': objectOf(ec2).instance_id,
  }).origin;
}

function attributesOf({ name, namespace, http, sql, aws, cause, annotations }: Json): Json {
  const { request, response } = objectOf(http);
  const { method, url } = objectOf(request);
  const { database_type: database, sanitized_query: query, url: address } = objectOf(sql);
  const [exception] = objectsOf(objectOf(cause).exceptions);
  const isCall = namespace !== undefined;
  const attributes = {
    'http.request.method': method,
    'url.full': url,
    'http.response.status_code': objectOf(response).status,
    'peer.service': isCall && !sql ? name : undefined,
    'server.address': isCall ? /\/\/(?:[^/@]*@)?([^/:?]+)/.exec(String(url ?? address))?.[1] : undefined,
    'db.system.name': textOf(database)?.toLowerCase(),
    'db.query.text': query,
    'rpc.method': objectOf(aws).operation,
    'exception.type': exception?.type,
    'exception.message': exception?.message,
  };
  return Object.assign(attributes, annotations);
}

interface Parent {
  origin: Origin;
  traceId: string;
  id: string | undefined;
}

/** `origins` gathers whose each span is, for subsegments that were sent apart from their segment. */
function decodeSegment(segment: Json, parent: Parent, feed: Feed, origins: Map<unknown, Origin>, depth: number): void {
  checkDepth(depth);
  const attributes = attributesOf(segment);
  const { 'http.request.method': method, 'url.full': url } = attributes;
  const kind = depth === 0 ? 'server' : segment.namespace === undefined ? 'internal' : 'client';
  const [start, end] = [segment.start_time, segment.end_time].map((seconds) => Math.round(Number(seconds) * 1e6));
  const id = textOf(segment.id) ?? '';
  origins.set(id, parent.origin);
  feed.span({
    service: parent.origin.service,
    instance: parent.origin.instance,
    resource: parent.origin.resource,
    time: start / 1000,
    durationMs: (end - start) / 1000,
    traceId: parent.traceId,
    spanId: id,
    parentId: parent.id,
    operation: method && url ? `${method} ${pathOf(String(url)).replace(ID_IN_PATH, '{id}')}` : textOf(segment.name),
    kind,
    // `error` is a 4xx status, which is the caller's failure and not the server's.
    error: segment.fault === true || segment.throttle === true || (segment.error === true && kind !== 'server'),
    attributes,
  });
  for (const inner of objectsOf(segment.subsegments)) decodeSegment(inner, { ...parent, id }, feed, origins, depth + 1);
}

function decodeSegments(segments: readonly Json[], feed: Feed): void {
  const origins = new Map<unknown, Origin>();
  const isSubsegment = (segment: Json): number => Number(segment.type === 'subsegment');
  for (const segment of segments.toSorted((a, b) => isSubsegment(a) - isSubsegment(b))) {
    if (segment.inferred === true) {
      feed.skip("segment that X-Ray made up from the caller's");
      continue;
    }
    const parent = {
      origin: isSubsegment(segment) ? (origins.get(segment.parent_id) ?? {}) : originOfSegment(segment),
      // Without its version and hyphens it is the id that OpenTelemetry gives the same trace.
      traceId: textOf(segment.trace_id)?.replace(/^1-|-/g, '') ?? '',
      id: textOf(segment.parent_id),
    };
    decodeSegment(segment, parent, feed, origins, isSubsegment(segment));
  }
}

function decodeTrace({ Segments }: Json, feed: Feed): void {
  const documents = objectsOf(Segments).map(({ Document }) =>
    typeof Document === 'string' ? parseJson(Document) : Document,
  );
  const segments = documents.filter(isObject);
  feed.skip('segment that is not valid JSON', documents.length - segments.length);
  decodeSegments(segments, feed);
}

export const XRAY: readonly ExportFormat[] = [
  { recognises: ({ Segments }) => Array.isArray(Segments), decode: (trace, { feed }) => decodeTrace(trace, feed) },
  {
    recognises: ({ trace_id: id, start_time: start }) => typeof start === 'number' && /^1-[\da-f]{8}-/.test(String(id)),
    decode: (segment, { feed }) => decodeSegments([segment], feed),
  },
];
