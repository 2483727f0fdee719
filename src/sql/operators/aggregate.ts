/** GROUP BY. A window's groups are given up as soon as it can get no more rows, which bounds memory. */
import { Chunk, take, takeIntegers, type Vector } from '../../engine/columns/vector.js';
import type { Runs } from '../../engine/time/windows.js';
import { evaluatorOf, selectorOf } from '../evaluate.js';
import { type AggregateCall, isTrue } from '../expression.js';
import { AGGREGATES } from '../functions/aggregates.js';
import { choose } from '../functions/resolve.js';
import { type Aggregate, outputsOf } from '../plan.js';
import { ChunkBuilder, type Chunks } from './gather.js';
import { firstRowsOf, KeyIds } from './keys.js';
import { PairIds } from './pair-ids.js';

interface Running {
  add(chunk: Chunk, groups: Int32Array, groupCount: number): void;
  close(groupCount: number): void;
  finish(groupCount: number): Vector;
}

/** Gives the rows whose arguments have not come before in their group. */
function distinctRows(argumentCount: number, isGrouped: boolean): (groups: Int32Array, args: Vector[]) => Int32Array {
  const values = new KeyIds(argumentCount);
  if (!isGrouped) return (groups, args) => values.group(args, groups.length).firsts;
  const pairs = new PairIds();
  return (groups, args) => {
    const known = pairs.size;
    const ids = values.idsOf(args, groups.length, 'group');
    pairs.combine(ids, groups, true);
    return firstRowsOf(ids, known, pairs.size);
  };
}

/** An accumulator, behind its FILTER and its DISTINCT. */
function start(call: AggregateCall, isGrouped: boolean): Running {
  const [filter, ...args] = call.args;
  const accumulator = choose(call.name, AGGREGATES.get(call.name) ?? [], args).chosen.create(call);
  const select = isTrue(filter) ? null : selectorOf(filter);
  const evaluators = args.map(evaluatorOf);
  const newRows = call.distinct ? distinctRows(args.length, isGrouped) : null;
  return {
    add(chunk, allGroups, groupCount): void {
      const passing = select?.(chunk);
      const rows = passing ? chunk.keep(passing) : chunk;
      if (rows.length === 0) return;
      let groups = passing ? takeIntegers(allGroups, passing) : allGroups;
      let vectors = evaluators.map((evaluate) => evaluate(rows));
      if (newRows) {
        const firsts = newRows(groups, vectors);
        groups = takeIntegers(groups, firsts);
        vectors = vectors.map((vector) => take(vector, firsts));
      }
      accumulator.add(groups, vectors, groupCount);
    },
    close: (groupCount) => accumulator.close?.(groupCount),
    finish: (groupCount) => accumulator.finish(groupCount),
  };
}

function takeFromRuns({ values, ends }: Runs, ascendingRows: Int32Array): Float64Array {
  const taken = new Float64Array(ascendingRows.length);
  for (let index = 0, run = 0; index < taken.length; index++) {
    while (ends[run] <= ascendingRows[index]) run++;
    taken[index] = values[run];
  }
  return taken;
}

/** Follows the groups' windows, to tell how many of the first groups can get no more rows. */
class OpenWindows {
  /** How many groups there were after each chunk, and the latest window among them. */
  private readonly marks: { groupCount: number; latest: number }[] = [];
  private latest = Number.NEGATIVE_INFINITY;
  private closed = 0;

  add(newWindows: Float64Array, groupCount: number): void {
    // NULL makes this NaN, which no watermark passes.
    for (let index = 0; index < newWindows.length; index++) this.latest = Math.max(this.latest, newWindows[index]);
    if (newWindows.length > 0) this.marks.push({ groupCount, latest: this.latest });
  }

  closedBy(watermark: number): number {
    while (this.marks[0]?.latest < watermark) this.closed = this.marks.shift()?.groupCount ?? this.closed;
    return this.closed;
  }
}

/** Groups come out in the order in which they first appear. */
export async function* aggregate(plan: Aggregate, input: Chunks): Chunks {
  const keyColumns = plan.keys.map(({ column }) => column);
  const evaluators = plan.keys.map(({ expression }) => evaluatorOf(expression));
  const running = plan.aggregates.map(({ expression }) => start(expression, keyColumns.length > 0));
  const groups = new KeyIds(evaluators.length);
  const keyValues = new ChunkBuilder(keyColumns);
  const windows = new OpenWindows();
  for await (const chunk of input) {
    const { runs, watermark } = chunk.hints;
    const keys = plan.keys.map(({ expression }, index) =>
      expression.kind === 'column' && runs && expression.id === runs.id ? runs : evaluators[index](chunk),
    );
    const { ids, firsts } = groups.group(keys, chunk.length);
    const values = keys.map((key) => ('ends' in key ? takeFromRuns(key, firsts) : take(key, firsts)));
    keyValues.add(Chunk.of(firsts.length, keyColumns, values));
    const windowKey = plan.keys.findIndex(
      ({ expression }) => expression.kind === 'column' && expression.id === watermark?.id,
    );
    if (watermark && windowKey >= 0) {
      const closed = windows.closedBy(watermark.time);
      for (const each of running) each.close(closed);
      windows.add(values[windowKey] as Float64Array, groups.size);
    }
    for (const each of running) each.add(chunk, ids, groups.size);
  }
  const keys = keyValues.whole();
  const vectors = [...keyColumns.map(({ id }) => keys.column(id)), ...running.map((each) => each.finish(groups.size))];
  yield* Chunk.of(groups.size, outputsOf(plan), vectors).pieces();
}
