/** Finds a trace that shows a service's trouble, and a normal trace of the same request, among the spans known so far. */
import { knownTimes } from '../engine/run.js';
import type { Snapshot, Suspect } from '../engine/snapshot.js';
import type { Batch } from '../engine/tables.js';
import { likeness, stepKey, type Trace, type TracePair, type TraceSpan } from '../engine/waterfall.js';
import type { Incident } from './incident.js';
import { knownRange, type TablePart } from './table-reader.js';

/** Spans that count, with the cursor by which they must be known. All of `baseline/` is known from the start. */
interface Source {
  parts: TablePart<'spans'>[];
  cursor: number;
}

/** How many traces are read to choose one from. */
const CANDIDATES = 40;
/** Below this share of common steps, two traces are of different requests. */
const SAME_REQUEST = 0.2;
const SCAN_COLUMNS = ['service', 'operation', 'trace_id', 'duration_ms', 'arrival_time'];

function sourceOf(parts: readonly TablePart[], cursor: number): Source {
  const spans = parts.filter((part): part is TablePart<'spans'> => part.table === 'spans');
  return { parts: spans.filter((part) => knownRange(part)[0] <= cursor), cursor };
}

function durationAt(batch: Batch<'spans'>, row: number): number {
  return Number.isFinite(batch.duration_ms[row]) ? Math.max(0, batch.duration_ms[row]) : 0;
}

async function readTraces({ parts, cursor }: Source, ids: readonly string[]): Promise<Trace[]> {
  const spansOf = new Map(ids.map((id): [string, TraceSpan[]] => [id, []]));
  for (const part of ids.length > 0 ? parts : []) {
    const { trace_id: traceIds } = await part.read(['trace_id']);
    if (!traceIds.some((id) => spansOf.has(id))) continue;
    const batch = await part.read([...SCAN_COLUMNS, 'span_id', 'parent_id', 'kind', 'error']);
    const known = knownTimes('spans', batch);
    for (let row = 0; row < batch.length; row++) {
      if (known[row] > cursor) continue;
      spansOf.get(batch.trace_id[row])?.push({
        id: batch.span_id[row],
        parentId: batch.parent_id?.[row] ?? null,
        service: batch.service[row],
        operation: batch.operation[row],
        kind: batch.kind?.[row] ?? null,
        start: batch.time[row],
        durationMs: durationAt(batch, row),
        error: Boolean(batch.error?.[row]),
      });
    }
  }
  return [...spansOf].filter(([, spans]) => spans.length > 0).map(([id, spans]) => ({ id, spans }));
}

/** The ids of the traces whose spans have the greatest `merit`. Ties go by id, so the files' order does not matter. */
async function bestTraceIds(
  { parts, cursor }: Source,
  merit: (batch: Batch<'spans'>, row: number) => number | null,
): Promise<string[]> {
  let best: [id: string, merit: number][] = [];
  for (const part of parts) {
    const batch = await part.read(SCAN_COLUMNS);
    const merits = new Map(best);
    const known = knownTimes('spans', batch);
    for (let row = 0; row < batch.length; row++) {
      const value = known[row] <= cursor ? merit(batch, row) : null;
      const id = batch.trace_id[row];
      if (value !== null && id !== '' && value > (merits.get(id) ?? -Infinity)) merits.set(id, value);
    }
    best = [...merits].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1)).slice(0, CANDIDATES);
  }
  return best.map(([id]) => id);
}

function isWhole({ spans }: Trace): boolean {
  return spans.some(({ parentId }) => parentId === null);
}

function longestSpan(spans: readonly TraceSpan[]): TraceSpan {
  return spans.reduce((a, b) => (b.durationMs > a.durationMs ? b : a));
}

/** The trace with the service's slowest span since it went wrong, or else at any time. One whose root has ended wins. */
async function slowTrace(
  live: Source,
  { service, since }: Pick<Suspect, 'service' | 'since'>,
): Promise<Trace | undefined> {
  const ids = await bestTraceIds(live, (batch, row) =>
    batch.service[row] === service && batch.time[row] >= (since ?? -Infinity) ? durationAt(batch, row) : null,
  );
  const traces = await readTraces(live, ids);
  if (traces.length === 0 && since !== null) return slowTrace(live, { service, since: null });
  return traces.find(isWhole) ?? traces[0];
}

/** Of the earliest traces that ran the same step without an error, the likest, and of those the one of median length. */
async function usualTrace(normal: Source, trace: Trace, service: string): Promise<Trace | undefined> {
  const own = trace.spans.filter((span) => span.service === service);
  const anchor = longestSpan(own.length > 0 ? own : trace.spans);
  const key = stepKey(anchor);
  const ids = await bestTraceIds(normal, ({ service: services, operation, time }, row) =>
    services[row] === anchor.service && stepKey({ service: anchor.service, operation: operation[row] }) === key
      ? -time[row]
      : null,
  );
  const candidates = (await readTraces(normal, ids))
    .filter(({ id, spans }) => id !== trace.id && !spans.some(({ error }) => error))
    .map((other) => ({ other, alike: likeness(trace, other), length: longestSpan(other.spans).durationMs }));
  const most = Math.max(SAME_REQUEST, ...candidates.map(({ alike }) => alike));
  const likest = candidates.filter(({ alike }) => alike === most).sort((a, b) => a.length - b.length);
  return likest[likest.length >> 1]?.other;
}

async function pairFor(incident: Incident, { cursor, onset }: Snapshot, suspect: Suspect): Promise<TracePair | null> {
  const { service, facts } = suspect;
  const live = sourceOf(incident.parts, cursor);
  const baseline = sourceOf(incident.baselineParts, Infinity);
  const { traceId, usualTraceId, text = null } = facts.find((fact) => fact.traceId) ?? {};
  const [named] = await readTraces(live, traceId ? [traceId] : []);
  const trace = named ?? (await slowTrace(live, suspect));
  if (!trace) return null;

  const chosen = { service, trace, exampleOf: named ? text : null };
  const normals = [baseline, sourceOf(incident.parts, Math.min(cursor, onset ?? cursor))];
  for (const source of named && usualTraceId ? [baseline, live] : []) {
    const [usual] = await readTraces(source, [usualTraceId as string]);
    if (usual && likeness(trace, usual) >= SAME_REQUEST) return { ...chosen, usual };
  }
  for (const source of normals) {
    const usual = await usualTrace(source, trace, service);
    if (usual) return { ...chosen, usual };
  }
  return { ...chosen, usual: null };
}

/**
 * What the waterfall view draws, for one service or for the best suspect that is in a trace. Null if there is none.
 * A fact's own example is used where there is one.
 */
export async function readTracePair(
  incident: Incident,
  snapshot: Snapshot,
  service?: string,
): Promise<TracePair | null> {
  const { ranking, calls, signals } = snapshot;
  if (!signals.present.includes('spans')) return null;
  const traced = new Set(calls.flatMap(({ caller, callee, count }) => (count > 0 ? [caller, callee] : [])));
  const suspects = ranking.filter((each, rank) =>
    service === undefined ? rank === 0 || traced.size === 0 || traced.has(each.service) : each.service === service,
  );
  for (const suspect of suspects) {
    const pair = await pairFor(incident, snapshot, suspect);
    if (pair) return pair;
  }
  return null;
}
