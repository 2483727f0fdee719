/** What Prometheus's formats share: labels, and the naming rules that tell a counter and a unit. */
import type { Feed, SeriesDescription, SettledSeries } from '../feed.js';
import { type Json, textOf } from '../json.js';
import type { AddSample } from '../sink.js';
import { splitSeriesLabels } from './series-origin.js';

const LABEL = /\s*(?:([\w.]+)|"([^"]*)")\s*(?:=\s*"([^"\\]*(?:\\.[^"\\]*)*)")?\s*,?\s*/y;

/** Reads `name{label="value"}` into labels, with the name as `__name__`. Undefined for any other text. */
export function parseSeries(text: string): Json | undefined {
  const start = /^([A-Za-z_:][\w:.]*)?\s*(\{\s*|$)/.exec(text);
  if (!start || text.length > 100_000) return undefined;
  const labels: Json = { __name__: start[1] };
  if (start[2] === '') return start[1] ? labels : undefined;
  for (LABEL.lastIndex = start[0].length; text.slice(LABEL.lastIndex) !== '}'; ) {
    const label = LABEL.exec(text);
    if (!label) return undefined;
    const name = label[1] ?? label[2];
    if (label[3] === undefined) labels.__name__ = name;
    else labels[name] = label[3].replace(/\\(.)/g, (_, escaped: string) => (escaped === 'n' ? '\n' : escaped));
  }
  return labels;
}

/**
 * By Prometheus's naming rules, for sources that do not give types. `rate()` drops the name and recording rules have
 * colons, so a name like these is a raw total. Gauges also end in `_count`, so that needs a unit before it.
 */
export function isCounterName(name: string): boolean {
  return !name.includes(':') && /_total$|_(?:seconds|milliseconds|ms|bytes|duration|latency)_(?:sum|count)$/.test(name);
}

export function unitOfName(name: string): string | undefined {
  const unit = /[_ ](seconds|milliseconds|ms|bytes|percent)(?:_total|_sum|_bucket)?$/.exec(name.toLowerCase())?.[1];
  return unit === 'seconds' ? 's' : unit === 'milliseconds' ? 'ms' : unit;
}

export function describeSeries(labels: Json, feed: Feed, counter?: boolean): SeriesDescription {
  const name = textOf(labels.__name__);
  const { origin, rest } = splitSeriesLabels(name ?? '', labels);
  const attributes: Json = {};
  for (const label of Object.keys(rest).sort()) if (label !== '__name__') attributes[label] = rest[label];
  return {
    service: origin.service,
    guess: origin.guess,
    instance: origin.instance,
    resource: origin.resource,
    name: name ?? feed.stem,
    kind: (counter ?? isCounterName(name ?? '')) ? 'counter' : 'gauge',
    unit: unitOfName(name ?? ''),
    attributes,
  };
}

/** `bound` is that of a histogram's bucket. */
export interface PrometheusSeries extends SettledSeries {
  bound?: number;
}

/** One bucket of a histogram joins the others that differ from it only in `le`. */
export function settleSeries(series: SeriesDescription, feed: Feed): PrometheusSeries {
  if (series.attributes?.le === undefined || !/^[^:]*_bucket$/.test(series.name)) return feed.settle(series);
  const { le, ...attributes } = series.attributes;
  const name = series.name.slice(0, -'_bucket'.length);
  const bound = Number(String(le).replace(/inf$/i, 'Infinity'));
  return { bound, ...feed.settle({ ...series, name, kind: 'histogram', attributes }) };
}

export function openSettled(settled: PrometheusSeries, feed: Feed): AddSample {
  const { bound } = settled;
  if (Number.isNaN(bound)) return () => feed.skip('histogram bucket whose bound is no number');
  const add = feed.open(settled);
  return bound === undefined ? add : (time, count) => add(time, count, bound);
}

export function openSeries(series: SeriesDescription, feed: Feed): AddSample {
  return openSettled(settleSeries(series, feed), feed);
}
