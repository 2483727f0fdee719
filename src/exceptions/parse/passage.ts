/** What the formats share: a view of one writer's lines in a mixed log, and a frame parser with a cache. */
import { remembering } from '../../common/remembering.js';
import { frameAt } from '../frames.js';
import type { Family, Frame, Site, Trace } from '../trace.js';

/** How many lines of something else may interrupt a trace. */
export const MAX_INTERRUPTIONS = 8;
/** How far above its frames an exception's first line may be. */
export const MAX_MESSAGE_LINES = 200;

/** Marks a line of an earlier trace. */
export const TAKEN = 1;
/** Marks a line of a trace that another exception's message quotes. That one's heading is above and its frames below. */
export const QUOTED = 2;

const CLOCK = /\d\d:\d\d:\d\d(?:[.,]\d+)?|\d{10,}(?:\.\d+)?/g;

/**
 * Lines as one trace sees them. Whatever precedes its frames, such as `web-1 | ` or a logcat header, is taken to
 * precede all its lines and to tell them from those of other writers, so no such format has to be known here.
 */
export class Passage {
  /** The lines that belong to the trace, in the order found. */
  readonly claimed: number[] = [];
  private readonly prefix: string;

  constructor(
    private readonly lines: readonly string[],
    private readonly taken: Uint8Array,
    prefix: string,
  ) {
    this.prefix = prefix === '' ? '' : prefix.trimEnd().replace(CLOCK, '\0');
  }

  /**
   * The passage of the line at `at`, whose prefix ends at `prefixEnd`. A logger may put its header before only the
   * opening line of a trace, so there the next lines decide whether it is a prefix.
   */
  static around(
    lines: readonly string[],
    taken: Uint8Array,
    at: number,
    prefixEnd: number,
    isOpening = false,
  ): Passage {
    const prefixed = new Passage(lines, taken, lines[at].slice(0, prefixEnd));
    if (!isOpening || !prefixed.hasPrefix) return prefixed;
    for (let next = at + 1; next <= at + MAX_INTERRUPTIONS; next++) {
      if (/^\s|^[\w./]+[(.]\S*\(|^\S+\)$/.test(prefixed.read(next) ?? '')) return prefixed;
      if (/^\s/.test(lines[next] ?? '')) break;
    }
    return new Passage(lines, taken, '');
  }

  get length(): number {
    return this.lines.length;
  }

  get hasPrefix(): boolean {
    return this.prefix !== '';
  }

  /** The line without its prefix, or null if it is another writer's, another trace's or out of range. */
  read(at: number): string | null {
    if (at < 0 || at >= this.lines.length || this.taken[at] !== 0) return null;
    const line = this.lines[at];
    if (this.prefix === '') return line;
    let shrunk = 0;
    const timeless = line.replace(CLOCK, (time, offset) => {
      if (offset - shrunk < this.prefix.length) shrunk += time.length - 1;
      return '\0';
    });
    return timeless.startsWith(this.prefix) ? line.slice(this.prefix.length + shrunk + 1) : null;
  }

  claim(from: number, to = from): void {
    for (let at = from; at <= to; at++) if (this.read(at) !== null) this.claimed.push(at);
  }

  /** This writer's lines above `at`, nearest first, back to the trace before. */
  *above(at: number, most: number): Generator<[at: number, line: string]> {
    for (let index = at - 1; index >= Math.max(0, at - most); index--) {
      if (this.taken[index] === TAKEN && !this.hasPrefix) return;
      const line = this.read(index);
      if (line !== null) yield [index, line];
    }
  }

  /** This writer's lines from `at` on, for as long as it keeps writing. */
  *from(at: number): Generator<[at: number, line: string]> {
    for (let index = at, last = at; index < this.length && index - last <= MAX_MESSAGE_LINES; index++) {
      const line = this.read(index);
      if (line === null) continue;
      last = index;
      yield [index, line];
    }
  }
}

/** One way of printing a stack trace. */
export interface Format {
  /** Matches a telltale line from the place where its prefix ends. */
  anchor: RegExp;
  /** Matches the telltale lines that are a trace's opening line, as opposed to one of its frames. */
  opensTrace?: RegExp;
  /** Whether it needs lines uncut, however long. */
  readsWholeLines?: boolean;
  /** Reads the trace around the telltale line and claims its lines. Null, with any claims, passes over them. */
  read(passage: Passage, at: number): Trace | null;
}

/** A line that a logger began with a time or a level. */
export function isLogLine(line: string): boolean {
  return /^\W?(\w{1,5} +){0,2}\d{1,4}[-/:.]\d\d?[-/:. ]|^\W?(TRACE|DEBUG|INFO|WARN(ING)?|ERROR)\b|^[IWEF]\d{4}|^\{"/.test(
    line,
  );
}

const MAX_REMEMBERED_FRAMES = 20_000;

interface KnownFrame {
  frame: Frame;
  /** The frame that came after it last time. */
  next: KnownFrame | undefined;
}

/**
 * Makes a frame parser that remembers its answers: a busy service prints the same few hundred frames all day, mostly
 * in the same order. Hashing a line is the costly part, so `shape`, which every frame has, keeps other lines from it.
 */
export function frameParser(
  family: Family,
  shape: RegExp,
  parse: (line: string) => Site | null,
): (line: string) => Frame | undefined {
  const knownFrame = remembering((line): KnownFrame | undefined => {
    const site = parse(line);
    return site ? { frame: frameAt(family, site, line), next: undefined } : undefined;
  }, MAX_REMEMBERED_FRAMES);
  let last: KnownFrame | undefined;
  return (line) => {
    const known = last?.next?.frame.text === line ? last.next : shape.test(line) ? knownFrame(line) : undefined;
    if (known && known !== last) {
      if (last) last.next = known;
      last = known;
    }
    return known?.frame;
  };
}

export function numberOf(digits: string | undefined): number | undefined {
  return digits === undefined ? undefined : Number(digits);
}
