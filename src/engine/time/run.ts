/** Orders the rows of a batch, so that the engine can merge batches without copying them. */
import { compareText } from '../../common/compare-text.js';
import { type Batch, TABLE_NAMES, type TableName } from '../tables.js';

/**
 * A batch in the order of the one event-time clock: by when each row is known, then by table, then by content.
 * Content settles ties so that neither the order of a file's rows nor its row groups can change a result.
 */
export interface Run<T extends TableName = TableName> {
  table: T;
  /** The table's place in TABLE_NAMES. */
  rank: number;
  batch: Batch<T>;
  /** By row. */
  known: Float64Array;
  /** Rows, in order. */
  order: Uint32Array;
  /** The next place in `order`, and when that row is known; infinite once the run is spent. */
  next: number;
  head: number;
}

const TIE_COLUMNS: Record<TableName, readonly string[]> = {
  deployments: ['service', 'version', 'instance', 'author', 'url'],
  // Samples of one instant belong to different series, so their order changes nothing.
  metrics: [],
  spans: ['trace_id', 'span_id', 'service', 'kind'],
  logs: ['service', 'message', 'instance', 'trace_id', 'span_id', 'level'],
};
const SMALL_BUCKET = 24;

/** When each row is known: when it arrives if that is recorded, a span when it ends, anything else at its time. */
export function knownTimes<T extends TableName>(table: T, batch: Batch<T>): Float64Array {
  const { time, arrival_time: arrivals, duration_ms: durations } = batch as Batch<'spans'>;
  if (table !== 'spans' && !arrivals) return time;
  const known = time.slice();
  for (let row = 0; row < known.length; row++) {
    if (arrivals && !Number.isNaN(arrivals[row])) known[row] = arrivals[row];
    else if (table === 'spans') known[row] = spanEnd(time[row], durations[row]);
  }
  return known;
}

/** To the microsecond, like every other time. A span with no usable duration ends as it starts. */
export function spanEnd(start: number, duration: number): number {
  return duration > 0 && duration < Number.POSITIVE_INFINITY ? Math.round((start + duration) * 1000) / 1000 : start;
}

function compareTied(table: TableName, a: Batch<TableName>, rowA: number, b: Batch<TableName>, rowB: number): number {
  let order = a.time[rowA] - b.time[rowB];
  const columns = TIE_COLUMNS[table];
  for (let i = 0; order === 0 && i < columns.length; i++) {
    const name = columns[i] as 'service';
    order = compareText(a[name]?.[rowA] ?? '', b[name]?.[rowB] ?? '');
  }
  return order;
}

/** A bucket sort: telemetry is spread fairly evenly over time, which makes this linear. */
function orderOf(table: TableName, batch: Batch<TableName>, known: Float64Array): Uint32Array {
  const { length } = known;
  const compare = (a: number, b: number): number => known[a] - known[b] || compareTied(table, batch, a, batch, b);
  const order = new Uint32Array(length);
  let least = Number.POSITIVE_INFINITY;
  let greatest = Number.NEGATIVE_INFINITY;
  let inOrder = true;
  for (let row = 0; row < length; row++) {
    order[row] = row;
    if (inOrder && known[row] <= greatest) inOrder = compare(row - 1, row) <= 0;
    if (known[row] < least) least = known[row];
    if (known[row] > greatest) greatest = known[row];
  }
  if (inOrder) return order;

  const scale = greatest > least ? (length - 1) / (greatest - least) : 0;
  const ends = new Uint32Array(length + 1);
  for (let row = 0; row < length; row++) ends[(((known[row] - least) * scale) | 0) + 1]++;
  for (let bucket = 1; bucket <= length; bucket++) ends[bucket] += ends[bucket - 1];
  for (let row = 0; row < length; row++) order[ends[((known[row] - least) * scale) | 0]++] = row;
  for (let bucket = 0, start = 0; bucket < length; start = ends[bucket++]) {
    const end = ends[bucket];
    if (end - start > SMALL_BUCKET) order.subarray(start, end).sort(compare);
    else {
      for (let i = start + 1; i < end; i++) {
        const row = order[i];
        let at = i;
        for (; at > start && compare(order[at - 1], row) > 0; at--) order[at] = order[at - 1];
        order[at] = row;
      }
    }
  }
  return order;
}

export function moveTo(run: Run, next: number): void {
  run.next = next;
  run.head = next < run.order.length ? run.known[run.order[next]] : Number.POSITIVE_INFINITY;
}

/** Rows known by `after` are passed over: the engine has already counted them. */
export function createRun<T extends TableName>(table: T, batch: Batch<T>, after: number): Run {
  const known = knownTimes(table, batch);
  const order = orderOf(table, batch, known);
  const run: Run = { table, rank: TABLE_NAMES.indexOf(table), batch, known, order, next: 0, head: Number.NaN };
  let next = 0;
  while (next < order.length && known[order[next]] <= after) next++;
  moveTo(run, next);
  return run;
}

/** Orders two runs by their next rows. */
export function compareRuns(a: Run, b: Run): number {
  return a.head - b.head || a.rank - b.rank || compareTied(a.table, a.batch, a.order[a.next], b.batch, b.order[b.next]);
}
