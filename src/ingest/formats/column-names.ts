/** Works out from a column's heading which service and metric it stands for. */
import type { Feed, SeriesDescription } from '../feed.js';
import type { Json } from '../json.js';
import type { Origin } from '../services.js';
import { describeSeries, isCounterName, parseSeries, unitOfName } from './prometheus-series.js';
import { subjectOf } from './series-origin.js';

const SERVICE_THEN_METRIC =
  /^(.+?)[_/:. ]((?:cpu|mem|memory|latency|lat|errors?|load|workload|disk|diskio|sockets?|rps|qps|requests?|p\d\d|container(?=-)|istio(?=-)|node(?=-))(?:[-_.].*)?)$/i;
const UNIT_AFTER = /^(.*?)(?<!\s)\s*[([]([^()[\]]{1,12})[)\]]$/;

/** Whether most of a table's series are named like `cart_cpu`. One such name alone may be a service's. */
export function namesHoldMetrics(names: readonly string[]): boolean {
  return names.filter((name) => SERVICE_THEN_METRIC.test(name)).length * 2 > names.length;
}

export interface SeriesContext {
  /** What the row's other cells say. */
  origin: Origin;
  labels: Json;
  /** Whether a plain name is a metric's even where nothing else names a service. */
  isMetric: boolean;
  holdsMetric: boolean;
}

/** The series that a column's heading, or a long table's name cell, stands for. */
export function seriesNamed(written: string, context: SeriesContext, feed: Feed): SeriesDescription {
  const { origin, labels: attributes } = context;
  const labels = written.includes('{') ? parseSeries(written) : undefined;
  if (labels) {
    const series = describeSeries({ ...origin.resource, ...attributes, ...labels }, feed);
    const guess = series.guess ?? origin.guess ?? (context.isMetric ? undefined : written);
    return {
      ...series,
      service: origin.service ?? series.service,
      guess,
      instance: series.instance ?? origin.instance,
    };
  }
  // A table may have a column for each of the labels by which an exporter names the service that it reports on.
  const subject = subjectOf(written, attributes);
  const [, bare = written, unit] = UNIT_AFTER.exec(written) ?? [];
  const metric = (name: string): SeriesDescription => ({
    service: origin.service ?? subject,
    guess: origin.guess,
    instance: origin.instance,
    resource: origin.resource,
    name,
    kind: isCounterName(name) ? 'counter' : 'gauge',
    unit: unit ?? unitOfName(name),
    attributes,
  });
  if (/^values?$/i.test(bare)) return { ...metric(feed.stem), kind: 'gauge' };
  if (origin.service ?? subject ?? origin.guess ?? feed.options.service) return metric(written);
  const parts = context.holdsMetric && (SERVICE_THEN_METRIC.exec(bare) ?? /^([^_]+)_(.+)$/.exec(bare));
  if (parts) return { ...metric(parts[2]), guess: parts[1] };
  return context.isMetric ? metric(written) : { ...metric(feed.stem), kind: 'gauge', guess: bare };
}
