/** The engine's clock: it merges batches of the four tables into one order, and hands each row to its signal's reader. */
import { NO_RESOURCE, resourceIn } from './attributes.js';
import { forEachSeries, metricsOf } from './fleet.js';
import { takeLog } from './logs/logs.js';
import { type PackedState, unpackState, withPackedState } from './packed-state.js';
import { p99Of, widenGrid } from './series/latency-grid.js';
import { takeMetric } from './series/metrics.js';
import { endSeriesBaseline } from './series/series.js';
import { neverQuiet, serviceNamed, settleNames } from './services.js';
import { createState, noEvents, type State } from './state.js';
import type { Batch, TableName } from './tables.js';
import { setOffsets } from './time/clock.js';
import { compareRuns, createRun, moveTo, type Run } from './time/run.js';
import { BASE_WINDOW_MS, tumble } from './time/windows.js';
import { settleQuietTraces } from './traces/open-traces.js';
import { takeSpan } from './traces/spans.js';

const MAX_DEPLOYMENTS = 10_000;
const CLOCKS_SET_EVERY_MS = 5000;

export interface EngineOptions {
  start: number;
  calls?: readonly (readonly [caller: string, callee: string])[];
}

function takeDeployment(state: State, batch: Batch<'deployments'>, row: number): void {
  const attributes = batch.attributes?.[row];
  const service = serviceNamed(state, batch.service[row], attributes ? resourceIn(attributes) : NO_RESOURCE);
  service.observed = true;
  state.deployments.push({
    time: batch.time[row],
    service: service.id,
    version: batch.version[row],
    instance: batch.instance?.[row] ?? null,
    author: batch.author?.[row] ?? null,
    url: batch.url?.[row] ?? null,
  });
  if (state.deployments.length > MAX_DEPLOYMENTS) state.deployments.shift();
}

/**
 * Column batches in, state out.
 *
 * Offer the baseline's batches and advance through them, call {@link endBaseline}, then do the same for the incident.
 * A batch must be offered before the cursor passes its first row. How rows are split into batches, where the cursor
 * stops, and when snapshots are taken change nothing that comes after.
 */
export class Engine {
  /** Ordered by their next rows, the earliest last. */
  private runs: Run[] = [];

  private constructor(readonly state: State) {}

  static create({ start, calls = [] }: EngineOptions): Engine {
    const state = createState(start);
    for (const [caller, callee] of calls)
      serviceNamed(state, caller).declaredCallees.add(serviceNamed(state, callee).id);
    return new Engine(state);
  }

  /** Takes over a copy of what another engine saved. Offer again the batches that it had not finished. */
  static restore(saved: PackedState): Engine {
    return new Engine(unpackState(saved));
  }

  /** `copy` must make a structured clone of what it is given, or serialise it. */
  save<Copy>(copy: (saved: PackedState) => Copy): Copy {
    return withPackedState(this.state, copy);
  }

  get cursor(): number {
    return this.state.cursor;
  }

  /** Rows may be in any order. Those known by the cursor are taken to be counted already. */
  offer<T extends TableName>(table: T, batch: Batch<T>): void {
    this.enqueue(createRun(table, batch, this.state.cursor));
  }

  /** Counts every offered event that is known by `cursor`. */
  advanceTo(cursor: number): void {
    const { state, runs } = this;
    if (!(cursor >= state.cursor)) throw new RangeError(`The cursor cannot go back from ${state.cursor} to ${cursor}.`);
    while (runs.length > 0 && runs[runs.length - 1].head <= cursor) {
      const run = runs.pop() as Run;
      this.consume(run, cursor, runs.length > 0 ? runs[runs.length - 1].head : Number.POSITIVE_INFINITY);
      this.enqueue(run);
    }
    state.cursor = cursor;
    settleNames(state);
  }

  /** What was counted so far becomes the picture of normal, and the clock starts again for the incident. */
  endBaseline(): void {
    const { state } = this;
    settleQuietTraces(state, Number.POSITIVE_INFINITY);
    forEachSeries(state, endSeriesBaseline);
    for (const service of state.services) {
      service.baselineP99s = [...service.latency.values()].map(p99Of).filter(Number.isFinite);
      Object.assign(service, { latency: new Map(), quiet: neverQuiet(), lastSeen: Number.NaN });
    }
    for (const instance of state.instances) {
      instance.partitions = { deployments: null, metrics: null, spans: null, logs: null };
      for (const metric of metricsOf(instance)) metric.lastTime = metric.lastValue = Number.NaN;
    }
    const { cursor, nextTick, windowMs, revisedWindows } = createState(state.start);
    Object.assign(state, { cursor, nextTick, windowMs, revisedWindows, gridStart: state.start, inBaseline: false });
    Object.assign(state, { deployments: [], events: noEvents(), duplicates: 0, traceLag: 0, messages: new Map() });
    this.runs = [];
  }

  private enqueue(run: Run): void {
    if (run.next >= run.order.length) return;
    const { runs } = this;
    let at = runs.length;
    for (; at > 0 && compareRuns(runs[at - 1], run) < 0; at--) runs[at] = runs[at - 1];
    runs[at] = run;
  }

  /** Takes the run's next row, and those after it that come before any other run's. */
  private consume(run: Run, cursor: number, rival: number): void {
    const { state } = this;
    const { table, batch, known, order } = run;
    let { next, head: arrival } = run;
    do {
      if (arrival >= state.nextTick) this.tick(arrival);
      const row = order[next];
      if (table === 'spans') takeSpan(state, batch as Batch<'spans'>, row, arrival);
      else if (table === 'metrics') takeMetric(state, batch as Batch<'metrics'>, row, arrival);
      else if (table === 'logs') takeLog(state, batch as Batch<'logs'>, row, arrival);
      else takeDeployment(state, batch as Batch<'deployments'>, row);
      if (++next === order.length) break;
      arrival = known[order[next]];
    } while (arrival < rival && arrival <= cursor);
    state.events[table] += next - run.next;
    moveTo(run, next);
  }

  /** Events drive the ticks, not the cursor, so that pausing anywhere leaves the state as it would have been. */
  private tick(arrival: number): void {
    const { state } = this;
    const now = tumble(arrival, BASE_WINDOW_MS);
    if (Number.isNaN(state.gridStart)) state.gridStart = now;
    if (tumble(now, CLOCKS_SET_EVERY_MS) >= state.nextTick) {
      setOffsets(state.instances.map(({ clock }) => clock));
      state.hasSkew ||= state.instances.some(({ clock }) => clock.offset !== 0);
    }
    state.nextTick = now + BASE_WINDOW_MS;
    settleQuietTraces(state, now);
    widenGrid(state, now);
  }
}
