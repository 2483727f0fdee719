/** What lies between a decoder and a sink, so that no format has its own rules for services, times or secrets. */
import { InputError } from '../common/input-error.js';
import { redact } from '../common/redact.js';
import { remembering } from '../common/remembering.js';
import { AttributeWriter, withOwnNamespace } from './attributes.js';
import { type Bucket, NO_OBSERVATIONS, percentilesOf } from './histogram.js';
import { type Json, textOf } from './json.js';
import type { LogEvent } from './logs/event.js';
import { quoted } from './quoted.js';
import { Scalings } from './scalings.js';
import { deploymentOf, type Origin } from './services.js';
import type { AddSample, RowSink, Series } from './sink.js';
import { type TimeOptions, TimeReader } from './time.js';
import { describePaths, timePaths } from './unknown-times.js';

export interface DecodeOptions extends TimeOptions {
  /** The service of rows that name none. */
  service?: string;
  decimal?: 'point' | 'comma';
  /** Patterns, with `*`, for the dotted names of nested JSON. */
  include?: string[];
  exclude?: string[];
  /** True unless set. */
  redact?: boolean;
  /** `time` is for a file that has none. Live rows may also take it when they hold times of other things. */
  isFile?: boolean;
  /** What earlier requests said of Kubernetes's Deployments. */
  scalings?: Scalings;
}

export interface SpanEvent extends Origin {
  time: number;
  durationMs: number;
  traceId: string;
  spanId: string;
  parentId?: string;
  operation?: string;
  kind?: string;
  error: boolean;
  attributes?: Json;
}

export interface DeploymentEvent extends Origin {
  time: number;
  version: string;
  author?: string;
  url?: string;
}

export interface SeriesDescription extends Origin {
  name: string;
  kind: Series['kind'];
  unit?: string;
  attributes?: Json;
}

/** OpenTelemetry's own name for a service that gives none. */
export const UNKNOWN_SERVICE = 'unknown_service';
export const NO_SERVICE = `Rows that name no service are stored under ${UNKNOWN_SERVICE}. Pass --service NAME to name them.`;
export const NO_DEPLOYED_SERVICE = 'deployment with no service name (pass --service NAME)';
const NO_TIME = 'no time (pass --time TIME)';
const NEITHER = 'no time and no service name (pass --time TIME and --service NAME)';
/** The year 2200. A later time is a mistake in its unit. */
const LAST_TIME = 7_258_118_400_000;
const MAX_NAME_CHARS = 500;
/** Metrics and operations keep their names from request to request, and rows then share one copy of each. */
const redactedName = remembering(redact);

interface RowOwner {
  service: string;
  pod?: string;
  isFallback?: boolean;
}

/** A series as it is stored: with its service found, and redacted. */
export interface SettledSeries {
  series: Series;
  source: RowOwner;
}

/** Why an event with no time must not be given another's. */
export function unreadTimeIn({
  unreadTime,
  attributes,
}: Pick<LogEvent, 'unreadTime' | 'attributes'>): string | undefined {
  if (unreadTime !== undefined) return `unreadable time, in the form ${quoted(unreadTime.replace(/\d/g, '0'))}`;
  const paths = timePaths(attributes);
  if (paths.size === 0) return undefined;
  return `record with times only at ${describePaths(paths.keys())}. Rename the one that dates it to "time"`;
}

/**
 * What a decoder writes into: one file's or one request's way to a sink. It holds the rules that are the same for
 * every format: the fallbacks for service and time, what is skipped, and redaction.
 */
export class Feed {
  readonly times: TimeReader;
  /** The file's name without folders and endings, for series that have no name. */
  readonly stem: string;
  /** The service of rows that nothing else gives one. */
  fallbackService = UNKNOWN_SERVICE;
  private knownScalings?: Scalings;
  private readonly attributes: AttributeWriter;
  private readonly ownerNamed = remembering((written) => this.readOwner(written));

  constructor(
    readonly sink: RowSink,
    readonly name: string,
    readonly options: DecodeOptions = {},
  ) {
    this.times = new TimeReader(options, (text) => sink.note(text));
    this.attributes = new AttributeWriter(options.redact !== false);
    this.stem = name.replace(/^.*[/\\]/, '').replace(/(?:\.[a-z]{1,7})?(?:\.gz)?$/i, '') || 'value';
  }

  get scalings(): Scalings {
    this.knownScalings ??= this.options.scalings ?? new Scalings();
    return this.knownScalings;
  }

  skip(reason: string, count = 1): void {
    if (count > 0) this.sink.skip(reason, count);
  }

  log(event: LogEvent): void {
    const problem = Number.isNaN(event.time) && this.options.isFile ? unreadTimeIn(event) : undefined;
    if (problem) return void this.skip(problem);
    const source = this.ownerOf(event);
    const time = this.admit(event.time, source);
    if (time === undefined) return;
    this.sink.add('logs', {
      time,
      service: source.service,
      message: this.safe(event.message),
      level: event.level,
      instance: this.safe(event.instance) ?? source.pod,
      version: this.safe(event.version),
      trace_id: event.traceId,
      span_id: event.spanId,
      attributes: this.attributes.write(withOwnNamespace(event.attributes), event.resource),
    });
  }

