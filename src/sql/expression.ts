/** Expressions whose names and types have been settled. */

import type { Value } from '../engine/columns/vector.js';
import type { Span } from './errors.js';
import type { Scalar } from './functions/scalar.js';
import { cellOf, type Type } from './values.js';

/** `id` is unique in the whole query, so a column means the same wherever a rewrite moves it. */
export interface Column {
  kind: 'column';
  type: Type;
  id: number;
  name: string;
  /** Where it was mentioned. */
  span?: Span;
}

export interface Literal {
  kind: 'literal';
  type: Type;
  value: Value;
}

/** `and`, `or` and `case` have no `scalar`: they decide for which rows their arguments are worked out. */
export interface Call {
  kind: 'call';
  type: Type;
  name: string;
  args: Expression[];
  scalar?: Scalar;
}

/** The first of `args` is the FILTER. Planning moves every aggregate into an Aggregate node. */
export interface AggregateCall {
  kind: 'aggregate';
  type: Type;
  name: string;
  args: Expression[];
  distinct: boolean;
  span: Span;
}

/** A subquery's one value or, given an argument, whether that is among its values. It is run first and replaced. */
export interface Subquery {
  kind: 'subquery';
  type: Type;
  index: number;
  args: Expression[];
}

export type Expression = Column | Literal | Call | AggregateCall | Subquery;

export function literal(type: Type, value: Value): Literal {
  return { kind: 'literal', type, value };
}

export const TRUE = literal('boolean', 1);

export function isCall(expression: Expression, name: string): boolean {
  return expression.kind === 'call' && expression.name === name;
}

export function isTrue(expression: Expression): boolean {
  return expression.kind === 'literal' && expression.value === 1;
}

export function mapArguments(expression: Expression, change: (argument: Expression) => Expression): Expression {
  return 'args' in expression ? { ...expression, args: expression.args.map(change) } : expression;
}

/** Replaces the outermost parts for which `replacement` gives something. */
export function replace(expression: Expression, replacement: (part: Expression) => Expression | undefined): Expression {
  return replacement(expression) ?? mapArguments(expression, (argument) => replace(argument, replacement));
}

/** The expression and everything inside it. */
export function partsOf(expression: Expression): Expression[] {
  return 'args' in expression ? [expression, ...expression.args.flatMap(partsOf)] : [expression];
}

export function columnsIn(expression: Expression): Column[] {
  return partsOf(expression).filter((part) => part.kind === 'column');
}

export function aggregateIn(expression: Expression): AggregateCall | undefined {
  return partsOf(expression).find((part) => part.kind === 'aggregate');
}

export function usesOnly(expression: Expression, columns: readonly Column[]): boolean {
  return columnsIn(expression).every(({ id }) => columns.some((column) => column.id === id));
}

/** The conditions that must all hold. */
export function conjunctsOf(condition: Expression): Expression[] {
  if (condition.kind === 'call' && condition.name === 'and') return condition.args.flatMap(conjunctsOf);
  return isTrue(condition) ? [] : [condition];
}

export function allOf(conditions: readonly Expression[]): Expression {
  const args = conditions.flatMap(conjunctsOf);
  return args.length > 1 ? { kind: 'call', type: 'boolean', name: 'and', args } : (args[0] ?? TRUE);
}

/** The expression as SQL, for a person to read. */
export function describe(expression: Expression): string {
  if (expression.kind === 'column') return expression.name;
  if (expression.kind === 'literal') {
    const { type, value } = expression;
    const cell = cellOf(value, type);
    if (typeof cell !== 'string') return String(cell).toUpperCase();
    return `${type === 'interval' ? 'INTERVAL ' : ''}'${cell.replaceAll("'", "''")}'`;
  }
  const args = expression.args.map(describe);
  if (expression.kind === 'subquery') return [...args, `(subquery ${expression.index + 1})`].join(' IN ');
  const { name } = expression;
  if (expression.kind === 'aggregate') {
    const filter = isTrue(expression.args[0]) ? '' : ` FILTER (WHERE ${args[0]})`;
    return `${name}(${expression.distinct ? 'DISTINCT ' : ''}${args.slice(1).join(', ') || '*'})${filter}`;
  }
  if (name.endsWith('cast')) return `${name.toUpperCase()}(${args[0]} AS ${expression.type})`;
  if (/^(is null|in \()/.test(name))
    return `(${args[0]} ${name.replace(/^is null|^in/, (word) => word.toUpperCase())})`;
  const isInfix = args.length > 1 && /^(\W+|and|or|i?like|is distinct from)$/.test(name);
  return isInfix ? `(${args.join(` ${name.toUpperCase()} `)})` : `${name}(${args.join(', ')})`;
}

/** Equal for two expressions that are the same. */
export function keyOf(expression: Expression): string {
  if (expression.kind === 'column') return `#${expression.id}`;
  if (expression.kind === 'literal') return `${expression.type} ${describe(expression)}`;
  const head = expression.kind === 'subquery' ? expression.index : expression.name;
  const distinct = expression.kind === 'aggregate' && expression.distinct;
  return `${expression.type} ${head} ${distinct}(${expression.args.map(keyOf)})`;
}
