/** The answers of Datadog's APIs for metrics, logs and spans, in versions 1 and 2. */
import type { Feed } from '../feed.js';
import { flatten, isObject, type Json, listOf, objectOf, objectsOf, textOf } from '../json.js';
import { levelOf } from '../logs/event.js';
import { splitLabels } from '../services.js';
import type { AddSample } from '../sink.js';
import type { ExportFormat, Output } from './export-format.js';
import { spanKind } from './spans.js';

/** Datadog's own tags, by the labels that mean the same elsewhere. */
const LABELS = new Map(
  Object.entries({
    kube_namespace: 'k8s.namespace.name',
    kube_node: 'k8s.node.name',
    kube_deployment: 'k8s.deployment.name',
    kube_stateful_set: 'k8s.statefulset.name',
    host: 'host.name',
    version: 'service.version',
  }),
);
const UNITS = new Map(
  Object.entries({ nanosecond: 'ns', microsecond: 'us', millisecond: 'ms', second: 's', byte: 'bytes' }),
);

function labelsOf(tags: unknown): Json {
  const pairs = listOf(tags).map((tag) => /^([^:]+):(?!N\/A$)(.+)$/.exec(String(tag)));
  return Object.fromEntries(pairs.flatMap((pair) => (pair ? [[LABELS.get(pair[1]) ?? pair[1], pair[2]]] : [])));
}

/** The unit is a pair, such as bytes and seconds for bytes per second. */
function openSeries(name: string, tags: unknown, units: unknown, feed: Feed): AddSample {
  const { origin, rest } = splitLabels(labelsOf(tags));
  const parts = objectsOf(units).flatMap((unit) => UNITS.get(String(unit.name)) ?? textOf(unit.name) ?? []);
  const guess = origin.guess ?? origin.instance;
  return feed.series({ ...origin, guess, name, kind: 'gauge', unit: parts.join('/') || undefined, attributes: rest });
}

function decodeSeries({ series }: Json, { feed }: Output): void {
  if (listOf(series).length === 0) feed.skip('empty result');
  for (const { metric, expression, scope, tag_set: tags, unit, pointlist } of objectsOf(series)) {
    // The scope has the query's filter as well as its groups.
    const allTags = [...String(scope).split(','), ...listOf(tags)];
    const aggregate = /^(p\d+|max|min):/.exec(String(expression))?.[1];
    const name = [textOf(metric) ?? feed.stem, aggregate].filter(Boolean).join('_');
    const add = openSeries(name, allTags, unit, feed);
    for (const [time, value] of listOf(pointlist).map(listOf)) feed.sample(add, time, value);
  }
}

/** Version 2 does not repeat the queries, so the file's name has to stand for them. */
function decodeTimeseries({ data }: Json, { feed }: Output): void {
  const { series, times, values } = objectOf(objectOf(data).attributes);
  for (const [index, { group_tags: tags, query_index: query, unit }] of objectsOf(series).entries()) {
    const add = openSeries(Number(query) > 0 ? `${feed.stem}_${Number(query) + 1}` : feed.stem, tags, unit, feed);
    for (const [at, value] of listOf(listOf(values)[index]).entries()) feed.sample(add, listOf(times)[at], value);
  }
}

function decodeLog(entry: Json, { logs }: Output): void {
  const { timestamp, service, host, status, message, tags, attributes } = objectOf(entry.content ?? entry.attributes);
  const { 'service.version': version, ...labels } = labelsOf(tags);
  const own = objectOf(attributes);
  // Datadog gives `info` to every line whose level it could not read.
  const level = levelOf(status) === 'info' ? own.level : (status ?? own.level);
  const event = logs.eventOf({
    version,
    ...labels,
    ...own,
    timestamp,
    'host.name': host,
    message,
    level,
    ...(!!service && { service }),
  });
  logs.wrapped({ ...event, level: event.level ?? levelOf(status) });
}

function decodeSpan(entry: Json, { feed }: Output): void {
  const span = objectOf(entry.attributes);
  const attributes = flatten(objectOf(span.custom ?? span.attributes));
  const time = feed.times.read(span.start_timestamp);
  const given = { 'service.name': span.service, env: span.env, 'host.name': span.host };
  feed.span({
    ...splitLabels({ ...labelsOf(span.tags), ...given }).origin,
    time,
    durationMs: Number(attributes.duration) / 1e6 || feed.times.read(span.end_timestamp) - time,
    traceId: textOf(span.trace_id) ?? '',
    spanId: textOf(span.span_id) ?? '',
    parentId: span.parent_id === '0' ? undefined : textOf(span.parent_id),
    operation: textOf(span.resource_name),
    kind: spanKind(attributes['span.kind']),
    error: span.status === 'error',
    attributes,
  });
}

export const DATADOG: readonly ExportFormat[] = [
  {
    recognises: ({ series, status }) =>
      Array.isArray(series) && ((status === 'ok' && series.length === 0) || 'pointlist' in objectOf(series[0])),
    decode: decodeSeries,
  },
  { recognises: ({ data }) => isObject(data) && data.type === 'timeseries_response', decode: decodeTimeseries },
  {
    recognises: ({ type, id, content, attributes }) =>
      type === 'log' ? isObject(attributes) : id !== undefined && isObject(content) && 'timestamp' in content,
    decode: decodeLog,
  },
  { recognises: ({ type, attributes }) => type === 'spans' && isObject(attributes), decode: decodeSpan },
];
