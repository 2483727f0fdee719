/** What a query gives back. */
import { type Vector, valueAt } from '../engine/columns/vector.js';
import { type Cell, cellOf, type Type } from './values.js';

/** A query's answer, as columns. It is plain data, so it can pass between threads. */
export interface QueryResult {
  length: number;
  /** No two have the same name. */
  columns: { name: string; type: Type; values: Vector }[];
  /** Whether it is a few long lines, as of an EXPLAIN, which must not be cut short. */
  isPlan: boolean;
  /** Sentences on what the query read and the incident lacks, without which an empty answer would pass for good news. */
  notes: string[];
}

export function cellsAt({ columns }: QueryResult, row: number): Cell[] {
  return columns.map(({ type, values }) => cellOf(valueAt(values, row), type));
}

export function rowObjectAt(result: QueryResult, row: number): Record<string, Cell> {
  return Object.fromEntries(cellsAt(result, row).map((cell, index) => [result.columns[index].name, cell]));
}
