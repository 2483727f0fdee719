/** Structured log records into events. */
import { requestInFields } from '../../engine/logs/access-fields.js';
import { traceTextOf } from '../../exceptions/structured.js';
import { hasOwnNamespace } from '../attributes.js';
import { FIELD_NAMES, FieldPicker, names } from '../fields.js';
import { isObject, type Json, objectOf, parseJson, textOf } from '../json.js';
import { originOf } from '../services.js';
import type { TimeReader } from '../time.js';
import { type LogEvent, levelOf } from './event.js';
import { filledTemplate } from './message-template.js';

const picker = new FieldPicker({
  ...FIELD_NAMES,
  // In other kinds of record these mean something else.
  message: [...FIELD_NAMES.message, ...names('event protopayloadstatusmessage protopayloadmethodname')],
  time: [...FIELD_NAMES.time, ...names('timeiso8601 timelocal starttime startutc edgestarttimestamp')],
  // What Google Cloud calls the thing that wrote the log. Each type of resource has its own label.
  resourceName: [
    ...names(`functionname moduleid backendservicename urlmapname jobname databaseid subscriptionid topicid bucketname
      service`).map((label) => `resourcelabels${label}`),
    ...names('labelscomputegoogleapiscomresourcename resourcetype'),
  ],
  nanoseconds: ['instantnanoofsecond'],
  // `name` is the program's in pino and Bunyan, but the logger's elsewhere.
  name: ['name'],
  pid: ['pid'],
  version: names('serviceversion version appversion release resourcelabelsrevisionname resourcelabelsversionid'),
  stack: names(`errstack errorstack errorstacktrace exceptionstacktrace stacktrace stack exception excinfo traceback
    throwable @x jsonpayloadstacktrace jsonpayloadstack jsonpayloadexception`),
  stackType: names('exceptiontype errortype'),
  stackMessage: names('exceptionmessage errormessage'),
});

const TIME_OF_DAY = /^\d\d:\d\d:\d\d(?:[.,]\d+)?$/;
/** Where CloudWatch, systemd and IIS name what wrote a log. */
const PLATFORM_FIELDS = ['@log', 'logGroup', 'logGroupName', '_SYSTEMD_UNIT', 's-sitename'];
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

/** The last part of a path or an id, as in `/aws/lambda/cart`, `/var/log/cart.log` and `project:cart`. */
function serviceOfResource(name: unknown): string | undefined {
  return textOf(textOf(name)?.replace(/^.*[/\\:]|\.(?:log|service)$/g, ''));
}

function messageOf(record: Json, message: unknown): string | undefined {
  // journald gives the bytes of a line that is not all printable.
  if (Array.isArray(message) && typeof message[0] === 'number') return Buffer.from(message).toString();
  if (typeof message !== 'string') return textOf(message);
  if (message === record['@mt']) return filledTemplate(message, record);
  return message === record.MessageTemplate ? filledTemplate(message, objectOf(record.Properties)) : message;
}

/** A JSON log line, a logfmt line or a table's row. */
export function eventOfRecord(record: Json, times: TimeReader): LogEvent {
  const fields = picker.pick(record);
  let attributes = fields.rest();
  // In an access log, `host` is the site that was asked for.
  const isSite =
    fields.host !== undefined && fields.host === record.host && REQUEST_FIELDS.some((name) => name in record);
  if ('DownstreamStatus' in record) attributes = Object.assign(attributes ?? {}, { ServiceName: record.ServiceName });
  if (isSite) attributes = Object.assign(attributes ?? {}, { host: fields.host });
  const isOwnNamespace = hasOwnNamespace(record);
  if (isOwnNamespace) attributes = Object.assign(attributes ?? {}, { namespace: record.namespace });
  const notOrigin = (isSite || isOwnNamespace) && {
    ...(isSite && { host: undefined }),
    ...(isOwnNamespace && { namespace: undefined }),
  };
  const { service, guess, instance, resource } = originOf(
    notOrigin ? picker.pick({ ...record, ...notOrigin }) : fields,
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
    messageOf(record, fields.message) ??
    (isException || record.message === '' || !attributes ? '' : JSON.stringify(attributes));
  const written = typeof fields.time === 'string' ? fields.time : '';
  const time = TIME_OF_DAY.test(written) ? times.readClock(written) : times.read(fields.time);
  // Traefik's `ServiceName` is the one that it passed the request to.
  const behindProxy = 'DownstreamStatus' in record ? requestInFields(record)?.upstream : undefined;
  const platformName =
    service === undefined &&
    (fields.resourceName ??
      PLATFORM_FIELDS.map((name) => record[name]).find(Boolean) ??
      (record._raw && record.source));
  return {
    unreadTime: Number.isNaN(time) && written.length > 8 && !TIME_OF_DAY.test(written) ? written : undefined,
    time: time + Math.floor(Number(fields.nanoseconds ?? 0) / 1000) / 1000,
    message:
      structured || isException
        ? withStack(text, structured ?? fields.stack, fields.stackType, fields.stackMessage)
        : text,
    service: behindProxy ? undefined : service,
    guess:
      behindProxy ??
      guess ??
      (fields.pid === undefined ? undefined : textOf(fields.name)) ??
      serviceOfResource(platformName),
    instance: instance ?? textOf(record.logStreamName ?? record.logStream ?? record['@logStream']),
    resource,
    // Serilog's compact format leaves out the commonest level.
    level: levelOf(fields.level ?? record.PRIORITY) ?? ('@t' in record ? 'info' : undefined),
    version: textOf(fields.version),
    traceId:
      textOf(fields.traceId) ??
      (typeof record.trace === 'string' ? /\/traces\/(\w+)$/.exec(record.trace)?.[1] : undefined),
    spanId: textOf(fields.spanId),
    attributes,
  };
}
