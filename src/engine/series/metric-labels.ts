/** What a metric's labels say: whose requests it measures, to whom, and whether they failed. */
import { remembering } from '../../common/remembering.js';
import { type Attributes, parseAttributes, textUnder } from '../attributes.js';
import { type Peer, peerAt, peerIn, spellings } from '../peers.js';
import { isResourceKey } from '../resource.js';
import { isFailedGrpcStatus, isFailedHttpStatus } from '../status.js';

/** Calls that a mesh or a collector measures, often on behalf of both ends. A null end is the reporter itself. */
export interface LabelledCall {
  caller: string | null;
  callee: Peer | null;
  /** The end that took the measurement. The caller's includes the network. */
  seenBy: 'caller' | 'callee';
}

const STATUS_KEY = /status|code|outcome|result|classification/i;
const FAILED_WORD = /^(?:5xx|[a-z_]*error|fail|unavailable|internal|deadline|timeout|resource_?exhausted)/i;
const OF_THE_PROCESS = /^(?:process[._]|pid$|pod|instance|container|k8s[._]|id$|image|uid$)/;
const NOBODY = /^(?:unknown|user|passthroughcluster|blackholecluster)$/i;

const MESH_CALLER = ['source_canonical_service', 'source_workload', 'source_app'];
const MESH_CALLEE = [
  'destination_canonical_service',
  'destination_workload',
  'destination_app',
  'destination_service',
  'destination_service_name',
];
const PROXY_CALLEE = [
  'dst_deployment',
  'dst_statefulset',
  'dst_service',
  'authority',
  'envoy_cluster_name',
  'upstream',
];
const SPAN_KIND = spellings('span.kind');

function nameUnder(labels: Attributes, keys: string[]): string | null {
  return keys.map((key) => textUnder(labels, key)).find((name) => name !== null && !NOBODY.test(name)) ?? null;
}

function peerUnder(labels: Attributes, keys: string[]): Peer | null {
  const name = nameUnder(labels, keys);
  // Envoy names a cluster `outbound|80||cart.shop.svc.cluster.local`.
  return name === null ? null : peerAt(name.slice(name.lastIndexOf('|') + 1));
}

/** `isOutgoing` is whether the metric's name says that it is of the service's own calls. */
export function callIn(name: string, labels: Attributes, isOutgoing: boolean): LabelledCall | null {
  const meshCallee = peerUnder(labels, MESH_CALLEE);
  if (meshCallee) {
    const caller = nameUnder(labels, MESH_CALLER);
    const isDestination = labels.reporter === 'destination' || (caller === null && labels.reporter !== 'source');
    return { caller, callee: meshCallee, seenBy: isDestination ? 'callee' : 'caller' };
  }
  const server = 'client' in labels ? peerUnder(labels, ['server']) : null;
  if (server) {
    if (labels.connection_type === 'database') server.kind = 'database';
    const caller = nameUnder(labels, ['client']);
    return { caller, callee: server, seenBy: caller === null || /request[._]server/.test(name) ? 'callee' : 'caller' };
  }
  const kind = textUnder(labels, ...SPAN_KIND);
  const calls = kind === null ? isOutgoing || labels.direction === 'outbound' : /client|producer/i.test(kind);
  if (!calls || labels.direction === 'inbound') return null;
  return { caller: null, callee: peerIn(labels) ?? peerUnder(labels, PROXY_CALLEE), seenBy: 'caller' };
}

/** Whether the series counts only requests that failed. */
export function saysFailed(labels: Attributes): boolean {
  const statuses = Object.entries(labels).filter(([key]) => STATUS_KEY.test(key));
  const codes = statuses.filter(([, value]) => /^\d+$/.test(String(value)));
  // A status that is a number is exact, where `error.type` and a span's status also count a 404.
  if (
    codes.some(([key, value]) =>
      /grpc/i.test(key)
        ? isFailedGrpcStatus(Number(value))
        : /http|response|status|^code$/.test(key) &&
          Number(value) < 600 &&
          (Number(value) > 0 || key === 'response_code') &&
          isFailedHttpStatus(Number(value)),
    )
  )
    return true;
  if (codes.some(([, value]) => Number(value) >= 400)) return false;
  return (
    statuses.some(([, value]) => FAILED_WORD.test(String(value))) ||
    textUnder(labels, ...spellings('error.type')) !== null
  );
}

/** The labels that say what is measured, and not which process measured it. */
export const identifyingLabels = remembering((attributes): string =>
  JSON.stringify(
    Object.entries(parseAttributes(attributes))
      .filter(([key]) => !OF_THE_PROCESS.test(key) && !isResourceKey(key) && !/version|revision/.test(key))
      .sort(),
  ),
);
