/** Reads a span's kind, and whom it calls, from OpenTelemetry's conventions. */
import { remembering } from '../../common/remembering.js';
import type { SpanKind } from '../state.js';

/** In the order of OTLP's numbering, from 1. */
const KINDS: SpanKind[] = ['internal', 'server', 'client', 'producer', 'consumer'];
const NAMES_A_PEER = /"(?:db\.system|messaging\.system|peer\.service|server\.address|net\.peer\.name)/;

const kindSpelled = remembering(
  (spelled): SpanKind =>
    KINDS.find((kind) => spelled.toLowerCase().endsWith(kind)) ?? KINDS[Number(spelled) - 1] ?? 'unknown',
);
const peerIn = remembering((attributes) => (NAMES_A_PEER.test(attributes) ? parsePeer(attributes) : undefined));

export function spanKindOf(spelled: string | null): SpanKind {
  return spelled === null ? 'unknown' : kindSpelled(spelled);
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
  return meaning === 'server' || meaning === 'consumer' ? null : (peerIn(attributes) ?? null);
}
