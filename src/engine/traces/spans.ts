/** Takes spans in: their latency at once, and their place in a trace once that is whole. */
import { clockIn, serviceNamed, sourceOf } from '../fleet.js';
import { observeLatency } from '../series/latency-grid.js';
import { createSeries } from '../series/series.js';
import type { Instance, Operation, Service, Site, State } from '../state.js';
import type { Batch } from '../tables.js';
import { spanEnd } from '../time/run.js';
import { idKey, openTrace } from './open-traces.js';
import { peerOf, spanKindOf } from './span-meaning.js';
import { NO_PARENT } from './trace-tree.js';

/** Further operations of a service are pooled under one name. */
const MAX_OPERATIONS = 500;
const MAX_SPELLINGS = 2000;
const ID_IN_PATH = /(?<=[/=])(?:\d+|[\da-f]{8}[\da-f-]{8,})(?=[/?& ]|$)/gi;
const NO_SPAN = /^(?:0+|root|null|none|nan)$/i;

function operationOf(
  state: State,
  service: Service,
  spelled: string,
  kind: string | null,
  peer: string | null,
): Operation {
  const roomy = service.operations.size < MAX_OPERATIONS;
  const name = spelled.replace(ID_IN_PATH, '{id}').slice(0, 200);
  const key = `${name}\n${spanKindOf(kind)}\n${peer}`;
  const known = service.operations.get(key);
  if (known) return known;
  if (!roomy && (name !== 'other operations' || peer !== null))
    return operationOf(state, service, 'other operations', kind, null);
  const operation: Operation = {
    id: state.operations.length,
    service: service.id,
    name,
    kind: spanKindOf(kind),
    peer: peer === null || peer === service.name ? -1 : serviceNamed(state, peer).id,
    callees: new Map(),
    runs: createSeries(),
    steps: new Map(),
    paths: new Map(),
  };
  service.operations.set(key, operation);
  state.operations.push(operation);
  return operation;
}

function siteOf(state: State, service: Service, source: Instance, batch: Batch<'spans'>, row: number): Site {
  const spelled = batch.operation[row];
  const kind = batch.kind?.[row] ?? null;
  const attributes = batch.attributes?.[row];
  const peer = attributes ? peerOf(kind, attributes) : null;
  const spellings = source.spellings.get(spelled);
  if (spellings) {
    for (const spelling of spellings) if (spelling.kind === kind && spelling.peer === peer) return spelling.site;
  }
  const operation = operationOf(state, service, spelled, kind, peer);
  let site = source.sites.get(operation.id);
  if (!site) {
    site = {
      id: state.sites.length,
      source: source.id,
      operation: operation.id,
      selfTime: createSeries(),
      duration: createSeries(),
    };
    source.sites.set(operation.id, site);
    state.sites.push(site);
  }
  if (source.spellings.size >= MAX_SPELLINGS) source.spellings.clear();
  source.spellings.set(spelled, [...(spellings?.slice(-MAX_OPERATIONS) ?? []), { kind, peer, site }]);
  return site;
}

/** Some exporters give a root span a parent of zeros or a placeholder, in place of none. */
function parentKey(id: string | null | undefined): number {
  if (!id || ((id.length <= 4 || id.startsWith('0000')) && NO_SPAN.test(id))) return NO_PARENT;
  return idKey(id);
}

export function takeSpan(state: State, batch: Batch<'spans'>, row: number, arrival: number): void {
  const service = serviceNamed(state, batch.service[row]);
  const source = sourceOf(state, service, batch.instance?.[row] ?? null);
  const start = batch.time[row];
  const duration = batch.duration_ms[row];
  const end = spanEnd(start, duration);
  if (!clockIn(state, source, 'spans', end, arrival)) return;
  observeLatency(state, service, start, duration);
  const parent = parentKey(batch.parent_id?.[row]);
  // A span with no trace id is a trace of its own.
  const trace = openTrace(state, batch.trace_id[row] || `${batch.span_id[row]} ${start}`, end, arrival);
  const site = siteOf(state, service, source, batch, row);
  trace.spans.push(
    idKey(batch.span_id[row]),
    parent,
    site.id,
    start,
    end > start ? duration : 0,
    batch.error?.[row] ?? 0,
  );
  if (parent === NO_PARENT) trace.hasRoot = true;
}
