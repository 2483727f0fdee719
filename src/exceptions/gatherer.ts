import { ownCopy } from '../common/own-copy.js';
import { type Found, findTraces, linesOf } from './find.js';
import { MAX_MESSAGE_LINES } from './parse/passage.js';

/** What is known of a log event besides its text. */
export interface Occasion {
  instance: number;
  /** NaN if unknown. */
  time: number;
  isError: boolean;
}

export interface Sink {
  trace(found: Found, occasion: Occasion): void;
  errorLine(line: string, occasion: Occasion): void;
}

interface Stream {
  lines: string[];
  /** For each line, its event. */
  occasions: Occasion[];
  /** The event of the line before the first. */
  previous: Occasion | undefined;
  /** How many lines the last reading left. */
  unsettled: number;
}

/** Few enough that lines die young, and enough that reading the last ones again costs little. */
const BATCH_LINES = 4096;
const LONGEST_TRACE_LINES = 4096;
const MAX_WAITING_CHARS = 1 << 23;

/**
 * Finds traces in log events. One trace may be spread over many events, a line each, and between other instances'
 * events, so each instance's events are gathered and read as one text.
 */
export class Gatherer {
  private readonly streams = new Map<number, Stream>();
  private waitingChars = 0;

  constructor(private readonly sink: Sink) {}

  add(message: string, occasion: Occasion): void {
    let stream = this.streams.get(occasion.instance);
    if (!stream) {
      stream = { lines: [], occasions: [], previous: undefined, unsettled: 0 };
      this.streams.set(occasion.instance, stream);
    }
    for (const line of linesOf(ownCopy(message))) {
      stream.lines.push(line);
      stream.occasions.push(occasion);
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
    const { lines, occasions } = stream;
    const found = findTraces(lines);
    const end = isFinal ? lines.length : safeEnd(found, occasions);
    const inTrace = new Uint8Array(end);
    for (const each of found) {
      const [first] = each.lines;
      if (first >= end) continue;
      const occasion = occasions[first];
      this.sink.trace(each, occasion);
      occasion.isError = false;
      for (const index of each.lines) inTrace[index] = 1;
    }
    for (let index = 0; index < end; index++) {
      const occasion = occasions[index];
      if (occasion !== stream.previous) {
        if (occasion.isError && inTrace[index] === 0 && lines[index] !== '')
          this.sink.errorLine(lines[index], occasion);
        stream.previous = occasion;
      }
      this.waitingChars -= lines[index].length + 1;
    }
    stream.lines = lines.slice(end);
    stream.occasions = occasions.slice(end);
    stream.unsettled = stream.lines.length;
  }
}

/** How many lines can be settled now. The last ones may begin a trace whose rest has not come yet. */
function safeEnd(found: Found[], occasions: Occasion[]): number {
  let end = Math.max(0, occasions.length - MAX_MESSAGE_LINES);
  for (let moved = true; moved && end > 0; ) {
    const before = end;
    for (const { lines } of found) if (lines[0] < end && lines[lines.length - 1] >= end) end = lines[0];
    while (end > 0 && occasions[end - 1] === occasions[end]) end--;
    moved = end < before;
  }
  // A longer trace is read as far as it has come.
  return occasions.length - end > LONGEST_TRACE_LINES ? occasions.length : end;
}
