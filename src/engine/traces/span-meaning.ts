/** Reads what a span says of itself from OpenTelemetry's conventions, current and older. */
import { interned } from '../../common/interned.js';
import { remembering } from '../../common/remembering.js';
import { type Attributes, parseAttributes, textUnder } from '../attributes.js';
import { addressIn, type Peer, peerIn } from '../peers.js';
import { isResourceKey, type Resource, resourceOf } from '../resource.js';
import { isFailedGrpcStatus, isFailedHttpStatus } from '../status.js';

export type SpanKind = 'server' | 'client' | 'producer' | 'consumer' | 'internal' | 'unknown';

/**
 * `pool`: a wait for one of the caller's own connections, though it names the database.
 * `untimed`: a part of a call that is timed anyway, or a wait for work, so its length says nothing.
 * `logged`: no span at all, but a line of an access log.
 */
export type SpanRole = 'work' | 'pool' | 'untimed' | 'logged';

export interface SpanMeaning {
  resource: Resource;
  peer: Peer | null;
  address: string | null;
  statement: string | null;
  destination: string | null;
  route: string | null;
  /** It polls for messages. */
  isReceive: boolean;
  /** The fields above that tell two operations of one name apart, as one text. */
  target: string;
  /** Whether its status is a failure, or null if it gives none and its error flag decides. */
  failed: boolean | null;
  error: { type: string | null; message: string; stackTrace: string | null } | null;
  /** `TRACE:SPAN` of each span that it links to. */
  links: string[];
  /** The attributes that say whose request it was, such as a region. */
  cohorts: [name: string, value: string][];
}

/** In the order of OTLP's numbering, from 1. */
const KINDS: SpanKind[] = ['internal', 'server', 'client', 'producer', 'consumer'];
const POOL_WAIT = /pool.*(?:connect|acquire|wait|checkout|get)|(?:get|acquire|checkout|borrow).?connection/i;
const UNTIMED = /^(?:(?:tcp|tls|ipc)\.connect|dns\.\w+|bz?[lr]?(?:pop\w*|move|mpop)|xread(?:group)?)\b/i;
const OF_THE_PROTOCOL =
  /^(?:url|net|network|http|client|server|user_agent|exception|otel|error|rpc|grpc|thread|code|process|messaging|db|span|telemetry|peer|links|sampler|internal|component|service|feature_flag)\b/;
const LITERAL = /'(?:[^']|'')*(?:'|$)|(?<=[:=] ?)"[^"]*"|(?<![\w$.])\d[\w.-]*/g;
/** Starts the name of a cohort that is a feature flag's variant. */
export const FLAG = 'the flag ';
const LONGEST_STATEMENT = 160;
const LONGEST_VALUE = 60;

const kindSpelled = remembering(
  (spelled): SpanKind =>
    KINDS.find((kind) => spelled.toLowerCase().endsWith(kind)) ?? KINDS[Number(spelled) - 1] ?? 'unknown',
);

export function spanKindOf(spelled: string | null): SpanKind {
  return spelled === null ? 'unknown' : kindSpelled(spelled);
}

export function roleOf(operation: string, { isReceive }: SpanMeaning): SpanRole {
  return isReceive || UNTIMED.test(operation) ? 'untimed' : POOL_WAIT.test(operation) ? 'pool' : 'work';
}

const maskedQuery = remembering((query) =>
  query
    .replace(LITERAL, '?')
    .replace(/\?(?:\s*,\s*\?)+/g, '?')
    .replace(/\s+/g, ' ')
    .trim()
    .slice(0, LONGEST_STATEMENT),
);

function statementIn(attributes: Attributes, peer: Peer | null): string | null {
  const query = textUnder(attributes, 'db.query.text', 'db.statement', 'db.query.summary');
  if (query === null) return null;
  // A cache's keys are values, and are not quoted.
  return peer?.kind === 'cache' ? query.split(' ', 1)[0] : maskedQuery(query);
}

function outcomeIn(attributes: Attributes): Pick<SpanMeaning, 'failed' | 'error'> {
  const http = Number(textUnder(attributes, 'http.response.status_code', 'http.status_code') ?? Number.NaN);
  const grpc = Number(textUnder(attributes, 'rpc.grpc.status_code') ?? Number.NaN);
  // A span may fail after a good status was sent, so only a bad one overrules the flag.
  const failed = grpc > 0 ? isFailedGrpcStatus(grpc) : http >= 400 ? isFailedHttpStatus(http) : null;
  const type = textUnder(attributes, 'exception.type');
  const message =
    textUnder(attributes, 'exception.message', 'otel.status_description', 'error.message') ??
    (http >= 400 ? `HTTP ${http}` : textUnder(attributes, 'error.type'));
  const stackTrace = textUnder(attributes, 'exception.stacktrace');
  return { failed, error: type === null && message === null ? null : { type, message: message ?? '', stackTrace } };
}

function cohortsIn(attributes: Attributes, { version }: Resource): SpanMeaning['cohorts'] {
  const cohorts: SpanMeaning['cohorts'] = version === null ? [] : [['version', version]];
  const flag = textUnder(attributes, 'feature_flag.key');
  const variant = textUnder(
    attributes,
    'feature_flag.result.variant',
    'feature_flag.result.value',
    'feature_flag.variant',
  );
  if (flag !== null && variant !== null) cohorts.push([`${FLAG}${flag}`, variant]);
  for (const name in attributes) {
    const value = attributes[name];
    if (typeof value === 'object' || OF_THE_PROTOCOL.test(name) || isResourceKey(name)) continue;
    cohorts.push([name, String(value).slice(0, LONGEST_VALUE)]);
  }
  return cohorts;
}

function meaningOf(attributes: Attributes): SpanMeaning {
  const resource = resourceOf(attributes);
  const peer = peerIn(attributes);
  const address = addressIn(attributes);
  const statement = statementIn(attributes, peer);
  const destination = textUnder(attributes, 'messaging.destination.name', 'messaging.destination');
  const route = textUnder(attributes, 'http.route');
  const { failed, error } = outcomeIn(attributes);
  return {
    resource,
    peer,
    address,
    statement,
    destination,
    route,
    isReceive: textUnder(attributes, 'messaging.operation.type', 'messaging.operation') === 'receive',
    target: interned(`${peer?.name}\n${address}\n${statement}\n${destination}\n${route}`),
    failed,
    error,
    links: textUnder(attributes, 'links')?.split(' ') ?? [],
    cohorts: cohortsIn(attributes, resource),
  };
}

export const NO_MEANING = meaningOf({});

export const meaningIn = remembering((text) => meaningOf(parseAttributes(text)));
