import { ownCopy } from '../common/own-copy.js';
import { type FoundTrace, findTraces, linesOf } from './find.js';
import { MAX_MESSAGE_LINES } from './parse/passage.js';

/** What is known of a log event besides its text. */
export interface Origin {
  instance: number;
  /** NaN if unknown. */
  time: number;
  isError: boolean;
  /** See overlap.ts. */
  hash: number | undefined;
}

export interface Sink {
  trace(found: FoundTrace, origin: Origin): void;
  errorLine(line: string, origin: Origin): void;
}

interface Stream {
  lines: string[];
  /** For each line, its event. */
  origins: Origin[];
  /** The event of the line before the first. */
  previous: Origin | undefined;
  /** How many lines the last reading left. */
  unsettled: number;
}

/** Few enough that lines die young, and enough that reading the last ones again costs little. */
const BATCH_LINES = 4096;
const LONGEST_TRACE_LINES = 4096;
const MAX_WAITING_CHARS = 1 << 23;

/**
 * Finds traces in log events. One trace may be spread over many events, a line each, and between other instances'
 * events, so each instance's lines wait and are read as one text. A reading settles all but the last lines, which may
 * begin a trace that is still arriving. `finish`, or too much waiting text, settles those too.
 */
export class TraceAssembler {
  private readonly streams = new Map<number, Stream>();
  private waitingChars = 0;

  constructor(private readonly sink: Sink) {}

  add(message: string, origin: Origin): void {
    let stream = this.streams.get(origin.instance);
    if (!stream) {
      stream = { lines: [], origins: [], previous: undefined, unsettled: 0 };
      this.streams.set(origin.instance, stream);
    }
    for (const line of linesOf(ownCopy(message))) {
      stream.lines.push(line);
      stream.origins.push(origin);
      this.waitingChars += line.length + 1;
    }
    if (stream.lines.length >= stream.unsettled + BATCH_LINES) this.read(stream, false);
    if (this.waitingChars < MAX_WAITING_CHARS) return;
    for (const each of this.streams.values()) this.read(each, false);
    if (this.waitingChars > MAX_WAITING_CHARS / 2) this.finish();
  }

  finish(): void {
    for (const stream of this.streams.values()) this.read(stream, true);
    // Otherwise each of many files would go through the instances of all those before it.
    this.streams.clear();
  }

  private read(stream: Stream, isFinal: boolean): void {
    const { lines, origins } = stream;
    const found = findTraces(lines);
    const end = isFinal ? lines.length : safeEnd(found, origins);
    const inTrace = new Uint8Array(end);
    for (const each of found) {
      const [first] = each.lines;
      if (first >= end) continue;
      const origin = origins[first];
      this.sink.trace(each, origin);
      origin.isError = false;
      for (const index of each.lines) inTrace[index] = 1;
    }
    for (let index = 0; index < end; index++) {
      const origin = origins[index];
      if (origin !== stream.previous) {
        if (origin.isError && inTrace[index] === 0 && lines[index] !== '') this.sink.errorLine(lines[index], origin);
        stream.previous = origin;
      }
      this.waitingChars -= lines[index].length + 1;
    }
    stream.lines = lines.slice(end);
    stream.origins = origins.slice(end);
    stream.unsettled = stream.lines.length;
  }
}

/** How many lines can be settled now. The last ones may begin a trace whose rest has not come yet. */
function safeEnd(found: FoundTrace[], origins: Origin[]): number {
  let end = Math.max(0, origins.length - MAX_MESSAGE_LINES);
  for (let moved = true; moved && end > 0; ) {
    const before = end;
    for (const { lines } of found) if (lines[0] < end && lines[lines.length - 1] >= end) end = lines[0];
    while (end > 0 && origins[end - 1] === origins[end]) end--;
    moved = end < before;
  }
  // A longer trace is read as far as it has come.
  return origins.length - end > LONGEST_TRACE_LINES ? origins.length : end;
}
