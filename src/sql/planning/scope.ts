/** Finds the column that a name means. */
import { formatList } from '../../common/format.js';
import { QueryError, suggest } from '../errors.js';
import type { Column } from '../expression.js';
import type { Name } from '../syntax/tree.js';

export interface ScopeEntry {
  /** The table's alias, or else its name. */
  table: string;
  column: Column;
  /** The other side's copy of a USING column, which only its table's name reaches. */
  shadowed?: boolean;
  /** The files lack it. `*` leaves it out, and anything else of its name comes first. */
  absent?: boolean;
}

/** The columns that a FROM clause offers. */
export type Scope = ScopeEntry[];

/** Letter case never matters in a name, quoted or not. */
export function isNamed(name: string, { text }: Name): boolean {
  return name.toLowerCase() === text.toLowerCase();
}

/** One table's entries, or all that a bare name can reach. */
export function entriesOf(scope: Scope, table?: Name): Scope {
  if (!table) return scope.filter(({ shadowed }) => !shadowed);
  const entries = scope.filter((entry) => isNamed(entry.table, table));
  if (entries.length > 0) return entries;
  const tables = [...new Set(scope.map((entry) => entry.table))].filter(Boolean);
  const advice = suggest(table.text, tables) || (tables.length > 0 ? ` It has ${formatList(tables, 10)}.` : '');
  throw new QueryError(`This FROM has no table called "${table.text}".${advice}`, table);
}

export function findColumn(scope: Scope, name: Name, table?: Name): ScopeEntry | undefined {
  const named = entriesOf(scope, table).filter(({ column }) => isNamed(column.name, name));
  const found = named.filter(({ absent }) => !absent);
  if (found.length <= 1) return found[0] ?? named[0];
  const choices = new Set(found.map((entry) => `${entry.table}.${entry.column.name}`));
  const advice = choices.size > 1 ? `Write ${[...choices].join(' or ')}.` : 'Give each a name of its own with AS.';
  throw new QueryError(`More than one column is called "${name.text}". ${advice}`, name);
}

export function unknownColumn(scope: Scope, name: Name, table?: Name, aliases: string[] = []): QueryError {
  const entries = entriesOf(scope, table);
  const namesOf = (some: Scope): string[] => [...new Set([...some.map(({ column }) => column.name), ...aliases])];
  const names = namesOf(entries.filter(({ absent }) => !absent));
  const isQuoted = name.to - name.from > name.text.length;
  const advice =
    suggest(name.text, namesOf(entries)) ||
    (isQuoted ? ' Text goes in single quotes.' : names.length > 0 ? ` The columns are ${formatList(names, 25)}.` : '');
  return new QueryError(`There is no column called "${name.text}".${advice}`, name);
}
