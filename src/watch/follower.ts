/** One engine, kept up with an archive of telemetry from a fixed start. */
import { Engine } from '../engine/engine.js';
import type { State } from '../engine/state.js';
import { FarClocks } from './far-clocks.js';
import { SeriesBudget } from './series-budget.js';
import { Tripwire } from './tripwire.js';

export type Stretch = [from: number, to: number];

/** An engine, and what stands between it and the rows. */
export interface Intake {
  engine: Engine;
  budget: SeriesBudget;
  clocks: FarClocks;
}

/** Brings its engine up to a time, and never back. */
export type Player = (cursor: number) => Promise<void>;

/** Where a watch's telemetry comes from: the recording, or an incident folder. Either is played in order of arrival. */
export interface Archive {
  /** It is still being written, so time passes while it is read. */
  isLive: boolean;
  calls?: [caller: string, callee: string][];
  /** Null if the stretch holds no event. The player may be taken past the stretch's end. */
  open(stretch: Stretch): Promise<{ first: number; playerFor(intake: Intake): Player } | null>;
  /** Plays a stretch that is over, or else whatever the archive keeps apart as a picture of normal. */
  playNormal(stretch: Stretch, intake: Intake): Promise<void>;
}

export class Follower {
  readonly tripwire: Tripwire;

  private constructor(
    readonly state: State,
    readonly playTo: Player,
    private readonly intake: Intake,
  ) {
    this.tripwire = new Tripwire(state);
  }

  /** Plays a stretch, after an earlier one as its baseline. Null if the stretch is empty. */
  static async open(archive: Archive, stretch: Stretch, baseline?: Stretch): Promise<Follower | null> {
    const found = await archive.open(stretch);
    if (!found) return null;
    const engine = Engine.create({ start: Math.floor(found.first), calls: archive.calls });
    const budget = new SeriesBudget();
    if (baseline) await archive.playNormal(baseline, { engine, budget, clocks: new FarClocks() });
    engine.endBaseline();
    const intake = { engine, budget, clocks: new FarClocks() };
    const follower = new Follower(engine.state, found.playerFor(intake), intake);
    await follower.playTo(stretch[1]);
    return follower;
  }

  /** What a verdict must admit about the rows that it rests on, a sentence each. */
  caveats(): string[] {
    return [...this.intake.budget.describe(), ...this.intake.clocks.describe()];
  }
}
