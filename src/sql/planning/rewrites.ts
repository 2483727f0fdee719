/** Changes to a plan that keep its result and lessen its work. Each is right alone, and in any order. */
import { InputError } from '../../common/input-error.js';
import { constantValue } from '../evaluate.js';
import {
  allOf,
  columnsIn,
  conjunctsOf,
  type Expression,
  isTrue,
  literal,
  mapArguments,
  replace,
  usesOnly,
} from '../expression.js';
import { type Definition, mapExpressions, mapInputs, outputsOf, type Plan, type SortKey, transform } from '../plan.js';
import { boundOf } from './bounds.js';

function fold(original: Expression): Expression {
  const expression = mapArguments(original, fold);
  if (expression.kind !== 'call') return expression;
  const { name, args, type } = expression;
  if (name === 'and' || name === 'or') {
    const decisive = name === 'or' ? 1 : 0;
    if (args.some((each) => each.kind === 'literal' && each.value === decisive)) return literal(type, decisive);
    const open = args.filter((each) => each.kind !== 'literal' || each.value === null);
    return open.length > 1 ? { ...expression, args: open } : (open[0] ?? literal(type, 1 - decisive));
  }
  if (!args.every(({ kind }) => kind === 'literal')) return expression;
  try {
    return literal(type, constantValue(expression));
  } catch (error) {
    // It is an error only if a row reaches it, and under a CASE none may.
    if (error instanceof InputError) return expression;
    throw error;
  }
}

function foldConstants(plan: Plan): Plan {
  return transform(plan, (node) => {
    const folded = mapExpressions(node, fold);
    return folded.node === 'Filter' && isTrue(folded.condition) ? folded.inputs[0] : folded;
  });
}

function filtered(input: Plan, conditions: Expression[]): Plan {
  return conditions.length > 0 ? { node: 'Filter', inputs: [input], condition: allOf(conditions) } : input;
}

function inlined(condition: Expression, definitions: Definition[]): Expression {
  return replace(condition, (part) =>
    part.kind === 'column' ? definitions.find(({ column }) => column.id === part.id)?.expression : undefined,
  );
}

/** `plan` filtered by `conditions`, each of them as near to a Scan as it can go. */
function pushDown(plan: Plan, conditions: Expression[] = []): Plan {
  const split = (all: Expression[], goes: (condition: Expression) => boolean): [Expression[], Expression[]] => [
    all.filter(goes),
    all.filter((condition) => !goes(condition)),
  ];
  const within =
    (input: Plan) =>
    (condition: Expression): boolean =>
      usesOnly(condition, outputsOf(input));
  const below = (going: Expression[], staying: Expression[] = []): Plan =>
    filtered(
      mapInputs(plan, (input) => pushDown(input, going)),
      staying,
    );
  switch (plan.node) {
    case 'Filter':
      return pushDown(plan.inputs[0], [...conjunctsOf(plan.condition), ...conditions]);
    case 'Project':
      return below(conditions.map((condition) => inlined(condition, plan.outputs)));
    case 'Aggregate': {
      // With no keys there is one row even for no input, so nothing may pass.
      const keys = plan.keys.map(({ column }) => column);
      const [going, staying] = split(conditions, (condition) => keys.length > 0 && usesOnly(condition, keys));
      return below(
        going.map((condition) => inlined(condition, plan.keys)),
        staying,
      );
    }
    case 'Window':
      return below(...split(conditions, within(plan.inputs[0])));
    case 'TemporalJoin': {
      // In a left join, WHERE sees the rows padded with NULL, and ON can never drop a left row.
      const [left, right] = plan.inputs;
      const isInner = plan.type === 'inner';
      const on = conjunctsOf(plan.condition);
      const [toLeft, notLeft] = split(isInner ? [...on, ...conditions] : conditions, within(left));
      const [toRight, joining] = split(isInner ? notLeft : on, within(right));
      const inputs: [Plan, Plan] = [pushDown(left, toLeft), pushDown(right, toRight)];
      return filtered({ ...plan, inputs, condition: allOf(joining) }, isInner ? [] : notLeft);
    }
    case 'Union':
      return below(conditions);
    case 'Sort':
      return plan.top === undefined ? below(conditions) : below([], conditions);
    default:
      return below([], conditions);
  }
}

