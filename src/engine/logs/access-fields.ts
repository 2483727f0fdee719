/** Access logs whose parts are named: JSON fields, or `key=value` pairs. */
import { remembering } from '../../common/remembering.js';
import {
  durationOf,
  ingressUpstreamOf,
  internalAuthority,
  type LoggedRequest,
  METHODS,
  pathOf,
  upstreamOf,
} from './request.js';

/** Values by their path in lower case, with only its letters: `res.statusCode` is `resstatuscode`. */
type Fields = Map<string, string>;

const words = (list: string): string[] => list.split(/\s+/);

const METHOD_NAMES = words(`method requestmethod httpmethod httprequestmethod reqmethod httprequestrequestmethod
  csmethod clientrequestmethod verb`);
const PATH_NAMES = words(`httproute path requestpath urlpath uri requesturi url requrl requesturl httptarget httpurl
  httppath httpurldetailspath httprequestrequesturl urloriginal urlfull csuristem clientrequesturi route`);
const STATUS_NAMES = words(`statuscode responsecode httpresponsestatuscode httpstatuscode httpstatus resstatuscode
  responsestatuscode responsestatus resstatus downstreamstatus elbstatuscode httprequeststatus edgeresponsestatus scstatus
  status response code`);
const UPSTREAM_NAMES = words(`upstreamcluster upstreamname upstreamservice backendname backend targetgrouparn
  resourcelabelsbackendservicename proxyhost upstream upstreamhost upstreamaddr`);
/** Each name with the milliseconds in its unit, for a value that gives none. */
const DURATION_NAMES = Object.entries({
  'durationms latencyms elapsedms responsetimems requesttimems elapsedmilliseconds timems tookms latencyhuman': 1,
  'durationus durationmicros': 1e-3,
  'durationns eventduration': 1e-6,
  'requesttime durationseconds durations httprequestlatency targetprocessingtime rt': 1000,
  'responsetime elapsed duration latency took timetaken': 1,
}).flatMap(([list, unitMs]) => words(list).map((name): [string, number] => [name, unitMs]));

const METHOD = new RegExp(`^(?:${METHODS})$`);
const REQUEST_LINE = new RegExp(`^(${METHODS}) (\\S+)`);
const STATUS = /^(?:[1-5]\d\d|0)$/;
/** Shippers put the application's fields inside these. */
const ENVELOPES = new Set(words('jsonpayload properties fields attributes'));
const MAX_DEPTH = 3;

const plain = remembering((key) => key.toLowerCase().replace(/[^a-z]/g, ''));

function gather(record: object, fields: Fields, prefix = '', depth = 0): Fields {
  for (const [key, value] of Object.entries(record)) {
    const name = prefix + plain(key);
    if (typeof value !== 'object') fields.set(name, String(value));
    else if (value !== null && depth < MAX_DEPTH) gather(value, fields, ENVELOPES.has(name) ? '' : name, depth + 1);
  }
  return fields;
}

function first(fields: Fields, names: readonly string[], shape?: RegExp): string | undefined {
  for (const name of names) {
    const value = fields.get(name);
    if (value !== undefined && (!shape || shape.test(value))) return value;
  }
  return undefined;
}

/** A bare `duration` is mostly milliseconds. The programs that differ are known by their other fields. */
function unitOf(name: string, value: string, fields: Fields): number | undefined {
  // IIS counts whole milliseconds, and CloudFront and Azure fractions of a second.
  if (name === 'timetaken') return value.includes('.') ? 1000 : 1;
  if (name !== 'duration') return undefined;
  const [isTraefik, isDatadog] = [fields.has('downstreamstatus'), fields.has('httpurldetailspath')];
  if (isTraefik || isDatadog) return 1e-6;
  const isCaddy = fields.has('requestproto') || fields.get('logger')?.startsWith('http.log.access');
  return isCaddy ? 1000 : undefined;
}

function durationIn(fields: Fields): number | null {
  for (const [name, unitMs] of DURATION_NAMES) {
    const value = fields.get(name);
    if (value !== undefined) return durationOf(value, unitOf(name, value, fields) ?? unitMs);
  }
  // Heroku's router.
  return fields.has('dyno') ? durationOf(fields.get('service')) : null;
}

function upstreamIn(fields: Fields): string | null {
  if (fields.get('upstreamcluster')?.startsWith('inbound|')) return null;
  const traefik = fields.has('downstreamstatus') ? first(fields, ['servicename', 'routername']) : undefined;
  const ingress = fields.get('proxyupstreamname') ?? (traefik?.includes('@kubernetes') ? traefik : undefined);
  if (ingress !== undefined) return ingressUpstreamOf(ingress);
  for (const name of UPSTREAM_NAMES) {
    const upstream = upstreamOf(fields.get(name));
    if (upstream !== null) return upstream;
  }
  return upstreamOf(traefik) ?? internalAuthority(fields.get('authority'));
}

/** `isAnswer` is for a record that is known to end a request, and so needs no method. */
export function requestInFields(record: object, isAnswer = false): LoggedRequest | null {
  const fields = gather(record, new Map());
  const status = first(fields, STATUS_NAMES, STATUS);
  if (status === undefined) return null;
  const line = REQUEST_LINE.exec(first(fields, ['request', 'requestline']) ?? '');
  const method = first(fields, METHOD_NAMES, METHOD) ?? line?.[1];
  const target = first(fields, PATH_NAMES) ?? line?.[2] ?? first(fields, ['request'], /^\//);
  if (method === undefined && !isAnswer) return null;
  return {
    method: method ?? '',
    path: target === undefined ? '' : pathOf(target),
    status: Number(status),
    durationMs: durationIn(fields),
    upstream: upstreamIn(fields),
  };
}
