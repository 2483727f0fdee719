/**
 * How channels share whatever is scarce: workers, places to play in, and calls to Slack. Each waiting row has a turn,
 * which is its place among its own channel's rows, and lower turns go first. So one channel's hundredth row goes after
 * any other channel's first.
 */

/** SQL for each selected row's turn, from 1. `line` is its channel, with whatever else sets its line apart. */
export function turnIn(line: string, order: string): string {
  return `row_number() over (partition by ${line} order by ${order})::int`;
}

/** SQL for the turn of a row that joins a channel's line behind `rows`, which is a `from` clause. */
export function turnBehind(rows: string): string {
  return `(select 1 + count(*)::int from ${rows})`;
}
