/** Where the importer's decoders put a payload's rows, under the limits of a live sender. */
import type { Row, TableName } from '../../engine/tables.js';
import { NO_OBSERVATIONS, percentilesOf } from '../../ingest/histogram.js';
import type { AddSample, RowSink, Series } from '../../ingest/sink.js';
import { Refusal } from '../refusal.js';
import { FURTHEST_AHEAD_MS } from '../storage/layout.js';
import { tooManyParts } from './complexity.js';
import type { HistogramReadings, Reading } from './histogram-readings.js';
import type { LastReadings } from './last-readings.js';

const MAX_ROWS = 500_000;
/** A resource is sent once and stored with each row, so a small request can make much text. */
const MAX_CHARS = 200_000_000;
/** Times are whole microseconds, so half of one marks a time as the recorder's and not the event's own. */
const UNDATED_MARK = 2 ** -11;
const MICROSECOND = 0.001;
const MAX_REASONS = 20;
/** These say that there was nothing to store, not that something was lost. */
const HARMLESS = new Set([
  NO_OBSERVATIONS,
  'stale marker',
  'empty result',
  'left out by the preset or by --include and --exclude',
]);

type Rows = { [T in TableName]: Row<T>[] };

export interface SinkOptions {
  /** The only services that the sender may speak for. */
  allowed?: readonly string[];
  /** When the payload came, in whole milliseconds, and whether the system's clock disagrees. */
  now?: number;
  isClockInDoubt?: boolean;
  /** Its events with times of their own have been stored already. */
  isResend?: boolean;
}

/** The importer's messages name its flags. A sender has query parameters. */
export function forSenders(message: string): string {
  return message.replace(/--(service|tz) ([A-Z]+)/g, '?$1=$2').replace(/--tz\b/g, '?tz=ZONE');
}

/** Collects one payload's rows. Counters stay running totals, so their samples may come in any order. */
export class BatchSink implements RowSink {
  readonly rows: Rows = { metrics: [], spans: [], logs: [], deployments: [] };
  readonly rejected: Record<string, number> = {};
  stored = 0;
  /** How many of those had no time of their own. */
  undated = 0;
  rejections = 0;
  lastReason = '';
  /** See {@link Outcome.ignored}. */
  ignored: string | undefined;
  newest = 0;
  /** The time for decoders to give a row that has none. */
  readonly defaultTime: number;
  private chars = 0;
  private readonly histograms = new Map<HistogramReadings, Series>();
  private readonly readings: [HistogramReadings, Reading][] = [];

  constructor(
    private readonly lastReadings: LastReadings,
    private readonly options: SinkOptions = {},
  ) {
    this.defaultTime = (options.now ?? Date.now()) + UNDATED_MARK;
  }

  add<T extends TableName>(table: T, given: Row<T>): void {
    const row = given as Row<TableName> & { attributes?: string | null };
    this.checkAllowed(row.service);
    if (row.time > this.defaultTime + FURTHEST_AHEAD_MS) return void this.skipAhead();
    if (++this.stored > MAX_ROWS) throw tooManyParts(MAX_ROWS, 'events');
    this.chars += row.attributes?.length ?? 0;
    if (this.chars > MAX_CHARS) throw tooManyParts(MAX_CHARS, 'characters of attributes');
    if (row.time % 1 === UNDATED_MARK) {
      this.undated++;
      // The order of changes matters, and two with one time and version would be taken for one.
      row.time += this.rows.deployments.length * MICROSECOND - UNDATED_MARK;
    } else if (this.options.isResend) return;
    if (row.time > this.newest) this.newest = row.time;
    this.rows[table].push(given);
  }

  series(series: Series): AddSample {
    const { service, name, instance, unit, kind, attributes } = series;
    this.checkAllowed(service);
    const entry = this.lastReadings.admit(series);
    let reading: Reading | undefined;
    return (time, value, bound = Number.NaN, since = Number.NaN) => {
      if (reading?.time === time) return void reading.buckets.push([bound, value]);
      if (kind === 'histogram') reading = { time, since, buckets: [[bound, value]] };
      if (!entry) this.skip(`sample of a new series, past the limit of ${this.lastReadings.limit} series`, 1);
      else if (reading && entry.histogram) {
        this.histograms.set(entry.histogram, series);
        this.readings.push([entry.histogram, reading]);
      } else this.add('metrics', { time, service, name, value, instance, unit, kind, attributes });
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
    for (const [histogram, reading] of this.readings) {
      if (reading.time > this.defaultTime + FURTHEST_AHEAD_MS) this.skipAhead();
      else histogram.add(reading);
    }
    for (const [histogram, { service, name, instance, unit, attributes }] of this.histograms) {
      for (const [time, observed] of histogram.takeIntervals()) {
        for (const [ending, value] of percentilesOf(observed))
          this.add('metrics', { time, service, name: name + ending, value, instance, unit, kind: 'gauge', attributes });
      }
    }
  }

  private skipAhead(): void {
    if (this.options.isClockInDoubt)
      throw new Refusal('unavailable', "The recorder's clock has jumped. Send it again.", 5);
    this.skip("time more than a day from now: check the sender's clock", 1);
  }

  private checkAllowed(service: string): void {
    if (this.options.allowed?.includes(service) === false)
      throw new Refusal('forbidden', `This token may not send for the service ${JSON.stringify(service)}.`);
  }
}
