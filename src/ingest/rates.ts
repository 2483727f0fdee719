/** Turns counters into rates and histograms into percentiles, so that an incident holds only gauges. */
import type { Row } from '../engine/tables.js';
import { type Bucket, bucketsSince, NO_OBSERVATIONS, percentilesOf } from './histogram.js';
import type { Series } from './sink.js';

export interface RateOutput {
  add(row: Row<'metrics'>): void;
  skip(reason: string): void;
}

/** Turns one series of running totals, given in order of time, into gauges. */
export interface RateConverter {
  add(time: number, value: number, bound: number, since: number): void;
  end(): void;
}

/** `By` becomes `By/s`. A count, which OpenTelemetry writes as `1` or `{request}`, becomes `/s`. */
export function perSecond(unit: string | null | undefined): string {
  return !unit || unit === '1' || unit.startsWith('{') ? '/s' : `${unit}/s`;
}

export function rateConverter(series: Series, output: RateOutput): RateConverter {
  return series.kind === 'histogram' ? new HistogramPercentiles(series, output) : new CounterRate(series, output);
}

/** A rate is stamped at the end of its interval, which is when it became known. */
class CounterRate implements RateConverter {
  private time = Number.NaN;
  private total = 0;
  private readonly unit: string;

  constructor(
    private readonly series: Series,
    private readonly output: RateOutput,
  ) {
    this.unit = perSecond(series.unit);
  }

  add(time: number, total: number, _bound: number, since: number): void {
    if (time === this.time) return void this.output.skip('second sample of a counter at one time');
    if (Number.isNaN(this.time)) this.output.skip("a counter's first sample, which gives no rate");
    else {
      const restarted = total < this.total || since > this.time;
      const value = ((restarted ? total : total - this.total) * 1000) / (time - this.time);
      const { service, name, instance, attributes } = this.series;
      this.output.add({ time, service, name, value, instance, unit: this.unit, kind: 'gauge', attributes });
    }
    this.time = time;
    this.total = total;
  }

  end(): void {}
}

class HistogramPercentiles implements RateConverter {
  private time = Number.NaN;
  private restarted = false;
  private buckets: Bucket[] = [];
  private before: Bucket[] | undefined;
  private readings = 0;

  constructor(
    private readonly series: Series,
    private readonly output: RateOutput,
  ) {}

  add(time: number, count: number, bound: number, since: number): void {
    if (time !== this.time) {
      this.close();
      this.restarted = since > this.time;
      this.time = time;
    }
    this.buckets.push([bound, count]);
  }

  end(): void {
    this.close();
    // With one reading there is no interval, and all that can be told is the distribution since the process began.
    if (this.readings === 1 && this.before) this.emit(this.before);
    else if (this.readings > 1) this.output.skip("a histogram's first sample, which gives no interval");
  }

  private close(): void {
    if (this.buckets.length === 0) return;
    const now = this.buckets.sort(([a], [b]) => a - b);
    if (this.before) this.emit(this.restarted ? now : bucketsSince(this.before, now));
    this.before = now;
    this.buckets = [];
    this.readings++;
  }

  private emit(buckets: readonly Bucket[]): void {
    const percentiles = percentilesOf(buckets);
    if (percentiles.length === 0) this.output.skip(NO_OBSERVATIONS);
    for (const [ending, value] of percentiles) {
      this.output.add({ ...this.series, time: this.time, name: this.series.name + ending, value, kind: 'gauge' });
    }
  }
}
