/** Finds the ranges of time in conditions: for skipping row groups, and for interval joins. */
import type { Band } from '../../engine/time/interval-join.js';
import { allOf, type Column, conjunctsOf, type Expression, usesOnly } from '../expression.js';
import { outputsOf, type TemporalJoin } from '../plan.js';

/** `column` lies in the band after `origin` or, with no origin, after the epoch. */
interface Bound extends Band {
  column: Column;
  origin?: Column;
  /** Whether the band says all that the condition does. It cannot leave out its ends, for one. */
  isExact: boolean;
}

/** A time as a column plus a constant, or as a constant alone. */
function shiftOf(expression: Expression): { column?: Column; by: number } | undefined {
  if (expression.type !== 'time' && expression.type !== 'date') return undefined;
  if (expression.kind === 'column') return { column: expression, by: 0 };
  if (expression.kind === 'literal') return expression.value === null ? undefined : { by: expression.value as number };
  if (expression.kind !== 'call' || (expression.name !== '+' && expression.name !== '-')) return undefined;
  const [time, interval] = expression.args[0].type === 'interval' ? expression.args.toReversed() : expression.args;
  const inner = shiftOf(time);
  // Adding whole milliseconds to a time is exact, so the band and the condition cannot disagree.
  if (!inner || interval.kind !== 'literal' || !Number.isInteger(interval.value)) return undefined;
  return { column: inner.column, by: inner.by + (expression.name === '+' ? 1 : -1) * (interval.value as number) };
}

/** Reads `a - b < interval` as `a < b + interval`. */
function sidesOf(args: Expression[]): (ReturnType<typeof shiftOf> | undefined)[] {
  const [gap, limit] = args;
  const isGap = gap.kind === 'call' && gap.name === '-' && gap.args.length === 2 && gap.type === 'interval';
  if (!isGap || limit.kind !== 'literal' || !Number.isInteger(limit.value)) return args.map(shiftOf);
  const [later, earlier] = gap.args.map(shiftOf);
  return [later, earlier && { ...earlier, by: earlier.by + (limit.value as number) }];
}

/** The bound that a comparison of times puts on a column for which `isSubject` holds. */
export function boundOf(condition: Expression, isSubject: (column: Column) => boolean): Bound | undefined {
  if (condition.kind !== 'call' || !/^([<>]=?|=)$/.test(condition.name)) return undefined;
  const [first, second] = sidesOf(condition.args);
  const isFirst = first?.column !== undefined && isSubject(first.column);
  const [subject, other] = isFirst ? [first, second] : [second, first];
  if (!subject?.column || !other || !isSubject(subject.column)) return undefined;
  const limit = other.by - subject.by;
  const [above, below] = isFirst ? ['>', '<'] : ['<', '>'];
  return {
    column: subject.column,
    origin: other.column,
    from: condition.name.startsWith(below) ? Number.NEGATIVE_INFINITY : limit,
    to: condition.name.startsWith(above) ? Number.POSITIVE_INFINITY : limit,
    isExact: condition.name.endsWith('='),
  };
}

/** A join's condition, sorted by how each part can be met. Pairs are left, then right. */
interface JoinTerms {
  keys: [Expression, Expression][];
  /** The right time lies in the band after the left. */
  interval?: { times: [Column, Column]; band: Band };
  /** Tested on each pair that the keys and the interval let through. */
  rest: Expression;
}

export function termsOf({ inputs, condition }: TemporalJoin): JoinTerms {
  const [left, right] = inputs.map(outputsOf);
  const terms: Omit<JoinTerms, 'rest'> = { keys: [] };
  const rest = conjunctsOf(condition).filter((term) => {
    if (term.kind === 'call' && term.name === '=') {
      const [a, b] = usesOnly(term.args[0], left) ? term.args : term.args.toReversed();
      const isKey = usesOnly(a, left) && usesOnly(b, right);
      if (isKey) terms.keys.push([a, b]);
      return !isKey;
    }
    const bound = boundOf(term, (column) => usesOnly(column, right));
    if (!bound?.origin || !usesOnly(bound.origin, left)) return true;
    terms.interval ??= { times: [bound.origin, bound.column], band: bound };
    const { times, band } = terms.interval;
    if (times[0].id !== bound.origin.id || times[1].id !== bound.column.id) return true;
    terms.interval.band = { from: Math.max(band.from, bound.from), to: Math.min(band.to, bound.to) };
    return !bound.isExact;
  });
  return { ...terms, rest: allOf(rest) };
}
