/** Holds each trace's spans and logs until no more are likely to come. */

import { Ledger } from '../series/ledger.js';
import type { OpenTrace, State } from '../state.js';
import { measureTrace } from './trace-measures.js';

/** After its root has ended, a trace waits this long for work that outlives the request. */
const ROOTED_WAIT_MS = 2000;
/** With no root yet, a quiet trace may only be slow. */
const ROOTLESS_WAIT_MS = 30_000;
const LONGEST_LAG_MS = 65_000;
const MAX_OPEN_TRACES = 250_000;
/** An id that a long-lived stream reuses for ever is measured in pieces of this many numbers. */
const LARGEST_TRACE = 500_000;

const permanent = new Ledger(false);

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
    trace = { spans: [], logs: [], hasRoot: false, lastEvent: time };
    state.openTraces.set(id, trace);
  } else if (time > trace.lastEvent) trace.lastEvent = time;
  return trace;
}

export function settleQuietTraces(state: State, now: number): void {
  for (const [id, trace] of state.openTraces) {
    const wait = state.traceLag + (trace.hasRoot ? ROOTED_WAIT_MS : ROOTLESS_WAIT_MS);
    if (now - trace.lastEvent >= wait || state.openTraces.size > MAX_OPEN_TRACES) settle(state, id, trace);
  }
}

/**
 * Runs `read` as if the open traces had ended, then takes that back, so a snapshot counts them without changing
 * what comes later. A trace whose spans may still be on their way is left out: its missing calls would look like a fault.
 */
export function withOpenTraces<Result>(state: State, read: () => Result): Result {
  const ledger = new Ledger(true);
  try {
    for (const [id, trace] of state.openTraces) {
      if (state.cursor - trace.lastEvent >= state.traceLag) measureTrace(state, ledger, id, trace);
    }
    return read();
  } finally {
    ledger.undo();
  }
}
