/** From a query's text to its result: parse, plan, rewrite, run. */
import { InputError } from '../common/input-error.js';
import { type Chunk, type Value, valueAt, vectorOf } from '../engine/columns/vector.js';
import { pointAt, QueryError } from './errors.js';
import { Execution, type Measure } from './execute.js';
import { explain, type PlanLine } from './explain.js';
import { type Expression, literal, mapArguments } from './expression.js';
import { among } from './functions/resolve.js';
import { gather } from './operators/gather.js';
import { mapExpressions, type Plan, type Sink, transform } from './plan.js';
import { type PlannedSubquery, planQuery } from './planning/planner.js';
import { REWRITES, type Rewrite } from './planning/rewrites.js';
import type { QueryResult } from './result.js';
import { parse } from './syntax/parse.js';
import { type QueryTable, SCHEMAS, type TableProvider } from './table-provider.js';
import type { Type } from './values.js';

export interface QueryOptions {
  /** Milliseconds, for EXPLAIN ANALYZE. The engine has no clock of its own. */
  clock(): number;
  /** Stop once the result has this many rows. */
  maxRows?: number;
  /** All of them, unless given. */
  rewrites?: readonly Rewrite[];
}

/** Puts the values of the subqueries that have run in their places. */
function withAnswers(plan: Plan, answers: readonly Value[][]): Plan {
  const answered = (original: Expression): Expression => {
    const part = mapArguments(original, answered);
    if (part.kind !== 'subquery' || part.index >= answers.length) return part;
    const values = answers[part.index];
    if (part.args.length === 0) return literal(part.type, values[0] ?? null);
    return among(part.args[0], values, `subquery ${part.index + 1}`);
  };
  return transform(plan, (node) => mapExpressions(node, answered));
}

function answerOf({ plan, span, isList }: PlannedSubquery, rows: Chunk): Value[] {
  if (!isList && rows.length > 1)
    throw new QueryError('This subquery stands for one value, but gives several rows.', span);
  const values = rows.column(plan.columns[0].id);
  return Array.from({ length: rows.length }, (_, row) => valueAt(values, row));
}

function resultColumns({ columns }: Sink, rows: Chunk): QueryResult['columns'] {
  const taken = new Set<string>();
  return columns.map(({ id, name: wanted, type }) => {
    let name = wanted;
    for (let copy = 1; taken.has(name); copy++) name = `${wanted}:${copy}`;
    taken.add(name);
    return { name, type, values: rows.column(id) };
  });
}

/** A result that tells of the query or the tables, and reads no rows. */
function listing<Row>(rows: Row[], types: Partial<Record<keyof Row, Type>>, isPlan = false): QueryResult {
  const columns = (Object.entries(types) as [keyof Row & string, Type][]).map(([name, type]) => {
    const values = rows.map((row) => row[name] as Value);
    return { name, type, values: vectorOf(values, type === 'text') };
  });
  return { length: rows.length, columns, isPlan, notes: [] };
}

function tablesOf(source: TableProvider): QueryResult {
  const tables = (Object.keys(SCHEMAS) as QueryTable[]).map((table) => {
    const absent = source.absentColumns(table);
    return {
      table,
      columns: Object.keys(SCHEMAS[table])
        .filter((name) => !absent.includes(name))
        .join(', '),
    };
  });
  return listing(tables, { table: 'text', columns: 'text' }, true);
}

async function answer(text: string, source: TableProvider, options: QueryOptions): Promise<QueryResult> {
  const { clock, maxRows, rewrites = Object.values(REWRITES) } = options;
  const statement = parse(text);
  if (statement.asks === 'tables') return tablesOf(source);
  const { asks, query } = statement;
  const { plan, subqueries } = planQuery(query, text, source);
  if (asks === 'columns') return listing(plan.columns, { name: 'text', type: 'text' });
  const measures = asks === 'measures' ? new Map<Plan, Measure>() : undefined;
  const execution = new Execution(source, measures && { clock, measures });
  const answers: Value[][] = [];
  const optimise = (sink: Sink): Plan => rewrites.reduce((node, rewrite) => rewrite(node), withAnswers(sink, answers));

  const subqueryLines: PlanLine[] = [];
  for (const [index, subquery] of subqueries.entries()) {
    const optimised = optimise(subquery.plan);
    if (asks !== 'plan') {
      answers.push(answerOf(subquery, await gather(execution.run(optimised), subquery.plan.columns)));
    }
    if (asks === 'rows') continue;
    subqueryLines.push({ plan: `Subquery ${index + 1}`, rows: null, ms: null }, ...explain(optimised, measures, '  '));
  }

  if (asks === 'rows') {
    const capped: Plan = maxRows ? { node: 'Limit', inputs: plan.inputs, count: maxRows, offset: 0 } : plan.inputs[0];
    const rows = await gather(execution.run(optimise({ ...plan, inputs: [capped] })), plan.columns);
    return { length: rows.length, columns: resultColumns(plan, rows), isPlan: false, notes: [...execution.notes] };
  }
  const optimised = optimise(plan);
  if (measures) await gather(execution.run(optimised), []);
  const lines = [...explain(optimised, measures), ...subqueryLines];
  return listing(lines, measures ? { rows: 'integer', ms: 'number', plan: 'text' } : { plan: 'text' }, true);
}

/** A mistake in the query is an `InputError` whose further lines mark the place, and want a fixed-width font. */
export async function runQuery(text: string, source: TableProvider, options: QueryOptions): Promise<QueryResult> {
  try {
    return await answer(text, source, options);
  } catch (error) {
    if (error instanceof QueryError) throw new InputError(pointAt(error, text), { cause: error });
    if (error instanceof RangeError)
      throw new InputError(`The query is too large to run (${error.message}).`, { cause: error });
    throw error;
  }
}
