/** The answers of Prometheus's query API. */
import type { Feed, SeriesDescription } from '../feed.js';
import type { Bucket } from '../histogram.js';
import { type Json, listOf, objectOf, objectsOf, textOf } from '../json.js';
import type { AddSample } from '../sink.js';
import { describeSeries, openSeries } from './prometheus-series.js';

function timeOf(seconds: unknown): number {
  return Math.round(Number(seconds) * 1e6) / 1000;
}

export function isPrometheusSeries(series: Json): boolean {
  return (
    typeof series.metric === 'object' &&
    ['values', 'value', 'histograms', 'histogram'].some((key) => Array.isArray(series[key]))
  );
}

/** The `result` of a query to Prometheus, or of a metric query to Loki. */
export function decodePrometheusResult(result: unknown, feed: Feed): void {
  const list = objectsOf(result);
  const names = new Set(list.map(({ metric }) => objectOf(metric).__name__));
  for (const series of list) {
    const labels = objectOf(series.metric);
    const family = /^([^:]+)_(?:sum|count)$/.exec(textOf(labels.__name__) ?? '')?.[1];
    const isPart =
      family && (names.has(`${family}_bucket`) || (names.has(`${family}_sum`) && names.has(`${family}_count`)));
    addSamples(series, describeSeries(labels, feed, isPart ? true : undefined), feed);
  }
}

export function addSamples(series: Json, description: SeriesDescription, feed: Feed): void {
  const add = openSeries(description, feed);
  for (const sample of listOf(series.values ?? (series.value && [series.value]))) {
    if (Array.isArray(sample)) add(timeOf(sample[0]), Number(sample[1] ?? Number.NaN));
    else feed.skip('sample that is not a time and a value');
  }
  const histograms = listOf(series.histograms ?? (series.histogram && [series.histogram]));
  if (histograms.length === 0) return;
  if (objectOf(series.metric).__name__)
    addNativeHistograms(histograms, feed.series({ ...description, kind: 'histogram' }));
  // What a query computed, such as a rate, is of one interval already.
  else {
    const kin = feed.settle(description);
    for (const [seconds, histogram] of histograms.map(listOf))
      feed.percentiles(kin, description, timeOf(seconds), bucketsOf(histogram));
  }
}

function addNativeHistograms(samples: unknown[], add: AddSample): void {
  for (const [seconds, histogram] of samples.map(listOf)) {
    for (const [bound, count] of bucketsOf(histogram)) add(timeOf(seconds), count, bound);
  }
}

function bucketsOf(histogram: unknown): Bucket[] {
  let total = 0;
  return listOf(objectOf(histogram).buckets)
    .map(listOf)
    .flatMap(([, lower, upper, count]): Bucket[] => {
      // Empty buckets are left out, so each one that is there has to give its own lower edge.
      const below = total;
      total += Number(count);
      return [
        [Number(lower), below],
        [Number(upper), total],
      ];
    });
}
