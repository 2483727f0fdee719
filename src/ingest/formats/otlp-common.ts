/** What OTLP's three signals share: resources, attributes and times, from JSON and from protobuf. */
import { checkDepth, type Json, listOf, objectOf, objectsOf, textOf } from '../json.js';
import { type Origin, splitLabels } from '../services.js';
import { fromNanoseconds } from '../time.js';

export interface Resource {
  origin: Origin;
  version?: string;
  /** The attributes that are not in `origin`. */
  rest: Json;
}

/** A 64-bit integer as protobuf decodes it. */
interface Halves {
  low: number;
  high: number;
  unsigned: boolean;
}

function isHalves(value: unknown): value is Halves {
  return typeof (value as Halves | null | undefined)?.low === 'number';
}

/** A number, which JSON may give as text. */
export function otlpNumber(value: unknown): number {
  if (!isHalves(value)) return Number(value);
  return (value.unsigned ? value.high >>> 0 : value.high) * 2 ** 32 + (value.low >>> 0);
}

/** OTLP's AnyValue as plain JSON. */
export function plainValue(any: unknown, depth = 0): unknown {
  const value = objectOf(any);
  if (value.stringValue !== undefined) return value.stringValue;
  if (value.intValue !== undefined) {
    const number = otlpNumber(value.intValue);
    return Number.isSafeInteger(number) ? number : String(value.intValue);
  }
  checkDepth(depth);
  if (value.arrayValue) return listOf(objectOf(value.arrayValue).values).map((item) => plainValue(item, depth + 1));
  if (value.kvlistValue) return attributesOf(objectOf(value.kvlistValue).values, depth + 1);
  if (value.bytesValue instanceof Uint8Array) return Buffer.from(value.bytesValue).toString('base64');
  return value.boolValue ?? value.doubleValue ?? value.bytesValue;
}

export function attributesOf(pairs: unknown, depth = 0): Json {
  const attributes: Json = {};
  for (const { key, value } of objectsOf(pairs))
    if (typeof key === 'string') attributes[key] = plainValue(value, depth);
  return attributes;
}

/** In OTLP a time of 0 means that there is none. */
export function otlpTime(nanoseconds: unknown): number {
  if (nanoseconds === undefined) return Number.NaN;
  if (!isHalves(nanoseconds)) return fromNanoseconds(nanoseconds) || Number.NaN;
  // A double holds the microseconds but not the nanoseconds, so 2^32 is split into 4,294,967 thousands and 296.
  const high = nanoseconds.high >>> 0;
  return (high * 4_294_967 + Math.floor((high * 296 + (nanoseconds.low >>> 0)) / 1000)) / 1000 || Number.NaN;
}

/** Calls `visit` with each span, metric or log record of a request. `signal` is as in `scopeSpans`. */
export function forEachItem(
  resources: unknown,
  signal: 'Spans' | 'Metrics' | 'Logs',
  visit: (item: Json, resource: Resource) => void,
): void {
  const list = signal === 'Logs' ? 'logRecords' : signal.toLowerCase();
  for (const entry of objectsOf(resources)) {
    const { origin, rest } = splitLabels(attributesOf(objectOf(entry.resource).attributes));
    const resource = { origin, rest, version: textOf(origin.resource?.['service.version']) };
    for (const scope of objectsOf(entry[`scope${signal}`] ?? entry[`instrumentationLibrary${signal}`])) {
      for (const item of objectsOf(scope[list])) visit(item, resource);
    }
  }
}

/** The resource is what sent an item. Only where it names no service may the item's own attributes. */
export function serviceOf({ origin }: Resource, attributes: Json): string | undefined {
  return origin.service ?? textOf(attributes['service.name'] ?? attributes.service_name ?? attributes.service);
}
