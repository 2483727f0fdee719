import type { Bucket } from '../../ingest/histogram.js';

export interface Reading {
  time: number;
  buckets: Bucket[];
}

/** A series that has had no sample for one or two of these no longer counts. */
const GENERATION_MS = 15 * 60_000;
/** The one before the last is kept for a batch that comes again because the disk refused it. */
const KEPT_READINGS = 2;

/** The series that are being sent: to limit their number, and to keep each histogram's last readings. */
export class SeriesBook {
  private current = new Map<string, Reading[] | null>();
  private previous = new Map<string, Reading[] | null>();
  private turned = Date.now();

  constructor(readonly limit: number) {}

  get size(): number {
    return this.current.size + this.previous.size;
  }

  /** False for a new series when there is no room for one. */
  admit(key: string): boolean {
    if (this.current.has(key)) return true;
    const readings = this.previous.get(key);
    if (!this.previous.delete(key) && this.size >= this.limit) return false;
    this.current.set(key, readings ?? null);
    return true;
  }

  /** Notes a histogram's reading, and gives the one before it. */
  exchange(key: string, reading: Reading): Reading | undefined {
    const others = (this.current.get(key) ?? []).filter(({ time }) => time !== reading.time);
    this.current.set(key, [...others, reading].sort((a, b) => a.time - b.time).slice(-KEPT_READINGS));
    return others.findLast(({ time }) => time < reading.time);
  }

  age(now: number): void {
    if (now - this.turned < GENERATION_MS) return;
    [this.previous, this.current, this.turned] = [this.current, new Map(), now];
  }
}
