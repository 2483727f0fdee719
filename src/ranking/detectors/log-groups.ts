/** A service's kinds of log line, and what to call each. */
import { groupBy } from '../../common/group-by.js';
import { poolSeries, type Series } from '../../engine/series/series.js';
import type { LogKind, Service, State } from '../../engine/state.js';
import { templateGroup, templateText } from '../../templates/miner.js';
import { withoutBackticks } from '../wording.js';

/** Kinds of line that the miner first kept apart and has since found to be one. The oldest speaks for them. */
export interface LogGroup {
  /** The same in every service. */
  key: string | number;
  first: LogKind;
  lines: Series;
}

/** A time, a level, a logger's name and ids in brackets, which tell a reader nothing. */
const HEADER =
  /^(?:<\*>|\[[^[\]]*<\*>[^[\]]*\]|[^\w[]|(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b|[a-z]\w*\.\w+\.\S+ )*(?=[\w[])/;
const IDS = /\b(?:trace|span|request)[_-]?id[:=] ?<\*> ?/gi;
const LONGEST_READ = 500;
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

/** What a kind of line says, with an ellipsis for each value that varies. */
export function gistOfLog({ miner }: State, { template }: LogKind): string {
  const [line] = templateText(miner, template).slice(0, LONGEST_READ).split('\n');
  return line.replace(IDS, '').replace(HEADER, '').replaceAll('<*>', '…');
}

/** A kind of line as a sentence can name it: an exception by its type, anything else by what it says. */
export function nameOfLog(state: State, kind: LogKind): string {
  const type = (kind.exception ?? kind.uncaught)?.type;
  if (type) return type;
  const text = withoutBackticks(gistOfLog(state, kind));
  return `"${text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE - 1)}…` : text}"`;
}
