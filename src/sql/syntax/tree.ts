/** A query as it was written. Nothing in it has been checked against the tables. */

import type { Value } from '../../engine/columns/vector.js';
import type { Span } from '../errors.js';
import type { Type } from '../values.js';

export interface Name extends Span {
  text: string;
}

/** Operators are calls too. `case` takes conditions and results in turn, and last what to give otherwise. */
export interface CallNode extends Span {
  kind: 'call';
  name: string;
  args: Node[];
  distinct?: boolean;
  filter?: Node;
}

export type Node =
  | CallNode
  | (Span &
      (
        | { kind: 'literal'; type: Type; value: Value }
        | { kind: 'name'; table?: Name; column: Name }
        | { kind: 'star'; table?: Name }
        | { kind: 'cast'; operand: Node; type: Type; lenient: boolean }
        /** With `sought`, it is `sought IN (query)`. */
        | { kind: 'subquery'; query: Query; sought?: Node }
      ));

export type Relation =
  | { kind: 'table'; name: Name; alias?: Name }
  | { kind: 'subquery'; query: Query; alias?: Name }
  | { kind: 'join'; type: 'inner' | 'left' | 'right'; left: Relation; right: Relation; on?: Node; using: Name[] };

export interface Select {
  kind: 'select';
  distinct: boolean;
  items: { node: Node; alias?: Name }[];
  from?: Relation;
  where?: Node;
  groupBy: Node[] | 'all';
  having?: Node;
}

export interface Union extends Span {
  kind: 'union';
  all: boolean;
  left: Body;
  right: Body;
}

export type Body = Select | Union | Query;

export interface Ordering {
  /** A star stands for `ORDER BY ALL`. */
  node: Node;
  descending: boolean;
  nullsFirst: boolean;
}

export interface Query {
  kind: 'query';
  with: { name: Name; query: Query }[];
  body: Body;
  orderBy: Ordering[];
  limit?: Node;
  offset?: Node;
}

/** What is asked for: a query's rows, its plan, its plan as measured or its columns, or else the list of tables. */
export type Statement = { asks: 'rows' | 'plan' | 'measures' | 'columns'; query: Query } | { asks: 'tables' };

export const SELECT_ALL: Select = {
  kind: 'select',
  distinct: false,
  items: [{ node: { kind: 'star', from: 0, to: 0 } }],
  groupBy: [],
};
