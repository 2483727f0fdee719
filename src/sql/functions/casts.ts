/** Conversions between types, both written and implied. */
import { InputError } from '../../common/input-error.js';
import { DAY_MS } from '../../common/time-units.js';
import type { Value } from '../../engine/columns/vector.js';
import { tumble } from '../../engine/time/windows.js';
import { quoted } from '../errors.js';
import { type Expression, literal } from '../expression.js';
import { parseInterval, parseTime, type Type, textOf } from '../values.js';
import { roundHalfAway } from './arithmetic.js';
import { byRow } from './scalar.js';

/** Gives NaN for a value that has no such form. */
type Converter = (value: never) => number | string;

const NUMBER = /^\s*[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?\s*$/i;
const parseNumber = (text: string): number => (NUMBER.test(text) ? Number(text) : Number.NaN);

const FROM_TEXT: Partial<Record<Type, Converter>> = {
  number: parseNumber,
  integer: (text: string) => roundHalfAway(parseNumber(text)),
  boolean: (text: string) => (/^(true|t|yes|y|1)$/i.test(text) ? 1 : /^(false|f|no|n|0)$/i.test(text) ? 0 : Number.NaN),
  time: parseTime,
  date: (text: string) => tumble(parseTime(text), DAY_MS),
  interval: parseInterval,
};

export const NOUNS: Record<Type, string> = {
  null: 'NULL',
  boolean: 'true or false',
  integer: 'a whole number',
  number: 'a number',
  text: 'text',
  time: 'a time',
  date: 'a date',
  interval: 'an interval',
};

const EXAMPLES: Partial<Record<Type, string>> = {
  time: " such as '2026-03-02 10:00:00'",
  interval: " such as '10 seconds'",
};

function roundHalfEven(value: number): number {
  if (!Number.isFinite(value)) return Number.NaN;
  return Math.abs(value % 1) === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);
}

/** Whether every value of `from` is already, bit for bit, the same value of `to`. */
export function widens(from: Type, to: Type): boolean {
  return from === to || (from === 'integer' && to === 'number') || (from === 'date' && to === 'time');
}

function converter(from: Type, to: Type): Converter | undefined {
  if (from === 'text') return FROM_TEXT[to];
  if (to === 'text') return (value: number) => textOf(value, from);
  if (from === 'null' || widens(from, to) || (from === 'boolean' && widens(to, 'number'))) return Number;
  if (from === 'number' && to === 'integer') return roundHalfEven;
  if (widens(from, 'number') && to === 'boolean') return (value: number) => +(value !== 0);
  return from === 'time' && to === 'date' ? (time: number) => tumble(time, DAY_MS) : undefined;
}

/** A literal is converted at once. With `lenient`, a value that cannot be converted becomes NULL. */
export function cast(operand: Expression, type: Type, lenient = false): Expression {
  if (operand.type === type) return operand;
  // A written 2.5 is a decimal in other databases, and a decimal's halves round away from zero.
  const isDecimal = operand.kind === 'literal' && operand.type === 'number' && type === 'integer';
  const convert = isDecimal ? roundHalfAway : converter(operand.type, type);
  if (!convert) throw new InputError(`There is no way to turn ${NOUNS[operand.type]} into ${NOUNS[type]}.`);
  const ofRow = (value: never): Value => {
    const converted = convert(value);
    if (!Number.isNaN(converted)) return converted;
    if (lenient) return null;
    throw new InputError(`${quoted(String(value))} is not ${NOUNS[type]}${EXAMPLES[type] ?? ''}.`);
  };
  if (operand.kind === 'literal') return literal(type, operand.value === null ? null : ofRow(operand.value as never));
  const scalar = convert === Number ? { run: <Same>([same]: Same[]): Same => same } : byRow(`any -> ${type}`, ofRow);
  return { kind: 'call', type, name: lenient ? 'try_cast' : 'cast', args: [operand], scalar };
}
