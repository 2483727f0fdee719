/** Chooses among a function's overloads, and converts its arguments to suit. */
import { formatList } from '../../common/format.js';
import { InputError } from '../../common/input-error.js';
import type { Value } from '../../engine/columns/vector.js';
import { type Call, describe, type Expression, type Literal, literal } from '../expression.js';
import type { Type } from '../values.js';
import { ARITHMETIC } from './arithmetic.js';
import { cast, NOUNS, widens } from './casts.js';
import { COMPARISONS, membership } from './comparison.js';
import { JSON_FUNCTIONS } from './json.js';
import { LIKE_FUNCTIONS } from './like.js';
import type { Parameter, Signature } from './scalar.js';
import { TEXT_FUNCTIONS } from './text.js';
import { TIME_FUNCTIONS } from './time.js';

export const FUNCTIONS = new Map(
  Object.entries({
    ...COMPARISONS,
    ...ARITHMETIC,
    ...TEXT_FUNCTIONS,
    ...LIKE_FUNCTIONS,
    ...JSON_FUNCTIONS,
    ...TIME_FUNCTIONS,
  }),
);

/** The type that can hold all of these. Text gives way, so that `time > '2026-03-02'` compares times. */
function commonType(expressions: readonly Expression[]): Type | undefined {
  const types = [...new Set(expressions.map(({ type }) => type))];
  const firm = types.filter((type) => type !== 'null' && type !== 'text');
  if (firm.length === 0) return types.includes('text') ? 'text' : 'null';
  const holds = (wide: Type, type: Type): boolean =>
    widens(type, wide) || (type === 'boolean' && widens(wide, 'number'));
  return firm.find((wide) => firm.every((type) => holds(wide, type)));
}

/** Advice for whoever has put a plain number where a time or an interval goes, or the other way round. */
function unitAdvice(types: readonly Parameter[]): string {
  if (!types.includes('integer') && !types.includes('number')) return '';
  if (types.includes('interval')) return ' Write an interval as 30s, and a value of duration_ms as 30000.';
  return types.includes('time') ? " Write a time as '2026-03-02 10:00:00' or epoch_ms(n), and an interval as 30s." : '';
}

export function convert(expression: Expression, type: Type): Expression {
  return widens(expression.type, type) ? expression : cast(expression, type);
}

/** Converts expressions to the one type that holds them all. */
export function unify(expressions: readonly Expression[]): { type: Type; unified: Expression[] } {
  const type = commonType(expressions);
  if (!type) {
    const nouns = new Set(expressions.filter((each) => each.type !== 'null').map((each) => NOUNS[each.type]));
    throw new InputError(`This mixes ${formatList([...nouns])}.${unitAdvice(expressions.map((each) => each.type))}`);
  }
  // '1.5' must not be rounded in order to meet a whole number.
  const target = type === 'integer' && expressions.some((each) => each.type === 'text') ? 'number' : type;
  return { type: target, unified: expressions.map((each) => convert(each, target)) };
}

/** 0: it is of the type. 1: it is quoted text that reads as one. 2: it is quoted text that does not. */
function misfit(argument: Expression, parameter: Parameter): number {
  if (parameter === 'any' || parameter === 'shown' || argument.type === 'null') return 0;
  if (widens(argument.type, parameter)) return 0;
  if (argument.kind !== 'literal' || argument.type !== 'text') return Number.POSITIVE_INFINITY;
  const reading = cast(argument, parameter === 'integer' ? 'number' : parameter, true) as Literal;
  return reading.value === null || (parameter === 'integer' && !Number.isInteger(reading.value)) ? 2 : 1;
}

function spell({ parameters, required, repeats }: Signature): string {
  const names = parameters.map((name, index) => {
    const shown = name === 'shown' ? 'any' : name;
    return index < required ? shown : `[${shown}]`;
  });
  return `(${names.join(', ')}${repeats ? ', …' : ''})`;
}

export function choose<Chosen extends Signature>(
  name: string,
  overloads: readonly Chosen[],
  args: readonly Expression[],
): { chosen: Chosen; args: Expression[]; type: Type } {
  const parameterOf = ({ parameters }: Signature, index: number): Parameter =>
    parameters[Math.min(index, parameters.length - 1)];
  const costs = overloads.map((overload) =>
    args.length < overload.required || (args.length > overload.parameters.length && !overload.repeats)
      ? Number.POSITIVE_INFINITY
      : args.reduce((cost, argument, index) => cost + misfit(argument, parameterOf(overload, index)), 0),
  );
  const least = Math.min(...costs);
  if (least === Number.POSITIVE_INFINITY) {
    const given = args.map(({ type }) => type);
    const taken = [...new Set(overloads.map(spell))].join(' or ');
    const problem = /^\w/.test(name) ? `${name} takes ${taken}, not` : `"${name}" cannot take`;
    throw new InputError(`${problem} (${given.join(', ')}).${unitAdvice(given)}`);
  }
  const chosen = overloads[costs.indexOf(least)];
  const { type, unified } = unify(args.filter((_, index) => parameterOf(chosen, index) === 'any'));
  const converted = args.map((argument, index) => {
    const parameter = parameterOf(chosen, index);
    if (parameter === 'any') return unified.shift() as Expression;
    return convert(argument, parameter === 'shown' ? 'text' : parameter);
  });
  return { chosen, args: converted, type: chosen.returns === 'any' ? type : chosen.returns };
}

/** A call of one of `FUNCTIONS`. */
export function call(name: string, ...given: Expression[]): Call {
  const { chosen, args, type } = choose(name, FUNCTIONS.get(name) ?? [], given);
  return { kind: 'call', type, name, args, scalar: chosen };
}

/** `sought IN (values)`. The values are part of the name, so that two different lists are two different functions. */
export function among(sought: Expression, values: readonly Value[], label?: string): Call {
  const listed = label ?? values.map((value) => describe(literal(sought.type, value))).join(', ');
  return {
    kind: 'call',
    type: 'boolean',
    name: `in (${listed})`,
    args: [sought],
    scalar: membership(values, sought.type === 'text'),
  };
}
