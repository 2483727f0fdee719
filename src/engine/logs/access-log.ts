/**
 * Reads a log line as a request, so that failures and slowness show where there are no spans or request metrics.
 * Lines are taken as written, or as stored, when their time has been cut out.
 */
import { requestInFields } from './access-fields.js';
import {
  durationOf,
  ingressUpstreamOf,
  internalAuthority,
  type LoggedRequest,
  METHODS,
  pathOf,
  upstreamOf,
} from './request.js';

type Outcome = Pick<LoggedRequest, 'status' | 'durationMs' | 'upstream'>;

/** A request is told on one line, and near its start. This also bounds the work of the patterns. */
const MAX_LINE_CHARS = 8192;
const STATUS = '[1-5]\\d\\d';
const TIME = '(?:\\d{1,3}m)?\\d{1,12}(?:\\.\\d{1,12})? ?(?:ns|[uµμ]s|ms|msecs|s)\\b';

/** Nearly every other line fails these, and costs nothing more. */
const MAY_BE_REQUEST = new RegExp(`${METHODS}|Completed \\d|Sent \\d`);
const HAS_METHOD_FIELD = new RegExp(`"(?:${METHODS})[" ]`);

const QUOTED_REQUEST = new RegExp(`"(${METHODS}) ([^\\s"]+)(?: HTTP/[\\d.]+)? ?"`);
const ENVOY =
  /^ (\d{1,3}) [A-Z,-]+ (?:\S+ \S+ "[^"]*" |"[^"]*" ){0,2}\d+ \d+ (\d+) [\d-]+ "[^"]*" "[^"]*" "[^"]*" "([^"]*)" "([^"]*)"(?: (\S+))?/;
const HAPROXY = / (\S+?)~? ([^\s/]+)\/\S+ (?:-?\d+\/){4}\+?(\d+) (-1|\d{3}) /;
const AWS_BALANCER = / (-1|[\d.]+) (-1|[\d.]+) (-1|[\d.]+) (\d{3}|-) (?:\d{1,3}|-) \d+ \d+ $/;
/** The common log format, and chi's and OpenStack's words around the status. */
const COMMON = new RegExp(`^ (?:from \\S+ - |status: )?(${STATUS})(?![\\w.])(?: +(?:len: )?(?:\\d+B?|-)(?!\\S))?`);
const INGRESS_NGINX = /^ \d+ (\d+\.\d+) \[([^\]]*)\]/;
const TRAEFIK = /^ \d+ "([^"]*)" "([^"]*)" (\d+ms)/;
const NAMED_TIME = /\b(?:rt|request_time|time|duration)[=:] ?"?([\d.]+(?:[mµu]?s)?)/;
const NAMED_UPSTREAM = /\b(?:upstream(?:_addr|_host|_name)?|ua)[=:] ?"?([^\s"]+)/;
const TIME_WITH_UNIT = new RegExp(`(?<![\\w.])${TIME}`);

/** Frameworks' own lines. A duration may be anywhere in `rest`. */
const REQUEST = `"?(?<method>${METHODS})"? +(?:\\| +)?"?(?<path>(?:https?:/)?/[^\\s"]*)"?`;
const FRAMEWORK_LINES = [
  // morgan, Koa, Next.js, Serilog and ASP.NET Core.
  `(?<!\\S)${REQUEST}(?: (?:-|->|=>|responded|completed|status:?|\\w+/[\\w+.-]+)){0,4}(?: \\d+ -)?? \\(?(?:status=)?(?<status>${STATUS})(?![\\w.]| ?ms)(?<rest>.*)`,
  // Gin and Fiber.
  `(?<!\\d)(?<status>${STATUS}) \\|(?<rest>[^|]{1,30})\\|[^|]{1,60}\\| *${REQUEST}`,
  // Tornado.
  `(?<!\\S)(?<status>${STATUS}) ${REQUEST}(?<rest> \\(.*)`,
  // uWSGI.
  `${REQUEST} => generated \\d+ bytes in(?<rest> \\d+ msecs) \\(HTTP/[\\d.]+ (?<status>${STATUS})`,
  // Rails and Phoenix.
  `(?:^|[\\]:] )(?:Completed|Sent) (?<status>${STATUS}) (?:[A-Z][A-Za-z ]{1,40} )?in(?<rest> ${TIME})`,
].map((source) => new RegExp(source));
const PAIR = /(?<!\S)([\w.]{1,40})=(?:"([^"]*)"|(\S*))/g;

