/** Runs a plan. Each node pulls chunks from its inputs, so a LIMIT that is met stops all the reading below it. */

import { Chunk, type Hints } from '../engine/columns/vector.js';
import { aggregate } from './operators/aggregate.js';
import type { Chunks } from './operators/gather.js';
import { join } from './operators/join.js';
import { sort } from './operators/sort.js';
import { filter, limit, project, window } from './operators/streaming.js';
import { inputsOf, outputsOf, type Plan, type Scan } from './plan.js';
import type { Table, TableProvider } from './table-provider.js';

/** What one node did. `ms` includes its inputs. */
export interface Measure {
  rows: number;
  ms: number;
  rowGroups?: { read: number; all: number };
}

interface Meter {
  clock(): number;
  measures: Map<Plan, Measure>;
}

/** A guess at the share of its input that a node lets through. It only decides which side of a join is held. */
const SHARES: Partial<Record<Plan['node'], number>> = { Filter: 0.2, Aggregate: 0.01 };

function partsToRead({ parts }: Table, { times: wanted, bestFirst }: Scan): number[] {
  const places = [...parts.keys()].filter((place) => {
    const times = parts[place].range('time');
    return !(wanted && times && (times[1] < wanted.from || times[0] > wanted.to));
  });
  if (!bestFirst) return places;
  const merits = parts.map(({ range }) => {
    const [least, greatest] = range(bestFirst.column.name) ?? [-Number.MAX_VALUE, Number.MAX_VALUE];
    return bestFirst.descending ? greatest : -least;
  });
  return places.sort((a, b) => merits[b] - merits[a]);
}

/** For each of the parts at `places`, a time before which neither it nor any later one has a row. */
function watermarksOf({ parts }: Table, places: readonly number[]): number[] {
  // Statistics are rounded otherwise than the times, by less than a millisecond.
  const times = places.map((place) => (parts[place].range('time')?.[0] ?? Number.NEGATIVE_INFINITY) - 1);
  for (let index = times.length - 2; index >= 0; index--) times[index] = Math.min(times[index], times[index + 1]);
  return times;
}

export class Execution {
  readonly notes = new Set<string>();

  constructor(
    private readonly source: TableProvider,
    private readonly meter?: Meter,
  ) {}

  run(plan: Plan): Chunks {
    const measure = { rows: 0, ms: 0 };
    this.meter?.measures.set(plan, measure);
    const chunks = this.operator(plan, measure);
    return this.meter ? this.measured(plan, chunks, measure, this.meter) : chunks;
  }

  private operator(plan: Plan, measure: Measure): Chunks {
    const inputs = inputsOf(plan).map((input) => this.run(input));
    switch (plan.node) {
      case 'Scan':
        return this.scan(plan, measure);
      case 'Filter':
        return filter(plan, inputs[0]);
      case 'Project':
        return project(plan, inputs[0]);
      case 'Aggregate':
        return aggregate(plan, inputs[0]);
      case 'Window':
        return window(plan, inputs[0]);
      case 'Sort':
        return sort(plan, inputs[0]);
      case 'Limit':
        return limit(plan, inputs[0]);
      case 'TemporalJoin':
        return this.joinHoldingSmaller(plan, inputs);
      case 'Union':
      case 'Sink':
        return this.inTurn(inputs);
    }
  }

  private async *inTurn(inputs: Chunks[]): Chunks {
    for (const input of inputs) yield* input;
  }

  private async *joinHoldingSmaller(plan: Plan & { node: 'TemporalJoin' }, inputs: Chunks[]): Chunks {
    const [left, right] = await Promise.all(plan.inputs.map((input) => this.estimate(input)));
    yield* join(plan, inputs, left < right ? 0 : 1);
  }

  private async estimate(plan: Plan): Promise<number> {
    if (plan.node === 'Scan') {
      const table = plan.table && (await this.source.table(plan.table));
      return table ? partsToRead(table, plan).reduce((sum, place) => sum + table.parts[place].length, 0) : 1;
    }
    const rows = Math.max(...(await Promise.all(plan.inputs.map((input) => this.estimate(input)))));
    return plan.node === 'Limit' ? Math.min(rows, plan.count) : rows * (SHARES[plan.node] ?? 1);
  }

  private async *scan(plan: Scan, measure: Measure): Chunks {
    if (!plan.table) return yield Chunk.of(1, [], []);
    const table = await this.source.table(plan.table);
    const ids = plan.columns.map(({ id }) => id);
    const names = plan.columns.map(({ name }) => name);
    if (table.parts.length === 0) this.notes.add(`There are no ${plan.table} to query.`);
    for (const name of table.parts.length > 0 ? this.source.absentColumns(plan.table) : []) {
      if (names.includes(name)) this.notes.add(`These ${plan.table} have no ${name} column, so it is NULL.`);
    }
    measure.rowGroups = { read: 0, all: table.parts.length };
    const places = partsToRead(table, plan);
    const watermarks = watermarksOf(table, places);
    for await (const part of table.read(places, names)) {
      const watermark = { id: ids[names.indexOf('time')], time: watermarks[measure.rowGroups.read++] };
      const limits: Hints['limits'] = (id) => part.hints.limits?.(ids.indexOf(id)) ?? null;
      yield* new Chunk(part.length, (id) => part.column(ids.indexOf(id)), { limits, watermark }).pieces();
    }
  }

  private async *measured(plan: Plan, chunks: Chunks, measure: Measure, { clock }: Meter): Chunks {
    const columns = outputsOf(plan);
    let began = clock();
    for await (const chunk of chunks) {
      // Left lazy, a column's time would be put down to whichever node first asked for it.
      for (const { id } of columns) chunk.column(id);
      measure.rows += chunk.length;
      measure.ms += clock() - began;
      yield chunk;
      began = clock();
    }
    measure.ms += clock() - began;
  }
}
