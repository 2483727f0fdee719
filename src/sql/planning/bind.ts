/** Settles the names and types in an expression. */
import { InputError } from '../../common/input-error.js';
import { DAY_MS } from '../../common/time-units.js';
import type { Band } from '../../engine/time/interval-join.js';
import { QueryError, type Span, suggest } from '../errors.js';
import { constantValue } from '../evaluate.js';
import { aggregateIn, type Column, type Expression, type Literal, literal, partsOf, TRUE } from '../expression.js';
import { AGGREGATES } from '../functions/aggregates.js';
import { cast, NOUNS } from '../functions/casts.js';
import { among, call, choose, convert, FUNCTIONS, unify } from '../functions/resolve.js';
import { signature } from '../functions/scalar.js';
import type { CallNode, Node, Query } from '../syntax/tree.js';
import { parseTime, type Type } from '../values.js';
import { findColumn, isNamed, type Scope, type ScopeEntry, unknownColumn } from './scope.js';

export interface Context {
  scope: Scope;
  /** What the queries around a subquery offer. It is out of reach, and is known only in order to say so. */
  outer: Scope;
  now: number;
  period?: Band;
  /** The SELECT list so far. A column of the same name wins, unless `isUsable` says that it cannot be meant. */
  aliases: { name: string; expression: Expression }[];
  isUsable?(column: Column): boolean;
  /** Plans a subquery of one column, to be run before the query itself. */
  subquery(query: Query, span: Span, isList: boolean): { index: number; type: Type };
}

const MAX_WINDOWS_PER_ROW = 1000;
const WINDOWS = new Map(
  Object.entries({ tumble: signature('time interval -> time'), hop: signature('time interval interval -> time') }),
);
const ARITIES = new Map(Object.entries({ now: 0, nullif: 2, ifnull: 2, if: 3 }));
const NAMES = new Set([...AGGREGATES.keys(), ...FUNCTIONS.keys(), ...WINDOWS.keys(), ...ARITIES.keys(), 'coalesce']);
const TIME_OF_DAY = /^\d\d?:\d\d(:\d\d(\.\d+)?)?$/;
/** For functions that other databases have. */
const INSTEAD = new Map(
  Object.entries({
    first: 'arg_min(x, time)',
    last: 'arg_max(x, time)',
    percentile: 'quantile(x, 0.99)',
    approx_count_distinct: 'count(DISTINCT x)',
    uniq: 'count(DISTINCT x)',
  }),
);

/** Gives a place to an error that was found without one. */
export function at<Result>(span: Span, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw error instanceof InputError && !(error instanceof QueryError) ? new QueryError(error.message, span) : error;
  }
}

export function asCondition(expression: Expression): Expression {
  if (expression.type === 'boolean' || expression.type === 'null') return cast(expression, 'boolean');
  if (expression.type === 'integer' || expression.type === 'number') return cast(expression, 'boolean');
  throw new InputError(`A condition must be true or false, and this is ${NOUNS[expression.type]}.`);
}

/** NaN unless the expression is a number or an interval that does not depend on any row. */
export function constantNumber(expression: Expression): number {
  const isConstant = partsOf(expression).every(({ kind }) => kind === 'literal' || kind === 'call');
  const value = isConstant ? constantValue(expression) : null;
  return typeof value === 'number' ? value : Number.NaN;
}

function caseOf(args: Expression[]): Expression {
  const isResult = (_: Expression, index: number): boolean => index % 2 === 1 || index === args.length - 1;
  const { type } = unify(args.filter(isResult));
  const typed = args.map((each, index) => (isResult(each, index) ? convert(each, type) : asCondition(each)));
  return { kind: 'call', type, name: 'case', args: typed };
}

function inList(args: Expression[]): Expression {
  const [sought, ...listed] = unify(args).unified;
  const others = listed.filter(({ kind }) => kind !== 'literal').map((each) => call('=', sought, each));
  const values = listed.filter((each): each is Literal => each.kind === 'literal').map(({ value }) => value);
  const member = among(sought, values);
  return others.length === 0 ? member : { kind: 'call', type: 'boolean', name: 'or', args: [member, ...others] };
}

function windowOf(name: string, given: Expression[]): Expression {
  const [time, ...lengths] = choose(name, [WINDOWS.get(name) ?? signature('')], given).args;
  const [size, slide = size] = lengths.map(constantNumber);
  if (!(size >= 1 && slide >= 1 && Number.isFinite(size + slide))) {
    throw new InputError(`${name} needs a constant interval of a millisecond or more, such as INTERVAL '10 seconds'.`);
  }
  if (size / slide > MAX_WINDOWS_PER_ROW) {
    throw new InputError(`A window may be at most ${MAX_WINDOWS_PER_ROW} times as long as its slide.`);
  }
  if (name === 'tumble') return call(name, time, literal('interval', size));
  if (aggregateIn(time)) throw new InputError('hop takes the time of a row, not an aggregate.');
  return { kind: 'call', type: 'time', name, args: [time, literal('interval', size), literal('interval', slide)] };
}

function aggregateOf(node: CallNode, context: Context): Expression {
  const { name, distinct = false } = node;
  const ofRows = { ...context, isUsable: undefined };
  const countsRows = name === 'count' && !distinct && node.args.length === 1 && node.args[0].kind === 'star';
  const given = countsRows ? [] : node.args.map((argument) => bind(argument, ofRows));
  const filter = node.filter ? asCondition(bind(node.filter, ofRows)) : TRUE;
  const inner = [filter, ...given].map(aggregateIn).find(Boolean);
  if (inner) throw new QueryError('One aggregate cannot be inside another. Put it in a subquery.', inner.span);
  const { chosen, args, type } = choose(name, AGGREGATES.get(name) ?? [], given);
  if (chosen.takesFraction) {
    const q = constantNumber(args[1]);
    if (!(q >= 0 && q <= 1))
      throw new QueryError('A quantile must be a constant from 0 to 1, such as 0.99.', node.args[1]);
    args[1] = literal('number', q);
  }
  return { kind: 'aggregate', type, name, args: [filter, ...args], distinct, span: { from: node.from, to: node.to } };
}

