/** OTLP's gauges, sums, histograms and summaries as series. */
import type { Feed, SeriesDescription, SettledSeries } from '../feed.js';
import type { Bucket } from '../histogram.js';
import { type Json, listOf, objectOf, objectsOf, textOf } from '../json.js';
import { perSecond } from '../rates.js';
import { AttributeSets } from './otlp-attribute-sets.js';
import { forEachItem, otlpNumber, otlpTime, type Resource, serviceOf } from './otlp-common.js';
import { splitSeriesLabels, subjectOf } from './series-origin.js';

type MetricType = 'gauge' | 'sum' | 'histogram' | 'exponentialHistogram' | 'summary';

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

/** One for the thread, since the recorder has a feed for each request. */
const attributeSets = new AttributeSets();

interface Point {
  /** A series of the same sender and attributes. */
  kin: SettledSeries;
  name: string;
  unit: string | undefined;
  time: number;
  since: number;
  /** Whether it covers only the time since the last report, instead of being a running total. */
  delta: boolean;
}

export function decodeOtlpMetrics(resources: unknown, feed: Feed): void {
  let last: { resource: Resource; byAttributes: Map<Json, SettledSeries> } | undefined;

  function kinOf(name: string, attributes: Json, resource: Resource): SettledSeries {
    if (subjectOf(name, attributes) !== undefined) return feed.settle(seriesOfAnother(name, attributes, resource));
    if (last?.resource !== resource) last = { resource, byAttributes: new Map() };
    let kin = last.byAttributes.get(attributes);
    if (!kin) {
      kin = feed.settle(ownSeries(name, attributes, resource));
      last.byAttributes.set(attributes, kin);
    }
    return kin;
  }

  forEachItem(resources, 'Metrics', (metric, resource) => {
    const type = typeOf(metric);
    if (!type) return void feed.skip('metric of no known type');
    const data = objectOf(metric[type]);
    const delta = data.aggregationTemporality === 1 || data.aggregationTemporality === 'AGGREGATION_TEMPORALITY_DELTA';
    const name = textOf(metric.name) ?? feed.stem;
    const unit = textOf(metric.unit);
    for (const fields of objectsOf(data.dataPoints)) {
      if (Number(fields.flags ?? 0) & NO_RECORDED_VALUE) {
        feed.skip('stale marker');
        continue;
      }
      const kin = kinOf(name, attributeSets.of(fields.attributes), resource);
      const time = otlpTime(fields.timeUnixNano);
      const point = { kin, name, unit, time, since: otlpTime(fields.startTimeUnixNano), delta };
      const value = otlpNumber(fields.asDouble ?? fields.asInt);
      if (type === 'sum' && (data.isMonotonic || delta)) addCount(point, value, feed);
      else if (type === 'sum' || type === 'gauge') feed.beside(kin, name, 'gauge', unit)(time, value);
      else addDistribution(point, type, fields, feed);
    }
  });
}

function typeOf(metric: Json): MetricType | undefined {
  if (metric.gauge) return 'gauge';
  if (metric.sum) return 'sum';
  if (metric.histogram) return 'histogram';
  if (metric.exponentialHistogram) return 'exponentialHistogram';
  return metric.summary ? 'summary' : undefined;
}

/** The resource is that of the Collector or of the exporter that it scraped. */
function seriesOfAnother(name: string, attributes: Json, resource: Resource): SeriesDescription {
  const { origin, rest } = splitSeriesLabels(name, { instance: resource.origin.instance, ...attributes });
  const environment = origin.resource?.[ENVIRONMENT] ?? resource.origin.resource?.[ENVIRONMENT];
  return {
    name,
    ...origin,
    resource: { [ENVIRONMENT]: environment, ...origin.resource },
    kind: 'gauge',
    attributes: rest,
  };
}

function ownSeries(name: string, given: Json, resource: Resource): SeriesDescription {
  const sender = SENDER_ATTRIBUTES.filter((key) => resource.rest[key] !== undefined);
  const attributes = sender.length > 0 ? Object.assign({}, given) : given;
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
    attributes,
  };
}

function addCount({ kin, name, unit, time, since, delta }: Point, value: number, feed: Feed): void {
  const isRate = delta && time > since;
  const add = feed.beside(kin, name, delta ? 'gauge' : 'counter', isRate ? perSecond(unit) : unit);
  add(time, isRate ? (value * 1000) / (time - since) : value, undefined, since);
}

function addDistribution(point: Point, type: MetricType, fields: Json, feed: Feed): void {
  const { kin, name, unit, time, since } = point;
  addCount({ ...point, name: `${name}_count`, unit: undefined }, otlpNumber(fields.count ?? 0), feed);
  if (type === 'summary') {
    for (const { quantile = 0, value = 0 } of objectsOf(fields.quantileValues)) {
      const percent = Number((Number(quantile) * 100).toFixed(3));
      feed.beside(kin, `${name}_p${percent}`, 'gauge', unit)(time, Number(value));
    }
    return;
  }
  const buckets = type === 'histogram' ? explicitBuckets(fields) : exponentialBuckets(fields);
  if (point.delta) feed.percentiles(kin, point, time, buckets);
  else {
    const add = feed.beside(kin, name, 'histogram', unit);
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
