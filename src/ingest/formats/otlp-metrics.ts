/** OTLP's gauges, sums, histograms and summaries as series. */
import type { Feed, SeriesDescription } from '../feed.js';
import type { Bucket } from '../histogram.js';
import { type Json, listOf, objectOf, objectsOf, textOf } from '../json.js';
import { perSecond } from '../rates.js';
import { attributesOf, forEachItem, otlpNumber, otlpTime, type Resource, serviceOf } from './otlp-common.js';
import { splitSeriesLabels, subjectOf } from './series-origin.js';

const TYPES = ['gauge', 'sum', 'histogram', 'exponentialHistogram', 'summary'] as const;
const NO_RECORDED_VALUE = 1;
const ENVIRONMENT = 'deployment.environment.name';
/** Resource attributes that tell two senders of one service apart, and whose counters must not be mixed. */
const SENDER_ATTRIBUTES = [
  'process.pid',
  'container.id',
  'container.name',
  'k8s.container.name',
  'service.instance.id',
];

interface Point {
  series: SeriesDescription;
  time: number;
  since: number;
  /** Whether it covers only the time since the last report, instead of being a running total. */
  delta: boolean;
}

export function decodeOtlpMetrics(resources: unknown, feed: Feed): void {
  forEachItem(resources, 'Metrics', (metric, resource) => {
    const type = TYPES.find((name) => metric[name]);
    if (!type) return void feed.skip('metric of no known type');
    const data = objectOf(metric[type]);
    const delta = data.aggregationTemporality === 1 || data.aggregationTemporality === 'AGGREGATION_TEMPORALITY_DELTA';
    const sender = SENDER_ATTRIBUTES.filter((name) => resource.rest[name] !== undefined);
    for (const fields of objectsOf(data.dataPoints)) {
      if (Number(fields.flags) & NO_RECORDED_VALUE) {
        feed.skip('stale marker');
        continue;
      }
      const series = seriesOf(metric, fields, resource, sender, feed);
      const point = { series, time: otlpTime(fields.timeUnixNano), since: otlpTime(fields.startTimeUnixNano), delta };
      const value = otlpNumber(fields.asDouble ?? fields.asInt);
      if (type === 'sum' && (data.isMonotonic || delta)) addCount(point, value, feed);
      else if (type === 'sum' || type === 'gauge') feed.series(series)(point.time, value);
      else addDistribution(point, type, fields, feed);
    }
  });
}

const byKey = (a: Json, b: Json): number => (String(a.key) < String(b.key) ? -1 : 1);

function seriesOf(metric: Json, point: Json, resource: Resource, sender: string[], feed: Feed): SeriesDescription {
  const pairs = objectsOf(point.attributes);
  // Senders need not keep their attributes in one order, but a series must keep one identity.
  const isSorted = pairs.every((pair, at) => at === 0 || byKey(pairs[at - 1], pair) < 0);
  const attributes = attributesOf(isSorted ? pairs : pairs.toSorted(byKey));
  const [name, unit] = [textOf(metric.name) ?? feed.stem, textOf(metric.unit)];
  // Then the resource is that of the Collector or of the exporter that it scraped.
  if (subjectOf(name, attributes) !== undefined) {
    const { origin, rest } = splitSeriesLabels(name, { instance: resource.origin.instance, ...attributes });
    const environment = origin.resource?.[ENVIRONMENT] ?? resource.origin.resource?.[ENVIRONMENT];
    return {
      name,
      ...origin,
      resource: { [ENVIRONMENT]: environment, ...origin.resource },
      kind: 'gauge',
      unit,
      attributes: rest,
    };
  }
  for (const key of sender) attributes[key] = resource.rest[key];
  const { guess, instance, resource: keys } = resource.origin;
  const ofSpans = attributes['span.kind'] === undefined ? undefined : textOf(attributes['service.name']);
  return {
    service: ofSpans ?? serviceOf(resource, attributes),
    // The numbers of a machine are under its own name.
    guess: guess ?? textOf(keys?.['k8s.node.name'] ?? keys?.['host.name']),
    instance,
    resource: keys,
    name,
    kind: 'gauge',
    unit,
    attributes,
  };
}

function addCount({ series, time, since, delta }: Point, value: number, feed: Feed): void {
  const isRate = delta && time > since;
  if (!delta) series.kind = 'counter';
  if (isRate) series.unit = perSecond(series.unit);
  feed.series(series)(time, isRate ? (value * 1000) / (time - since) : value, undefined, since);
}

function addDistribution(point: Point, type: (typeof TYPES)[number], fields: Json, feed: Feed): void {
  const { series, time, since } = point;
  const gauge = (ending: string, value: number): void =>
    feed.series({ ...series, name: series.name + ending })(time, value);
  addCount(
    { ...point, series: { ...series, name: `${series.name}_count`, unit: undefined } },
    otlpNumber(fields.count ?? 0),
    feed,
  );
  if (type === 'summary') {
    for (const { quantile = 0, value = 0 } of objectsOf(fields.quantileValues)) {
      gauge(`_p${Number((Number(quantile) * 100).toFixed(3))}`, Number(value));
    }
    return;
  }
  const buckets = type === 'histogram' ? explicitBuckets(fields) : exponentialBuckets(fields);
  if (point.delta) feed.percentiles(series, time, buckets);
  else {
    const add = feed.series({ ...series, kind: 'histogram' });
    for (const [bound, count] of buckets) add(time, count, bound, since);
  }
}

function explicitBuckets(point: Json): Bucket[] {
  const bounds = listOf(point.explicitBounds);
  let total = 0;
  return listOf(point.bucketCounts).map((count, index) => {
    total += otlpNumber(count);
    return [Number(bounds[index] ?? Number.POSITIVE_INFINITY), total];
  });
}

function exponentialBuckets(point: Json): Bucket[] {
  const edge = (index: number): number => 2 ** (index * 2 ** -Number(point.scale ?? 0));
  const side = (name: string): [index: number, count: number][] => {
    const { offset = 0, bucketCounts } = objectOf(point[name]);
    const counts = listOf(bucketCounts).map((count, at): [number, number] => [Number(offset) + at, otlpNumber(count)]);
    // An empty bucket below the first gives that one its lower edge.
    return counts.length > 0 ? [[Number(offset) - 1, 0], ...counts] : [];
  };
  const counts: Bucket[] = [
    ...side('negative')
      .map(([index, count]): Bucket => [-edge(index), count])
      .reverse(),
    [0, otlpNumber(point.zeroCount ?? 0)],
    ...side('positive').map(([index, count]): Bucket => [edge(index + 1), count]),
  ];
  let total = 0;
  return counts.map(([bound, count]) => {
    total += count;
    return [bound, total];
  });
}
