/** From a payload's bytes to rows, through the importer's decoders. */
import { InputError } from '../../common/input-error.js';
import { Feed } from '../../ingest/feed.js';
import { DocumentDecoder } from '../../ingest/formats/documents.js';
import { startsAsJson } from '../../ingest/formats/json-file.js';
import { decodeOtlp } from '../../ingest/formats/otlp.js';
import { otlpRequestType } from '../../ingest/formats/otlp-protobuf.js';
import { Snapshots } from '../../ingest/formats/snapshots.js';
import { decodeZipkinSpan, isZipkinSpan } from '../../ingest/formats/zipkin.js';
import { isObject, type Json, objectOf, parseJson } from '../../ingest/json.js';
import { Scalings } from '../../ingest/scalings.js';
import type { ImportSettings } from '../../ingest/settings.js';
import { checkZone } from '../../ingest/zone.js';
import { type BulkItem, isOtlpKind, type OtlpKind, type Payload } from '../payload.js';
import type { BatchSink } from './batch-sink.js';
import { decodeBulk } from './bulk.js';
import { decodeChange } from './changes.js';
import { checkedText, parseProtobuf, tooManyParts } from './complexity.js';
import { decodeCrashRecord, decodeCrashText } from './crashes.js';
import { withoutForm } from './github.js';
import { KnownSeries } from './known-series.js';
import { lokiStreams } from './loki-push.js';
import { decodeRemoteWrite } from './remote-write.js';
import { zipkinSpans } from './zipkin-push.js';

/** In `_bulk` an event takes two. */
const MAX_LINES = 1_000_000;
const OTLP_FIELDS = { traces: 'resourceSpans', metrics: 'resourceMetrics', logs: 'resourceLogs' };

function otlpRequest(bytes: Buffer, kind: OtlpKind, protobuf: boolean | undefined): Json {
  // Kafka has no content type. A request in protobuf begins with a line feed's byte, and one in JSON does not.
  if (protobuf ?? bytes[0] === 0x0a) return parseProtobuf(bytes, otlpRequestType(kind));
  const request = parseJson(checkedText(bytes));
  if (!isObject(request)) throw new InputError('it is not a JSON object');
  const field = OTLP_FIELDS[kind];
  if (!Array.isArray(request[field]) && Object.values(request).some((value) => value !== null))
    throw new InputError(`it has no list called ${field}, as OTLP ${kind} do`);
  return { [field]: request[field] };
}

function linesOf(text: string): string[] {
  const lines = text.split(/[\r\n]+/, MAX_LINES + 2);
  if (lines.length > MAX_LINES + 1) throw tooManyParts(MAX_LINES, 'lines');
  return lines.filter((line) => line.trim() !== '');
}

/** One JSON value, or JSON Lines, in which a line that is no JSON is left as it is. */
function documentsOf(text: string): unknown[] {
  const whole = parseJson(text);
  if (typeof whole === 'object') return [whole];
  const documents = linesOf(text).map((line) => (startsAsJson(line) ? parseJson(line) : undefined) ?? line);
  if (startsAsJson(text) && !documents.some(isObject)) throw new InputError('its JSON is damaged or cut off');
  return documents;
}

function recordsOf(text: string, feed: Feed): Json[] {
  const documents = documentsOf(text).flat();
  feed.skip('line that is not a JSON object', documents.filter((document) => !isObject(document)).length);
  return documents.filter(isObject);
}

function decodeEvents(text: string, feed: Feed, documents: DocumentDecoder): void {
  for (const document of documentsOf(text)) {
    if (typeof document !== 'string') documents.add(document);
    else if (startsAsJson(document)) feed.skip('line that is not valid JSON');
    else documents.logs.line(document);
  }
  documents.end();
}

function decodeZipkin(spans: Json[], feed: Feed): void {
  for (const span of spans) {
    if (isZipkinSpan(span)) decodeZipkinSpan(span, feed);
    else feed.skip('span with no traceId or id');
  }
}

/** One for the intake's thread, since an autoscaler's events come in separate requests. */
const scalings = new Scalings();

/** Gives `_bulk` its items. Throws an `InputError` if the payload as a whole is of no use. */
export function decodePayload(
  bytes: Buffer,
  payload: Payload,
  sink: BatchSink,
  defaults: ImportSettings,
  knownSeries?: KnownSeries,
): BulkItem[] | undefined {
  const { kind, service, time = sink.defaultTime, include = defaults.include, exclude = defaults.exclude } = payload;
  if (payload.zone !== undefined) checkZone(payload.zone);
  // Elasticsearch takes a time with no zone to be UTC, so its senders do.
  const zone = payload.zone ?? (kind === 'bulk' ? 'UTC' : defaults.tz);
  const feed = new Feed(sink, kind, Object.assign({}, defaults, { service, zone, time, include, exclude, scalings }));
  if (isOtlpKind(kind)) return void decodeOtlp(otlpRequest(bytes, kind, payload.protobuf), feed);
  if (kind === 'prometheus') return void decodeRemoteWrite(bytes, feed, knownSeries ?? new KnownSeries());
  if (kind === 'zipkin') return void decodeZipkin(zipkinSpans(bytes, payload.protobuf === true), feed);
  const snapshots = new Snapshots();
  const documents = new DocumentDecoder(feed, snapshots);
  if (kind === 'loki') {
    documents.add({ streams: lokiStreams(bytes, payload.protobuf === true) });
    return void documents.end();
  }
  const text = checkedText(bytes);
  if (kind === 'bulk')
    return decodeBulk(linesOf(text), payload.index ?? feed.fallbackService, { feed, sink, documents });
  if (text.trim() === '') throw new InputError('it is empty');
  if (kind === 'events') decodeEvents(text, feed, documents);
  else if (kind === 'snapshot') snapshots.add(objectOf(parseJson(text)), feed);
  else if (kind === 'changes')
    for (const record of recordsOf(withoutForm(text), feed)) sink.ignored = decodeChange(record, payload.event, feed);
  // Apple's reports are JSON too, but not a list of crashes.
  else if (!startsAsJson(text) || text.includes('"bug_type"')) decodeCrashText(text, payload, feed);
  else for (const record of recordsOf(text, feed)) decodeCrashRecord(record, payload, feed);
  return undefined;
}
