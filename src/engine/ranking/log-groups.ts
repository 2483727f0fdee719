import { poolSeries, type Series } from '../series.js';
import type { LogKind, Service, State } from '../state.js';
import { templateGroup, templateText } from '../templates/miner.js';

/** Kinds of line that the miner first kept apart and has since found to be one. The oldest speaks for them. */
export interface LogGroup {
  first: LogKind;
  lines: Series;
}

const LONGEST_QUOTE = 140;

export function groupKey({ miner }: State, { template, isError, exception }: LogKind): string | number {
  return exception?.fingerprint ?? 2 * templateGroup(miner, template) + (isError ? 1 : 0);
}

export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function logGroupsOf(state: State, service: Service): LogGroup[] {
  return [...groupBy(service.logKinds.values(), (kind) => groupKey(state, kind)).values()].map((kinds) => ({
    first: kinds[0],
    lines: poolSeries(kinds.map(({ lines }) => lines)),
  }));
}

/** A kind of line as a sentence can name it: an exception by its type, anything else by its template. */
export function nameOfLog({ miner }: State, { template, exception }: LogKind): string {
  if (exception) return exception.type;
  // A line's header is mostly values, such as its time and ids, which tell a reader nothing.
  const text = templateText(miner, template)
    .split('\n')[0]
    .replace(/^(?:\W|<\*>)*(?=[\w[])/, '');
  return `"${text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE - 1)}…` : text}"`;
}
