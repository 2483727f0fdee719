/** Takes log lines in, as counts of their templates. A line of an access log is also a request. */

import { ownCopy } from '../../common/own-copy.js';
import { remembering } from '../../common/remembering.js';
import { exceptionIn } from '../../exceptions/find.js';
import { mineTemplate } from '../../templates/miner.js';
import { NO_RESOURCE, resourceIn } from '../attributes.js';
import { clockIn, instanceOf, noteVersion } from '../fleet.js';
import { logMs, operationOf } from '../operations.js';
import { peerAt } from '../peers.js';
import { createSeries, noteTrace, observe } from '../series/series.js';
import { peerService, serviceOf } from '../services.js';
import type { Instance, LogKind, Service, State } from '../state.js';
import { createRequests } from '../state.js';
import { isFailedHttpStatus } from '../status.js';
import type { Batch } from '../tables.js';
import { idKey, openTrace } from '../traces/open-traces.js';
import { NO_MEANING } from '../traces/span-meaning.js';
import { requestIn } from './access-log.js';
import { isErrorLine } from './error-line.js';
import type { LoggedRequest } from './request.js';
import { thrownOf } from './thrown.js';

const LONGEST_EXAMPLE = 500;
/** Past this many kinds of line in a service, further exceptions are grouped by template like any other line. */
const MAX_KINDS = 5000;

/** A runtime that dies prints this with no level, and often as a line apart from its frames. */
const UNCAUGHT = /^(?:Uncaught |Exception in thread "[^"]*" )?([\w.$]*(?:Error|Exception)|panic|fatal error): (.*)/;
const FATAL = /fatal|crit|panic|emerg|uncaught|unhandled|^60 /i;
const LAST_WORDS = /fatal error|out ?of ?memory/i;
const WARNING_LEVEL = /^\s*(?:w|warn.*|40)\s*$/i;
const TELLS_OF_TROUBLE =
  /\b(?:warn(?:ing)?|fail(?:ed|ure)?|error|exception|invalid|cannot|unable|refused|denied|timed out)\b/i;
/** Scanners ask for any number of paths, which must not crowd out a service's own operations. */
const MAX_LOGGED_ROUTES = 100;

/** A table has a handful of levels, so each is judged once. */
const isErrorLevel = remembering((level) => isErrorLine('', level));

/** A runtime that dies may print pages of its own statistics before it says why. */
function exampleOf(message: string): string {
  const at = message.length > LONGEST_EXAMPLE ? message.search(LAST_WORDS) : -1;
  if (at < LONGEST_EXAMPLE / 2) return message.slice(0, LONGEST_EXAMPLE);
  const from = Math.max(message.lastIndexOf('\n', at) + 1, at - LONGEST_EXAMPLE / 4);
  return message.slice(from, from + LONGEST_EXAMPLE);
}

function kindOf(state: State, service: Service, message: string, level: string | null): LogKind {
  const template = mineTemplate(state.miner, message);
  const atErrorLevel = level !== null && isErrorLevel(level);
  // Two failures can share their opening words, so an exception is known by its fingerprint instead.
  const thrown = exceptionIn(message);
  const roomy = thrown !== null && (service.logKinds.size < MAX_KINDS || service.logKinds.has(thrown.fingerprint));
  const key = roomy ? thrown.fingerprint : 2 * template + (atErrorLevel ? 1 : 0);
  const known = service.logKinds.get(key);
  if (known) return known;
  const uncaught = level === null || atErrorLevel ? UNCAUGHT.exec(message) : null;
  const kind: LogKind = {
    id: state.logKinds.length,
    service: service.id,
    template,
    isError: roomy || uncaught !== null || isErrorLine(message, level),
    exception: roomy ? { fingerprint: thrown.fingerprint, ...thrownOf(thrown.type, thrown.message, message) } : null,
    uncaught: uncaught && thrownOf(uncaught[1], uncaught[2], null),
    isFatal: level === null || uncaught !== null || FATAL.test(`${level} ${message.slice(0, 100)}`),
    isWarning:
      WARNING_LEVEL.test(level ?? '') || (!/^debug|^trace/i.test(level ?? '') && TELLS_OF_TROUBLE.test(message)),
    example: ownCopy(exampleOf(message)),
    lines: createSeries(),
  };
  kind.lines.detailed = kind.isError;
  service.logKinds.set(key, kind);
  state.logKinds.push(kind);
  return kind;
}

function takeRequest(state: State, instance: Instance, request: LoggedRequest, time: number): void {
  const service = state.services[instance.service];
  const counted = [service.logged];
  if (service.operations.size < MAX_LOGGED_ROUTES && request.status !== 404) {
    const route = `${request.method} ${request.path}`;
    counted.push(operationOf(state, service, route, 'server', 'logged', NO_MEANING).requests);
  }
  const upstream = request.upstream === null ? null : peerAt(request.upstream);
  const callee = upstream ? peerService(state, upstream, service).id : service.id;
  if (callee !== service.id) {
    const proxied = instance.proxied.get(callee) ?? createRequests();
    instance.proxied.set(callee, proxied);
    counted.push(proxied);
  }
  for (const { duration, failures } of counted) {
    observe(failures, time, Number(isFailedHttpStatus(request.status)));
    if (request.durationMs !== null) observe(duration, time, logMs(request.durationMs));
  }
}

export function takeLog(state: State, batch: Batch<'logs'>, row: number, arrival: number): void {
  const attributes = batch.attributes?.[row] ?? null;
  const resource = attributes ? resourceIn(attributes) : NO_RESOURCE;
  const service = serviceOf(state, batch.service[row], 'logs', resource);
  const instance = instanceOf(state, service, batch.instance?.[row] ?? null, resource);
  const time = clockIn(state, instance, 'logs', batch.time[row], arrival);
  if (Number.isNaN(time)) return;
  noteVersion(state, instance, batch.version?.[row] ?? resource.version, time);
  const request = requestIn(batch.message[row], attributes);
  if (request) takeRequest(state, instance, request, time);
  const kind = kindOf(state, service, batch.message[row], batch.level?.[row] ?? null);
  const traceId = batch.trace_id?.[row] ?? null;
  const spanId = batch.span_id?.[row];
  observe(service.lines, time, kind.isError ? 1 : 0);
  observe(kind.lines, time, 1);
  noteTrace(kind.lines, time, 1, traceId);
  if (traceId && spanId) openTrace(state, traceId, time, arrival).logs.push(idKey(spanId), kind.id);
}
