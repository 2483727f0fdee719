/** The recording, as what a watch follows while it is being written. */
import { clamp } from '../common/clamp.js';
import { type Block, pickRows } from '../engine/columns/block.js';
import type { Batch, TableName } from '../engine/tables.js';
import { isOfTheFleet, surveyWindow } from '../recorder/capture.js';
import { batchOf, readRecording, type Selection } from '../recorder/storage/reader.js';
import type { Archive, Intake } from './follower.js';

/** Rows that are fed by their own times all wait in memory first. */
const MAX_SORTED_ROWS = 2_000_000;
const STEPS = 8;

class RecordingPlayer {
  /** The arrival of the last rows that it has read. */
  private position: number;

  /** History that was sent in one go all arrived at its end, so it is not played `byArrival`. */
  constructor(
    private readonly dir: string,
    private readonly from: number,
    private readonly selection: Selection,
    private readonly intake: Intake,
    private byArrival: boolean,
  ) {
    this.position = selection.after ?? 0;
  }

  /** Plays all that has arrived, even where the recorder's clock has dated that after `now`. */
  readonly playTo = async (now: number): Promise<void> => {
    const { engine, budget } = this.intake;
    const metric = (name: string): boolean => !budget.shed.has(name);
    for await (const stretch of readRecording(this.dir, { ...this.selection, after: this.position, metric })) {
      for (const [table, block] of stretch.blocks) engine.offer(table, this.dated(block, now));
      this.position = stretch.lastArrival;
      if (this.byArrival) this.advanceTo(this.position);
    }
    this.byArrival = true;
    this.advanceTo(Math.max(now, this.position, engine.cursor + 1));
  };

  /** In steps, so that series past the budget are given up before they have taken much memory. */
  private advanceTo(cursor: number): void {
    const { engine, budget } = this.intake;
    const from = clamp(this.from, engine.cursor, cursor);
    for (let left = STEPS - 1; left >= 0; left--) {
      engine.advanceTo(Math.max(engine.cursor, cursor - ((cursor - from) * left) / STEPS));
      budget.enforce(engine.state);
    }
  }

  /**
   * The engine passes over rows from before its cursor, so those are dated now. They were slow to reach the disk, or the
   * clock has been set back, after which the recorder's arrivals stand still until it has caught up.
   */
  private dated({ length, columns }: Block, now: number): Batch<TableName> {
    const { engine, clocks } = this.intake;
    const { time, duration_ms: durations, arrival_time: given } = columns as Record<string, Float64Array>;
    const arrivals = given.map((arrival, row) => {
      if (!this.byArrival) return Math.min(arrival, time[row] + (durations?.[row] || 0));
      return arrival > engine.cursor ? arrival : Math.max(now, engine.cursor + 1);
    });
    const batch = clocks.correct(batchOf({ length, columns: { ...columns, arrival_time: arrivals } }));
    if (batch.time.every((at) => at >= this.from)) return batch;
    const recent = Uint32Array.from(batch.time.keys()).filter((row) => batch.time[row] >= this.from);
    return batchOf(pickRows({ length, columns: { ...columns, time: batch.time, arrival_time: arrivals } }, recent));
  }
}

export function recordingArchive(dir: string): Archive {
  async function find(from: number, bounds: Selection): ReturnType<Archive['open']> {
    const selection = { ...bounds, service: isOfTheFleet };
    const found = await surveyWindow(dir, selection);
    if (!found) return null;
    const byArrival = found.live || found.rows > MAX_SORTED_ROWS;
    return {
      first: found.first,
      playerFor: (intake) => new RecordingPlayer(dir, from, selection, intake, byArrival).playTo,
    };
  }
  return {
    isLive: true,
    async open([from, to]) {
      // By arrival, so that no clock hides a sender's rows.
      const found = await find(from, { after: from });
      return found && { ...found, first: clamp(found.first, from, to) };
    },
    async playNormal([from, to], intake) {
      await (await find(from, { from, to }))?.playerFor(intake)(to);
    },
  };
}
