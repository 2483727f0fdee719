/** Takes spans in: their latency at once, and their place in a trace once that is whole. */

import { clockIn, instanceOf, noteVersion } from '../fleet.js';
import { thrownOf } from '../logs/thrown.js';
import { logMs, MAX_OPERATIONS, operationOf } from '../operations.js';
import { observeLatency } from '../series/latency-grid.js';
import { createDetailedSeries, observe } from '../series/series.js';
import { serviceOf } from '../services.js';
import type { Instance, Operation, Service, Site, State } from '../state.js';
import { createRequests } from '../state.js';
import type { Batch } from '../tables.js';
import { spanEnd } from '../time/run.js';
import { idKey, openTrace } from './open-traces.js';
import type { SpanMeaning } from './span-meaning.js';
import { meaningIn, NO_MEANING, roleOf, spanKindOf } from './span-meaning.js';
import { DECLINED, NO_PARENT, spansIn } from './trace-tree.js';

const MAX_SPELLINGS = 2000;
const NO_SPAN = /^(?:0+|root|null|none|nan)$/i;
const MAX_ERRORS = 8;
/** An attribute with more values than this is more likely an id than a group of users. */
const [MAX_COHORT_NAMES, MAX_COHORT_VALUES] = [12, 50];
const MAX_MESSAGES = 2048;

function siteOf(state: State, instance: Instance, spelled: string, kind: string | null, meaning: SpanMeaning): Site {
  const { target } = meaning;
  const spellings = instance.spellings.get(spelled);
  if (spellings) {
    for (const spelling of spellings) if (spelling.kind === kind && spelling.target === target) return spelling.site;
  }
  const service = state.services[instance.service];
  const operation = operationOf(state, service, spelled, spanKindOf(kind), roleOf(spelled, meaning), meaning);
  let site = instance.sites.get(operation.id);
  if (!site) {
    site = {
      id: state.sites.length,
      instance: instance.id,
      operation: operation.id,
      selfTime: createDetailedSeries(),
      duration: createDetailedSeries(),
    };
    instance.sites.set(operation.id, site);
    state.sites.push(site);
  }
  if (instance.spellings.size >= MAX_SPELLINGS) instance.spellings.clear();
  instance.spellings.set(spelled, [...(spellings?.slice(-MAX_OPERATIONS) ?? []), { kind, target, site }]);
  return site;
}

function countError(
  { errors }: Operation,
  { type, message, stackTrace }: NonNullable<SpanMeaning['error']>,
  time: number,
): void {
  const key = `${type} ${message.slice(0, 100).replace(/\b[\da-f-]*\d[\da-f-]{3,}\b/gi, '')}`;
  if (!errors.has(key) && errors.size < MAX_ERRORS) {
    errors.set(key, { thrown: thrownOf(type, message, stackTrace), spans: createDetailedSeries() });
  }
  const known = errors.get(key);
  if (known) observe(known.spans, time, 1);
}

function countCohorts(
  { cohorts }: Service,
  meaning: SpanMeaning,
  time: number,
  duration: number,
  failed: number,
): void {
  for (const [name, value] of meaning.cohorts) {
    if (!cohorts.has(name) && cohorts.size < MAX_COHORT_NAMES) cohorts.set(name, new Map());
    const values = cohorts.get(name);
    if (values && !values.has(value) && values.size < MAX_COHORT_VALUES) values.set(value, createRequests());
    const requests = values?.get(value);
    if (!requests) continue;
    observe(requests.duration, time, logMs(duration));
    observe(requests.failures, time, failed);
  }
}

/** When there are too many, every other one is forgotten, so that some are still known however long a backlog is. */
function rememberMessage({ messages }: State, span: string, site: Site, sent: number): void {
  if (messages.size >= MAX_MESSAGES) {
    let index = 0;
    for (const key of messages.keys()) if (index++ % 2 === 1) messages.delete(key);
  }
  messages.set(idKey(span), { site: site.id, sent });
}

/** Some exporters give a root span a parent of zeros or a placeholder, in place of none. */
function parentKey(id: string | null | undefined): number {
  if (!id || ((id.length <= 4 || id[0] === '0') && NO_SPAN.test(id))) return NO_PARENT;
  return idKey(id);
}

export function takeSpan(state: State, batch: Batch<'spans'>, row: number, arrival: number): void {
  const attributes = batch.attributes?.[row];
  const meaning = attributes ? meaningIn(attributes) : NO_MEANING;
  const service = serviceOf(state, batch.service[row], 'spans', meaning.resource);
  const instance = instanceOf(state, service, batch.instance?.[row] ?? null, meaning.resource);
  const given = batch.time[row];
  const givenEnd = spanEnd(given, batch.duration_ms[row]);
  const end = clockIn(state, instance, 'spans', givenEnd, arrival);
  if (Number.isNaN(end)) return;
  const start = given - instance.clock.offset;
  const duration = givenEnd > given ? batch.duration_ms[row] : 0;
  observeLatency(state, service, start, batch.duration_ms[row]);
  noteVersion(state, instance, meaning.resource.version, start);

  const [traceId, spanId, parentId] = [batch.trace_id[row], batch.span_id[row], batch.parent_id?.[row]];
  const parent = parentKey(parentId);
  // A span with no trace id is a trace of its own.
  const trace = openTrace(state, traceId || `${spanId} ${given}`, end, arrival);
  const site = siteOf(state, instance, batch.operation[row], batch.kind?.[row] ?? null, meaning);
  const operation = state.operations[site.operation];
  const failed = meaning.failed === null ? (batch.error?.[row] ?? 0) : Number(meaning.failed);
  if (failed && meaning.error) countError(operation, meaning.error, start);
  if (operation.kind === 'server' || operation.kind === 'consumer')
    countCohorts(service, meaning, start, duration, failed);
  if (operation.kind === 'producer' || operation.consumers.size > 0)
    rememberMessage(state, `${traceId}:${spanId}`, site, givenEnd);
  if (operation.kind === 'consumer' || meaning.links.length > 0) {
    trace.received.push(spansIn(trace), idKey(meaning.links[0] ?? `${traceId}:${parentId}`));
  }
  // The trace keeps the sender's own time, from which its clock is measured.
  trace.spans.push(idKey(spanId), parent, site.id, given, duration, meaning.failed === false ? DECLINED : failed);
  if (failed && operation.kind === 'client') trace.hasFailure = true;
  if (parent === NO_PARENT) trace.hasRoot = true;
}
