/** Plans one SELECT, from its WHERE to its ORDER BY. */
import { QueryError, type Span } from '../errors.js';
import {
  type AggregateCall,
  aggregateIn,
  type Call,
  type Column,
  describe,
  type Expression,
  isCall,
  keyOf,
  type Literal,
  mapArguments,
  partsOf,
  replace,
} from '../expression.js';
import type { Definition, Plan, SortKey } from '../plan.js';
import type { Node, Ordering, Select } from '../syntax/tree.js';
import type { Type } from '../values.js';
import { asCondition, at, bind, bindForRows, type Context } from './bind.js';
import { entriesOf, isNamed } from './scope.js';

/** A plan, and the columns of it that the query shows, under their final names. */
export interface Planned {
  plan: Plan;
  columns: Column[];
}

export interface SelectContext extends Context {
  newColumn(name: string, type: Type): Column;
  textOf(span: Span): string;
}

interface Item {
  name: string;
  expression: Expression;
  span: Span;
}

/** Gives each different expression one column. */
class Definitions<Of extends Expression = Expression> {
  private readonly byKey = new Map<string, Definition<Of>>();

  constructor(private readonly context: SelectContext) {}

  get all(): Definition<Of>[] {
    return [...this.byKey.values()];
  }

  find(expression: Expression): Column | undefined {
    return this.byKey.get(keyOf(expression))?.column;
  }

  columnFor(expression: Of, name = describe(expression)): Column {
    const known = this.find(expression);
    if (known) return known;
    const column = this.context.newColumn(name, expression.type);
    this.byKey.set(keyOf(expression), { column, expression });
    return column;
  }
}

function bindItems({ items }: Select, context: SelectContext): Item[] {
  return items.flatMap(({ node, alias }): Item[] => {
    if (node.kind === 'star') {
      const entries = entriesOf(context.scope, node.table).filter(({ absent }) => !absent);
      if (entries.length === 0) throw new QueryError('SELECT * needs a FROM.', node);
      return entries.map(({ column }) => ({ name: column.name, expression: { ...column, span: node }, span: node }));
    }
    const expression = bind(node, context);
    if (alias) context.aliases.push({ name: alias.text, expression });
    const plainName = node.kind === 'name' && expression.kind === 'column' ? expression.name : context.textOf(node);
    return [{ name: alias?.text ?? plainName, expression, span: node }];
  });
}

function itemAt(node: Node, items: Item[]): Item | undefined {
  if (node.kind !== 'literal' || node.type !== 'integer') return undefined;
  const item = items[(node.value as number) - 1];
  if (!item) throw new QueryError(`The SELECT list has no column ${node.value}: it has ${items.length}.`, node);
  return item;
}

function itemNamed(node: Node, items: Item[]): Item | undefined {
  return node.kind === 'name' && !node.table ? items.find(({ name }) => isNamed(name, node.column)) : undefined;
}

function isWindow(expression: Expression): boolean {
  return isCall(expression, 'tumble') || isCall(expression, 'hop');
}

function bindGroups({ groupBy }: Select, items: Item[], context: Context): Expression[] {
  if (groupBy === 'all') {
    return items.map(({ expression }) => expression).filter((each) => !aggregateIn(each) && each.kind !== 'literal');
  }
  return groupBy.map((node) => {
    // A column wins over an alias, but nobody who selects `tumble(time, …) AS time` means to group by the bare time.
    const named = itemNamed(node, items);
    const window = named && isWindow(named.expression) ? named : undefined;
    const expression = (window ?? itemAt(node, items))?.expression ?? bindForRows(node, context, 'GROUP BY');
    if (aggregateIn(expression)) throw new QueryError('GROUP BY cannot hold an aggregate.', node);
    return expression;
  });
}

function bindOrder(node: Node, items: Item[], context: Context): Expression[] {
  if (node.kind === 'star') return items.map(({ expression }) => expression);
  return [(itemNamed(node, items) ?? itemAt(node, items))?.expression ?? bind(node, context)];
}

export function planSelect(select: Select, orderBy: Ordering[], from: Plan, context: SelectContext): Planned {
  const items = bindItems(select, context);
  const conditionOf = (node: Node, expression: Expression): Expression => at(node, () => asCondition(expression));
  const where = select.where && conditionOf(select.where, bindForRows(select.where, context, 'WHERE'));
  const groups = bindGroups(select, items, context);
  const isSummary = groups.length > 0 || items.some(({ expression }) => aggregateIn(expression));
  const isUsable = (column: Column): boolean => !isSummary || groups.some((group) => keyOf(group) === keyOf(column));
  const afterGroups = { ...context, isUsable };
  const having = select.having && conditionOf(select.having, bind(select.having, afterGroups));
  const orders = orderBy.flatMap((order) =>
    bindOrder(order.node, items, afterGroups).map((expression) => ({ ...order, expression })),
  );

  let plan = from;
  // A tumble that nothing groups by stays an ordinary function.
  const grouped = new Set(groups.flatMap(partsOf).filter(isWindow).map(keyOf));
  const windows = new Definitions<Call>(context);
  const windowed = (expression: Expression): Expression => {
    const inner = mapArguments(expression, windowed);
    const needsNode = isCall(expression, 'hop') || (isWindow(expression) && grouped.has(keyOf(expression)));
    return needsNode ? windows.columnFor(inner as Call) : inner;
  };
  const condition = where && windowed(where);

  const aggregating = isSummary || having !== undefined || orders.some(({ expression }) => aggregateIn(expression));
  const keys = new Definitions(context);
  const aggregates = new Definitions<AggregateCall>(context);
  for (const group of groups) keys.columnFor(windowed(group));
  const finished = (expression: Expression, span: Span): Expression =>
    replace(windowed(expression), (part) => {
      if (!aggregating) return part;
      if (part.kind === 'aggregate') return aggregates.columnFor(part);
      const key = part.kind === 'literal' ? part : keys.find(part);
      if (key || part.kind !== 'column') return key;
      const message = `${part.name} must be in GROUP BY, or inside an aggregate such as max or any_value.`;
      throw new QueryError(message, part.span ?? span);
    });

  const outputs = new Definitions(context);
  const columns = items.map(({ name, expression, span }) => ({
    ...outputs.columnFor(finished(expression, span), name),
    name,
  }));
  const sortKeys = orders.map(({ expression, node, descending, nullsFirst }): SortKey => {
    const key = finished(expression, node);
    if (select.distinct && !outputs.find(key)) throw new QueryError('With DISTINCT, order by what is selected.', node);
    return { column: outputs.columnFor(key), descending, nullsFirst };
  });
  const groupCondition = select.having && having && finished(having, select.having);

  for (const { column, expression } of windows.all) {
    const [time, ...lengths] = expression.args;
    const [size, slide = size] = lengths.map((length) => (length as Literal).value as number);
    plan = { node: 'Window', inputs: [plan], column, time, size, slide };
  }
  if (condition) plan = { node: 'Filter', inputs: [plan], condition };
  if (aggregating) plan = { node: 'Aggregate', inputs: [plan], keys: keys.all, aggregates: aggregates.all };
  if (groupCondition) plan = { node: 'Filter', inputs: [plan], condition: groupCondition };
  plan = select.distinct
    ? { node: 'Aggregate', inputs: [plan], keys: outputs.all, aggregates: [] }
    : { node: 'Project', inputs: [plan], outputs: outputs.all };
  return { plan: sortKeys.length > 0 ? { node: 'Sort', inputs: [plan], keys: sortKeys } : plan, columns };
}
