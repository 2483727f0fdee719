/** What the trace formats have in common. */
import { type Json, textOf } from '../json.js';

const KINDS = [undefined, 'internal', 'server', 'client', 'producer', 'consumer'];
const KIND_NAMES = new Map<unknown, string | undefined>(
  KINDS.flatMap((kind, number) =>
    [number, String(number), kind, kind?.toUpperCase(), `SPAN_KIND_${kind?.toUpperCase()}`].map((name) => [name, kind]),
  ),
);

/** From OTLP's number or from any of its spellings. */
export function spanKind(kind: unknown): string | undefined {
  return KIND_NAMES.get(kind) ?? (typeof kind === 'string' ? KIND_NAMES.get(kind.toLowerCase()) : undefined);
}

/** An id in lower-case hexadecimal, from bytes, from Tempo's base64 or from any letter case. All zeros is no id. */
export function idOf(id: unknown): string | undefined {
  const isBytes = id instanceof Uint8Array;
  const text = isBytes ? (Buffer.isBuffer(id) ? id : Buffer.from(id)).toString('hex') : textOf(id);
  if (text === undefined || /^0*$/.test(text)) return undefined;
  if (isBytes) return text;
  if (text.endsWith('=')) return idOf(Buffer.from(text, 'base64'));
  return /[A-F]/.test(text) && /^(?:[\da-f]{16}){1,2}$/i.test(text) ? text.toLowerCase() : text;
}

/** Stores the spans that one is linked to, such as the producer of a message, as `TRACEID:SPANID TRACEID:SPANID`. */
export function addLinks(attributes: Json, links: readonly [traceId: unknown, spanId: unknown][]): void {
  const ids = links.map((link) => link.map(idOf)).filter(([traceId, spanId]) => traceId && spanId);
  if (ids.length > 0) attributes.links = ids.map((link) => link.join(':')).join(' ');
}

/** Jaeger and Zipkin count in microseconds. */
export function fromMicroseconds(count: unknown): number {
  return count == null ? Number.NaN : Number(count) / 1000;
}
