/** Holds each trace's spans and logs until no more are likely to come. */

import { clamp } from '../../common/clamp.js';
import { Ledger } from '../series/ledger.js';
import type { OpenTrace, State } from '../state.js';
import { measureTrace } from './trace-measures.js';
import { lastSiteIn } from './trace-tree.js';

/** After its root has ended, a trace waits this long for work that outlives the request. */
const ROOTED_WAIT_MS = 2000;
/** With no root yet, a quiet trace may only be slow, or on a clock that is behind. */
const ROOTLESS_WAIT_MS = 65_000;
/** A caller that timed out has ended long before the callee that it gave up on. */
const FAILED_WAIT_MS = 32_000;
const LONGEST_LAG_MS = 65_000;
/** What is left of the lag after each second in which nothing shows it. */
const LAG_KEPT = 0.99;
const MAX_OPEN_TRACES = 250_000;
/** An id that a long-lived stream reuses for ever is measured in pieces of this many numbers. */
const LARGEST_TRACE = 500_000;

const [permanent, provisional] = [new Ledger(false), new Ledger(true)];

/** A span id as a small integer. It need only be unique within one trace. */
export function idKey(id: string): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < id.length; i++) hash = Math.imul(hash ^ id.charCodeAt(i), 0x01000193);
  return (hash ^ (hash >>> 15)) & 0x3fffffff;
}

function settle(state: State, id: string, trace: OpenTrace): void {
  state.openTraces.delete(id);
  state.duplicates += measureTrace(state, permanent, id, trace);
}

/** The trace that an event of the given time and arrival joins. */
export function openTrace(state: State, id: string, time: number, arrival: number): OpenTrace {
  if (arrival - time > state.traceLag) state.traceLag = Math.min(LONGEST_LAG_MS, arrival - time);
  let trace = state.openTraces.get(id);
  if (trace && trace.spans.length + trace.logs.length >= LARGEST_TRACE) {
    settle(state, id, trace);
    trace = undefined;
  }
  if (!trace) {
    trace = { spans: [], logs: [], received: [], hasRoot: false, hasFailure: false, lastEvent: time };
    state.openTraces.set(id, trace);
  } else if (time > trace.lastEvent) trace.lastEvent = time;
  return trace;
}

/** Without arrival times, a callee on a fast clock is only heard from after its trace was measured without it. */
function learnLag(state: State, trace: OpenTrace, measured: number): void {
  const site = lastSiteIn(trace);
  const kind = site === undefined ? null : state.operations[state.sites[site].operation].kind;
  if (kind !== 'server' && kind !== 'unknown') return;
  state.traceLag = clamp(trace.lastEvent - measured + ROOTED_WAIT_MS, state.traceLag, LONGEST_LAG_MS);
}

export function settleQuietTraces(state: State, now: number): void {
  const { measuredTraces, openTraces } = state;
  for (const [id, measured] of measuredTraces) {
    const rest = openTraces.get(id);
    if (rest && !rest.hasRoot && now - rest.lastEvent >= ROOTED_WAIT_MS) learnLag(state, rest, measured);
    if (now - measured > LONGEST_LAG_MS + ROOTED_WAIT_MS) measuredTraces.delete(id);
  }
  let sampled = false;
  for (const [id, trace] of openTraces) {
    const wait =
      state.traceLag + (!trace.hasRoot ? ROOTLESS_WAIT_MS : trace.hasFailure ? FAILED_WAIT_MS : ROOTED_WAIT_MS);
    if (now - trace.lastEvent < wait && openTraces.size <= MAX_OPEN_TRACES) continue;
    settle(state, id, trace);
    if (sampled || !trace.hasRoot || now === Infinity) continue;
    measuredTraces.set(id, trace.lastEvent);
    sampled = true;
  }
  state.traceLag *= LAG_KEPT;
}

/**
 * Runs `read` as if the open traces had ended, then takes that back, so a snapshot counts them without changing
 * what comes later. A trace whose spans may still be on their way is left out: its missing calls would look like a fault.
 */
export function withOpenTraces<Result>(state: State, read: () => Result): Result {
  try {
    for (const [id, trace] of state.openTraces) {
      if (state.cursor - trace.lastEvent >= state.traceLag) measureTrace(state, provisional, id, trace);
    }
    return read();
  } finally {
    provisional.undo();
  }
}
