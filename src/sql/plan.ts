/** The logical plan: plain data that can be rewritten, printed and tested without reading a row. */
import type { Band } from '../engine/time/interval-join.js';
import type { AggregateCall, Column, Expression } from './expression.js';
import type { QueryTable } from './table-provider.js';

/** A new column and what it holds. */
export interface Definition<Of extends Expression = Expression> {
  column: Column;
  expression: Of;
}

export interface Scan {
  node: 'Scan';
  /** Null is the one empty row of a SELECT with no FROM. */
  table: QueryTable | null;
  columns: Column[];
  /** Row groups with no `time` in this range are not read. */
  times?: Band;
  /** Row groups are read in the order of their best values by this key, and not of the file. */
  bestFirst?: SortKey;
}

export interface Filter {
  node: 'Filter';
  inputs: [Plan];
  condition: Expression;
}

export interface Project {
  node: 'Project';
  inputs: [Plan];
  outputs: Definition[];
}

export interface Aggregate {
  node: 'Aggregate';
  inputs: [Plan];
  keys: Definition[];
  aggregates: Definition<AggregateCall>[];
}

/** Adds the start of each row's window. Unless `slide` equals `size`, a row comes out once for each that holds it. */
export interface Window {
  node: 'Window';
  inputs: [Plan];
  column: Column;
  time: Expression;
  size: number;
  slide: number;
}

export interface TemporalJoin {
  node: 'TemporalJoin';
  inputs: [left: Plan, right: Plan];
  type: 'inner' | 'left';
  condition: Expression;
  /** All of its inputs' columns, unless given. */
  columns?: Column[];
}

export interface SortKey {
  column: Column;
  descending: boolean;
  nullsFirst: boolean;
}

export interface Sort {
  node: 'Sort';
  inputs: [Plan];
  keys: SortKey[];
  /** Only this many first rows are wanted. */
  top?: number;
}

export interface Limit {
  node: 'Limit';
  inputs: [Plan];
  count: number;
  offset: number;
}

/** Both inputs give the same columns. */
export interface Union {
  node: 'Union';
  inputs: [Plan, Plan];
}

export interface Sink {
  node: 'Sink';
  inputs: [Plan];
  columns: Column[];
}

export type Plan = Scan | Filter | Project | Aggregate | Window | TemporalJoin | Sort | Limit | Union | Sink;

export function inputsOf(plan: Plan): Plan[] {
  return plan.node === 'Scan' ? [] : plan.inputs;
}

export function mapInputs(plan: Plan, change: (input: Plan) => Plan): Plan {
  return plan.node === 'Scan' ? plan : ({ ...plan, inputs: plan.inputs.map(change) } as Plan);
}

export function outputsOf(plan: Plan): Column[] {
  switch (plan.node) {
    case 'Scan':
    case 'Sink':
      return plan.columns;
    case 'Project':
      return plan.outputs.map(({ column }) => column);
    case 'Aggregate':
      return [...plan.keys, ...plan.aggregates].map(({ column }) => column);
    case 'Window':
      return [...outputsOf(plan.inputs[0]), plan.column];
    case 'TemporalJoin':
      return plan.columns ?? plan.inputs.flatMap(outputsOf);
    default:
      return outputsOf(plan.inputs[0]);
  }
}

/** Changes one node's own expressions. An aggregate must stay an aggregate. */
export function mapExpressions(plan: Plan, change: (expression: Expression) => Expression): Plan {
  const changeAll = <Of extends Expression>(definitions: Definition<Of>[]): Definition<Of>[] =>
    definitions.map(({ column, expression }) => ({ column, expression: change(expression) as Of }));
  switch (plan.node) {
    case 'Filter':
    case 'TemporalJoin':
      return { ...plan, condition: change(plan.condition) };
    case 'Project':
      return { ...plan, outputs: changeAll(plan.outputs) };
    case 'Aggregate':
      return { ...plan, keys: changeAll(plan.keys), aggregates: changeAll(plan.aggregates) };
    case 'Window':
      return { ...plan, time: change(plan.time) };
    default:
      return plan;
  }
}

/** Changes every node, inputs first. */
export function transform(plan: Plan, change: (node: Plan) => Plan): Plan {
  return change(mapInputs(plan, (input) => transform(input, change)));
}
