/**
 * Finds how far each sender's clock is off. A served span lies inside the call that it answers, and no event happens
 * after it arrives, so breaking either rule by the same amount again and again measures the offset.
 */
import { median } from '../series/robust-statistics.js';

export interface Clock {
  /** Taken off every time that the sender gives. Positive for a clock that is fast. */
  offset: number;
  /** Against the clocks that its traces began on. Null until a trace has shown it. */
  inTraces: number | null;
  /** The latest reading of that, and how many in a row have agreed with it. */
  reading: number;
  agreeing: number;
  /** The furthest that an event was ahead of its arrival, in this period and in the last that had any. */
  lead: number;
  lastLead: number;
}

/** Less than this is not worth correcting, and is how far two readings may differ. */
export const SKEW_MS = 1000;
const READINGS_TO_AGREE = 5;

export function createClock(): Clock {
  return { offset: 0, inTraces: null, reading: 0, agreeing: 0, lead: -Infinity, lastLead: Infinity };
}

export function readInTrace(clock: Clock, offset: number): void {
  clock.agreeing = Math.abs(offset - clock.reading) < SKEW_MS ? clock.agreeing + 1 : 1;
  clock.reading = offset;
  if (clock.agreeing === READINGS_TO_AGREE) clock.inTraces = offset;
}

/** Traces only show clocks against each other, so the clock that most senders share is taken to be right. */
export function setOffsets(clocks: readonly Clock[]): void {
  const known = [0];
  for (const { inTraces } of clocks) if (inTraces !== null) known.push(inTraces);
  const shared = median(known);
  for (const clock of clocks) {
    if (clock.lead > -Infinity) {
      // One wrong timestamp is no offset, so two periods must show it.
      const lead = Math.min(clock.lead, clock.lastLead);
      clock.lastLead = clock.lead;
      clock.lead = -Infinity;
      const inTraces = clock.inTraces === null ? 0 : clock.inTraces - shared;
      const offset = lead > SKEW_MS ? Math.max(lead, inTraces) : inTraces;
      if (Math.abs(offset - clock.offset) > SKEW_MS) clock.offset = Math.abs(offset) > SKEW_MS ? Math.round(offset) : 0;
    }
  }
}
