/** From a parsed query to its plan: tables, joins, subqueries, unions and limits. */
import { formatList } from '../../common/format.js';
import { QueryError, type Span, suggest } from '../errors.js';
import { allOf, type Column, type Expression, isCall, partsOf } from '../expression.js';
import { call, convert, unify } from '../functions/resolve.js';
import type { Plan, Sink } from '../plan.js';
import {
  type Body,
  type Name,
  type Node,
  type Ordering,
  type Query,
  type Relation,
  SELECT_ALL,
  type Union,
} from '../syntax/tree.js';
import { type QueryTable, SCHEMAS, type TableProvider } from '../table-provider.js';
import type { Type } from '../values.js';
import { asCondition, at, bindForRows, constantNumber } from './bind.js';
import { findColumn, isNamed, type Scope, unknownColumn } from './scope.js';
import { type Planned, planSelect, type SelectContext } from './select.js';

/** A subquery inside an expression. It refers to nothing outside itself, so it is run once. */
export interface PlannedSubquery {
  plan: Sink;
  span: Span;
  isList: boolean;
}

/** A WITH query, and those that it may use in turn. */
interface Named {
  name: string;
  query: Query;
  earlier: Named[];
}

interface Relational {
  plan: Plan;
  scope: Scope;
}

/** Each use of a WITH query is planned afresh, so a short text could otherwise make an enormous plan. */
const MAX_TABLE_USES = 200;
const ONE_ROW: Relational = { plan: { node: 'Scan', table: null, columns: [] }, scope: [] };

function sinkOf({ plan, columns }: Planned): Sink {
  return { node: 'Sink', inputs: [plan], columns };
}

function relationalOf({ plan, columns }: Planned, table = ''): Relational {
  return { plan, scope: columns.map((column) => ({ table, column })) };
}

class Planner {
  readonly subqueries: PlannedSubquery[] = [];
  private columnCount = 0;
  private tableUses = 0;
  private readonly outer: Scope[] = [];

  constructor(
    private readonly text: string,
    private readonly source: TableProvider,
  ) {}

  private newColumn(name: string, type: Type): Column {
    return { kind: 'column', id: this.columnCount++, name, type };
  }

  private contextOf(scope: Scope, named: Named[]): SelectContext {
    return {
      scope,
      outer: this.outer.flat(),
      now: this.source.now,
      period: this.source.period,
      aliases: [],
      newColumn: (name, type) => this.newColumn(name, type),
      textOf: ({ from, to }) => this.text.slice(from, to).replace(/\s+/g, ' '),
      subquery: (query, span, isList) => {
        this.outer.push(scope);
        const plan = sinkOf(this.query(query, named));
        this.outer.pop();
        if (plan.columns.length !== 1) throw new QueryError('A subquery used as a value must give one column.', span);
        return { index: this.subqueries.push({ plan, span, isList }) - 1, type: plan.columns[0].type };
      },
    };
  }

  query(query: Query, outer: Named[]): Planned {
    let named = outer;
    for (const each of query.with) named = [...named, { name: each.name.text, query: each.query, earlier: named }];
    const { plan, columns } = this.body(query.body, query.orderBy, named);
    if (!query.limit && !query.offset) return { plan, columns };
    const count = this.rowCount(query.limit, 'LIMIT') ?? Number.POSITIVE_INFINITY;
    return {
      plan: { node: 'Limit', inputs: [plan], count, offset: this.rowCount(query.offset, 'OFFSET') ?? 0 },
      columns,
    };
  }

  private rowCount(node: Node | undefined, clause: string): number | undefined {
    if (!node) return undefined;
    const count = constantNumber(bindForRows(node, this.contextOf([], []), clause));
    if (Number.isInteger(count) && count >= 0) return count;
    throw new QueryError(`${clause} takes a whole number that is not negative.`, node);
  }

  private body(body: Body, orderBy: Ordering[], named: Named[]): Planned {
    if (body.kind === 'select') {
      const { plan, scope } = body.from ? this.relation(body.from, named) : ONE_ROW;
      return planSelect(body, orderBy, plan, this.contextOf(scope, named));
    }
    const { plan, scope } = relationalOf(body.kind === 'union' ? this.union(body, named) : this.query(body, named));
    const everything = { ...SELECT_ALL, distinct: body.kind === 'union' && !body.all };
    return planSelect(everything, orderBy, plan, this.contextOf(scope, named));
  }

