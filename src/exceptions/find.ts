/** Finds stack traces among log lines. A cheap hint picks the few lines that each format in `parse/` then tries. */
import { withoutColour } from './colour.js';
import { fingerprintOf } from './fingerprint.js';
import { appleIps, appleReport } from './parse/apple.js';
import { dotnet, dotnetOnOneLine } from './parse/dotnet.js';
import { goError, goroutine } from './parse/go.js';
import { firefoxOrSafari, v8 } from './parse/javascript.js';
import { jvm } from './parse/jvm.js';
import { native } from './parse/native.js';
import { Passage, QUOTED, TAKEN } from './parse/passage.js';
import { php, phpInJvmLayout } from './parse/php.js';
import { python } from './parse/python.js';
import { ruby } from './parse/ruby.js';
import { rustError, rustPanic } from './parse/rust.js';
import type { Language, Trace } from './trace.js';

/** A trace, and where it was. */
export interface FoundTrace {
  trace: Trace;
  /** The indexes of its lines, in order. Others' lines may lie between. */
  lines: number[];
  /** Its own lines, without their prefix. */
  text(): string;
}

/** The first to claim a line has it, so a format is added at the end, where it changes no fingerprint. */
const FORMATS = [
  // Its line would pass for a JavaScript frame.
  rustPanic,
  jvm,
  v8,
  python,
  goroutine,
  goError,
  native,
  firefoxOrSafari,
  appleReport,
  appleIps,
  dotnet,
  dotnetOnOneLine,
  ruby,
  php,
  phpInJvmLayout,
  rustError,
];
/** Every format's telltale line has one of these, and few other lines do. */
const HINT =
  /at \S+ ?\(|:\d+:\d+\)?(?: \{)?$|Traceback \(|File "|Group: |goroutine |\.go:\d+$|\.kt:|#\d+ |@|Identifier: |Model: |Process: |Type: |Terminating|bug_type|^\s+at .*\)|:in [`']|\):$|\(code: |(?:Fatal|Parse) error: |panicked at |its stack$|^Caused by:$|^Stack backtrace:$/;
/** No frame is longer, and the patterns then take bounded time on any line. */
const LONGEST_LINE = 1000;
const LONGEST_PREFIX = 300;
const ESCAPED_FRAME =
  /(?:\\n|#012)(?:\\t|#011| |\\r)+(?:at |File \\*"|#\d|@ |\S+\.go:)|:\d+\\n[^\s@\\]*@|(?:\\n|#012)(?:goroutine |#\d+ |[Ss]tack backtrace:|Caused by:\\n)|(?:\\n|#012)(?:\\t| )*(?:from )?[^\s\\]+:\d+:in |\.rs:\d+:\d+:\\n/;
const ESCAPES: Record<string, string> = { '\\n': '\n', '\\t': '\t', '\\r': '', '#012': '\n', '#011': '\t' };
const MAX_WRAPPINGS = 3;
/**
 * A line break, plain or escaped, or what .NET, PHP and Rust have in a trace of one line. Each starts with a rare
 * character, which makes the search quick.
 */
const SIGNS_OF_A_TRACE = ['\n', '\\', '#012', 'Exception', '(code: ', 'PHP ', 'ked at '];

export function linesOf(text: string): string[] {
  const plain = withoutColour(text);
  // A trace pasted from a web page has no-break spaces.
  const spaced = plain.includes('\u00a0') ? plain.replaceAll('\u00a0', ' ') : plain;
  if (spaced.includes('\r')) return spaced.split(/\r?\n|\r/);
  return spaced.includes('\n') ? spaced.split('\n') : [spaced];
}

function unescaped(text: string): string {
  return text.replace(/\\u[\da-f]{4}|\\.|#01[12]/gi, (escaped) =>
    escaped.length === 6
      ? String.fromCharCode(Number.parseInt(escaped.slice(2), 16))
      : (ESCAPES[escaped] ?? escaped[1]),
  );
}

/** The traces in a line that has its line breaks escaped, as in a JSON or logfmt value under any name. */
function findEscaped(line: string, wrappings: number): FoundTrace[] {
  if (wrappings >= MAX_WRAPPINGS || !(line.includes('\\') || line.includes('#012'))) return [];
  const found: FoundTrace[] = [];
  let isRecordDone = false;
  for (const value of line.includes('\\n') ? line.split(/(?<!\\)"/) : [line]) {
    // Loggers repeat one trace under several names, but an export may hold many records on one line.
    if (isRecordDone) isRecordDone = !/[}\]], ?[{[]/.test(value);
    else if (ESCAPED_FRAME.test(value.replaceAll('\\\\', '\\'))) {
      const within = findTraces(linesOf(unescaped(value)), wrappings + 1);
      for (const each of within) found.push(each);
      isRecordDone = within.length > 0;
    }
  }
  return found;
}

/** Every stack trace among the lines, in the order of their frames. */
export function findTraces(whole: readonly string[], wrappings = 0): FoundTrace[] {
  const lines = whole.map((line) => (line.length > LONGEST_LINE ? line.slice(0, LONGEST_LINE) : line).trimEnd());
  const taken = new Uint8Array(lines.length);
  const found: FoundTrace[] = [];
  for (let at = 0; at < lines.length; at++) {
    if (taken[at] !== 0) continue;
    const escaped = findEscaped(whole[at], wrappings);
    for (const each of escaped) found.push({ ...each, lines: [at] });
    if (escaped.length > 0) taken[at] = TAKEN;
    else if (HINT.test(lines[at])) readAt(at);
  }
  return found;

  function readAt(at: number): void {
    for (const format of FORMATS) {
      const prefixEnd = lines[at].search(format.anchor);
      if (prefixEnd < 0 || prefixEnd > LONGEST_PREFIX) continue;
      const source = format.readsWholeLines ? whole : lines;
      const passage = Passage.around(source, taken, at, prefixEnd, format.opensTrace?.test(lines[at]));
      const trace = format.read(passage, at);
      const claimed = passage.claimed.sort((a, b) => a - b);
      const own = trace ? claimed.map((index) => passage.read(index)) : [];
      const isQuoted = format === python && /(Exception|Error): $/.test(lines[at].slice(0, prefixEnd));
      for (const index of claimed) taken[index] = isQuoted ? QUOTED : TAKEN;
      if (isQuoted) taken[at] = 0;
      if (trace) found.push({ trace, lines: claimed, text: () => own.join('\n').trimEnd() });
      if (claimed.length > 0) return;
    }
  }
}

/** An exception as the ranking needs it. */
export interface LoggedException {
  fingerprint: string;
  language: Language;
  type: string;
  /** The first line of its message. */
  message: string;
}

/** The first stack trace in a log event's message. An ordinary line costs a few plain searches. */
export function exceptionIn(message: string): LoggedException | null {
  if (!SIGNS_OF_A_TRACE.some((sign) => message.includes(sign))) return null;
  const trace = findTraces(linesOf(message))[0]?.trace;
  if (!trace) return null;
  const [{ type, message: text }] = trace.chain;
  return { fingerprint: fingerprintOf(trace), language: trace.language, type, message: text };
}
