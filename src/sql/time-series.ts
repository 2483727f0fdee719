/** Decides whether a result can be drawn as a chart. */
import { valueAt } from '../engine/columns/vector.js';
import type { QueryResult } from './result.js';
import { cellOf } from './values.js';

interface TimeSeries {
  measure: string;
  unit: string;
  lines: { name: string; points: { time: number; value: number }[] }[];
}

const MAX_POINTS = 20_000;
const PERCENTILE = /^(p\d+|quantile|median)/i;

/**
 * A result is a time series when it has one column of times and one of numbers, and the remaining columns split its
 * rows into lines with one point at any time. The first number is drawn, with any other percentiles if it is one.
 */
export function timeSeriesOf({ columns, length }: QueryResult): TimeSeries | null {
  const times = columns.filter(({ type }) => type === 'time' || type === 'date');
  const numbers = columns.filter(({ type }) => type === 'number' || type === 'integer');
  const labels = columns.filter(({ type }) => type === 'text' || type === 'boolean');
  const measures = numbers.filter(
    ({ name }, index) => index === 0 || (PERCENTILE.test(name) && PERCENTILE.test(numbers[0].name)),
  );
  if (times.length !== 1 || measures.length === 0 || length * measures.length > MAX_POINTS) return null;

  const lines = new Map<string, Map<number, number>>();
  for (let row = 0; row < length; row++) {
    const time = (times[0].values as Float64Array)[row];
    if (Number.isNaN(time)) continue;
    const label = labels.map(({ name, type, values }) => {
      const cell = cellOf(valueAt(values, row), type);
      return typeof cell === 'string' ? cell : `${name} ${cell}`;
    });
    for (const measure of measures) {
      const name = [...label, ...(measures.length > 1 ? [measure.name] : [])].join(' ');
      const points = lines.get(name) ?? new Map<number, number>();
      if (points.has(time)) return null;
      lines.set(name, points.set(time, (measure.values as Float64Array)[row]));
    }
  }
  if (![...lines.values()].some(({ size }) => size > 1)) return null;
  return {
    measure: measures.map(({ name }) => name).join(', '),
    unit: /^(?!count).*_ms\)?$/i.test(measures[0].name) ? 'ms' : '',
    lines: [...lines].map(([name, points]) => ({
      name,
      points: [...points].map(([time, value]) => ({ time, value })),
    })),
  };
}
