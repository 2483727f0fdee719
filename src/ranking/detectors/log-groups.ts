/** A service's kinds of log line, and what to call each. */
import { groupBy } from '../../common/group-by.js';
import { poolSeries, type Series } from '../../engine/series/series.js';
import type { LogKind, Service, State } from '../../engine/state.js';
import { templateGroup, templateText } from '../../templates/miner.js';

/** Kinds of line that the miner first kept apart and has since found to be one. The oldest speaks for them. */
export interface LogGroup {
  /** The same in every service. */
  key: string | number;
  first: LogKind;
  lines: Series;
}

const HEADER = /^(?:<\*>|[^\w[]|(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b)*(?=[\w[])/;
const IDS = /\b(?:trace|span|request)[_-]?id[:=] ?<\*> ?/gi;
const LONGEST_QUOTE = 80;

export function groupKey({ miner }: State, { template, isError, exception }: LogKind): string | number {
  return exception?.fingerprint ?? 2 * templateGroup(miner, template) + (isError ? 1 : 0);
}

export function logGroupsOf(state: State, service: Service): LogGroup[] {
  return [...groupBy(service.logKinds.values(), (kind) => groupKey(state, kind))].map(([key, kinds]) => ({
    key,
    first: kinds[0],
    lines: poolSeries(kinds.map(({ lines }) => lines)),
  }));
}

/** A kind of line as a sentence can name it: an exception by its type, anything else by its template. */
export function nameOfLog({ miner }: State, { template, exception, uncaught }: LogKind): string {
  const type = (exception ?? uncaught)?.type;
  if (type) return type;
  // A line's header is mostly values, such as its time and ids, which tell a reader nothing.
  const text = templateText(miner, template).split('\n')[0].replace(HEADER, '').replace(IDS, '');
  return `"${text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE - 1)}…` : text}"`;
}
