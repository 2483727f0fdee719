/** Prometheus's remote write, version 1. Labels become services by the importer's rules. */
import protobuf from 'protobufjs';
import { InputError } from '../../common/input-error.js';
import { remembering } from '../../common/remembering.js';
import type { Feed } from '../../ingest/feed.js';
import { otlpNumber } from '../../ingest/formats/otlp-common.js';
import { addSamples } from '../../ingest/formats/prometheus-json.js';
import { describeSeries, openSettled, settleSeries } from '../../ingest/formats/prometheus-series.js';
import type { Json } from '../../ingest/json.js';
import { parseProtobuf } from './complexity.js';
import type { Known, KnownSeries } from './known-series.js';

/** The fields that are read here. */
const { root } = protobuf.parse(`syntax = "proto3";
message WriteRequest { repeated Series timeseries = 1; repeated Metadata metadata = 3; }
message Metadata { int32 type = 1; string family = 2; }
message Series { repeated Label labels = 1; repeated Sample samples = 2; repeated Histogram histograms = 4; }
message WithoutLabels { repeated Samples timeseries = 1; repeated Metadata metadata = 3; }
message Samples { repeated Sample samples = 2; repeated Histogram histograms = 4; }
message Labels { repeated Label labels = 1; }
message Label { string name = 1; string value = 2; }
message Sample { double value = 1; int64 timestamp = 2; }
message Run { sint32 offset = 1; uint32 length = 2; }
message Histogram {
  uint64 count_int = 1; double count_float = 2; double sum = 3; sint32 schema = 4;
  double zero_threshold = 5; uint64 zero_count_int = 6; double zero_count_float = 7;
  repeated Run negative_runs = 8; repeated sint64 negative_deltas = 9; repeated double negative_counts = 10;
  repeated Run positive_runs = 11; repeated sint64 positive_deltas = 12; repeated double positive_counts = 13;
  int64 timestamp = 15; repeated double custom_bounds = 16;
}`);
export const WRITE_REQUEST = root.lookupType('WriteRequest');
const WITHOUT_LABELS = root.lookupType('WithoutLabels');
const LABELS = root.lookupType('Labels');
/** The tag of a series in a request, and of a label in a series. */
const FIRST_FIELD = 0x0a;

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
    samples: { value: number; timestamp: unknown }[];
    histograms: Histogram[];
  }[];
}

interface Labels {
  labels: { name: string; value: string }[];
}

const CUSTOM_BOUNDS_SCHEMA = -53;
const LONGEST_SHARED = 1000;

/** Many series have a name or attributes in common. One copy takes less room, and compares at once. */
const oneCopy = remembering((text) => text);
const shared = (text: string): string => (text.length > LONGEST_SHARED ? text : oneCopy(text));
/** NaN marks a series that has ended, or a quantile of nothing. Neither is a sample that was lost. */
const hasValue = ({ value }: { value: number }): boolean => Number.isFinite(value);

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

/** Where the labels of each series lie. Senders put them together, and any field that is between them is no label. */
function labelBounds(bytes: Buffer): number[] {
  const reader = protobuf.Reader.create(bytes);
  const bounds: number[] = [];
  while (reader.pos < bytes.length) {
    const tag = reader.uint32();
    if (tag !== FIRST_FIELD) {
      reader.skipType(tag & 7, 0, tag >>> 3);
      continue;
    }
    let [from, to] = [0, 0];
    for (const end = reader.uint32() + reader.pos; reader.pos < end; ) {
      const start = reader.pos;
      const inner = reader.uint32();
      reader.skipType(inner & 7, 0, inner >>> 3);
      if (inner !== FIRST_FIELD) continue;
      from ||= start;
      to = reader.pos;
    }
    bounds.push(from, to);
  }
  return bounds;
}

function labelsIn(bytes: Buffer): Record<string, string> {
  const labels: Record<string, string> = {};
  for (const { name, value } of parseProtobuf<Labels>(bytes, LABELS).labels) labels[name] = value;
  return labels;
}

function settle(labels: Record<string, string>, feed: Feed, { types }: KnownSeries): Known {
  const metric = shared(labels.__name__);
  const isCounter = types.isCounter(metric);
  const settled = settleSeries(describeSeries(labels, feed, isCounter), feed);
  const { series } = settled;
  for (const column of ['service', 'name', 'instance', 'attributes'] as const)
    series[column] &&= shared(series[column]);
  return { metric, isCounter, settled, isUsed: true };
}

export function decodeRemoteWrite(bytes: Buffer, feed: Feed, memory: KnownSeries): void {
  const { timeseries, metadata } = parseProtobuf<WriteRequest>(bytes, WITHOUT_LABELS, WRITE_REQUEST);
  if (bytes.length > 0 && timeseries.length + metadata.length === 0)
    throw new InputError("it is not a request of Prometheus's remote write, version 1");
  const { types } = memory;
  for (const { family, type } of metadata) types.declare(family, type);
  const bounds = labelBounds(bytes);
  const { service = '' } = feed.options;
  const context = service && JSON.stringify(service);
  const keyAt = (index: number): string => context + bytes.toString('latin1', bounds[2 * index], bounds[2 * index + 1]);
  const labelsAt = (index: number): Record<string, string> =>
    labelsIn(bytes.subarray(bounds[2 * index], bounds[2 * index + 1]));
  // A name may tell the type of one that came before it, so all new names are seen first.
  const fresh: Record<string, string>[] = [];
  const remembered = timeseries.map((_, index) => {
    const known = memory.get(keyAt(index));
    if (known) return known;
    fresh[index] = labelsAt(index);
    types.notice(fresh[index].__name__ ?? '');
    return undefined;
  });
  for (let index = 0; index < timeseries.length; index++) {
    const { samples, histograms } = timeseries[index];
    let known = remembered[index];
    if (!known && !fresh[index].__name__) {
      feed.skip('sample of a series with no name', samples.length + histograms.length);
      continue;
    }
    if (histograms.length > 0) addNativeHistograms(fresh[index] ?? labelsAt(index), histograms, feed);
    if (!samples.some(hasValue)) continue;
    if (!known || known.isCounter !== types.isCounter(known.metric)) {
      known = settle(fresh[index] ?? labelsAt(index), feed, memory);
      memory.set(keyAt(index), known);
    }
    const add = openSettled(known.settled, feed);
    for (const sample of samples) if (hasValue(sample)) add(otlpNumber(sample.timestamp), sample.value);
  }
}
