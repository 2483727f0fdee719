/** Takes log lines in, as counts of their templates. */

import { ownCopy } from '../../common/own-copy.js';
import { remembering } from '../../common/remembering.js';
import { exceptionIn } from '../../exceptions/find.js';
import { mineTemplate } from '../../templates/miner.js';
import { clockIn, serviceNamed, sourceOf } from '../fleet.js';
import { createSeries, observe, observeInTrace } from '../series/series.js';
import type { LogKind, Service, State } from '../state.js';
import type { Batch } from '../tables.js';
import { idKey, openTrace } from '../traces/open-traces.js';
import { isErrorLine } from './error-line.js';

const LONGEST_EXAMPLE = 500;
/** Past this many kinds of line in a service, further exceptions are grouped by template like any other line. */
const MAX_KINDS = 5000;

/** A table has a handful of levels, so each is judged once. */
const isErrorLevel = remembering((level) => isErrorLine('', level));

function kindOf(state: State, service: Service, message: string, level: string | null): LogKind {
  const template = mineTemplate(state.miner, message);
  const atErrorLevel = level !== null && isErrorLevel(level);
  // Two failures can share their opening words, so an exception is known by its fingerprint instead.
  const thrown = exceptionIn(message);
  const roomy = thrown !== null && (service.logKinds.size < MAX_KINDS || service.logKinds.has(thrown.fingerprint));
  const key = roomy ? thrown.fingerprint : 2 * template + (atErrorLevel ? 1 : 0);
  const known = service.logKinds.get(key);
  if (known) return known;
  const kind: LogKind = {
    id: state.logKinds.length,
    service: service.id,
    template,
    isError: roomy || isErrorLine(message, level),
    exception: roomy ? { fingerprint: thrown.fingerprint, type: ownCopy(thrown.type) } : null,
    example: ownCopy(message.slice(0, LONGEST_EXAMPLE)),
    lines: createSeries(),
  };
  service.logKinds.set(key, kind);
  state.logKinds.push(kind);
  return kind;
}

export function takeLog(state: State, batch: Batch<'logs'>, row: number, arrival: number): void {
  const service = serviceNamed(state, batch.service[row]);
  const time = batch.time[row];
  if (!clockIn(state, sourceOf(state, service, batch.instance?.[row] ?? null), 'logs', time, arrival)) return;
  const kind = kindOf(state, service, batch.message[row], batch.level?.[row] ?? null);
  const traceId = batch.trace_id?.[row] ?? null;
  const spanId = batch.span_id?.[row];
  observe(service.lines, time, kind.isError ? 1 : 0);
  observeInTrace(kind.lines, time, 1, traceId);
  if (traceId && spanId) openTrace(state, traceId, time, arrival).logs.push(idKey(spanId), kind.id);
}
