/** The answers of Amazon CloudWatch's APIs for metrics and logs, and what it streams. */
import type { Feed, SeriesDescription } from '../feed.js';
import { isObject, type Json, listOf, objectOf, objectsOf, textOf } from '../json.js';
import type { ExportFormat, Output } from './export-format.js';
import { decodeRecordTable } from './table.js';

const STATISTICS = ['Average', 'Sum', 'Maximum', 'Minimum', 'SampleCount'];
const UNITS: Record<string, string> = { Seconds: 's', Milliseconds: 'ms', Bytes: 'bytes', Percent: 'percent' };
/** The dimensions that name a service, the most telling first. */
const SERVICE_DIMENSIONS = [
  'ServiceName',
  'Service',
  'FunctionName',
  'TargetGroup',
  'DBInstanceIdentifier',
  'QueueName',
];
const METRIC_NAME = /^\d?[A-Z][A-Za-z\d]*(?:_\w+)?$|^[a-z]+_\w+$/;

const unitOf = (unit: unknown): string | undefined =>
  Object.hasOwn(UNITS, String(unit)) ? UNITS[String(unit)] : undefined;

/** `targetgroup/cart/0f0f` and `app/shop/0a1b` are the dimensions of load balancers. */
function serviceIn(dimension: string | undefined): string | undefined {
  return dimension?.replace(/^(?:targetgroup|app|net)\/([^/]+)\/\w+$/, '$1');
}

/** A label is whatever tells a query's series apart: some of their dimensions, the metric's name and the statistic. */
function seriesLabelled(label: string, id: string, stem: string): SeriesDescription {
  const words = label.split(/\s+/).filter((word) => word !== '' && !word.startsWith('AWS/'));
  const isStatistic = (word: string): boolean => STATISTICS.includes(word) || /^p\d\d/.test(word);
  const statistic = words.find(isStatistic);
  const metric = words.findLast((word) => !isStatistic(word) && METRIC_NAME.test(word));
  const dimensions = words.filter((word) => word !== statistic && word !== metric);
  return {
    guess: serviceIn(dimensions.find((word) => word.startsWith('targetgroup/')) ?? dimensions.at(-1)),
    name: [metric ?? (/^[meq]\d+$/.test(id) ? stem : id), statistic].filter(Boolean).join('_'),
    kind: 'gauge',
    attributes: dimensions.length > 1 ? { label } : metric ? undefined : { id },
  };
}

function decodeMetricData({ MetricDataResults: results, NextToken }: Json, { feed }: Output): void {
  for (const { Id, Label, Timestamps, Values, StatusCode } of objectsOf(results)) {
    const add = feed.series(seriesLabelled(textOf(Label) ?? '', textOf(Id) ?? 'm1', feed.stem));
    for (const [index, time] of listOf(Timestamps).entries()) feed.sample(add, time, listOf(Values)[index]);
    if (NextToken || (StatusCode ?? 'Complete') !== 'Complete') noteMorePages(feed);
  }
}

function noteMorePages(feed: Feed): void {
  feed.sink.note('CloudWatch says that this is only part of the answer.');
}

function decodeStatistics({ Label, Datapoints }: Json, { feed }: Output): void {
  for (const point of objectsOf(Datapoints)) {
    const given = STATISTICS.filter((name) => name in point).map((name): [string, unknown] => [name, point[name]]);
    for (const [statistic, value] of [...given, ...Object.entries(objectOf(point.ExtendedStatistics))]) {
      const name = statistic === 'Average' ? String(Label) : `${Label}_${statistic}`;
      const unit = statistic === 'SampleCount' ? undefined : unitOf(point.Unit);
      feed.sample(feed.series({ name, kind: 'gauge', unit }), point.Timestamp, value);
    }
  }
}

function decodeStreamedMetric(
  { metric_name: metric, dimensions, timestamp, value, unit }: Json,
  { feed }: Output,
): void {
  const attributes = objectOf(dimensions);
  const named = SERVICE_DIMENSIONS.map((name) => attributes[name]).find(Boolean) ?? Object.values(attributes).at(-1);
  const { sum, count } = objectOf(value);
  const series = { guess: serviceIn(textOf(named)), name: String(metric), unit: unitOf(unit), attributes };
  feed.sample(
    feed.series({ ...series, kind: 'gauge' }),
    timestamp,
    unit === 'Count' ? sum : Number(sum) / Number(count),
  );
}

/** Logs Insights gives each row as a list of fields: log events, or the numbers of a `stats` query. */
function decodeQueryResults({ results, status }: Json, output: Output): void {
  if (status !== undefined && status !== 'Complete') noteMorePages(output.feed);
  const records = listOf(results).map((row): Json => {
    const fields = objectsOf(row).filter(({ field }) => field !== '@ptr');
    return Object.fromEntries(fields.map(({ field, value }) => [String(field), value]));
  });
  if (!records.some((record) => '@message' in record)) return void decodeRecordTable(records, output);
  // Queries usually ask for the newest first, which would turn stack traces upside down.
  if (String(records[0]['@timestamp']) > String(records.at(-1)?.['@timestamp'])) records.reverse();
  for (const record of records) output.logs.record(record);
}

function decodeSubscription({ logGroup, logStream, logEvents }: Json, { logs }: Output): void {
  for (const { timestamp, message } of objectsOf(logEvents)) logs.record({ timestamp, message, logGroup, logStream });
}

export const CLOUDWATCH: readonly ExportFormat[] = [
  { recognises: ({ MetricDataResults }) => Array.isArray(MetricDataResults), decode: decodeMetricData, isUtc: true },
  {
    recognises: ({ Datapoints, Label }) => Array.isArray(Datapoints) && !!Label,
    decode: decodeStatistics,
    isUtc: true,
  },
  {
    recognises: ({ metric_stream_name, value }) => !!metric_stream_name && isObject(value),
    decode: decodeStreamedMetric,
  },
  {
    recognises: ({ results }) => Array.isArray(results) && 'field' in objectOf(listOf(results[0])[0]),
    decode: decodeQueryResults,
    isUtc: true,
  },
  { recognises: ({ logEvents }) => Array.isArray(logEvents), decode: decodeSubscription },
];
