/** Reads the time, level and service at the start of a line of plain text. */
import { remembering } from '../../common/remembering.js';
import { originOf } from '../services.js';
import type { TimeReader } from '../time.js';
import { TIME_PATTERN, YEAR_FIRST_PATTERN } from '../time-spellings.js';
import { type LogEvent, levelNamed, levelOf } from './event.js';
import { loadBalancerEvent } from './load-balancer.js';

/** A line whose header the application wrote, or one that something else put around the application's line. */
export interface HeaderLine {
  event: LogEvent;
  /** A wrapper repeats its header on every line of a stack trace. */
  wrapper: boolean;
  /** The container runtime cut a long line here. */
  partial?: boolean;
}

type Reader = (line: string, times: TimeReader) => HeaderLine | undefined;

/** Before the time there may be a level, Ruby's letter for it, or the process as Redis and NestJS write it. */
const LEADING_TIME = new RegExp(
  `(?:\\[?([A-Za-z]{3,9})\\]?[ :\\t]+|[A-Z], |\\d+:[MSCX] |\\[Nest\\] \\d+ +- )??\\[?(${TIME_PATTERN}|1\\d{9}(?:\\.\\d+|\\d{3})?(?=[\\s\\]]))(?: #\\d+)?\\]?:?`,
  'y',
);
/** The commonest case of that, with the same groups. The whole takes longer to compile than a small log to read. */
const LEADING_YEAR = new RegExp(`()\\[?(${YEAR_FIRST_PATTERN})(?: #\\d+)?\\]?:?`, 'y');
const CLOCK_OR_EPOCH = /^[\d<[]|\d:\d\d/;
/** No wrapper's header goes on like this, and most applications' do. */
const LEVEL_NEXT = / +\[?(?:INFO|DEBUG|WARN|ERROR)[\] ]/y;
const CRI = / std(?:out|err) [FP](?: |$)/y;
const SYSLOG_TAG = / ([\w.-]+) ([\w./@-]+)(?:\[\d+\])?:(?: |$)/y;
const LOGCAT_TAG = / +\d+ +\d+ ([VDIWEFA]) [^:]{0,80}:(?: |$)| ([VDIWEFA])\/[^:]{0,80}:(?: |$)/y;
const PRIORITY = /^<(\d{1,3})>/;
const SYSLOG_5424 = /^1 (\S+) (\S+) (\S+) \S+ \S+ (?:-|(?:\[[^\]\\]*(?:\\.[^\]\\]*)*\])+)(?: \uFEFF?|$)/;
const GLOG = /^([IWEF])(\d{4}(?:\d{4})? \d\d:\d\d:\d\d\.\d+) +\w+ /;
const ACCESS = /^(\S+ \S+ \S+) \[(\d\d\/\w{3}\/\d{4}:[\d:]+ [+-]\d{4})\] /;
const PADDING = new Set(Array.from(' \t\u00a0|:-', (mark) => mark.charCodeAt(0)));
const FIELD = /\[[^\]]{0,200}\]:?|[A-Za-z]{3,11}(?=[\s:|]|$)/y;
const SERVICE_LIKE = /^[a-z][\w.-]*$/;
/** A thread, a class or a request's id. */
const NO_SERVICE = /^main$|thread|pool|exec|worker-|-\d+$|\.[A-Z]|^[\da-f]{8}(?:-|[\da-f]{8})/i;
const SPRING_APPLICATION = /^\d+ --- \[([\w.-]+)\] \[/;

function matchAt(pattern: RegExp, line: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(line);
}

/** Where a match at `at` ends, or -1. It is quicker than {@link matchAt}, since it cuts out no text. */
function endAt(pattern: RegExp, line: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(line) ? pattern.lastIndex : -1;
}

/** What a word of a header, bare or in brackets, can be. */
const meaningOf = remembering((field) => {
  const isBare = field[0] !== '[';
  const word = isBare ? field : field.slice(1, field.lastIndexOf(']'));
  return {
    isBare,
    level: levelNamed(word.trim()),
    // `Error: no such file` and `panic: …` are the start of the message as well as its level.
    opensMessage: isBare && /^[A-Z][a-z]|^panic/.test(word),
    service: SERVICE_LIKE.test(word) && !NO_SERVICE.test(word) ? word : undefined,
  };
});

/** The level and the service may follow the time in either order. A thread's name among them stays in the message. */
function readFields(line: string, from: number, event: LogEvent): void {
  let at = from;
  let kept = '';
  for (let count = 0; ; count++) {
    while (at < line.length && PADDING.has(line.charCodeAt(at))) at++;
    const end = count < 3 && (event.level === undefined || line.charCodeAt(at) === 91) ? endAt(FIELD, line, at) : -1;
    if (end < 0) break;
    const field = line.slice(at, end);
    const { isBare, level, opensMessage, service } = meaningOf(field);
    if (level && event.level === undefined) {
      event.level = level;
      if (opensMessage) break;
    } else if (isBare) {
      // A bare word before the level, such as a logger's name, is part of the header only if a level follows.
      if (!levelNamed(/^[\s|:-]+([A-Z]{3,8})\b/.exec(line.slice(end, end + 16))?.[1] ?? '')) break;
      kept += `${field} `;
    } else if (service && event.guess === undefined) event.guess = service;
    else if (event.level === undefined) kept += `${field} `;
    else break;
    at = end;
  }
  event.message = kept + line.slice(at);
  if (line.charCodeAt(at) <= 57) event.guess ??= SPRING_APPLICATION.exec(event.message)?.[1];
}

function wrapping(event: LogEvent, message: string, partial = false): HeaderLine {
  event.message = message;
  return { event, wrapper: true, partial };
}

/** The header of a container runtime, logcat or syslog, of which the time up to `at` has been read. */
function readWrapper(line: string, at: number, event: LogEvent): HeaderLine | undefined {
  const cri = endAt(CRI, line, at);
  if (cri >= 0) return wrapping(event, line.slice(cri), line[at + ' stdout '.length] === 'P');
  const logcat = matchAt(LOGCAT_TAG, line, at);
  if (logcat) {
    event.level = levelNamed(logcat[1] ?? logcat[2]);
    return wrapping(event, line.slice(LOGCAT_TAG.lastIndex));
  }
  const tag = line[at - 1] === ':' ? null : matchAt(SYSLOG_TAG, line, at);
  if (!tag || levelNamed(tag[1]) || levelNamed(tag[2])) return undefined;
  // Only syslog writes a date like `Mar  2`. After any other, two words and a colon may be just a message.
  if (!/^[A-Z]\w\w +\d+ /.test(line) && !tag[0].includes('[')) return undefined;
  Object.assign(event, originOf({ host: tag[1], service: tag[2] }));
  return wrapping(event, line.slice(SYSLOG_TAG.lastIndex));
}

const leadingTime: Reader = (line, times) => {
  const match = matchAt(LEADING_YEAR, line, 0) ?? matchAt(LEADING_TIME, line, 0);
  if (!match) return undefined;
  const at = match[0].length;
  const level = match[1] ? levelNamed(match[1]) : undefined;
  if (match[1] && !level) return undefined;
  const event: LogEvent = { time: times.read(match[2]), message: '', level, guess: undefined };
  if (Number.isNaN(event.time)) return undefined;
  const wrapped = endAt(LEVEL_NEXT, line, at) < 0 && readWrapper(line, at, event);
  if (wrapped) return wrapped;
  readFields(line, at, event);
  if (event.level !== undefined || event.guess !== undefined) return { event, wrapper: false };
  // `docker logs --timestamps` and `kubectl logs --timestamps` put a time and nothing else before each line.
  return wrapping(event, line.slice(line[at] === ' ' || line[at] === '\t' ? at + 1 : at));
};

const syslog: Reader = (line, times) => {
  const priority = PRIORITY.exec(line);
  if (!priority) return undefined;
  const rest = line.slice(priority[0].length);
  const level = levelOf(Number(priority[1]) % 8);
  const modern = SYSLOG_5424.exec(rest);
  if (!modern) {
    const older = leadingTime(rest, times);
    return older && { ...older, event: { ...older.event, level } };
  }
  const [host, service] = [modern[2], modern[3]].map((field) => (field === '-' ? undefined : field));
  const message = rest.slice(modern[0].length);
  return { event: { time: times.read(modern[1]), message, level, ...originOf({ host, service }) }, wrapper: true };
};

const glog: Reader = (line, times) => {
  const match = GLOG.exec(line);
  if (!match) return undefined;
  const event = { time: times.read(match[2]), message: line.slice(match[0].length), level: levelNamed(match[1]) };
  return { event, wrapper: false };
};

const accessLog: Reader = (line, times) => {
  const match = ACCESS.exec(line);
  if (!match) return undefined;
  return {
    event: { time: times.read(match[2]), message: `${match[1]} ${line.slice(match[0].length)}` },
    wrapper: false,
  };
};

/** Undefined for a line that does not start with a time in any form that is known here. */
export function readHeader(line: string, times: TimeReader): HeaderLine | undefined {
  // Most lines without a header are told by this alone, which spares them the long patterns.
  if (!CLOCK_OR_EPOCH.test(line)) return undefined;
  const balanced = loadBalancerEvent(line, times);
  if (balanced) return { event: balanced, wrapper: false };
  return leadingTime(line, times) ?? glog(line, times) ?? syslog(line, times) ?? accessLog(line, times);
}

const TIME_ANYWHERE = `^\\S.{0,150}?(?<!\\d)(${TIME_PATTERN})`;
let timeAnywhere: RegExp | undefined;

/** The first time near the start of a line in no known layout. The pattern is slow to compile, and seldom needed. */
export function timeWithin(line: string): string | undefined {
  timeAnywhere ??= new RegExp(TIME_ANYWHERE);
  return timeAnywhere.exec(line)?.[1];
}

const UNDATED_LEVEL =
  /^(?:\[?\d\d:\d\d:\d\d[.,\d]*\]? +(?:\[[^\]]{0,80}\] +)?)?\[?([A-Z]{3,8}|[a-z]{4,5}(?=: \w+\.))[\]\s:]/;

/** Rust and .NET write a crash past the logger, with no header. */
const CRASH = /^thread '[^']*' (?:\(\d+\) )?panicked at |^Unhandled exception\. /;

/** The level of a line that starts with one, perhaps after a time of day. Such a line starts an event. */
export function undatedLevel(line: string): string | undefined {
  const word = UNDATED_LEVEL.exec(line)?.[1];
  return word ? levelNamed(word) : CRASH.test(line) ? 'fatal' : undefined;
}

/** Up to five fields that are no plain words, such as a logger, a process or a dash, and then a level in capitals. */
const LEVEL_AFTER_FIELDS =
  /^\s?(?:(?=[A-Za-z]{0,80}[^\sA-Za-z])\S{1,100}\s{1,30}){0,5}?(?:\[|\w{1,30}[.:])?(TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|SEVERE|CRITICAL|FATAL)(?![\w-])|^\[\w{1,30}:([a-z]{4,6})\] /;

/** The level in a header of no known layout. Unlike {@link undatedLevel}, it may also be in a line of a trace. */
export function levelWithin(line: string): string | undefined {
  const match = LEVEL_AFTER_FIELDS.exec(line);
  return match ? levelNamed(match[1] ?? match[2]) : undefined;
}