/** Two filters become one, also across a Project, as between a subquery's WHERE and its reader's. */
function mergeFilters(plan: Plan): Plan {
  const merge = (node: Plan): Plan => {
    if (node.node !== 'Filter') return node;
    const [input] = node.inputs;
    if (input.node === 'Filter') return filtered(input.inputs[0], [input.condition, node.condition]);
    if (input.node !== 'Project' || input.inputs[0].node !== 'Filter') return node;
    return { ...input, inputs: [merge(filtered(input.inputs[0], [inlined(node.condition, input.outputs)]))] };
  };
  return transform(plan, merge);
}

function skipRowGroups(plan: Plan): Plan {
  return transform(plan, (node) => {
    if (node.node !== 'Filter' || node.inputs[0].node !== 'Scan') return node;
    const times = { from: Number.NEGATIVE_INFINITY, to: Number.POSITIVE_INFINITY };
    for (const condition of conjunctsOf(node.condition)) {
      const bound = boundOf(condition, (column) => column.name === 'time');
      if (!bound || bound.origin) continue;
      times.from = Math.max(times.from, bound.from);
      times.to = Math.min(times.to, bound.to);
    }
    const isBounded = Number.isFinite(times.from) || Number.isFinite(times.to);
    return isBounded ? { ...node, inputs: [{ ...node.inputs[0], times }] } : node;
  });
}

/** The sooner a top-k has seen the best rows, the more row groups it can leave undecoded. */
function bestFirst(plan: Plan, key: SortKey): Plan {
  if (plan.node === 'Scan') return { ...plan, bestFirst: key };
  if (plan.node === 'Filter') return mapInputs(plan, (input) => bestFirst(input, key));
  const source = plan.node === 'Project' ? inlined(key.column, plan.outputs) : undefined;
  return source?.kind === 'column' ? mapInputs(plan, (input) => bestFirst(input, { ...key, column: source })) : plan;
}

function useTopK(plan: Plan): Plan {
  const limited = (node: Plan, top: number): Plan => {
    if (node.node === 'Project') return { ...node, inputs: [limited(node.inputs[0], top)] };
    if (node.node !== 'Sort') return node;
    const [key] = node.keys;
    const inputs: [Plan] = key.column.type === 'text' ? node.inputs : [bestFirst(node.inputs[0], key)];
    return { ...node, inputs, top: Math.min(top, node.top ?? top) };
  };
  return transform(plan, (node) =>
    node.node === 'Limit' && Number.isFinite(node.count)
      ? { ...node, inputs: [limited(node.inputs[0], node.offset + node.count)] }
      : node,
  );
}

/** Drops every column that nothing above reads. */
function pruneColumns(plan: Plan, wanted: ReadonlySet<number> = new Set()): Plan {
  const isWanted = ({ column }: Definition): boolean => wanted.has(column.id);
  let node = plan;
  if (node.node === 'Scan') return { ...node, columns: node.columns.filter(({ id }) => wanted.has(id)) };
  if (node.node === 'Project') node = { ...node, outputs: node.outputs.filter(isWanted) };
  if (node.node === 'Aggregate') node = { ...node, aggregates: node.aggregates.filter(isWanted) };
  if (node.node === 'TemporalJoin') node = { ...node, columns: outputsOf(node).filter(({ id }) => wanted.has(id)) };
  const read = new Set(node.node === 'Project' || node.node === 'Aggregate' ? [] : wanted);
  mapExpressions(node, (expression) => {
    for (const { id } of columnsIn(expression)) read.add(id);
    return expression;
  });
  if (node.node === 'Sort') for (const { column } of node.keys) read.add(column.id);
  if (node.node === 'Sink') for (const { id } of node.columns) read.add(id);
  return mapInputs(node, (input) => pruneColumns(input, read));
}

export type Rewrite = (plan: Plan) => Plan;

/** In the order in which they help each other most. */
export const REWRITES = {
  foldConstants,
  mergeFilters,
  pushDownPredicates: (plan) => pushDown(plan),
  skipRowGroups,
  useTopK,
  pruneColumns: (plan) => pruneColumns(plan),
} satisfies Record<string, Rewrite>;