  private union(union: Union, named: Named[]): Planned {
    const [left, right] = [union.left, union.right].map((side) => this.body(side, [], named));
    if (left.columns.length !== right.columns.length) {
      throw new QueryError(`One side has ${left.columns.length} columns and the other ${right.columns.length}.`, union);
    }
    const columns = left.columns.map((column, index) =>
      this.newColumn(column.name, at(union, () => unify([column, right.columns[index]])).type),
    );
    const aligned = (side: Planned): Plan => ({
      node: 'Project',
      inputs: [side.plan],
      outputs: columns.map((column, index) => ({ column, expression: convert(side.columns[index], column.type) })),
    });
    return { plan: { node: 'Union', inputs: [aligned(left), aligned(right)] }, columns };
  }

  private table(name: Name, alias: string, named: Named[]): Relational {
    if (++this.tableUses > MAX_TABLE_USES) {
      throw new QueryError(`A query may use tables and WITH queries at most ${MAX_TABLE_USES} times in all.`, name);
    }
    const own = named.findLast((each) => isNamed(each.name, name));
    if (own) return relationalOf(this.query(own.query, own.earlier), alias);
    const tables = Object.keys(SCHEMAS) as QueryTable[];
    const table = tables.find((each) => isNamed(each, name));
    if (!table) {
      const names = [...named.map((each) => each.name), ...tables];
      const advice = suggest(name.text, names) || ` The tables are ${formatList(names, 20)}.`;
      throw new QueryError(`There is no table called "${name.text}".${advice}`, name);
    }
    const columns = Object.entries(SCHEMAS[table]).map(([column, type]) => this.newColumn(column, type));
    const absent = this.source.absentColumns(table);
    const scope = columns.map((column) => ({ table: alias, column, absent: absent.includes(column.name) }));
    return { plan: { node: 'Scan', table, columns }, scope };
  }

  private relation(relation: Relation, named: Named[]): Relational {
    if (relation.kind === 'join') return this.join(relation, named);
    if (relation.kind === 'subquery') return relationalOf(this.query(relation.query, named), relation.alias?.text);
    return this.table(relation.name, (relation.alias ?? relation.name).text, named);
  }

  private join({ type, on, using, ...sides }: Relation & { kind: 'join' }, named: Named[]): Relational {
    const [left, right] = [sides.left, sides.right].map((side) => this.relation(side, named));
    const [kept, other] = type === 'right' ? [right, left] : [left, right];
    const shadowed = new Set<Column>();
    const conditions = using.map((name): Expression => {
      const [ours, theirs] = [kept, other].map(({ scope }) => {
        const column = findColumn(scope, name)?.column;
        if (!column) throw unknownColumn(scope, name);
        return column;
      });
      shadowed.add(theirs);
      return at(name, () => call('=', ours, theirs));
    });
    const scope = [...left.scope, ...right.scope].map((entry) =>
      shadowed.has(entry.column) ? { ...entry, shadowed: true } : entry,
    );
    if (on) {
      const condition = bindForRows(on, this.contextOf(scope, named), 'ON');
      if (partsOf(condition).some((part) => isCall(part, 'hop'))) {
        throw new QueryError('ON cannot hold hop. Select it in a subquery, and join to that.', on);
      }
      conditions.push(at(on, () => asCondition(condition)));
    }
    const inputs: [Plan, Plan] = [kept.plan, other.plan];
    const condition = allOf(conditions);
    return { plan: { node: 'TemporalJoin', inputs, type: type === 'inner' ? type : 'left', condition }, scope };
  }
}

/** Each subquery may use those before it. */
export function planQuery(
  query: Query,
  text: string,
  source: TableProvider,
): { plan: Sink; subqueries: PlannedSubquery[] } {
  const planner = new Planner(text, source);
  return { plan: sinkOf(planner.query(query, [])), subqueries: planner.subqueries };
}
