/** Harm is failed requests, added waiting, lost throughput or work left in a queue. A busy CPU or a growing heap is not. */
import { clamp } from '../../common/clamp.js';
import type { Plot } from '../finding.js';
import { HARM } from '../parameters.js';
import type { Fact } from '../result.js';
import type { Scene } from '../scene.js';
import type { Rise } from '../statistics/rises.js';

export type HarmKind = 'errors' | 'latency' | 'throughput' | 'backlog' | 'error-lines';

export interface Harm {
  /** Where it shows, which need not be where it comes from. */
  service: number;
  kind: HarmKind;
  since: number;
  until: number | null;
  /** It began at most this long before `since`, which is when it was first seen. */
  vagueness: number;
  /** From 0, for the least that matters, to 1. */
  gravity: number;
  /** It is what the service's own callers felt, and not a part of that. */
  served: boolean;
  /** The one route, query, step or queue that it was measured on. */
  operation?: string;
  /** It is the symptom that a person or an alert gave. */
  isNoticed?: boolean;
  /** It was so from the first event, and is only known by a baseline from another time. */
  fromStart?: boolean;
  /** Its value is the level over the whole stretch, and its time is `since`. */
  fact: Omit<Fact, 'part'>;
  plot?: Plot;
}

/** One kind of telemetry in, the harm that it shows out. */
export type HarmDetector = (scene: Scene) => Harm[];

function between(value: number, least: number, most: number): number {
  return clamp(Math.log(value / least) / Math.log(most / least), 0, 1) || 0;
}

export function gravityOfFailures(addedShare: number): number {
  return between(addedShare, 0.01, 0.3);
}

/** `addedMs` is null where the unit is unknown. */
export function gravityOfWaiting(ratio: number, addedMs: number | null): number {
  return between(ratio, 1, 8) * (addedMs === null ? 0.8 : 0.4 + 0.6 * between(addedMs, 10, 300));
}

/** Waiting this grave counts as soon as failures do. */
export function isGraveWait(ms: number, usualMs: number): boolean {
  return ms >= Math.max(HARM.graveRatio * usualMs, usualMs + HARM.graveAddedMs);
}

/** The slighter the slowness, the more requests must have met it. */
export function slowRequestsNeeded({ level, usual }: Rise): number {
  return Math.max(HARM.leastSlowRequests, HARM.slowRequests / Math.log(level / usual) ** 2);
}

export function lengthOf({ since, last, until }: Rise): number {
  return (until ?? last) - since;
}

/** A few good requests do not end harm, and harm to a series that has long been silent is not still going on. */
export function endOf({ last, until }: Rise, cadence: number, { now }: Scene): number | null {
  if (until !== null) return now - until >= HARM.failingForMs || cadence >= HARM.failingForMs ? until : null;
  return now - last > Math.max(2 * HARM.pauseMs, 5 * cadence) ? last + cadence : null;
}

/** Leaves out what a series does again and again at even intervals, as a job on a timer makes it do. */
export function withoutHabits(rises: Rise[], leastPeriodOf: (rise: Rise) => number = () => 0): Rise[] {
  if (rises.length < 3) return rises;
  const within = (a: number, b: number, times: number): boolean => a <= times * b && b <= times * a;
  const height = ({ level, usual }: Rise): number => level - usual;
  const habits = new Set<Rise>();
  for (const rise of rises) {
    const alike = rises.filter(
      (other) => within(height(other), height(rise), 2) && lengthOf(rise) <= 2 * lengthOf(other) + HARM.pauseMs,
    );
    for (let at = 2; at < alike.length; at++) {
      const three = alike.slice(at - 2, at + 1);
      const [first, second] = [three[1].since - three[0].since, three[2].since - three[1].since];
      const isSeldom = first > Math.max(3 * lengthOf(three[1]), leastPeriodOf(rise));
      if (three.includes(rise) && within(first, second, 1.15) && isSeldom) habits.add(rise);
    }
  }
  return rises.filter((rise) => !habits.has(rise));
}

export function factOf({ fact }: Harm): Fact {
  return { part: 'harm', ...fact };
}
