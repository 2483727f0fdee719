/** Reads a span's kind, and whom it calls, from OpenTelemetry's conventions. */
import type { SpanKind } from './state.js';

/** In the order of OTLP's numbering, from 1. */
const KINDS: SpanKind[] = ['internal', 'server', 'client', 'producer', 'consumer'];
const NAMES_A_PEER = /"(?:db\.system|messaging\.system|peer\.service|server\.address|net\.peer\.name)/;
const MOST_REMEMBERED = 10_000;

const kinds = new Map<string, SpanKind>();
const peers = new Map<string, string | null>();

function remember<Value>(memory: Map<string, Value>, key: string, value: Value): Value {
  if (memory.size >= MOST_REMEMBERED) memory.clear();
  memory.set(key, value);
  return value;
}

export function spanKindOf(spelled: string | null): SpanKind {
  if (spelled === null) return 'unknown';
  return (
    kinds.get(spelled) ??
    remember(
      kinds,
      spelled,
      KINDS.find((kind) => spelled.toLowerCase().endsWith(kind)) ?? KINDS[Number(spelled) - 1] ?? 'unknown',
    )
  );
}

function parsePeer(text: string): string | null {
  let attributes: Record<string, unknown>;
  try {
    attributes = JSON.parse(text) ?? {};
  } catch {
    // Attributes are optional, so ones that are not JSON name no peer.
    return null;
  }
  const address = String(attributes['server.address'] ?? attributes['net.peer.name'] ?? '');
  // In `cart.shop.svc:8080` the first label is the service. A bare address names nothing.
  const host = /^(?!localhost)[a-z][\w-]*/i.exec(address)?.[0];
  const system = attributes['db.system'] ?? attributes['db.system.name'] ?? attributes['messaging.system'];
  const peer = attributes['peer.service'] ?? system ?? host;
  return peer ? String(peer) : null;
}

/** The service, database or queue that a span's attributes say it calls. A span that serves a call has none. */
export function peerOf(kind: string | null, attributes: string): string | null {
  const meaning = spanKindOf(kind);
  if (meaning === 'server' || meaning === 'consumer') return null;
  const known = peers.get(attributes);
  if (known !== undefined) return known;
  return NAMES_A_PEER.test(attributes) ? remember(peers, attributes, parsePeer(attributes)) : null;
}
