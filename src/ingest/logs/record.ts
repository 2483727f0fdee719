/** Structured log records into events. */
import { traceTextOf } from '../../exceptions/structured.js';
import { FIELD_NAMES, FieldPicker, names } from '../fields.js';
import { isObject, type Json, parseJson, textOf } from '../json.js';
import { originOf } from '../services.js';
import type { TimeReader } from '../time.js';
import { type LogEvent, levelOf } from './event.js';

const picker = new FieldPicker({
  ...FIELD_NAMES,
  // In other kinds of record `event` is no message.
  message: [...FIELD_NAMES.message, 'event'],
  nanoseconds: ['instantnanoofsecond'],
  // `name` is the program's in pino and Bunyan, but the logger's elsewhere.
  name: ['name'],
  pid: ['pid'],
  version: names('serviceversion version appversion release'),
  stack: names(`errstack errorstack errorstacktrace exceptionstacktrace stacktrace stack exception excinfo traceback
    throwable @x`),
  stackType: names('exceptiontype errortype'),
  stackMessage: names('exceptionmessage errormessage'),
});

const REQUEST_FIELDS = ['request', 'request_method', 'method', 'request_uri', 'uri'];

/** A message with its exception below it, unless it holds that already. */
export function withStack(message: string, stack: unknown, type?: unknown, text?: unknown): string {
  const trace = Array.isArray(stack) ? stack.map(textOf).join('\n') : textOf(stack);
  if (!trace || message.includes(trace)) return message;
  // Some libraries give the frames alone, with the type and message in fields of their own.
  const heading =
    /^(\s+at |\S+:\d+:in |#0 \S+\(\d+\): )/.test(trace) && textOf(type) ? `${type}: ${textOf(text) ?? ''}\n` : '';
  return message === '' ? heading + trace : `${message}\n${heading}${trace}`;
}

/** A JSON log line, a logfmt line or a table's row. */
export function eventOfRecord(record: Json, times: TimeReader): LogEvent {
  const fields = picker.pick(record);
  let attributes = fields.rest();
  // In an access log, `host` is the site that was asked for.
  const isSite =
    fields.host !== undefined && fields.host === record.host && REQUEST_FIELDS.some((name) => name in record);
  if (isSite) attributes = Object.assign(attributes ?? {}, { host: fields.host });
  const { service, guess, instance, resource } = originOf(
    isSite ? picker.pick({ ...record, host: undefined }) : fields,
  );
  if (typeof attributes?.attributes === 'string') {
    const { attributes: stored, ...others } = attributes;
    const parsed = parseJson(stored);
    if (isObject(parsed)) attributes = { ...parsed, ...others };
  }
  if (fields.pid !== undefined || fields.name !== undefined) {
    attributes = Object.assign(attributes ?? {}, { pid: fields.pid, name: fields.name });
  }
  const isException = typeof fields.stack === 'string' || Array.isArray(fields.stack);
  if (fields.stack !== undefined && !isException)
    attributes = Object.assign(attributes ?? {}, { exception: fields.stack });
  if (fields.stackType !== undefined || fields.stackMessage !== undefined) {
    attributes = Object.assign(attributes ?? {}, {
      'error.type': fields.stackType,
      'error.message': fields.stackMessage,
    });
  }
  const structured = traceTextOf(isObject(record.context) ? record.context.exception : record.exception);
  const text =
    textOf(fields.message) ?? (isException || record.message === '' || !attributes ? '' : JSON.stringify(attributes));
  return {
    time: times.read(fields.time) + Math.floor(Number(fields.nanoseconds ?? 0) / 1000) / 1000,
    message:
      structured || isException
        ? withStack(text, structured ?? fields.stack, fields.stackType, fields.stackMessage)
        : text,
    service,
    guess: guess ?? (fields.pid === undefined ? undefined : textOf(fields.name)),
    instance,
    resource,
    level: levelOf(fields.level ?? record.PRIORITY),
    version: textOf(fields.version),
    traceId: textOf(fields.traceId),
    spanId: textOf(fields.spanId),
    attributes,
  };
}
