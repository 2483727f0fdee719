/** Chooses a trace that shows a service's trouble, and a normal trace of the same request, from the spans known so far. */

import { likeness, stepKey, type Trace, type TracePair, type TraceSpan } from '../engine/traces/waterfall.js';
import type { Fact, Suspect } from '../ranking/result.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import type { Incident } from './incident.js';
import {
  ALL_TIME,
  bestTraces,
  durationAt,
  type Merit,
  type Period,
  readTrace,
  type SpanSource,
  spanSource,
} from './span-search.js';

interface Sources {
  start: number;
  live: SpanSource;
  beforeOnset: SpanSource;
  /** All of it is known from the start, whatever its times. */
  baseline: SpanSource;
}

/** How many traces are read to choose one from. */
const CANDIDATES = 40;
/** Below this share of common steps, two traces are of different requests. */
const SAME_REQUEST = 0.2;
/** A search tries this much time first, so that a long recording is seldom read whole. */
const FIRST_LOOK_MS = 180_000;

function isWhole({ spans }: Trace): boolean {
  return spans.some(({ parentId }) => parentId === null);
}

function longestSpan(spans: readonly TraceSpan[]): TraceSpan {
  return spans.reduce((a, b) => (b.durationMs > a.durationMs ? b : a));
}

/**
 * The trace with the service's slowest span soon after it went wrong, or lately. One whose root has ended wins. A service
 * that is down, or a database, has no spans then, so its callers' stand in. One from before the trouble would mislead.
 */
async function slowTrace(live: SpanSource, { service, since, facts }: Suspect): Promise<Trace | undefined> {
  const from = since ?? live.cursor - FIRST_LOOK_MS;
  const periods: Period[] = [[from, from + FIRST_LOOK_MS], since === null ? ALL_TIME : [from, Infinity]];
  for (const services of [[service], since === null ? [] : (facts[0]?.related ?? [])]) {
    const slowness: Merit = (batch, row) => (services.includes(batch.service[row]) ? durationAt(batch, row) : null);
    for (const period of services.length > 0 ? periods : []) {
      const traces = await bestTraces(live, period, CANDIDATES, slowness);
      if (traces.length > 0) return traces.find(isWhole) ?? traces[0];
    }
  }
  return undefined;
}

/** Of the earliest traces that ran the same step without an error, the likest, and of those the one of median length. */
async function usualTrace(
  { start, baseline, beforeOnset }: Sources,
  trace: Trace,
  service: string,
): Promise<Trace | null> {
  const own = trace.spans.filter((span) => span.service === service);
  const anchor = longestSpan(own.length > 0 ? own : trace.spans);
  const key = stepKey(anchor);
  const earliness: Merit = ({ service: services, operation, time }, row) =>
    services[row] === anchor.service && stepKey({ service: anchor.service, operation: operation[row] }) === key
      ? -time[row]
      : null;
  const searches: [SpanSource, Period][] = [
    [baseline, ALL_TIME],
    [beforeOnset, [-Infinity, start + FIRST_LOOK_MS]],
    [beforeOnset, [start + FIRST_LOOK_MS, Infinity]],
  ];
  for (const [source, period] of searches) {
    const candidates = (await bestTraces(source, period, CANDIDATES, earliness))
      .filter(({ id, spans }) => id !== trace.id && !spans.some(({ error }) => error))
      .map((other) => ({ other, alike: likeness(trace, other), length: longestSpan(other.spans).durationMs }));
    const most = Math.max(SAME_REQUEST, ...candidates.map(({ alike }) => alike));
    const likest = candidates.filter(({ alike }) => alike === most).sort((a, b) => a.length - b.length);
    if (likest.length > 0) return likest[likest.length >> 1].other;
  }
  return null;
}

async function examplePair(sources: Sources, service: string, fact: Fact | undefined): Promise<TracePair | null> {
  const { start, live, baseline } = sources;
  const trace = fact?.traceId && (await readTrace(live, fact.traceId, fact.time));
  if (!trace) return null;
  const id = fact.usualTraceId;
  const named = id && ((await readTrace(baseline, id, start)) ?? (await readTrace(live, id, start)));
  const usual = named && likeness(trace, named) >= SAME_REQUEST ? named : await usualTrace(sources, trace, service);
  return { service, exampleOf: fact.text, trace, usual };
}

/** A fact's example gives way only if it is like no normal trace, as when most of its spans are still to come. */
async function pairFor(sources: Sources, suspect: Suspect): Promise<TracePair | null> {
  const { service, since, facts } = suspect;
  const cited = await examplePair(
    sources,
    service,
    facts.find(({ traceId }) => traceId),
  );
  const isCurrent = cited?.trace.spans.some(({ start, durationMs }) => start + durationMs >= (since ?? -Infinity));
  const example = isCurrent ? cited : null;
  if (example?.usual) return example;
  const trace = await slowTrace(sources.live, suspect);
  if (!trace) return example;
  const usual = await usualTrace(sources, trace, service);
  return example && !usual ? example : { service, exampleOf: null, trace, usual };
}

/** What the waterfall view draws, for one service, for those that the verdict names, or else for the best that is in a trace. Null if there is none. */
export async function readTracePair(
  incident: Incident,
  snapshot: Snapshot,
  service?: string,
): Promise<TracePair | null> {
  const { start, cursor, onset, ranking, calls, signals, verdict } = snapshot;
  if (!signals.present.includes('spans')) return null;
  const sources = {
    start,
    live: spanSource(incident.parts, cursor),
    beforeOnset: spanSource(incident.parts, Math.min(cursor, onset ?? cursor)),
    baseline: spanSource(incident.baselineParts, Infinity),
  };
  const traced = new Set(calls.flatMap(({ caller, callee, count }) => (count > 0 ? [caller, callee] : [])));
  const wanted = service === undefined ? verdict.contenders : [service];
  const suspects = ranking.filter((each, rank) =>
    wanted.length > 0 ? wanted.includes(each.service) : rank === 0 || traced.size === 0 || traced.has(each.service),
  );
  for (const suspect of suspects) {
    const pair = await pairFor(sources, suspect);
    if (pair) return pair;
  }
  return null;
}
