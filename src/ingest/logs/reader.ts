/** Log lines into events. An event stays open until the next line from its source shows that it has ended. */
import { withoutColour } from '../../exceptions/colour.js';
import { splitResource } from '../attributes.js';
import { isObject, type Json, parseJson, textOf } from '../json.js';
import { TimeReader } from '../time.js';
import { continuesEvent } from './continuation.js';
import type { LogEvent } from './event.js';
import { levelWithin, readHeader, timeWithin, undatedLevel } from './headers.js';
import { parseLogfmt } from './logfmt.js';
import { eventOfRecord } from './record.js';

/** An event stops growing here, and the lines that follow make another. */
const MAX_JOINED_CHARS = 1 << 20;
const MAX_OPEN_EVENTS = 1000;
const MAX_PREAMBLE_CHARS = 100_000;
const TAIL_CHARS = 1000;
/** `docker compose logs` and `kubectl logs --prefix` name each line's source. */
const SOURCE_PREFIX = /^(?:(([a-z][\w.-]{0,80}?)[-_]\d+) +\| ?|\[pod\/([\w.-]+)\/[\w.-]+\] )/;

const TIME_OF_DAY = /^\[?(\d\d:\d\d:\d\d(?:[.,]\d+)?)[\] ]/;

interface OpenEvent {
  event: LogEvent;
  /** The end of the message, kept apart since slicing a string that is being joined would copy it each time. */
  tail: string;
  /** Whether any line without a header belongs to it. */
  headed: boolean;
  partial: boolean;
  /** Whether it is a line without a header that has no time to inherit. */
  undated: boolean;
}

/**
 * Turns log lines into events, each with its stack trace. It reads plain text, JSON, logfmt and syslog, also mixed
 * and inside a container runtime's wrapping. Sources that interleave are kept apart, so events can come a little
 * out of order.
 */
export class LogReader {
  /** How many wrapped lines or records became part of the event before them. */
  joined = 0;
  /** How many lines began as JSON does but could not be parsed. */
  damaged = 0;
  /** Set for a log whose lines have their times after something else, in no known layout. */
  hasTimesWithin = false;
  private readonly open = new Map<string, OpenEvent>();
  private current: OpenEvent | undefined;
  private source = '  ';
  private lastSource = { name: '', instance: '', stream: '', key: this.source };
  /** Lines above the first header, such as a banner or the end of a trace, wait for its time. */
  private preamble: LogEvent[] | undefined = [];
  private preambleChars = 0;
  /** A wrapper's time wins, so the zone of the time inside it does not matter. */
  private readonly innerTimes = new TimeReader({ zone: 'UTC', dateOrder: 'dmy' });

  constructor(
    private readonly emit: (event: LogEvent) => void,
    private readonly times: TimeReader,
  ) {}

  line(raw: string): void {
    const line = withPlainSpaces(withoutColour(raw));
    const record = recordIn(line);
    if (record) return void this.record(record);
    if (line.charCodeAt(0) === 123 && line.charCodeAt(1) === 34) this.damaged++;
    const headed = readHeader(line, this.times);
    if (!headed) return void this.headerless(line);
    if (headed.wrapper) this.wrapped(headed.event, headed.partial);
    else this.start(headed.event);
    if (this.current) this.current.headed = true;
  }

  eventOf(record: Json): LogEvent {
    return eventOfRecord(record, this.times);
  }

  record(record: Json): void {
    const event = eventOfRecord(record, this.times);
    // Docker ends each whole line with a line break, and cuts longer ones into pieces without.
    const cut = typeof record.log === 'string' && 'stream' in record && record.log.length >= 16_000;
    if (event.level === undefined || 'log' in record || '__REALTIME_TIMESTAMP' in record)
      this.wrapped(event, cut && !event.message.endsWith('\n'));
    else this.start(event);
  }

  /** An event whose message is one line of an application's output, as collectors and container runtimes give it. */
  wrapped(outer: LogEvent, partial = false): void {
    this.switchTo(this.sourceOf(outer));
    if (this.current?.partial) {
      outer.message = this.current.event.message + outer.message;
      outer.time = this.current.event.time;
      this.current = undefined;
    }
    if (partial && outer.message.length < MAX_JOINED_CHARS) return void this.start(outer, true);
    let event = outer;
    // Twice at most: a table's cell may hold Docker's JSON, which holds the application's.
    for (let depth = 0; depth < 2; depth++) {
      const record = recordIn(event.message);
      if (!record) break;
      const inner = eventOfRecord(record, this.innerTimes);
      event = merged(event, inner);
      if (inner.level !== undefined) return void this.start(event);
    }
    event.message = withoutColour(event.message).trimEnd();
    const headed = readHeader(withPlainSpaces(event.message), this.innerTimes);
    if (headed && !headed.wrapper) return void this.start(merged(event, headed.event));
    const level = undatedLevel(event.message);
    if (!level && this.isNear(event) && this.join(event.message, false)) return void this.joined++;
    event.level = level ?? event.level ?? levelWithin(event.message);
    this.start(event);
  }

  end(): void {
    this.switchTo('\n');
    this.closeOthers();
    this.endPreamble();
  }

