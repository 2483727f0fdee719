import type { Playback } from '../incident/playback.js';

/** A replay that has not moved for this long is paused, over, or being served by other processes. */
const IDLE_MS = 30_000;

export interface Warm {
  /** Of the incident; see `derivedName`. */
  name: string;
  playback: Pick<Playback, 'cursor'>;
  /** Estimates of the memory that it holds. A piece that several playbacks share is the same object in each. */
  pieces: { bytes: number }[];
}

/** Playbacks that wait in memory for their next step. Losing one costs only time. */
export class WarmPlaybacks<Kept extends Warm> {
  /** With when each was last used, the longest ago first. */
  private readonly kept = new Map<Kept, number>();
  private readonly holders = new Map<Warm['pieces'][number], number>();
  private bytes = 0;

  constructor(private readonly mostBytes: number) {}

  /** The furthest that is not past `cursor`. It is out while it moves, so one that fails half-way is never used again. */
  take(name: string, cursor: number): Kept | undefined {
    let nearest: Kept | undefined;
    for (const each of this.kept.keys()) {
      if (each.name !== name || each.playback.cursor > cursor) continue;
      if (!nearest || each.playback.cursor > nearest.playback.cursor) nearest = each;
    }
    if (nearest) this.remove(nearest);
    return nearest;
  }

  /**
   * Replays take their steps in turn. With more of them than fit, dropping the least recently used would drop each one
   * just before it is needed. So idle ones go first, and then the most recently used, whose next turn is furthest off.
   */
  keep(warm: Kept, now = Date.now()): void {
    const others = [...this.kept];
    this.kept.set(warm, now);
    this.count(warm, 1);
    while (this.bytes > this.mostBytes && others.length > 0) {
      const [[unwanted]] = others.splice(now - others[0][1] > IDLE_MS ? 0 : -1, 1);
      this.remove(unwanted);
    }
  }

  forget(name: string): void {
    for (const each of this.kept.keys()) if (each.name === name) this.remove(each);
  }

  private remove(warm: Kept): void {
    this.kept.delete(warm);
    this.count(warm, -1);
  }

  private count({ pieces }: Kept, change: 1 | -1): void {
    for (const piece of pieces) {
      const before = this.holders.get(piece) ?? 0;
      if (before === 0 || before + change === 0) this.bytes += change * piece.bytes;
      if (before + change === 0) this.holders.delete(piece);
      else this.holders.set(piece, before + change);
    }
  }
}
