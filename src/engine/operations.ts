/** Finds the operation that a span or an access log's line belongs to. */

import { createDetailedSeries, createSeries } from './series/series.js';
import { peerService } from './services.js';
import { createRequests, type Operation, type Service, type State } from './state.js';
import { NO_MEANING, type SpanKind, type SpanMeaning, type SpanRole } from './traces/span-meaning.js';

/** Past the first, a service's operations are no longer told apart by query, and past the second they are pooled. */
const ROOM_FOR_DETAIL = 250;
export const MAX_OPERATIONS = 500;
const POOLED = 'other operations';
const ID_IN_PATH = /(?<=[/=])(?:\d+|[\da-f]{8}[\da-f-]{8,})(?=[/?& ]|$)/gi;
const LONGEST_NAME = 200;

/** Timestamps say little below this, and the logarithm of zero would swamp every mean. */
const SHORTEST_MS = 0.01;

export function logMs(ms: number): number {
  return Math.log(Math.max(SHORTEST_MS, ms));
}

export function operationOf(
  state: State,
  service: Service,
  spelled: string,
  kind: SpanKind,
  role: SpanRole,
  meaning: SpanMeaning,
): Operation {
  const serves = kind === 'server' || kind === 'consumer';
  // Many libraries name a served span by its method alone.
  const routed = serves && meaning.route !== null && /^(?:HTTP )?[A-Z]+$/.test(spelled);
  const name = (routed ? `${spelled} ${meaning.route}` : spelled).replace(ID_IN_PATH, '{id}').slice(0, LONGEST_NAME);
  const peer = serves || meaning.peer === null ? service : peerService(state, meaning.peer, service);
  const brief = `${name}\n${kind}\n${role}\n${peer.id}`;
  const address = serves ? null : meaning.address;
  const full = `${brief}\n${address}\n${meaning.statement}\n${meaning.destination}`;
  const { operations } = service;
  const inDetail = operations.size < ROOM_FOR_DETAIL;
  const known = operations.get(full) ?? (inDetail ? undefined : operations.get(brief));
  if (known) return known;
  if (operations.size >= MAX_OPERATIONS && name !== POOLED)
    return operationOf(state, service, POOLED, kind, role, NO_MEANING);
  const operation: Operation = {
    id: state.operations.length,
    service: service.id,
    name,
    kind,
    peer: peer === service ? -1 : peer.id,
    role,
    address,
    statement: inDetail ? meaning.statement : null,
    destination: meaning.destination,
    callees: new Map(),
    consumers: new Map(),
    requests: createRequests(),
    queueWait: createDetailedSeries(),
    errors: new Map(),
    runs: createSeries(),
    steps: new Map(),
    paths: new Map(),
  };
  operations.set(inDetail ? full : brief, operation);
  state.operations.push(operation);
  return operation;
}
