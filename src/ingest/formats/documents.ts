/** Tells which tool a JSON document came from. Files, servers and the recorder all come through here. */
import { counted } from '../../common/format.js';
import { Feed } from '../feed.js';
import { checkDepth, isObject, type Json, listOf, objectOf, objectsOf, textOf } from '../json.js';
import { LogReader } from '../logs/reader.js';
import { quoted } from '../quoted.js';
import { decodeApplicationInsights, isApplicationInsights } from './application-insights.js';
import { decodeSeriesMap, isSeriesMap } from './benchmarks.js';
import { CLOUDWATCH } from './cloudwatch.js';
import { DATADOG } from './datadog.js';
import { decodeDeploymentRecord, decodeGithubDeployment, isGithubDeployment } from './deployments.js';
import { decodeAggregations, documentOfHit, isSearchResponse, noteShortfall } from './elasticsearch.js';
import type { ExportFormat, Output } from './export-format.js';
import { decodeJaegerSpan, decodeJaegerTrace, isJaegerSpan, isJaegerTrace } from './jaeger.js';
import { KUBERNETES } from './kubernetes.js';
import { decodeLokiStreams } from './loki.js';
import { isMetricRecord } from './metric-table.js';
import { decodeOtlp, isOtlp } from './otlp.js';
import { decodePrometheusResult, isPrometheusSeries } from './prometheus-json.js';
import { kindOfRecord } from './record-kind.js';
import type { Snapshots } from './snapshots.js';
import { decodeSpanRecord } from './span-record.js';
import { SPLUNK } from './splunk.js';
import { type DecodeRow, decodeRows, tableDecoder } from './table.js';
import { XRAY } from './xray.js';
import { decodeZipkinSpan, isZipkinSpan } from './zipkin.js';

/** Fields in which APIs and scripts wrap what they return. */
const WRAPPERS =
  'data responses items results records events logs entries spans traces metrics deployments deploys tables Traces'.split(
    ' ',
  );
const EMPTY = 'empty result';

const EXPORT_FORMATS: readonly ExportFormat[] = [
  ...CLOUDWATCH,
  ...DATADOG,
  ...SPLUNK,
  ...XRAY,
  ...KUBERNETES,
  // Azure's query API, and Splunk's `json_rows`.
  {
    recognises: ({ columns, fields, rows }) => Array.isArray(rows) && Array.isArray(columns ?? fields),
    decode: ({ columns, fields, rows }, output) => {
      const header = listOf(columns ?? fields).map((column) => String(objectOf(column).name ?? column));
      decodeRows(header, listOf(rows).map(listOf), output);
    },
  },
  {
    recognises: (record) =>
      ('AppRoleName' in record || 'cloud_RoleName' in record) && isApplicationInsights(Object.keys(record)),
    decode: decodeApplicationInsights,
  },
];

export function formatOf(document: Json): ExportFormat | undefined {
  return EXPORT_FORMATS.find((format) => format.recognises(document));
}

/** Why a document is of no use, for those that people often mistake for an export. */
function refusalOf(document: Json): string | undefined {
  if (document.status === 'error' && ('errorType' in document || 'res_type' in document)) {
    const message = textOf(document.error) ?? '';
    const advice = /points|samples|resolution/i.test(message)
      ? '. Ask again with a larger step or a shorter range'
      : '';
    return `the server's error ${quoted(message, 300)} instead of data${advice}`;
  }
  const error = objectOf(document.error).reason ?? (!document.data && objectsOf(document.errors)[0]?.msg);
  if (typeof error === 'string' && Object.keys(document).length <= 5)
    return `the server's error ${quoted(error, 300)} instead of data`;
  if (
    Array.isArray(document.TraceSummaries) ||
    objectsOf(document.traces).some((trace) => 'traceID' in trace && !('spans' in trace))
  ) {
    return 'search summaries, not whole traces. Fetch each trace by its id';
  }
  if (Array.isArray(document.alerts)) return 'alerts, which are not telemetry. Export the metrics behind them';
  return undefined;
}

/** Recognises parsed JSON by its shape, whatever it came from, and hands it to the decoder of its format. */
export class DocumentDecoder {
  readonly logs: LogReader;
  private readonly tables = new Map<string, DecodeRow>();
  private utcOutput: Output | undefined;

  constructor(
    private readonly feed: Feed,
    private readonly snapshots: Snapshots,
  ) {
    this.logs = new LogReader((event) => feed.log(event), feed.times);
  }

  add(document: unknown, depth = 0): void {
    checkDepth(depth);
    if (isObject(document)) this.addObject(document, depth);
    else if (!Array.isArray(document))
      this.feed.skip(`JSON ${document === null ? 'null' : typeof document} instead of telemetry`);
    else if (document.length === 0) this.feed.skip(EMPTY);
    else for (const item of document) this.add(item, depth + 1);
  }