  span(span: SpanEvent): void {
    // Dating a span by --time would put it apart from the rest of its trace.
    if (Number.isNaN(span.time)) return void this.skip('span with no start time');
    if (!(span.durationMs >= 0 && span.time + span.durationMs < LAST_TIME)) {
      return void this.skip('span with no end, or one that ends before it starts');
    }
    const source = this.ownerOf(span);
    if (this.admit(span.time, source) === undefined) return;
    this.sink.add('spans', {
      time: span.time,
      service: source.service,
      trace_id: span.traceId,
      span_id: span.spanId,
      parent_id: span.parentId,
      operation: this.safeName(span.operation ?? 'unknown'),
      duration_ms: span.durationMs,
      instance: this.safe(span.instance) ?? source.pod,
      kind: span.kind,
      error: span.error,
      attributes: this.attributes.write(withOwnNamespace(span.attributes), span.resource),
    });
  }

  deployment(event: DeploymentEvent): void {
    const source = this.ownerOf(event);
    // Under a fallback name it would explain nothing.
    if (source.isFallback) return void this.skip(NO_DEPLOYED_SERVICE);
    const time = this.admit(event.time, source);
    if (time === undefined) return;
    this.sink.add('deployments', {
      time,
      service: source.service,
      version: this.safe(event.version),
      instance: this.safe(event.instance) ?? source.pod,
      author: this.safe(event.author),
      url: this.safe(event.url),
      attributes: this.attributes.write(undefined, event.resource),
    });
  }

  series(description: SeriesDescription): AddSample {
    return this.open(this.settle(description));
  }

  /** The result holds for any feed with the same fallbacks for the service. */
  settle(description: SeriesDescription): SettledSeries {
    const source = this.ownerOf(description);
    const series = {
      service: source.service,
      name: this.safeName(description.name),
      kind: description.kind,
      unit: description.unit,
      instance: this.safe(description.instance) ?? source.pod,
      attributes: this.attributes.write(description.attributes, description.resource),
    };
    return { series, source };
  }

  /** Opens another series of the same sender and attributes, which need not be worked out again. */
  beside({ series, source }: SettledSeries, name: string, kind: Series['kind'], unit: string | undefined): AddSample {
    const { service, instance, attributes } = series;
    return this.open({ series: { service, name: this.safeName(name), kind, unit, instance, attributes }, source });
  }

  open({ series, source }: SettledSeries): AddSample {
    const add = this.sink.series(series);
    return (given, value, bound, since) => {
      if (!Number.isFinite(value)) return void this.skip('no value: empty, NaN or infinite');
      const time = this.admit(given, source);
      if (time !== undefined) add(time, value, bound, since);
    };
  }

  /** Adds a sample whose time and value are as an API wrote them. */
  sample(add: AddSample, time: unknown, value: unknown): void {
    const at = this.times.read(time);
    if (Number.isNaN(at)) this.skip('unreadable time');
    else add(at, typeof value === 'number' ? value : Number(textOf(value) ?? Number.NaN));
  }

  /** For a histogram of one interval, which needs no earlier reading. */
  percentiles(
    kin: SettledSeries,
    { name, unit }: Pick<SeriesDescription, 'name' | 'unit'>,
    time: number,
    buckets: readonly Bucket[],
  ): void {
    const percentiles = percentilesOf(buckets);
    if (percentiles.length === 0) this.skip(NO_OBSERVATIONS);
    for (const [ending, value] of percentiles) this.beside(kin, name + ending, 'gauge', unit)(time, value);
  }

  /** The time to store a row at, or undefined once it has been counted as skipped. */
  private admit(given: number, { isFallback }: RowOwner): number | undefined {
    const time = Number.isNaN(given) ? this.options.time : given;
    if (time === undefined) return void this.skip(isFallback ? NEITHER : NO_TIME);
    if (time < 0 || time > LAST_TIME) return void this.skip('time before 1970 or after 2200');
    if (isFallback) this.sink.note(NO_SERVICE);
    return time;
  }

  private ownerOf({ service, guess }: Origin): RowOwner {
    return (
      (service && this.ownerNamed(service)) ||
      (this.options.service && this.ownerNamed(this.options.service)) ||
      (guess && this.ownerNamed(guess)) || {
        service: this.ownerNamed(this.fallbackService)?.service ?? UNKNOWN_SERVICE,
        isFallback: true,
      }
    );
  }

  /** Undefined for a blank name. */
  private readOwner(written: string): RowOwner | undefined {
    if (written.includes('\uFFFD'))
      throw new InputError(`the name ${quoted(written)} is not UTF-8. Save the file as UTF-8`);
    if (written.length > MAX_NAME_CHARS)
      throw new InputError(`the service name ${quoted(written)} is over 500 characters`);
    // Some exports quote a cell twice.
    const name = this.safe(
      written
        .trim()
        .replace(/^"(.*)"$/, '$1')
        .normalize(),
    );
    if (name === '') return undefined;
    const deployment = deploymentOf(name);
    return deployment ? { service: deployment, pod: name } : { service: name };
  }

  private safeName(name: string): string {
    return name.length > MAX_NAME_CHARS || this.options.redact === false ? this.safe(name) : redactedName(name);
  }

  private safe<Text extends string | undefined>(text: Text): Text {
    return text === undefined || this.options.redact === false ? text : (redact(text) as Text);
  }
}
