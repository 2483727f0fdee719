import { InputError } from '../engine/input-error.js';
import type { Json } from './json.js';
import type { LogEvent } from './logs/event.js';
import { quoted } from './quoted.js';
import { redact, redactedJson } from './redact.js';
import { deploymentOf, type Origin } from './services.js';
import type { AddSample, RowSink, Series } from './sink.js';
import { type TimeOptions, TimeReader } from './time.js';

export interface DecodeOptions extends TimeOptions {
  /** The service of rows that name none. */
  service?: string;
  decimal?: 'point' | 'comma';
  /** Patterns, with `*`, for the dotted names of nested JSON. */
  include?: string[];
  exclude?: string[];
  /** True unless set. */
  redact?: boolean;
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

export const NO_SERVICE = 'no service name (pass --service NAME)';
export const NO_TIME = 'no time (pass --time TIME)';
const NEITHER = 'no time and no service name (pass --time TIME and --service NAME)';
/** The year 2200. A later time is a mistake in its unit. */
const LAST_TIME = 7_258_118_400_000;
const MAX_NAME_CHARS = 500;
const MAX_REMEMBERED_NAMES = 10_000;

/** A copy that does not keep alive the chunk of input that the text was cut from. */
export function detached(text: string): string {
  return Buffer.from(text).toString();
}

/**
 * What a decoder writes into: one file's or one request's way to a sink. It holds the rules that are the same for
 * every format: the fallbacks for service and time, what is skipped, and redaction.
 */
export class Feed {
  readonly times: TimeReader;
  /** The file's name without folders and endings, for series that have no name. */
  readonly stem: string;
  private readonly attributes = new Map<string, string>();
  private readonly services = new Map<string, { service: string; pod?: string }>();

  constructor(
    readonly sink: RowSink,
    readonly name: string,
    readonly options: DecodeOptions = {},
  ) {
    this.times = new TimeReader(options, (text) => sink.note(text));
    this.stem = name.replace(/^.*[/\\]/, '').replace(/(?:\.[a-z]{1,7})?(?:\.gz)?$/i, '') || 'value';
  }

  skip(reason: string, count = 1): void {
    if (count > 0) this.sink.skip(reason, count);
  }

  log(event: LogEvent): void {
    const source = this.sourceOf(event);
    const time = this.admit(event.time, source);
    if (!source || time === undefined) return;
    this.sink.add('logs', {
      time,
      service: source.service,
      message: this.safe(event.message),
      level: event.level,
      instance: this.safe(event.instance) ?? source.pod,
      version: this.safe(event.version),
      trace_id: event.traceId,
      span_id: event.spanId,
      attributes: this.json(event.attributes),
    });
  }

  span(span: SpanEvent): void {
    // Dating a span by --time would put it apart from the rest of its trace.
    if (Number.isNaN(span.time)) return void this.skip('span with no start time');
    if (!(span.durationMs >= 0 && span.time + span.durationMs < LAST_TIME)) {
      return void this.skip('span with no end, or one that ends before it starts');
    }
    const source = this.sourceOf(span);
    if (this.admit(span.time, source) === undefined || !source) return;
    this.sink.add('spans', {
      time: span.time,
      service: source.service,
      trace_id: span.traceId,
      span_id: span.spanId,
      parent_id: span.parentId,
      operation: this.safe(span.operation ?? 'unknown'),
      duration_ms: span.durationMs,
      instance: this.safe(span.instance) ?? source.pod,
      kind: span.kind,
      error: span.error,
      attributes: this.json(span.attributes),
    });
  }

  deployment(event: DeploymentEvent): void {
    const source = this.sourceOf(event);
    const time = this.admit(event.time, source);
    if (!source || time === undefined) return;
    this.sink.add('deployments', {
      time,
      service: source.service,
      version: this.safe(event.version),
      instance: this.safe(event.instance) ?? source.pod,
      author: this.safe(event.author),
      url: this.safe(event.url),
    });
  }

  series(description: SeriesDescription): AddSample {
    const source = this.sourceOf(description);
    const add =
      source &&
      this.sink.series({
        service: source.service,
        name: this.safe(description.name),
        kind: description.kind,
        unit: description.unit,
        instance: this.safe(description.instance) ?? source.pod,
        attributes: this.json(description.attributes),
      });
    return (given, value, bound, since) => {
      if (!Number.isFinite(value)) return void this.skip('no value: empty, NaN or infinite');
      const time = this.admit(given, source);
      if (time !== undefined) add?.(time, value, bound, since);
    };
  }

  /** The time to store a row at, or undefined once it has been counted as skipped. */
  private admit(given: number, source: object | undefined): number | undefined {
    const time = Number.isNaN(given) ? this.options.time : given;
    if (time === undefined) this.skip(source ? NO_TIME : NEITHER);
    else if (!source) this.skip(NO_SERVICE);
    else if (time < 0 || time > LAST_TIME) this.skip('time before 1970 or after 2200');
    else return time;
    return undefined;
  }

  private sourceOf(origin: Origin): { service: string; pod?: string } | undefined {
    const written = origin.service ?? this.options.service ?? origin.guess;
    if (written === undefined) return undefined;
    let source = this.services.get(written);
    if (!source) {
      if (written.includes('\uFFFD'))
        throw new InputError(`the name ${quoted(written)} is not UTF-8. Save the file as UTF-8`);
      if (written.length > MAX_NAME_CHARS)
        throw new InputError(`the service name ${quoted(written)} is over 500 characters`);
      const name = this.safe(detached(written).trim().normalize());
      if (name === '') return this.sourceOf({ guess: origin.service === undefined ? undefined : origin.guess });
      const deployment = deploymentOf(name);
      source = deployment ? { service: deployment, pod: name } : { service: name };
      if (this.services.size >= MAX_REMEMBERED_NAMES) this.services.clear();
      this.services.set(detached(written), source);
    }
    return source;
  }

  private safe<Text extends string | undefined>(text: Text): Text {
    return text === undefined || this.options.redact === false ? text : (redact(text) as Text);
  }

  private json(attributes: Json | undefined): string | undefined {
    if (!attributes) return undefined;
    const text = JSON.stringify(attributes);
    if (text === '{}') return undefined;
    if (this.options.redact === false) return text;
    // Rows mostly share their attributes, and then they share one redaction and one string too.
    const known = this.attributes.get(text);
    if (known !== undefined) return known;
    const safe = redactedJson(attributes, text);
    if (this.attributes.size < MAX_REMEMBERED_NAMES && text.length < 1000) this.attributes.set(text, safe);
    return safe;
  }
}