  /** Gives out the log events that were held in case more of their lines came. */
  end(): void {
    this.logs.end();
    this.utcOutput?.logs.end();
    const joined = this.logs.joined + (this.utcOutput?.logs.joined ?? 0);
    if (joined > 0) this.feed.sink.note(`${joined} lines are stored as part of the event that they continue.`);
    if (this.logs.damaged > 0) {
      const lines = counted(this.logs.damaged, 'line');
      this.feed.sink.note(`${lines} of damaged JSON became text, with the time and service of a neighbouring line.`);
    }
  }

  /** One hit of an Elasticsearch or OpenSearch search. Those servers take a time with no zone to be UTC. */
  addHit(hit: Json): void {
    const { feed, logs } = this.inUtc();
    const record = documentOfHit(hit);
    if (isJaegerSpan(record)) decodeJaegerSpan(record, feed);
    else if (isZipkinSpan(record)) decodeZipkinSpan(record, feed);
    else if (kindOfRecord(record, '') === 'span') decodeSpanRecord(record, feed);
    else logs.record(record);
  }

  private inUtc(): Output {
    if (this.utcOutput) return this.utcOutput;
    const feed = new Feed(this.feed.sink, this.feed.name, { ...this.feed.options, zone: 'UTC' });
    this.utcOutput = { feed, logs: new LogReader((event) => feed.log(event), feed.times) };
    return this.utcOutput;
  }

  private addObject(document: Json, depth: number): void {
    const { feed } = this;
    if (isOtlp(document)) decodeOtlp(document, feed);
    else if (isZipkinSpan(document)) decodeZipkinSpan(document, feed);
    else if (isJaegerTrace(document)) decodeJaegerTrace(document, feed);
    else if (isJaegerSpan(document)) decodeJaegerSpan(document, feed);
    else if (typeof document.resultType === 'string') this.addQueryResult(document);
    else if (isPrometheusSeries(document)) decodePrometheusResult([document], feed);
    else if (Array.isArray(document.streams)) decodeLokiStreams(document.streams, this.logs);
    else if (isSearchResponse(document)) this.addSearchResponse(document);
    else if ('_source' in document) this.addHit(document);
    else if (isGithubDeployment(document)) decodeGithubDeployment(document, feed);
    else this.addOther(document, depth);
  }

  private addQueryResult({ resultType, result }: Json): void {
    if (listOf(result).length === 0) this.feed.skip(EMPTY);
    else if (resultType === 'streams') decodeLokiStreams(result, this.logs);
    else decodePrometheusResult(resultType === 'scalar' ? [{ value: result }] : result, this.feed);
  }

  private addSearchResponse(response: Json): void {
    const hits = objectsOf(objectOf(response.hits).hits);
    noteShortfall(response, this.feed);
    // Searches usually ask for the newest first, which would turn stack traces upside down.
    const sortKey = (hit: Json | undefined): number => Number(listOf(hit?.sort)[0]);
    for (const hit of sortKey(hits[0]) > sortKey(hits.at(-1)) ? hits.toReversed() : hits) this.addHit(hit);
    if (isObject(response.aggregations)) decodeAggregations(response.aggregations, this.feed);
    else if (hits.length === 0) this.feed.skip(EMPTY);
  }

  private addOther(document: Json, depth: number): void {
    const format = formatOf(document);
    if (format) return void format.decode(document, format.isUtc ? this.inUtc() : { feed: this.feed, logs: this.logs });
    if (isSeriesMap(document)) return void decodeSeriesMap(document, this.feed);
    const refusal = refusalOf(document);
    if (refusal) return void this.feed.skip(refusal);
    const kind = kindOfRecord(document, this.feed.stem);
    const wrapped =
      kind === 'log' || 'time' in document || 'timestamp' in document
        ? []
        : WRAPPERS.filter((name) => isWrapped(document[name]));
    if (wrapped.length > 0) for (const name of wrapped) this.add(document[name], depth + 1);
    else if (kind === 'log') this.logs.record(document);
    else if (kind === 'span') decodeSpanRecord(document, this.feed);
    else if (kind === 'deployment') decodeDeploymentRecord(document, this.feed);
    else if (isMetricRecord(document)) this.addMetricRecord(document);
    else this.snapshots.add(document, this.feed);
  }

  /** Objects with a name and a value are the rows of a long table. */
  private addMetricRecord(document: Json): void {
    const { labels, tags, ...fields } = document;
    const record = { ...objectOf(labels ?? tags), ...fields };
    const [header, cells] = [Object.keys(record), Object.values(record)];
    const decode = this.tables.get(header.join()) ?? tableDecoder({ header, sample: [cells] }, this.feed, this.logs);
    if (this.tables.size < 1000) this.tables.set(header.join(), decode);
    decode(cells);
  }
}

function isWrapped(value: unknown): boolean {
  if (Array.isArray(value)) return value.length === 0 || typeof value[0] === 'object';
  return isObject(value) && ('resultType' in value || isJaegerTrace(value));
}
