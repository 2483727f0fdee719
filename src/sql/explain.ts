/** A plan as lines of text. */
import type { Measure } from './execute.js';
import { describe, isTrue } from './expression.js';
import { type Definition, inputsOf, type Plan } from './plan.js';
import { termsOf } from './planning/bounds.js';
import { isoTime, textOf } from './values.js';

export interface PlanLine {
  plan: string;
  rows: number | null;
  /** The node's own time, without its inputs'. */
  ms: number | null;
}

function listed(definitions: Definition[]): string {
  return definitions
    .map(({ column: { name }, expression }) =>
      describe(expression) === name ? name : `${describe(expression)} AS ${name}`,
    )
    .join(', ');
}

function stretch({ from, to }: { from: number; to: number }, show: (value: number) => string): string {
  return [Number.isFinite(from) && `from ${show(from)}`, Number.isFinite(to) && `to ${show(to)}`]
    .filter(Boolean)
    .join(' ');
}

function detailsOf(plan: Plan, measure?: Measure): (string | false | undefined)[] {
  switch (plan.node) {
    case 'Scan':
      return [
        `${plan.table ?? 'one row'} (${plan.columns.map(describe).join(', ')})`,
        plan.times && `row groups ${stretch(plan.times, isoTime)}`,
        plan.bestFirst && `${plan.bestFirst.descending ? 'greatest' : 'least'} ${plan.bestFirst.column.name} first`,
        measure?.rowGroups && `read ${measure.rowGroups.read} of ${measure.rowGroups.all} row groups`,
      ];
    case 'Filter':
      return [describe(plan.condition)];
    case 'Project':
      return [listed(plan.outputs)];
    case 'Aggregate':
      return [listed(plan.aggregates), plan.keys.length > 0 && `by ${listed(plan.keys)}`];
    case 'Window':
      return [plan.column.name];
    case 'TemporalJoin': {
      const { keys, interval, rest } = termsOf(plan);
      const [left, right] = interval?.times ?? [];
      return [
        plan.type,
        ...keys.map((pair) => pair.map(describe).join(' = ')),
        interval &&
          `right ${right?.name} ${stretch(interval.band, (ms) => textOf(ms, 'interval'))} after left ${left?.name}`,
        !isTrue(rest) && describe(rest),
      ];
    }
    case 'Sort': {
      const keys = plan.keys.map(
        ({ column, descending, nullsFirst }) =>
          column.name + (descending ? ' DESC' : '') + (nullsFirst ? ' NULLS FIRST' : ''),
      );
      return [keys.join(', '), plan.top !== undefined && `top ${plan.top}`];
    }
    case 'Limit':
      return [Number.isFinite(plan.count) && String(plan.count), plan.offset > 0 && `offset ${plan.offset}`];
    case 'Union':
      return [];
    case 'Sink':
      return [plan.columns.map(describe).join(', ')];
  }
}

export function explain(plan: Plan, measures?: Map<Plan, Measure>, indent = ''): PlanLine[] {
  const measure = measures?.get(plan);
  const inputs = inputsOf(plan);
  const ownMs = inputs.reduce((ms, input) => ms - (measures?.get(input)?.ms ?? 0), measure?.ms ?? 0);
  const line = {
    plan: `${indent}${plan.node} ${detailsOf(plan, measure).filter(Boolean).join('; ')}`.trimEnd(),
    rows: measure?.rows ?? null,
    ms: measure ? Math.round(Math.max(0, ownMs) * 100) / 100 : null,
  };
  return [line, ...inputs.flatMap((input) => explain(input, measures, `${indent}  `))];
}