  private headerless(line: string): void {
    const prefix = SOURCE_PREFIX.exec(line);
    if (prefix) return void this.prefixed(line.slice(prefix[0].length), prefix[2] ?? prefix[3], prefix[1] ?? prefix[3]);
    const level = undatedLevel(line);
    const within = this.hasTimesWithin ? this.times.read(timeWithin(line)) : Number.NaN;
    if (!Number.isNaN(within))
      return void this.startHeaded({ time: within, message: line, level: level ?? levelWithin(line) });
    const clock = TIME_OF_DAY.exec(line)?.[1];
    if (level === undefined && !clock && this.join(line, true)) return;
    if (line.trim() === '') return;
    const { time = Number.NaN, service, guess, instance, resource } = this.current?.event ?? {};
    this.start({
      time: (clock && this.times.readClock(clock)) || time,
      message: line,
      level,
      service,
      guess,
      instance,
      resource,
    });
    if (this.current) this.current.undated = Number.isNaN(this.current.event.time);
  }

  private prefixed(line: string, service: string, instance: string): void {
    this.switchTo(this.sourceOf({ service, instance }));
    const record = recordIn(line);
    const headed = readHeader(line, this.times);
    const time = record ? eventOfRecord(record, this.times).time : headed?.event.time;
    const message = headed?.wrapper ? headed.event.message : line;
    this.wrapped({ time: time ?? this.current?.event.time ?? Number.NaN, message, service, instance });
  }

  /** The lines of one trace are written at once. */
  private isNear(event: LogEvent): boolean {
    return !(Math.abs(event.time - (this.current?.event.time ?? 0)) > 1000);
  }

  private join(line: string, trustHeader: boolean): boolean {
    const open = this.current;
    if (!open || open.event.message.length + line.length > MAX_JOINED_CHARS) return false;
    open.tail ||= open.event.message.slice(-TAIL_CHARS);
    if (!(trustHeader && open.headed) && !continuesEvent(line, open.tail, open.event.level)) return false;
    open.event.message += `\n${line}`;
    open.tail += `\n${line}`;
    if (open.tail.length > 2 * TAIL_CHARS) open.tail = open.tail.slice(-TAIL_CHARS);
    return true;
  }

  private start(event: LogEvent, partial = false): void {
    if (this.current) this.close(this.current);
    this.current = { event, tail: '', headed: false, partial, undated: false };
  }

  private startHeaded(event: LogEvent): void {
    this.start(event);
    if (this.current) this.current.headed = true;
  }

  private close({ event, tail, undated }: OpenEvent): void {
    if (tail !== '') event.message = event.message.trimEnd();
    if (undated && this.preamble && this.preambleChars < MAX_PREAMBLE_CHARS) {
      this.preambleChars += event.message.length + 1;
      return void this.preamble.push(event);
    }
    if (this.preamble) this.endPreamble(event);
    this.emit(event);
  }

  private endPreamble({ time = Number.NaN, service, guess, instance, resource }: Partial<LogEvent> = {}): void {
    for (const event of this.preamble ?? []) this.emit({ ...event, time, service, guess, instance, resource });
    this.preamble = undefined;
  }

  /** Most events come from where the last one did, and then comparing is quicker than building the key. */
  private sourceOf({ service, guess, instance = '', attributes }: Partial<LogEvent>): string {
    const [name, stream, last] = [service ?? guess ?? '', textOf(attributes?.stream) ?? '', this.lastSource];
    if (name !== last.name || instance !== last.instance || stream !== last.stream)
      this.lastSource = { name, instance, stream, key: `${name} ${instance} ${stream}` };
    return this.lastSource.key;
  }

  private switchTo(source: string): void {
    if (source === this.source) return;
    if (this.open.size >= MAX_OPEN_EVENTS) this.closeOthers();
    if (this.current?.undated) this.close(this.current);
    else if (this.current) this.open.set(this.source, this.current);
    this.current = this.open.get(source);
    this.open.delete(source);
    this.source = source;
  }

  private closeOthers(): void {
    for (const open of this.open.values()) this.close(open);
    this.open.clear();
  }
}

/** Text that went through a web page or a chat has no-break spaces, alone or before an ordinary one. */
function withPlainSpaces(line: string): string {
  return line.includes('\u00a0') && line[0] !== '{' ? line.replace(/(?<=\S)\u00a0 |\u00a0/g, ' ') : line;
}

function recordIn(line: string): Json | undefined {
  const first = line.charCodeAt(0);
  if (first !== 123) return first >= 64 ? parseLogfmt(line) : undefined;
  const record = /\}\s*$/.test(line.slice(-8)) ? parseJson(line) : undefined;
  return isObject(record) ? record : undefined;
}

/** The wrapper knows when and where; the application knows what. */
function merged(outer: LogEvent, inner: LogEvent): LogEvent {
  return {
    time: Number.isNaN(outer.time) ? inner.time : outer.time,
    unreadTime: outer.unreadTime,
    message: inner.message,
    service: outer.service ?? inner.service,
    guess: outer.guess ?? inner.guess,
    instance: outer.instance ?? inner.instance,
    resource:
      inner.resource && outer.resource
        ? splitResource(inner.resource, outer.resource).resource
        : (outer.resource ?? inner.resource),
    level: inner.level ?? outer.level,
    version: inner.version ?? outer.version,
    traceId: inner.traceId ?? outer.traceId,
    spanId: inner.spanId ?? outer.spanId,
    attributes: inner.attributes ? { ...outer.attributes, ...inner.attributes } : outer.attributes,
  };
}