/** What operators add after the common format has no standard, so the usual additions are tried in turn. */
function commonOutcome(status: number, tail: string): Outcome {
  const added = tail.replace(/^ "(?:[^"\\]|\\.)*" "(?:[^"\\]|\\.)*"/, '');
  const ingress = INGRESS_NGINX.exec(added);
  if (ingress) return { status, durationMs: durationOf(ingress[1], 1000), upstream: ingressUpstreamOf(ingress[2]) };
  const traefik = TRAEFIK.exec(added);
  if (traefik) {
    const router = traefik[1].includes('@kubernetes') ? null : upstreamOf(traefik[1]);
    return { status, durationMs: durationOf(traefik[3]), upstream: upstreamOf(traefik[2]) ?? router };
  }
  // nginx and Rack write seconds with a fraction, and Apache's `%D` whole microseconds.
  const time =
    NAMED_TIME.exec(added)?.[1] ?? TIME_WITH_UNIT.exec(added)?.[0] ?? / "?(\d+\.\d+)"?(?!\S)/.exec(added)?.[1];
  return {
    status,
    durationMs: time === undefined ? durationOf(/^ (\d+)$/.exec(added)?.[1], 1e-3) : durationOf(time, 1000),
    upstream: upstreamOf(NAMED_UPSTREAM.exec(added)?.[1]),
  };
}

function outcomeAround(before: string, after: string): Outcome | null {
  const envoy = ENVOY.exec(after);
  if (envoy) {
    const [, status, ms, authority, host, cluster] = envoy;
    const upstream = cluster?.includes('|')
      ? upstreamOf(cluster)
      : (upstreamOf(cluster) ?? upstreamOf(host) ?? internalAuthority(authority));
    return { status: Number(status), durationMs: Number(ms), upstream };
  }
  const common = COMMON.exec(after);
  if (common) return commonOutcome(Number(common[1]), after.slice(common[0].length));
  const aws = AWS_BALANCER.exec(before);
  if (aws) {
    // Each of the three times is -1 if the request never got that far.
    const seconds = aws.slice(1, 4).map(Number);
    return {
      status: Number(aws[4]) || 0,
      durationMs: seconds.includes(-1) ? null : durationOf(seconds[0] + seconds[1] + seconds[2], 1000),
      upstream: upstreamOf(/ (arn:\S+:targetgroup\/\S+)/.exec(after)?.[1]),
    };
  }
  const haproxy = HAPROXY.exec(before);
  if (!haproxy) return null;
  const [, frontend, backend, ms, status] = haproxy;
  const upstream = backend === frontend ? null : upstreamOf(backend);
  return { status: Math.max(0, Number(status)), durationMs: Number(ms), upstream };
}

function requestInJson(text: string, isAnswer = false): LoggedRequest | null {
  let record: unknown;
  try {
    record = JSON.parse(text);
  } catch {
    return null;
  }
  return typeof record === 'object' && record !== null ? requestInFields(record, isAnswer) : null;
}

function pairsIn(line: string): Record<string, string> {
  const fields: Record<string, string> = {};
  for (let pair = PAIR.exec(line); pair; pair = PAIR.exec(line)) fields[pair[1]] = pair[2] ?? pair[3];
  return fields;
}

function requestInText(message: string): LoggedRequest | null {
  if (message[0] === '{') return requestInJson(message);
  const end = message.indexOf('\n');
  const line = message.slice(0, Math.min(MAX_LINE_CHARS, end < 0 ? message.length : end));
  const quoted = QUOTED_REQUEST.exec(line);
  const outcome = quoted && outcomeAround(line.slice(0, quoted.index), line.slice(quoted.index + quoted[0].length));
  if (outcome) return { method: quoted[1], path: pathOf(quoted[2]), ...outcome };
  if (line.includes('method=')) return requestInFields(pairsIn(line));
  for (const pattern of FRAMEWORK_LINES) {
    const parts = pattern.exec(line)?.groups;
    if (!parts) continue;
    return {
      method: parts.method ?? '',
      path: parts.path === undefined ? '' : pathOf(parts.path),
      status: Number(parts.status),
      durationMs: durationOf(TIME_WITH_UNIT.exec(parts.rest)?.[0]),
      upstream: null,
    };
  }
  return null;
}

/** The request that a log row tells of, or null for any other row. `attributes` is the row's JSON. */
export function requestIn(message: string, attributes: string | null): LoggedRequest | null {
  // Fastify gives the method on an earlier line.
  if (attributes !== null && (HAS_METHOD_FIELD.test(attributes) || message === 'request completed')) {
    const request = requestInJson(attributes, message === 'request completed');
    if (request) return request;
  }
  return MAY_BE_REQUEST.test(message) ? requestInText(message) : null;
}
