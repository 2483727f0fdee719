/** Answers, in the form that each kind of sender expects. */
import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import protobuf from 'protobufjs';
import { countRejected, describeRejected, isOtlpKind, type Outcome, type Payload } from '../payload.js';
import type { Refusal } from '../refusal.js';

const PROTOBUF = 'application/x-protobuf';
const REJECTED_FIELDS = { traces: 'rejectedSpans', metrics: 'rejectedDataPoints', logs: 'rejectedLogRecords' };
/** The codes of google.rpc.Status. */
const RPC_CODES: Record<number, number> = { 401: 16, 403: 7, 413: 8, 429: 8, 503: 14 };
const INVALID_ARGUMENT = 3;

/** Elasticsearch's own clients refuse a server that lacks the header. */
export const ELASTIC_HEADERS = { 'x-elastic-product': 'Elasticsearch' };

export function sendJson(response: ServerResponse, status: number, body: unknown, headers?: OutgoingHttpHeaders): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}

/** Both `Status` and `PartialSuccess` are a number in field 1 and a text in field 2. */
function numberAndText(number: number, text: string): Uint8Array {
  return protobuf.Writer.create().uint32(8).int64(number).uint32(18).string(text).finish();
}

export function sendRefusal(response: ServerResponse, refusal: Refusal, asProtobuf: boolean): void {
  const { status, message } = refusal;
  const code = RPC_CODES[status] ?? INVALID_ARGUMENT;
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
  else if (!isOtlpKind(kind)) {
    const { stored, repeated } = outcome;
    const message = count > 0 ? reasons : undefined;
    sendJson(response, stored === 0 && count > 0 ? 400 : 200, { stored, rejected: count, message, repeated });
  } else if (asProtobuf) {
    const partial = count > 0 ? protobuf.Writer.create().uint32(10).bytes(numberAndText(count, reasons)).finish() : '';
    response.writeHead(200, { 'content-type': PROTOBUF }).end(partial);
  } else {
    const partialSuccess = count > 0 ? { [REJECTED_FIELDS[kind]]: String(count), errorMessage: reasons } : undefined;
    sendJson(response, 200, { partialSuccess });
  }
}
