/** The engine, kept up with the recording. */

import { clamp } from '../common/clamp.js';
import type { Block } from '../engine/columns/block.js';
import { Engine } from '../engine/engine.js';
import type { ScorerName } from '../ranking/result.js';
import { isOfTheFleet, surveyWindow } from '../recorder/capture.js';
import { batchOf, readRecording, type Selection } from '../recorder/storage/reader.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { takeSnapshot } from '../snapshot/take-snapshot.js';
import { SeriesBudget } from './series-budget.js';

export interface LiveVerdict {
  snapshot: Snapshot;
  /** The verdict names someone, and their trouble has not ended. A verdict alone outlives the trouble. */
  ongoing: boolean;
  /** How many metrics were given up because there are too many series. */
  shed: number;
}

export interface HistoryBounds {
  /** Where the engine's history must start, so that an outage never becomes its idea of normal. */
  hold?: number;
  /** Nothing before this counts: it is an outage that has been dealt with. */
  floor?: number;
}

/** The engine's windows widen as its history grows, so one that is twice this old is replaced. */
const HISTORY_MS = 8 * 60_000;
/** A frame that is being synced has its arrival time already. */
const SETTLE_MS = 1000;
/** Rows from further in the future would make every other service look silent. */
const CLOCK_SKEW_MS = 5000;
const KEPT_SUSPECTS = 10;
const STEPS = 8;
/** Rows that are fed by their own times all wait in memory first. */
const MAX_SORTED_ROWS = 2_000_000;

/** One engine, from a fixed start. */
export class Follower {
  /** The arrival of the last rows that it has read. */
  private position = 0;
  private readonly budget = new SeriesBudget();

  private constructor(
    private readonly dir: string,
    private readonly engine: Engine,
  ) {}

  /** Null if nothing has been recorded since `from`. */
  static async open(dir: string, from: number): Promise<Follower | null> {
    const found = await surveyWindow(dir, { from, to: Date.now(), service: isOfTheFleet });
    if (!found) return null;
    const follower = new Follower(dir, Engine.create({ start: Math.floor(found.first), calls: [] }));
    await follower.catchUp(found.live || found.rows > MAX_SORTED_ROWS);
    return follower;
  }

  get start(): number {
    return this.engine.state.start;
  }

  async catchUp(byArrival = true): Promise<void> {
    const { engine } = this;
    const began = Date.now();
    const selection: Selection = {
      from: this.start,
      after: this.position,
      ahead: CLOCK_SKEW_MS,
      service: isOfTheFleet,
      metric: (name) => !this.budget.shed.has(name),
    };
    for await (const { lastArrival, blocks } of readRecording(this.dir, selection)) {
      for (const [table, block] of blocks) engine.offer(table, batchOf(this.timely(block, byArrival)));
      if (byArrival) this.advanceTo(Math.max(engine.cursor + 1, lastArrival));
      this.position = lastArrival;
    }
    this.advanceTo(Math.max(engine.cursor, this.position, began - SETTLE_MS));
  }

  look(scorer: ScorerName): LiveVerdict {
    const snapshot = takeSnapshot(this.engine.state, { scorer });
    const shed = this.budget.shed.size;
    return {
      snapshot,
      ongoing:
        snapshot.episodes.some(({ end }) => end === null) ||
        (snapshot.episodes.length === 0 &&
          snapshot.verdict.contenders.length > 0 &&
          snapshot.ranking[0].facts[0].until === null),
      shed,
    };
  }

  /** In steps, so that series past the budget are given up before they have taken much memory. */
  private advanceTo(cursor: number): void {
    const { engine } = this;
    const from = clamp(this.start, engine.cursor, cursor);
    for (let left = STEPS - 1; left >= 0; left--) {
      engine.advanceTo(cursor - ((cursor - from) * left) / STEPS);
      this.budget.enforce(engine.state);
    }
  }

  /** The engine passes over rows from before its cursor, so those that were slow to reach the disk are dated after it. */
  private timely({ length, columns: { arrival_time: arrivals, ...columns } }: Block, byArrival: boolean): Block {
    const soonest = this.engine.cursor + 1;
    if (byArrival) columns.arrival_time = (arrivals as Float64Array).map((at) => Math.max(at, soonest));
    return { length, columns };
  }
}

/** Watches with a recent past of between one and two times {@link HISTORY_MS}. */
export class LiveEngine {
  private follower: Follower | null = null;

  constructor(private readonly options: { dir: string; scorer: ScorerName }) {}

  /** The snapshot keeps only what a thread tells, since it crosses to the thread that answers Slack. */
  async look({ hold, floor = 0 }: HistoryBounds): Promise<LiveVerdict | null> {
    const start = this.follower?.start ?? 0;
    const isCurrent = hold === undefined ? start >= Math.max(floor, Date.now() - 2 * HISTORY_MS) : start >= hold;
    if (!isCurrent) this.follower = null;
    await this.follower?.catchUp();
    this.follower ??= await Follower.open(this.options.dir, hold ?? Math.max(floor, Date.now() - HISTORY_MS));
    if (!this.follower) return null;
    const live = this.follower.look(this.options.scorer);
    const { snapshot } = live;
    snapshot.ranking.splice(KEPT_SUSPECTS);
    snapshot.heatmap.rows = snapshot.calls = snapshot.runtime.partitions = [];
    return live;
  }
}
