/** What remote write remembers from one request to the next. */
import { LRUCache } from 'lru-cache';
import { MINUTE_MS } from '../../common/time-units.js';
import type { PrometheusSeries } from '../../ingest/formats/prometheus-series.js';

const [COUNTER, GAUGE, HISTOGRAM, SUMMARY] = [1, 2, 3, 5];
/** Room for about 250,000 series. Any more are worked out each time. */
const MAX_BYTES = 128 * 2 ** 20;
const FORGET_AFTER_MS = 2 * MINUTE_MS;

/** The labels, the attributes that are made of them, and the objects around both. */
const bytesFor = (labels: string): number => 2 * labels.length + 250;

/**
 * Which metrics are running totals. Samples carry no type: Prometheus sends types apart, once a minute, and until then
 * names have to tell.
 */
class MetricTypes {
  private readonly isTotal = new LRUCache<string, boolean>({
    maxSize: 4_000_000,
    sizeCalculation: (_, name) => 32 + name.length,
  });

  declare(family: string, type: number): void {
    if (type === COUNTER || type === GAUGE) this.isTotal.set(family, type === COUNTER);
    if (type === HISTOGRAM || type === SUMMARY)
      for (const end of ['_sum', '_count']) this.isTotal.set(family + end, true);
  }

  /** Gauges also end in `_count`, but have no `_bucket` or `_sum` beside them. A colon marks a recording rule. */
  notice(name: string): void {
    const family = /^([^:]+)_(?:bucket|sum)$/.exec(name)?.[1];
    if (family && !this.isTotal.has(`${family}_sum`)) this.declare(family, SUMMARY);
  }

  isCounter(name: string): boolean | undefined {
    return this.isTotal.get(name);
  }
}

export interface Known {
  metric: string;
  /** What `types` said when it was settled. */
  isCounter: boolean | undefined;
  settled: PrometheusSeries;
  isUsed: boolean;
}

/** Every sample repeats its series' labels, and working out what they mean costs far more than the sample. */
export class KnownSeries {
  readonly types = new MetricTypes();
  private readonly byLabels = new Map<string, Known>();
  private bytes = 0;
  private swept = Date.now();

  get(labels: string): Known | undefined {
    const known = this.byLabels.get(labels);
    if (known) known.isUsed = true;
    return known;
  }

  set(labels: string, known: Known): void {
    if (!this.byLabels.has(labels)) {
      if (this.bytes >= MAX_BYTES) return;
      this.bytes += bytesFor(labels);
    }
    this.byLabels.set(labels, known);
  }

  /** Series come round in turn, so evicting the least recent to make room would evict each just before it is needed. */
  age(now: number): void {
    if (now - this.swept < FORGET_AFTER_MS) return;
    this.swept = now;
    for (const [labels, known] of this.byLabels) {
      if (!known.isUsed && this.byLabels.delete(labels)) this.bytes -= bytesFor(labels);
      known.isUsed = false;
    }
  }
}
