import type { TimeReader } from '../time.js';
import { TIME_PATTERN } from '../time-spellings.js';
import { type LogEvent, levelNamed, levelOf } from './event.js';

/** A line whose header the application wrote, or one that something else put around the application's line. */
export interface Headed {
  event: LogEvent;
  /** A wrapper repeats its header on every line of a stack trace. */
  wrapper: boolean;
  /** The container runtime cut a long line here. */
  partial?: boolean;
}

type Reader = (line: string, times: TimeReader) => Headed | undefined;

const LEADING_TIME = new RegExp(
  `(?:\\[?([A-Za-z]{3,9})\\]?[ :\\t]+|[A-Z], )??\\[?(${TIME_PATTERN}|1\\d{9}(?:\\.\\d+|\\d{3})?(?=[\\s\\]]))(?: #\\d+)?\\]?:?`,
  'y',
);
const CLOCK_OR_EPOCH = /^[\d<[]|\d:\d\d/;
const CRI = / std(?:out|err) ([FP])(?: |$)/y;
const SYSLOG_TAG = / ([\w.-]+) ([\w./@-]+)(?:\[\d+\])?:(?: |$)/y;
const LOGCAT_TAG = / +\d+ +\d+ ([VDIWEFA]) [^:]{0,80}:(?: |$)| ([VDIWEFA])\/[^:]{0,80}:(?: |$)/y;
const PRIORITY = /^<(\d{1,3})>/;
const SYSLOG_5424 = /^1 (\S+) (\S+) (\S+) \S+ \S+ (?:-|(?:\[[^\]\\]*(?:\\.[^\]\\]*)*\])+)(?: \uFEFF?|$)/;
const GLOG = /^([IWEF])(\d{4}(?:\d{4})? \d\d:\d\d:\d\d\.\d+) +\w+ /;
const ACCESS = /^(\S+ \S+ \S+) \[(\d\d\/\w{3}\/\d{4}:[\d:]+ [+-]\d{4})\] /;
const PADDING = ' \t\u00a0|:-';
const FIELD = /\[([^\]]{0,200})\]:?|([A-Za-z]{3,11})(?=[\s:|]|$)/y;
const SERVICE_LIKE = /^[a-z][\w.-]*$/;
const THREAD_OR_CLASS = /^main$|thread|pool|exec|worker-|-\d+$|\.[A-Z]/i;
const SPRING_APPLICATION = /^\d+ --- \[([\w.-]+)\] \[/;

function matchAt(pattern: RegExp, line: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(line);
}

/** The level and the service may follow the time in either order. A thread's name among them stays in the message. */
function readFields(line: string, from: number, event: LogEvent): void {
  let at = from;
  let kept = '';
  for (let count = 0; ; count++) {
    while (at < line.length && PADDING.includes(line[at])) at++;
    const field = count < 3 && (event.level === undefined || line.charCodeAt(at) === 91) && matchAt(FIELD, line, at);
    if (!field) break;
    const word = field[1] ?? field[2];
    const level = event.level === undefined ? levelNamed(word.trim()) : undefined;
    if (level) {
      event.level = level;
      // `Error: no such file` and `panic: …` are the start of the message as well as its level.
      if (field[1] === undefined && /^[A-Z][a-z]|^panic/.test(word)) break;
    } else if (field[1] === undefined) {
      // A bare word before the level, such as a logger's name, is part of the header only if a level follows.
      if (!levelNamed(/^[\s|:-]+([A-Z]{3,8})\b/.exec(line.slice(FIELD.lastIndex, FIELD.lastIndex + 16))?.[1] ?? ''))
        break;
      kept += `${word} `;
    } else if (event.guess === undefined && SERVICE_LIKE.test(word) && !THREAD_OR_CLASS.test(word)) event.guess = word;
    else if (event.level === undefined) kept += `${field[0]} `;
    else break;
    at = FIELD.lastIndex;
  }
  event.message = kept + line.slice(at);
  if (line.charCodeAt(at) <= 57) event.guess ??= SPRING_APPLICATION.exec(event.message)?.[1];
}

const leadingTime: Reader = (line, times) => {
  const match = matchAt(LEADING_TIME, line, 0);
  if (!match) return undefined;
  const at = LEADING_TIME.lastIndex;
  const level = match[1] && levelNamed(match[1]);
  if (match[1] && !level) return undefined;
  const event: LogEvent = { time: times.read(match[2]), message: '', level, guess: undefined };
  if (Number.isNaN(event.time)) return undefined;
  const wrapped = (end: number, fields: Partial<LogEvent>, partial?: boolean): Headed => ({
    event: { ...event, ...fields, message: line.slice(end) },
    wrapper: true,
    partial,
  });
  const cri = matchAt(CRI, line, at);
  if (cri) return wrapped(CRI.lastIndex, {}, cri[1] === 'P');
  const logcat = matchAt(LOGCAT_TAG, line, at);
  if (logcat) return wrapped(LOGCAT_TAG.lastIndex, { level: levelNamed(logcat[1] ?? logcat[2]) });
  const tag = match[0].endsWith(':') ? null : matchAt(SYSLOG_TAG, line, at);
  // Only syslog writes a date like `Mar  2`. After any other, two words and a colon may be just a message.
  if (tag && !levelNamed(tag[1]) && !levelNamed(tag[2]) && (/^[A-Z]\w\w +\d+ /.test(line) || tag[0].includes('['))) {
    return wrapped(SYSLOG_TAG.lastIndex, { instance: tag[1], service: tag[2] });
  }
  readFields(line, at, event);
  // `docker logs --timestamps` and `kubectl logs --timestamps` put a time and nothing else before each line.
  if (event.level === undefined && event.guess === undefined) return wrapped(line[at] === ' ' ? at + 1 : at, {});
  return { event, wrapper: false };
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
  const [instance, service] = [modern[2], modern[3]].map((field) => (field === '-' ? undefined : field));
  const message = rest.slice(modern[0].length);
  return { event: { time: times.read(modern[1]), message, level, instance, service }, wrapper: true };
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
export function readHeader(line: string, times: TimeReader): Headed | undefined {
  // Most lines without a header are told by this alone, which spares them the long patterns.
  if (!CLOCK_OR_EPOCH.test(line)) return undefined;
  return leadingTime(line, times) ?? glog(line, times) ?? syslog(line, times) ?? accessLog(line, times);
}

const UNDATED_LEVEL =
  /^(?:\[?\d\d:\d\d:\d\d[.,\d]*\]? +(?:\[[^\]]{0,80}\] +)?)?\[?([A-Z]{3,8}|[a-z]{4,5}(?=: \w+\.))[\]\s:]/;

/** The level of a line that starts with one, perhaps after a time of day. Such a line starts an event. */
export function undatedLevel(line: string): string | undefined {
  const word = UNDATED_LEVEL.exec(line)?.[1];
  return word && levelNamed(word);
}
