/** Spans as flat records, in which tools disagree on the names of fields and the unit of a duration. */
import { InputError } from '../../common/input-error.js';
import type { Feed } from '../feed.js';
import { FIELD_NAMES, FieldPicker, names, ORIGIN_NAMES } from '../fields.js';
import { flatten, isObject, type Json, objectsOf, parseJson, textOf } from '../json.js';
import { NumberReader } from '../numbers.js';
import { originOf } from '../services.js';
import { epochUnit } from '../time.js';
import { addLinks, idOf, spanKind } from './spans.js';

export const START_NAMES = names('starttimeunixnano starttime start starttimestamp starttimemillis');
const LENGTH_NAMES = {
  end: names('endtimeunixnano endtime end endtimestamp'),
  nanoseconds: names('durationinnanos durationnano durationnanos durationns eventduration'),
  microseconds: names('durationus durationmicros spandurationus transactiondurationus'),
  milliseconds: names('durationms durationmillis'),
  seconds: names('durations durationseconds'),
  duration: ['duration'],
};
/** A record with ids and one of these is a span. */
export const SPAN_LENGTH_NAMES = Object.values(LENGTH_NAMES).flat();

const picker = new FieldPicker({
  ...LENGTH_NAMES,
  time: [...START_NAMES, ...FIELD_NAMES.time],
  ...ORIGIN_NAMES,
  traceId: FIELD_NAMES.traceId,
  spanId: [...FIELD_NAMES.spanId, 'transactionid'],
  parentId: names('parentspanid parentid parent'),
  operation: names('operation operationname name spanname transactionname methodname'),
  kind: names('kind spankind'),
  error: names('error iserror haserror'),
  status: names('statuscode status eventoutcome'),
});
const numbers = new NumberReader('point');

type Fields = ReturnType<typeof picker.pick>;

function durationOf(fields: Fields, start: number, feed: Feed): number {
  const number = (cell: unknown): number => numbers.read(cell) ?? Number.NaN;
  if (fields.milliseconds !== undefined) return number(fields.milliseconds);
  if (fields.microseconds !== undefined) return number(fields.microseconds) / 1000;
  if (fields.nanoseconds !== undefined) return number(fields.nanoseconds) / 1e6;
  if (fields.seconds !== undefined) return number(fields.seconds) * 1000;
  if (fields.end !== undefined) return Math.round((feed.times.read(fields.end) - start) * 1000) / 1000;
  const count = number(fields.duration);
  if (numbers.unit === 'ms' || Number.isNaN(count + start)) return count;
  // A bare duration is in the unit of the start beside it.
  const unit = epochUnit(Number(fields.time));
  if (unit > 0) return Math.round(count * unit * 1000) / 1000;
  throw new InputError('its "duration" has no unit. Rename it to duration_ms, duration_us or duration_ns');
}

/** A status may be OpenTelemetry's (1 is fine, 2 failed), gRPC's (0 is fine, 1 cancelled) or HTTP's. */
function failed({ error, status }: Fields): boolean {
  if (error !== undefined) return !/^(?:false|0|no)$/i.test(String(error));
  const code = Number(status);
  return (code >= 2 && code <= 16) || code >= 500 || /error|fail/i.test(String(status));
}

/** Data Prepper writes `http.method` as `span.attributes.http@method`. */
function attributesOf(rest: Json): Json {
  const { attributes: given, events: _events, links, ...others } = rest;
  const stored = typeof given === 'string' ? parseJson(given) : given;
  const attributes = isObject(stored) ? flatten(stored) : {};
  for (const [name, value] of Object.entries(flatten(others))) {
    attributes[name.replace(/^(?:span|resource)\.attributes\./, '').replaceAll('@', '.')] = value;
  }
  const linked = objectsOf(typeof links === 'string' ? parseJson(links) : links).map((link) => picker.pick(link));
  addLinks(
    attributes,
    linked.map(({ traceId, spanId }) => [traceId, spanId]),
  );
  return attributes;
}

/** A span as a table's row or a search hit. */
export function decodeSpanRecord(record: Json, feed: Feed): void {
  const fields = picker.pick(record);
  const { service, guess, instance, resource } = originOf(fields);
  const time = feed.times.read(fields.time);
  const rest = fields.rest();
  feed.span({
    service,
    guess,
    instance,
    resource,
    time,
    durationMs: durationOf(fields, time, feed),
    traceId: idOf(fields.traceId) ?? '',
    spanId: idOf(fields.spanId) ?? '',
    parentId: /^(?:root|null|none|nan)$/i.test(String(fields.parentId)) ? undefined : idOf(fields.parentId),
    operation: textOf(fields.operation),
    kind: spanKind(fields.kind),
    error: failed(fields),
    attributes: rest && attributesOf(rest),
  });
}
