/**
 * A cumulative histogram's last readings, from which come the percentiles of each interval. The first is only a
 * starting point, since it covers all the time since its sender began.
 *
 * Prometheus sends each bucket as a series of its own, and those of one reading may come in different requests and out
 * of order. Such a reading waits until it has as many buckets as any other.
 */
import { type Bucket, bucketsSince } from '../../ingest/histogram.js';

export interface Reading {
  time: number;
  /** When the counts were last zero, or NaN. */
  since: number;
  buckets: Bucket[];
}

interface Held extends Reading {
  isInPieces: boolean;
  isNew: boolean;
}

/** How far one of Prometheus's queues may be ahead of another. */
const MAX_HELD = 60;

export class HistogramReadings {
  /** Oldest first. */
  private held: Held[] = [];

  add({ time, since, buckets }: Reading): void {
    const isInPieces = buckets.length === 1 && Number.isNaN(since);
    const before = this.held.findLastIndex((reading) => reading.time <= time);
    const same = this.held[before]?.time === time ? this.held[before] : undefined;
    if (!same) return void this.held.splice(before + 1, 0, { time, since, buckets, isInPieces, isNew: true });
    same.isNew = true;
    if (isInPieces) {
      const place = same.buckets.findIndex((bucket) => bucket[0] === buckets[0][0]);
      same.buckets[place < 0 ? same.buckets.length : place] = buckets[0];
    } else same.buckets = buckets;
  }

  /** What was observed in each interval that has been completed since the last call. */
  takeIntervals(): [time: number, observed: readonly Bucket[]][] {
    const width = this.held.reduce((most, { buckets }) => Math.max(most, buckets.length), 0);
    const complete = this.held.filter(
      ({ isInPieces, buckets }) =>
        !isInPieces || (buckets.length === width && buckets.some(([bound]) => bound === Number.POSITIVE_INFINITY)),
    );
    const intervals: [number, readonly Bucket[]][] = [];
    for (const [index, reading] of complete.entries()) {
      const { time, since, buckets, isNew } = reading;
      if (!isNew) continue;
      buckets.sort((a, b) => a[0] - b[0] || 0);
      reading.isNew = false;
      const before = complete[index - 1];
      if (before) intervals.push([time, since > before.time ? buckets : bucketsSince(before.buckets, buckets)]);
    }
    // The one before the last is kept for a batch that comes again because the disk refused it.
    const oldest = complete.at(-2)?.time ?? 0;
    this.held = this.held.filter(({ time }) => time >= oldest).slice(-MAX_HELD);
    return intervals;
  }
}
