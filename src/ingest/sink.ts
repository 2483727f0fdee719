/** What decoders write into. An import collects the rows into an incident, and the recorder into a batch. */
import type { Row, TableName } from '../engine/tables.js';

/** One metric of one instance with one set of labels. */
export interface Series extends Omit<Row<'metrics'>, 'time' | 'value' | 'kind' | 'arrival_time'> {
  /** Counters and histograms are running totals. */
  kind: 'gauge' | 'counter' | 'histogram';
}

/**
 * Takes one sample of a series. For a histogram, `value` counts the observations up to `bound`, and there is a call
 * for each bound. `since` is when the total was last zero, where the source says.
 */
export type AddSample = (time: number, value: number, bound?: number, since?: number) => void;

/** Where decoded rows go. They arrive checked and redacted, in any order. */
export interface RowSink {
  add<T extends Exclude<TableName, 'metrics'>>(table: T, row: Row<T>): void;
  /** May be asked for the same series many times. */
  series(series: Series): AddSample;
  /** Rows that are not stored, and why. */
  skip(reason: string, count: number): void;
  /** Something that was assumed or changed, which the user should know. */
  note(text: string): void;
  /** Who calls whom, from a source that says so without spans. */
  call(caller: string, callee: string): void;
  /** Awaited between chunks of input, so that a slow sink can hold the reading back. */
  flush(): Promise<void>;
}
