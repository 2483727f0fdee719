/** What the recorder measures of itself: for Prometheus, for `/faultline status` and for its own recording. */
import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import { formatValue } from '../common/format.js';
import type { Taken } from './intake/intake.js';
import { countRejected, type Payload } from './payload.js';
import type { Refusal } from './refusal.js';

const LEVELS = {
  open_connections: 'Open connections that have carried telemetry',
  queue_bytes: 'Bodies that have come and are not yet on disk',
  backlog_bytes: 'Write-ahead log that waits to be compacted',
  recording_bytes: 'The recording on disk',
  series: 'Metric series with a recent sample',
  memory_bytes: 'Resident memory of the process',
};
export type Levels = Record<keyof typeof LEVELS, number>;

/** What happened over a stretch of time. */
export interface Activity {
  ms: number;
  batches: number;
  bytes: number;
  events: number;
  rejected: number;
  refusals: number;
  newConnections: number;
  /** Sums over the batches. */
  lagMs: number;
  waitMs: number;
}

const SMALL_BATCH_EVENTS = 10;
const MANY_CONNECTIONS = 50;
const RECENT_MS = 60_000;

function noActivity(): Activity {
  return { ms: 0, batches: 0, bytes: 0, events: 0, rejected: 0, refusals: 0, newConnections: 0, lagMs: 0, waitMs: 0 };
}

export function adviceOn(
  { batches, events, newConnections }: Activity,
  { open_connections: open }: Levels,
): string | null {
  const connections = Math.max(open, newConnections);
  if (connections < MANY_CONNECTIONS || batches < MANY_CONNECTIONS || events / batches >= SMALL_BATCH_EVENTS)
    return null;
  return `Senders used ${connections} connections for small batches, of ${formatValue(events / batches, '')} events on average. Batch more, keep connections alive, or send through a collector.`;
}

export class Vitals {
  readonly registry = new Registry();
  lastRefusal: { at: number; message: string } | null = null;
  private current = noActivity();
  private began = performance.now();
  private past: Activity[] = [];
  private readonly events = this.counter('events_total', 'Events stored', ['kind']);
  private readonly rejected = this.counter('rejected_events_total', 'Events left out of accepted batches', ['kind']);
  private readonly repeats = this.counter('repeated_batches_total', 'Batches that had been stored already', []);
  private readonly refusals = this.counter('refusals_total', 'Requests of which nothing was stored', ['reason']);
  private readonly connections = this.counter('connections_total', 'Connections that have carried telemetry', []);
  private readonly batchBytes = this.histogram('batch_bytes', 'Size of a batch as it was sent', 256, 4);
  private readonly batchEvents = this.histogram('batch_events', 'Events in a batch', 1, 4);
  private readonly lag = this.histogram('lag_seconds', "Age of a batch's newest event when it came", 0.01, 4);
  private readonly wait = this.histogram('write_seconds', 'From having a batch to having it on disk', 0.002, 3);

  constructor(levels: () => Levels) {
    for (const [name, help] of Object.entries(LEVELS)) {
      new Gauge({
        ...this.described(name, help),
        collect(): void {
          this.set(levels()[name as keyof Levels]);
        },
      });
    }
  }

  took(kind: Payload['kind'], bytes: number, taken: Taken, waitMs: number): void {
    if (taken.repeated) return void this.repeats.inc();
    const rejected = countRejected(taken);
    this.events.inc({ kind }, taken.stored);
    this.rejected.inc({ kind }, rejected);
    this.batchBytes.observe(bytes);
    this.batchEvents.observe(taken.stored);
    this.lag.observe(taken.lagMs / 1000);
    this.wait.observe(waitMs / 1000);
    const { current } = this;
    current.batches++;
    current.bytes += bytes;
    current.events += taken.stored;
    current.rejected += rejected;
    current.lagMs += taken.lagMs;
    current.waitMs += waitMs;
  }

  refused({ reason, message }: Refusal): void {
    this.refusals.inc({ reason });
    this.current.refusals++;
    this.lastRefusal = { at: Date.now(), message };
  }

  connected(): void {
    this.connections.inc();
    this.current.newConnections++;
  }

  /** Ends the current stretch, and gives it. */
  turn(): Activity {
    const ended = { ...this.current, ms: performance.now() - this.began };
    [this.current, this.began] = [noActivity(), performance.now()];
    this.past = [...this.past, ended].slice(-Math.ceil(RECENT_MS / ended.ms));
    return ended;
  }

  /** About the last minute. */
  recent(): Activity {
    const total = { ...this.current, ms: performance.now() - this.began };
    for (const activity of this.past)
      for (const key of Object.keys(total) as (keyof Activity)[]) total[key] += activity[key];
    return total;
  }

  private described(name: string, help: string): { name: string; help: string; registers: Registry[] } {
    return { name: `faultline_${name}`, help, registers: [this.registry] };
  }

  private counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ ...this.described(name, help), labelNames });
  }

  private histogram(name: string, help: string, first: number, factor: number): Histogram {
    const buckets = Array.from({ length: 9 }, (_, index) => Number((first * factor ** index).toPrecision(8)));
    return new Histogram({ ...this.described(name, help), buckets });
  }
}

/** One sample of each vital, as JSON that the recorder takes like anyone else's. */
export function selfReport(activity: Activity, levels: Levels): Record<string, number> {
  const { ms, batches, bytes, events, rejected, refusals, lagMs, waitMs } = activity;
  const perSecond = (count: number): number => (count * 1000) / ms;
  return {
    ...levels,
    requests_per_second: perSecond(batches),
    events_per_second: perSecond(events),
    rejected_per_second: perSecond(rejected),
    refusals_per_second: perSecond(refusals),
    ...(batches > 0 && { batch_bytes: bytes / batches, batch_events: events / batches }),
    ...(batches > 0 && { lag_ms: lagMs / batches, write_latency_ms: waitMs / batches }),
  };
}
