/** Plays an incident through the engine up to a cursor. */

import { deserialize, serialize } from 'node:v8';
import { Engine } from '../engine/engine.js';
import { withOpenTraces } from '../engine/traces/open-traces.js';
import { rankWithout } from '../ranking/rank.js';
import type { ScorerName, Suspect } from '../ranking/result.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { takeSnapshot } from '../snapshot/take-snapshot.js';
import type { Incident } from './incident.js';
import { knownRange, type TablePart } from './table-reader.js';

/** Hands row groups to the engine just before its clock reaches them, so that few are in memory at once. */
export class Feed {
  /** Latest first, so that the next is popped. */
  private readonly waiting: { part: TablePart; earliest: number }[];

  constructor(
    parts: TablePart[],
    private readonly engine: Engine,
  ) {
    this.waiting = parts
      .filter((part) => knownRange(part)[1] > engine.cursor)
      .map((part) => ({ part, earliest: knownRange(part)[0] }))
      .sort((a, b) => b.earliest - a.earliest || 0);
  }

  async advanceTo(cursor: number): Promise<void> {
    for (let next = this.waiting.at(-1); next && next.earliest <= cursor; next = this.waiting.at(-1)) {
      const { part, earliest } = next;
      // Stop short of the part's first instant: rows of that instant must be ordered with those that we hold.
      if (earliest - 1 > this.engine.cursor) this.engine.advanceTo(earliest - 1);
      this.engine.offer(part.table, await part.read());
      this.waiting.pop();
    }
    this.engine.advanceTo(cursor);
  }
}

/** An incident being played through the engine. It only moves forwards: to go back, open it from an earlier state. */
export class Playback {
  private readonly feed: Feed;

  private constructor(
    private readonly incident: Incident,
    private readonly engine: Engine,
  ) {
    this.feed = new Feed(incident.parts, engine);
  }

  /** Starts before the first event, or where `save` was called. Throws if `saved` is damaged or of another version. */
  static async open(incident: Incident, saved?: Uint8Array): Promise<Playback> {
    if (saved) return new Playback(incident, Engine.restore(deserialize(saved)));
    const { start, calls = [] } = incident.manifest;
    const engine = Engine.create({ start, calls });
    await new Feed(incident.baselineParts, engine).advanceTo(Number.POSITIVE_INFINITY);
    engine.endBaseline();
    return new Playback(incident, engine);
  }

  /** Never before the incident's start. */
  get cursor(): number {
    return Math.max(this.engine.cursor, this.engine.state.start);
  }

  /** How many instances it has heard of, which is what the cost of a snapshot grows with. */
  get instances(): number {
    return this.engine.state.instances.length;
  }

  advanceTo(cursor: number): Promise<void> {
    return this.feed.advanceTo(cursor);
  }

  snapshot(scorer: ScorerName = 'default'): Snapshot {
    const { symptom, gaps, focus } = this.incident.manifest;
    const chosen = focus && { episodeAt: focus.at, episodesFrom: focus.at, only: focus.services };
    return takeSnapshot(this.engine.state, { scorer, symptom, gaps, ...chosen });
  }

  rankWithout(part: string): Suspect[] {
    const { state } = this.engine;
    return withOpenTraces(state, () => rankWithout(state, part, this.incident.manifest.symptom));
  }

  save(): Uint8Array {
    return this.engine.save(serialize);
  }
}

export async function snapshotAt(incident: Incident, cursor: number, scorer?: ScorerName): Promise<Snapshot> {
  const playback = await Playback.open(incident);
  await playback.advanceTo(cursor);
  return playback.snapshot(scorer);
}
