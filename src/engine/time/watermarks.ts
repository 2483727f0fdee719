/** Decides when a window is closed and an event late, for each sender apart, since each batches in its own way. */
import type { TableName } from '../tables.js';
import { tumble } from './windows.js';

/**
 * The progress of one signal from one instance of one service.
 *
 * Its watermark trails its newest event by an allowance. A window closes when the watermark passes its end. For
 * {@link REVISION_MS} more, an event may still revise it; after that an event is late, and is counted but not used.
 * The allowance widens to the delay that the partition really shows, so a sender that always batches is never late.
 */
export interface Partition {
  signal: TableName;
  newest: number;
  lastArrival: number;
  /** The longest recent delay from an event to its arrival. It fades, so one straggler does not widen it for good. */
  lag: number;
  /** The usual wait between arrivals. It rises at once but by at most half, so that one gap does not become the habit. */
  interval: number;
  late: number;
  revised: number;
}

export type Timeliness = 'on-time' | 'revision' | 'late';

const ALLOWANCE_MS = 2000;
const REVISION_MS = 1000;
const LAG_MARGIN = 1.25;
const LAG_HALF_LIFE_MS = 300_000;
const IDLE_AFTER_INTERVALS = 2;
/** Arrivals closer than this are one delivery. */
const MIN_INTERVAL_MS = 1000;
const IDLE_AT_LEAST_MS = 10_000;

export function createPartition(signal: TableName): Partition {
  const never = Number.NEGATIVE_INFINITY;
  return { signal, newest: never, lastArrival: Number.NaN, lag: 0, interval: 0, late: 0, revised: 0 };
}

export function allowanceOf(partition: Partition): number {
  return Math.max(ALLOWANCE_MS, partition.lag * LAG_MARGIN);
}

export function watermarkOf(partition: Partition): number {
  return partition.newest - allowanceOf(partition);
}

/** An idle partition does not hold the others' watermark back. */
export function isIdle(partition: Partition, cursor: number): boolean {
  return cursor - partition.lastArrival > Math.max(IDLE_AT_LEAST_MS, IDLE_AFTER_INTERVALS * partition.interval);
}

/** Judges an event against what the partition had shown before it, then learns from it. */
export function admit(partition: Partition, time: number, arrival: number, windowMs: number): Timeliness {
  let timeliness: Timeliness = 'on-time';
  if (time >= partition.newest) partition.newest = time;
  else {
    const closedFor = watermarkOf(partition) - (tumble(time, windowMs) + windowMs);
    if (closedFor >= Math.max(REVISION_MS, allowanceOf(partition) / 2)) {
      timeliness = 'late';
      partition.late++;
    } else if (closedFor >= 0) {
      timeliness = 'revision';
      partition.revised++;
    }
  }
  const waited = arrival - partition.lastArrival;
  if (waited > 0) {
    if (waited > partition.interval)
      partition.interval = partition.interval < MIN_INTERVAL_MS ? waited : Math.min(waited, 1.5 * partition.interval);
    if (partition.lag > 0) partition.lag *= 0.5 ** (waited / LAG_HALF_LIFE_MS);
  }
  partition.lastArrival = arrival;
  if (arrival - time > partition.lag) partition.lag = arrival - time;
  return timeliness;
}
