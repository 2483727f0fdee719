/**
 * Corrects clocks that are minutes or hours from the recorder's, whichever of the two is wrong. The engine corrects
 * smaller offsets itself. Uncorrected, a sender that is far behind would seem to have had all its trouble long ago.
 */
import { formatDuration, formatList } from '../common/format.js';
import type { Batch, TableName } from '../engine/tables.js';

const FAR_MS = 120_000;
/** Senders batch, so the rows of one clock differ by up to this in how long after their times they arrive. */
const BATCHING_MS = 65_000;
/** Old rows may be a backlog that is being sent. They show a slow clock only once they have stayed as old for this long. */
const STEADY_MS = 90_000;
const MAX_CLOCKS = 10_000;

interface FarClock {
  service: string;
  /** The least time from a row to its arrival. Negative for a clock that is ahead. */
  lag: number;
  firstArrival: number;
  isTraced: boolean;
  isCorrected: boolean;
}

export class FarClocks {
  /** By service and instance. */
  private readonly clocks = new Map<string, FarClock>();
  /** The last arrival of a span from a clock that is not far off. */
  private tracedOnTimeAt = 0;

  correct<T extends TableName>(batch: Batch<T>): Batch<T> {
    const { time, arrival_time: arrivals, duration_ms: durations, service, instance } = batch as Batch<'spans'>;
    if (!arrivals) return batch;
    let corrected: Float64Array | undefined;
    for (let row = 0; row < batch.length; row++) {
      const lag = arrivals[row] - time[row] - (durations?.[row] || 0);
      if (Number.isNaN(lag) || (this.clocks.size === 0 && Math.abs(lag) <= FAR_MS)) continue;
      const clock = this.read(service[row], instance?.[row] ?? '', lag, arrivals[row], durations !== undefined);
      if (!clock?.isCorrected) continue;
      corrected ??= time.slice();
      corrected[row] += clock.lag;
    }
    return corrected ? { ...batch, time: corrected } : batch;
  }

  /** A sentence on the clocks that are being corrected, if there are any. */
  describe(): string[] {
    const corrected = [...this.clocks.values()].filter(({ isCorrected }) => isCorrected);
    if (corrected.length === 0) return [];
    const { lag } = corrected.reduce((a, b) => (Math.abs(b.lag) > Math.abs(a.lag) ? b : a));
    const services = formatList([...new Set(corrected.map(({ service }) => service))].sort());
    const offset = `${formatDuration(Math.round(Math.abs(lag) / 60_000) * 60_000)} ${lag < 0 ? 'ahead of' : 'behind'}`;
    return [`Times from ${services} are up to ${offset} faultline's clock, so the watch goes by when they arrive.`];
  }

  private read(service: string, instance: string, lag: number, arrival: number, isSpan: boolean): FarClock | undefined {
    const key = `${service}\n${instance}`;
    let clock = this.clocks.get(key);
    if (!clock || Math.abs(lag - clock.lag) > BATCHING_MS) {
      this.clocks.delete(key);
      if (isSpan && Math.abs(lag) <= FAR_MS) this.tracedOnTimeAt = arrival;
      if (Math.abs(lag) <= FAR_MS || this.clocks.size >= MAX_CLOCKS) return undefined;
      clock = { service, lag, firstArrival: arrival, isTraced: false, isCorrected: lag < 0 };
      this.clocks.set(key, clock);
    }
    clock.lag = Math.min(clock.lag, lag);
    clock.isTraced ||= isSpan;
    // By then the engine has measured it against the others in its traces, and it must not be corrected twice.
    const isMeasured = clock.isTraced && this.tracedOnTimeAt > clock.firstArrival + BATCHING_MS;
    clock.isCorrected ||= arrival - clock.firstArrival >= STEADY_MS && !isMeasured;
    return clock;
  }
}