/** Compared with a time, `'14:05'` is the one nearest to the incident. */
function withDates(args: Expression[], period?: Band): Expression[] {
  if (!period || period.to - period.from >= DAY_MS || !args.some(({ type }) => type === 'time')) return args;
  return args.map((each) => {
    if (each.kind !== 'literal' || each.type !== 'text' || !TIME_OF_DAY.test(String(each.value))) return each;
    const sinceMidnight = parseTime(`1970-01-01 ${String(each.value).replace(/^\d:/, '0$&')}`);
    const days = Math.round(((period.from + period.to) / 2 - sinceMidnight) / DAY_MS);
    return Number.isNaN(days) ? each : literal('time', days * DAY_MS + sinceMidnight);
  });
}

function unknownFunction({ name, from }: CallNode): QueryError {
  const instead = /^p\d+$/.test(name) ? `quantile(x, 0.${name.slice(1)})` : INSTEAD.get(name);
  const words = [...NAMES].filter((each) => /^\w+$/.test(each));
  const advice = instead ? ` Use ${instead}.` : suggest(name, words);
  return new QueryError(`There is no function called "${name}".${advice}`, { from, to: from + name.length });
}

function callOf(node: CallNode, context: Context): Expression {
  const { name } = node;
  if (AGGREGATES.has(name)) return aggregateOf(node, context);
  if (!NAMES.has(name) && !['and', 'or', 'case', 'in'].includes(name)) throw unknownFunction(node);
  if (node.distinct || node.filter)
    throw new InputError(`DISTINCT and FILTER go with aggregates, and ${name} is not one.`);
  const args = node.args.map((argument) => bind(argument, context));
  const arity = ARITIES.get(name) ?? (name === 'coalesce' ? args.length || 1 : args.length);
  if (args.length !== arity) throw new InputError(`${name} takes ${arity} argument${arity === 1 ? '' : 's'}.`);
  switch (name) {
    case 'and':
    case 'or':
      return {
        kind: 'call',
        type: 'boolean',
        name,
        args: args.map((each, i) => at(node.args[i], () => asCondition(each))),
      };
    case 'case':
    case 'if':
      return caseOf(args);
    case 'coalesce':
    case 'ifnull':
      return caseOf(
        args.flatMap((each, i) => (i < args.length - 1 ? [call('not', call('is null', each)), each] : each)),
      );
    case 'nullif':
      return caseOf([call('=', ...args), literal('null', null), args[0]]);
    case 'in':
      return inList(args);
    case 'now':
      return literal('time', context.now);
    case 'date_part':
    case 'extract': {
      const isEpoch = args[0]?.kind === 'literal' && /^epoch$/i.test(String(args[0].value));
      return isEpoch ? call('epoch', ...args.slice(1)) : call(name, ...args);
    }
    default:
      if (WINDOWS.has(name)) return windowOf(name, args);
      return call(name, ...(/^[<=>]+$/.test(name) ? withDates(args, context.period) : args));
  }
}

function nameOf({ table, column: name, from, to }: Node & { kind: 'name' }, context: Context): Expression {
  const { scope, aliases, isUsable } = context;
  const offers = (entry: ScopeEntry): boolean =>
    isNamed(entry.column.name, name) && (!table || isNamed(entry.table, table));
  if (!scope.some(offers) && context.outer.some(offers) && !aliases.some((each) => isNamed(each.name, name))) {
    throw new InputError('A subquery cannot use a column of the query around it. Join to it instead.');
  }
  const { column, absent } = findColumn(scope, name, table) ?? {};
  const alias = table ? undefined : aliases.findLast((each) => isNamed(each.name, name));
  if (column && !(alias && (absent || isUsable?.(column) === false))) return { ...column, span: { from, to } };
  if (alias) return alias.expression;
  throw unknownColumn(scope, name, table, table ? [] : aliases.map((each) => each.name));
}

export function bind(node: Node, context: Context): Expression {
  return at(node, (): Expression => {
    switch (node.kind) {
      case 'literal':
        return literal(node.type, node.value);
      case 'name':
        return nameOf(node, context);
      case 'star':
        throw new InputError('* can stand only in the SELECT list or in count(*).');
      case 'cast':
        return cast(bind(node.operand, context), node.type, node.lenient);
      case 'call':
        return callOf(node, context);
      case 'subquery': {
        const { index, type } = context.subquery(node.query, node, node.sought !== undefined);
        if (!node.sought) return { kind: 'subquery', type, index, args: [] };
        const { type: common, unified } = unify([bind(node.sought, context), literal(type, null)]);
        if (type === 'text' && common !== 'text') throw new InputError(`This mixes ${NOUNS[common]} and text.`);
        return { kind: 'subquery', type: 'boolean', index, args: [unified[0]] };
      }
    }
  });
}

/** For the clauses that see one row at a time. */
export function bindForRows(node: Node, context: Context, clause: string): Expression {
  const expression = bind(node, context);
  if (!aggregateIn(expression)) return expression;
  const advice = clause === 'WHERE' ? ' Filter on it with HAVING.' : '';
  throw new QueryError(`${clause} cannot hold an aggregate.${advice}`, node);
}
