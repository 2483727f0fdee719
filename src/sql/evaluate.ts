/** Turns expressions into closures that work a vector at a time. No code is generated, so no text can become code. */
import { InputError } from '../common/input-error.js';
import { sequence } from '../common/typed-arrays.js';
import {
  CHUNK_ROWS,
  Chunk,
  lengthOf,
  repeated,
  slice,
  type TextVector,
  take,
  takeIntegers,
  type Value,
  type Vector,
  valueAt,
} from '../engine/columns/vector.js';
import { concat } from '../engine/columns/vector-builder.js';
import { type Call, type Column, columnsIn, type Expression, type Literal } from './expression.js';

export type Evaluator = (chunk: Chunk) => Vector;

/** Gives the rows, ascending, for which a condition is true. */
export type Selector = (chunk: Chunk) => Int32Array;

const scratch = new Int32Array(CHUNK_ROWS);

/** The rows that `write` puts in the room that it is lent. It must work nothing else out meanwhile. */
function written(length: number, write: (rows: Int32Array) => number): Int32Array {
  const rows = length <= scratch.length ? scratch : new Int32Array(length);
  return rows.slice(0, write(rows));
}

function constant({ type, value }: Literal): Evaluator {
  let longest = repeated(value, type === 'text', 0);
  return ({ length }) => {
    if (lengthOf(longest) < length) longest = repeated(value, type === 'text', length);
    return slice(longest, 0, length);
  };
}

/** The rows that are not among the ascending `rows`. */
function complement(rows: Int32Array, length: number): Int32Array {
  const others = new Int32Array(length - rows.length);
  for (let row = 0, next = 0; row < length; row++) {
    if (next < rows.length && rows[next] === row) next++;
    else others[row - next] = row;
  }
  return others;
}

/** A result is worked out only for the rows that reach it, so CASE can guard a cast. */
function caseOf({ args, type }: Call, compile: (expression: Expression) => Evaluator): Evaluator {
  const results = args.filter((_, index) => index % 2 === 1 || index === args.length - 1).map(compile);
  const conditions = args.filter((_, index) => index % 2 === 0 && index < args.length - 1).map(selectorOf);
  return (chunk) => {
    const places = new Int32Array(chunk.length);
    const parts: Vector[] = [];
    let waiting = sequence(chunk.length);
    for (let branch = 0, placed = 0; waiting.length > 0; branch++) {
      const chosen = conditions[branch]?.(chunk.keep(waiting));
      const rows = chosen ? takeIntegers(waiting, chosen) : waiting;
      for (let index = 0; index < rows.length; index++) places[rows[index]] = placed++;
      if (rows.length > 0) parts.push(results[branch](chunk.keep(rows)));
      waiting = chosen ? takeIntegers(waiting, complement(chosen, waiting.length)) : new Int32Array(0);
    }
    return take(concat(parts, type === 'text'), places);
  };
}

/** One `decisive` operand settles AND (0) or OR (1). Short of that, one NULL makes the answer NULL. */
function connective(operands: Evaluator[], decisive: number): Evaluator {
  return (chunk) => {
    const out = new Float64Array(chunk.length).fill(1 - decisive);
    let open = sequence(chunk.length);
    for (const operand of operands) {
      if (open.length === 0) break;
      const values = operand(chunk.keep(open)) as Float64Array;
      const rows = open;
      open = written(rows.length, (still) => {
        let count = 0;
        for (let index = 0; index < rows.length; index++) {
          if (values[index] !== 1 - decisive) out[rows[index]] = values[index];
          if (values[index] !== decisive) still[count++] = rows[index];
        }
        return count;
      });
    }
    return out;
  };
}

function compileWith(expression: Expression, compile: (argument: Expression) => Evaluator): Evaluator {
  if (expression.kind === 'column') return (chunk) => chunk.column(expression.id);
  if (expression.kind === 'literal') return constant(expression);
  if (expression.kind !== 'call') throw new Error(`Planning left a ${expression.kind} inside an expression.`);
  const { name, scalar, type } = expression;
  if (name === 'case') return caseOf(expression, compile);
  const operands = expression.args.map(compile);
  if (!scalar) return connective(operands, name === 'or' ? 1 : 0);
  return (chunk) =>
    scalar.run(
      operands.map((operand) => operand(chunk)),
      chunk.length,
      type,
    );
}

function rowByRow(expression: Expression): Evaluator {
  return compileWith(expression, rowByRow);
}

function onlyTextColumn(expression: Expression): Column | undefined {
  const [first, ...others] = expression.kind === 'call' ? columnsIn(expression) : [];
  return first?.type === 'text' && others.every(({ id }) => id === first.id) ? first : undefined;
}

/**
 * What depends on one text column alone is worked out once for each entry of its dictionary. Gives null when that would
 * be more work, or fails: the entry at fault may belong only to rows that a filter has dropped.
 */
function byEntry(evaluate: Evaluator): (text: TextVector) => Vector | null {
  let known: { dictionary: TextVector['dictionary']; results: Vector | null } | undefined;
  return ({ codes, dictionary }) => {
    if (known?.dictionary === dictionary) return known.results;
    if (dictionary.length > codes.length) return null;
    known = { dictionary, results: null };
    try {
      known.results = evaluate(
        new Chunk(dictionary.length, () => ({ codes: sequence(dictionary.length), dictionary })),
      );
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
    return known.results;
  };
}

export function evaluatorOf(expression: Expression): Evaluator {
  const column = onlyTextColumn(expression);
  if (!column) return compileWith(expression, evaluatorOf);
  const evaluate = rowByRow(expression);
  const resultsFor = byEntry(evaluate);
  return (chunk) => {
    const text = chunk.column(column.id) as TextVector;
    const results = resultsFor(text);
    return results ? take(results, text.codes) : evaluate(chunk);
  };
}

function trueRows(values: Float64Array, rows: Int32Array): number {
  let count = 0;
  for (let row = 0; row < values.length; row++) {
    rows[count] = row;
    count += +(values[row] === 1);
  }
  return count;
}

function trueEntries(results: Float64Array, codes: Int32Array, rows: Int32Array): number {
  let count = 0;
  for (let row = 0; row < codes.length; row++) {
    rows[count] = row;
    count += +(results[codes[row]] === 1);
  }
  return count;
}

export function selectorOf(condition: Expression): Selector {
  const column = onlyTextColumn(condition);
  if (condition.kind === 'call' && !column) {
    const { name, args, scalar } = condition;
    if (name === 'and') {
      return args.map(selectorOf).reduce((earlier, later) => (chunk) => {
        const rows = earlier(chunk);
        return rows.length === 0 ? rows : takeIntegers(rows, later(chunk.keep(rows)));
      });
    }
    const select = scalar?.select;
    if (select) {
      const operands = args.map(evaluatorOf);
      return (chunk) => {
        const vectors = operands.map((operand) => operand(chunk));
        return written(chunk.length, (rows) => select(vectors, rows));
      };
    }
  }
  const evaluate = column ? rowByRow(condition) : evaluatorOf(condition);
  const resultsFor = byEntry(evaluate);
  return (chunk) => {
    const text = column && (chunk.column(column.id) as TextVector);
    const results = text && (resultsFor(text) as Float64Array | null);
    if (results) return written(chunk.length, (rows) => trueEntries(results, text.codes, rows));
    const values = evaluate(chunk) as Float64Array;
    return written(chunk.length, (rows) => trueRows(values, rows));
  };
}

/** The value of an expression that has no columns. */
export function constantValue(expression: Expression): Value {
  return valueAt(rowByRow(expression)(Chunk.of(1, [], [])), 0);
}
