/** Prometheus's remote write, version 1. Labels become services by the importer's rules. */
import { LRUCache } from 'lru-cache';
import protobuf from 'protobufjs';
import { InputError } from '../../common/input-error.js';
import type { Feed } from '../../ingest/feed.js';
import { otlpNumber } from '../../ingest/formats/otlp-common.js';
import { addSamples } from '../../ingest/formats/prometheus-json.js';
import { describeSeries, openSeries } from '../../ingest/formats/prometheus-series.js';
import type { Json } from '../../ingest/json.js';
import { parseProtobuf } from './complexity.js';

/** The fields that are read here. */
export const WRITE_REQUEST = protobuf
  .parse(`syntax = "proto3";
message WriteRequest { repeated Series timeseries = 1; repeated Metadata metadata = 3; }
message Metadata { int32 type = 1; string family = 2; }
message Series { repeated Label labels = 1; repeated Sample samples = 2; repeated Histogram histograms = 4; }
message Label { string name = 1; string value = 2; }
message Sample { double value = 1; int64 timestamp = 2; }
message Run { sint32 offset = 1; uint32 length = 2; }
message Histogram {
  uint64 count_int = 1; double count_float = 2; double sum = 3; sint32 schema = 4;
  double zero_threshold = 5; uint64 zero_count_int = 6; double zero_count_float = 7;
  repeated Run negative_runs = 8; repeated sint64 negative_deltas = 9; repeated double negative_counts = 10;
  repeated Run positive_runs = 11; repeated sint64 positive_deltas = 12; repeated double positive_counts = 13;
  int64 timestamp = 15; repeated double custom_bounds = 16;
}`)
  .root.lookupType('WriteRequest');

type Side = 'negative' | 'positive';

/** 64-bit integers are `unknown`, since they come in two halves. */
type Histogram = Record<'countInt' | 'zeroCountInt' | 'timestamp', unknown> &
  Record<'countFloat' | 'sum' | 'schema' | 'zeroThreshold' | 'zeroCountFloat', number> &
  Record<`${Side}Runs`, { offset: number; length: number }[]> &
  Record<`${Side}Deltas`, unknown[]> &
  Record<`${Side}Counts` | 'customBounds', number[]>;

interface WriteRequest {
  metadata: { type: number; family: string }[];
  timeseries: {
    labels: { name: string; value: string }[];
    samples: { value: number; timestamp: unknown }[];
    histograms: Histogram[];
  }[];
}

const [COUNTER, GAUGE, HISTOGRAM, SUMMARY] = [1, 2, 3, 5];
const CUSTOM_BOUNDS_SCHEMA = -53;

/**
 * Which metrics are running totals. Samples carry no type: Prometheus sends types apart, once a minute, and until then
 * names have to tell.
 */
export class MetricTypes {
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

/** Each bucket's index and count. Runs leave out the empty ones, and whole counts come as differences. */
function bucketsOn(side: Side, histogram: Histogram): [index: number, count: number][] {
  let count = 0;
  const counts = histogram[`${side}Deltas`].map((delta) => {
    count += otlpNumber(delta);
    return count;
  });
  const all = counts.length > 0 ? counts : histogram[`${side}Counts`];
  const buckets: [number, number][] = [];
  let index = 0;
  for (const { offset, length } of histogram[`${side}Runs`]) {
    index += offset;
    for (let left = length; left > 0 && buckets.length < all.length; left--)
      buckets.push([index++, all[buckets.length]]);
  }
  return buckets;
}

/** A native histogram's buckets as Prometheus's query API lists them: a code for the ends, both bounds and the count. */
function bucketsOf(histogram: Histogram): number[][] {
  const { schema, customBounds: bounds, zeroThreshold: zero } = histogram;
  const positive = bucketsOn('positive', histogram);
  if (schema === CUSTOM_BOUNDS_SCHEMA) {
    const upperOf = (index: number): number => bounds[index] ?? Number.POSITIVE_INFINITY;
    return positive.map(([index, count]) => [0, bounds[index - 1] ?? Math.min(0, upperOf(0)), upperOf(index), count]);
  }
  const edge = (index: number): number => Math.max(zero, 2 ** (index * 2 ** -schema));
  const negative = bucketsOn('negative', histogram).reverse();
  return [
    ...negative.map(([index, count]) => [0, -edge(index), -edge(index - 1), count]),
    [0, negative.length > 0 ? -zero : 0, zero, otlpNumber(histogram.zeroCountInt) || histogram.zeroCountFloat],
    ...positive.map(([index, count]) => [0, edge(index - 1), edge(index), count]),
  ];
}

function addNativeHistograms(labels: Json, histograms: Histogram[], feed: Feed): void {
  const live = histograms.filter(({ sum }) => !Number.isNaN(sum));
  const description = describeSeries(labels, feed);
  const addCount = feed.series({ ...description, name: `${description.name}_count`, kind: 'counter', unit: undefined });
  for (const { timestamp, countInt, countFloat } of live)
    addCount(otlpNumber(timestamp), otlpNumber(countInt) || countFloat);
  const readings = live.map((each) => [otlpNumber(each.timestamp) / 1000, { buckets: bucketsOf(each) }]);
  addSamples({ metric: labels, histograms: readings }, description, feed);
}

export function decodeRemoteWrite(bytes: Buffer, feed: Feed, types: MetricTypes): void {
  const { timeseries, metadata } = parseProtobuf<WriteRequest>(bytes, WRITE_REQUEST);
  if (bytes.length > 0 && timeseries.length + metadata.length === 0)
    throw new InputError("it is not a request of Prometheus's remote write, version 1");
  for (const { family, type } of metadata) types.declare(family, type);
  const named = timeseries.map((series) => {
    const labels: Record<string, string> = {};
    for (const { name, value } of series.labels) labels[name] = value;
    types.notice(labels.__name__ ?? '');
    return labels;
  });
  for (const [index, { samples, histograms }] of timeseries.entries()) {
    const labels = named[index];
    if (!labels.__name__) {
      feed.skip('sample of a series with no name', samples.length + histograms.length);
      continue;
    }
    if (histograms.length > 0) addNativeHistograms(labels, histograms, feed);
    // NaN marks a series that has ended, or a quantile of nothing. Neither is a sample that was lost.
    const finite = samples.filter(({ value }) => Number.isFinite(value));
    if (finite.length === 0) continue;
    const add = openSeries(describeSeries(labels, feed, types.isCounter(labels.__name__)), feed);
    for (const { timestamp, value } of finite) add(otlpNumber(timestamp), value);
  }
}
