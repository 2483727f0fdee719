/** Searches a spans table for traces, reading only the row groups that can hold them. */

import type { Batch } from '../engine/tables.js';
import { knownTimes } from '../engine/time/run.js';
import type { Trace, TraceSpan } from '../engine/traces/waterfall.js';
import { knownRange, type TablePart } from './table-reader.js';

/** Spans that count, with the cursor by which they must be known. */
export interface SpanSource {
  parts: TablePart<'spans'>[];
  cursor: number;
}

export type Period = [from: number, to: number];

/** How much a row is wanted, or null if it is not. */
export type Merit = (batch: Batch<'spans'>, row: number) => number | null;

/** A trace, and when one of its spans began. */
interface Candidate {
  id: string;
  time: number;
}

export const ALL_TIME: Period = [-Infinity, Infinity];

/** A trace is taken to be over when nothing of it has run for this long. */
const LONGEST_PAUSE_MS = 60_000;
const SCAN_COLUMNS = ['service', 'operation', 'trace_id', 'duration_ms', 'arrival_time'];

export function spanSource(parts: readonly TablePart[], cursor: number): SpanSource {
  const spans = parts.filter((part): part is TablePart<'spans'> => part.table === 'spans');
  return { parts: spans.filter((part) => knownRange(part)[0] <= cursor), cursor };
}

export function durationAt({ duration_ms: durations }: Batch<'spans'>, row: number): number {
  return Number.isFinite(durations[row]) ? Math.max(0, durations[row]) : 0;
}

/** How far a part's spans are from a period: 0 or less if they may overlap it. */
function distance(part: TablePart, [from, to]: Period): number {
  const [first, last] = knownRange(part);
  return first <= to && last >= from ? 0 : Math.max(first - to, from - last);
}

function spanAt(batch: Batch<'spans'>, row: number): TraceSpan {
  return {
    id: batch.span_id[row],
    parentId: batch.parent_id?.[row] ?? null,
    service: batch.service[row],
    operation: batch.operation[row],
    kind: batch.kind?.[row] ?? null,
    start: batch.time[row],
    durationMs: durationAt(batch, row),
    error: Boolean(batch.error?.[row]),
  };
}

/** Reads outwards from where each trace was seen, for as long as it goes on. */
async function readAround({ parts, cursor }: SpanSource, sightings: readonly Candidate[]): Promise<Trace[]> {
  const found = new Map(
    sightings.map(({ id, time }) => [id, { spans: [] as TraceSpan[], period: [time, time] as Period }]),
  );
  const unread = new Set(parts);
  const isNear = (part: TablePart): boolean =>
    [...found.values()].some(({ period }) => distance(part, period) <= LONGEST_PAUSE_MS);
  for (let part = parts.find(isNear); part; part = [...unread].find(isNear)) {
    unread.delete(part);
    if (!(await part.read(['trace_id'])).trace_id.some((id) => found.has(id))) continue;
    const batch = await part.read([...SCAN_COLUMNS, 'span_id', 'parent_id', 'kind', 'error']);
    const known = knownTimes('spans', batch);
    for (let row = 0; row < batch.length; row++) {
      const trace = found.get(batch.trace_id[row]);
      if (!trace || known[row] > cursor) continue;
      const span = spanAt(batch, row);
      trace.spans.push(span);
      trace.period = [Math.min(trace.period[0], span.start), Math.max(trace.period[1], span.start + span.durationMs)];
    }
  }
  return [...found].flatMap(([id, { spans }]) => (spans.length > 0 ? { id, spans } : []));
}

/** The known spans of one trace. The search begins at the time `near`. */
export async function readTrace(source: SpanSource, id: string, near: number): Promise<Trace | undefined> {
  for (const part of source.parts.toSorted((a, b) => distance(a, [near, near]) - distance(b, [near, near]) || 0)) {
    const batch = await part.read(['trace_id']);
    const row = batch.trace_id.indexOf(id);
    if (row >= 0) return (await readAround(source, [{ id, time: batch.time[row] }]))[0];
  }
  return undefined;
}

/** The traces whose spans in a period have the most merit, best first. Ties go by id, whatever the files' order. */
export async function bestTraces(source: SpanSource, period: Period, most: number, meritOf: Merit): Promise<Trace[]> {
  let best: (Candidate & { merit: number })[] = [];
  for (const part of source.parts.filter((each) => distance(each, period) === 0)) {
    const batch = await part.read(SCAN_COLUMNS);
    const known = knownTimes('spans', batch);
    const byId = new Map(best.map((candidate) => [candidate.id, candidate]));
    for (let row = 0; row < batch.length; row++) {
      const [id, time] = [batch.trace_id[row], batch.time[row]];
      if (id === '' || known[row] > source.cursor || time < period[0] || time > period[1]) continue;
      const merit = meritOf(batch, row);
      if (merit !== null && merit > (byId.get(id)?.merit ?? -Infinity)) byId.set(id, { id, time, merit });
    }
    best = [...byId.values()].sort((a, b) => b.merit - a.merit || (a.id < b.id ? -1 : 1)).slice(0, most);
  }
  return readAround(source, best);
}
