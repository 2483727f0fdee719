/** Answers, in the form that each kind of sender expects. */
import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import protobuf from 'protobufjs';
import { countRejected, describeRejected, isOtlpKind, type Outcome, type Payload, type PushKind } from '../payload.js';
import type { Refusal } from '../refusal.js';
import { isProtobuf } from './formats.js';

const PROTOBUF = 'application/x-protobuf';
const REJECTED_FIELDS = { traces: 'rejectedSpans', metrics: 'rejectedDataPoints', logs: 'rejectedLogRecords' };
/** gRPC's codes by HTTP's. Being over a rate is UNAVAILABLE, which is the code that every exporter retries. */
const RPC_CODES: Record<number, number> = { 401: 16, 403: 7, 404: 12, 413: 8, 415: 12, 429: 14, 503: 14 };
const INVALID_ARGUMENT = 3;
/** What each store's own server answers. */
const PUSH_STATUS: Record<PushKind, number> = { prometheus: 204, loki: 204, zipkin: 202 };

/** Elasticsearch's own clients refuse a server that lacks the header. */
export const ELASTIC_HEADERS = { 'x-elastic-product': 'Elasticsearch' };

export function sendJson(response: ServerResponse, status: number, body: unknown, headers?: OutgoingHttpHeaders): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}

/** Both `Status` and `PartialSuccess` are a number in field 1 and a text in field 2. */
function numberAndText(number: number, text: string): Uint8Array {
  return protobuf.Writer.create().uint32(8).int64(number).uint32(18).string(text).finish();
}

export function rpcCodeOf({ status }: Refusal): number {
  return RPC_CODES[status] ?? INVALID_ARGUMENT;
}

export function otlpAnswer(outcome: Outcome): Uint8Array {
  const count = countRejected(outcome);
  const writer = protobuf.Writer.create();
  return (count > 0 ? writer.uint32(10).bytes(numberAndText(count, describeRejected(outcome))) : writer).finish();
}

export function sendRefusal(response: ServerResponse, refusal: Refusal, kind?: string): void {
  // Prometheus drops what is answered with 429, unless it is told otherwise.
  const status = kind === 'prometheus' && refusal.isRetryable ? 503 : refusal.status;
  const [code, { message }] = [rpcCodeOf(refusal), refusal];
  const asProtobuf = kind !== undefined && isOtlpKind(kind) && isProtobuf(kind, response.req.headers);
  if (refusal.isRetryable) response.setHeader('retry-after', refusal.retryAfterSeconds);
  if (status === 401) response.setHeader('www-authenticate', 'Bearer');
  if (asProtobuf) response.writeHead(status, { 'content-type': PROTOBUF }).end(numberAndText(code, message));
  else sendJson(response, status, { code, message });
}

function bulkAnswer({ stored, items }: Outcome): object {
  const all = items ?? Array.from({ length: stored }, () => ({ action: 'index', index: undefined, error: undefined }));
  return {
    took: 0,
    errors: all.some(({ error }) => error),
    items: all.map(({ action, index, error }) => ({
      [action]: error
        ? { _index: index, status: 400, error: { type: 'illegal_argument_exception', reason: error } }
        : { _index: index, status: 201, result: 'created' },
    })),
  };
}

export function sendOutcome(response: ServerResponse, { kind, protobuf: asProtobuf }: Payload, outcome: Outcome): void {
  const count = countRejected(outcome);
  const reasons = describeRejected(outcome);
  if (kind === 'bulk') sendJson(response, 200, bulkAnswer(outcome), ELASTIC_HEADERS);
  else if (kind in PUSH_STATUS && count === 0) response.writeHead(PUSH_STATUS[kind as PushKind]).end();
  else if (!isOtlpKind(kind)) {
    const { stored, repeated, ignored } = outcome;
    // The push protocols have no way to tell of a part that was left out, but to fail. They do not retry a 400.
    const status = count > 0 && (stored === 0 || kind in PUSH_STATUS) ? 400 : 200;
    sendJson(response, status, { stored, rejected: count, message: count > 0 ? reasons : ignored, repeated });
  } else if (asProtobuf) {
    response.writeHead(200, { 'content-type': PROTOBUF }).end(otlpAnswer(outcome));
  } else {
    const partialSuccess = count > 0 ? { [REJECTED_FIELDS[kind]]: String(count), errorMessage: reasons } : undefined;
    sendJson(response, 200, { partialSuccess });
  }
}
