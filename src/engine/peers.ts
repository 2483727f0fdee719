/** Names the other end of a call, from OpenTelemetry's attributes as spans or as metrics' labels spell them. */
import { type Attributes, textUnder } from './attributes.js';

export type SuspectKind = 'service' | 'database' | 'cache' | 'queue' | 'external' | 'host';

export interface Peer {
  name: string;
  kind: SuspectKind;
}

const IP_OR_LOOPBACK = /^(?:localhost|[\d.]+|\[?[\da-f]*:[\da-f]*:[\da-f:.]*\]?|\/.*)$/i;
/** In `cart.shop.svc.cluster.local` the first label is the service. In `api.stripe.com` it is not. */
const IN_CLUSTER = /^([\w-]+)(?:(?:\.[\w-]+)?\.svc(?:\..+)?|\.service\.consul|\.default)?$/i;
const CACHES = /redis|valkey|memcache/i;

/** Each key, and the same as Prometheus spells it. */
export function spellings(...keys: string[]): string[] {
  return keys.flatMap((key) => [key, key.replaceAll('.', '_')]);
}

const NAME = spellings('service.peer.name', 'peer.service');
const DATABASE = spellings('db.system.name', 'db.system');
const BROKER = spellings('messaging.system');
const HOST = spellings('server.address', 'net.peer.name', 'peer.hostname');
const PORT = spellings('server.port', 'net.peer.port');

function withoutPort(address: string): string {
  return address.replace(/^([^:]+|\[.*\]):\d+$/, '$1');
}

/** Null for an address that names nothing. */
export function peerAt(address: string): Peer | null {
  const host = withoutPort(address);
  if (IP_OR_LOOPBACK.test(host)) return null;
  const service = IN_CLUSTER.exec(host)?.[1];
  return service ? { name: service, kind: 'service' } : { name: host, kind: 'external' };
}

/** The host and port that a call went to. */
export function addressIn(attributes: Attributes): string | null {
  const host = textUnder(attributes, ...HOST);
  if (host === null)
    return /^\w+:\/\/(?:[^/@]*@)?([^/?#]+)/.exec(textUnder(attributes, 'url.full', 'http.url') ?? '')?.[1] ?? null;
  const port = textUnder(attributes, ...PORT);
  return port === null || host !== withoutPort(host) ? host : `${host}:${port}`;
}

export function peerIn(attributes: Attributes): Peer | null {
  const name = textUnder(attributes, ...NAME);
  const address = addressIn(attributes);
  const addressed = address === null ? null : peerAt(address);
  const database = textUnder(attributes, ...DATABASE);
  if (database !== null) {
    const host = address !== null && addressed ? withoutPort(address) : null;
    return { name: name ?? host ?? database, kind: CACHES.test(database) ? 'cache' : 'database' };
  }
  const broker = textUnder(attributes, ...BROKER);
  if (broker !== null) return { name: name ?? broker, kind: 'queue' };
  return name === null ? addressed : { name, kind: name === addressed?.name ? addressed.kind : 'service' };
}
