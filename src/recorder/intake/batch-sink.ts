/** Where the importer's decoders put a payload's rows, under the limits of a live sender. */
import type { Row, TableName } from '../../engine/tables.js';
import { bucketsSince, NO_OBSERVATIONS, percentilesOf } from '../../ingest/histogram.js';
import type { AddSample, RowSink, Series } from '../../ingest/sink.js';
import { Refusal } from '../refusal.js';
import { FURTHEST_AHEAD_MS } from '../storage/layout.js';
import { type Entry, exchangeReading, type LastReadings, type Reading } from './last-readings.js';

const MAX_ROWS = 500_000;
const MAX_REASONS = 20;
/** These say that there was nothing to store, not that something was lost. */
const HARMLESS = new Set([
  NO_OBSERVATIONS,
  'stale marker',
  'empty result',
  'left out by the preset or by --include and --exclude',
]);

type Rows = { [T in TableName]: Row<T>[] };

/** The importer's messages name its flags. A sender has query parameters. */
export function forSenders(message: string): string {
  return message.replace(/--(service|tz) ([A-Z]+)/g, '?$1=$2').replace(/--tz\b/g, '?tz=ZONE');
}

/** Collects one payload's rows. Counters stay running totals, so their samples may come in any order. */
export class BatchSink implements RowSink {
  readonly rows: Rows = { metrics: [], spans: [], logs: [], deployments: [] };
  readonly rejected: Record<string, number> = {};
  /** The services that it tells of, their deploys apart. */
  readonly services = new Set<string>();
  stored = 0;
  rejections = 0;
  lastReason = '';
  newest = 0;
  private readonly latest = Date.now() + FURTHEST_AHEAD_MS;
  private readonly histograms: (Reading & { entry: Entry; series: Series; since: number })[] = [];

  constructor(
    private readonly lastReadings: LastReadings,
    private readonly allowed: readonly string[] | undefined,
  ) {}

  add<T extends TableName>(table: T, row: Row<T>): void {
    const { service, time } = row as Row<TableName>;
    this.checkAllowed(service);
    if (time > this.latest) return void this.skip("time more than a day from now: check the sender's clock", 1);
    if (++this.stored > MAX_ROWS) throw new Refusal('size', 'A request may hold 500,000 events at most.');
    if (table !== 'deployments') this.services.add(service);
    if (time > this.newest) this.newest = time;
    this.rows[table].push(row);
  }

  series(series: Series): AddSample {
    const { service, name, instance, unit, kind, attributes } = series;
    this.checkAllowed(service);
    const entry = this.lastReadings.admit(series);
    let reading: Reading | undefined;
    return (time, value, bound = Number.NaN, since = Number.NaN) => {
      if (reading?.time === time) return void reading.buckets.push([bound, value]);
      if (kind === 'histogram') reading = { time, buckets: [[bound, value]] };
      if (!entry) this.skip(`sample of a new series, past the limit of ${this.lastReadings.limit} series`, 1);
      else if (reading) this.histograms.push({ ...reading, entry, series, since });
      else this.add('metrics', { time, service, name, value, instance, unit, kind, attributes });
    };
  }

  skip(reason: string, count: number): void {
    if (HARMLESS.has(reason)) return;
    this.lastReason = forSenders(reason);
    const isListed = this.lastReason in this.rejected || Object.keys(this.rejected).length < MAX_REASONS;
    const key = isListed ? this.lastReason : 'other reasons';
    this.rejected[key] = (this.rejected[key] ?? 0) + count;
    this.rejections += count;
  }

  note(): void {}

  call(): void {
    this.skip('call graph, which is not recorded', 1);
  }

  async flush(): Promise<void> {}

  /** Turns each histogram's reading into the percentiles of what was observed since the one before. */
  end(): void {
    for (const { entry, series, time, since, buckets } of this.histograms) {
      buckets.sort(([a], [b]) => a - b || 0);
      const before = exchangeReading(entry, { time, buckets });
      const observed = before && !(since > before.time) ? bucketsSince(before.buckets, buckets) : buckets;
      for (const [ending, value] of percentilesOf(observed))
        this.add('metrics', { ...series, time, name: series.name + ending, value, kind: 'gauge' });
    }
  }

  private checkAllowed(service: string): void {
    if (this.allowed && !this.allowed.includes(service))
      throw new Refusal('forbidden', `This token may not send for the service ${JSON.stringify(service)}.`);
  }
}
