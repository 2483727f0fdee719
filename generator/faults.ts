import { type Service, usualMs } from './fleet.js';

/** What is being done to one instance at one moment. Callers are never told: they suffer through their calls. */
export class Condition {
  /** Cores and bytes in use beyond the usual. */
  cpu = 0;
  memoryBytes = 0;
  /** Its own work takes this many times as long, and then `stallMs` longer. */
  slowdown = 1;
  stallMs = 0;
  /** Added to every message that it sends, whether a call or an answer. */
  networkMs = 0;
  /** Added to its calls alone. */
  outgoingMs = 0;
  /** Shares of its calls that fail, and of requests that throw, run out of memory, return early or go unanswered. */
  failedCalls = 0;
  throws = 0;
  exhausted = 0;
  skips = 0;
  drops = 0;
  down = false;
}

export interface Fault {
  kind: FaultKind;
  service: Service;
  /** Milliseconds since the start of the recording, as are all times in a scenario. */
  from: number;
  until?: number;
  /** From 0, the mildest that an engineer could still find, to 1. */
  strength: number;
  /** How long it takes to reach full force. */
  rampMs: number;
  /** Which instances it strikes, if not all: those of a rollout, or only the first of those. */
  only?: 'new' | 'first-new';
}

interface Force {
  /** How far up the ramp the fault is, from 0 to 1, now or `lagMs` ago. */
  level(lagMs?: number): number;
  /** The size of an effect now, given its full size in the mildest and the worst case. */
  size(mild: number, severe: number): number;
  /** A delay that is large beside the service's usual response time. */
  delayMs(): number;
  service: Service;
}

/** Leaked memory shows at once, but requests feel it only when the collector starts to struggle. */
const COLLECTOR_LAG_MS = 2000;

const EFFECTS = {
  cpu(condition, { size, service }) {
    condition.cpu += size(0.45, 0.95) * (1 - service.cpu);
    condition.slowdown *= 1 + size(0.6, 7);
  },
  memory(condition, { size, level, service }) {
    const pressure = level(COLLECTOR_LAG_MS);
    condition.memoryBytes += size(1, 4) * service.memoryBytes;
    condition.cpu += pressure * service.cpu;
    if (pressure > 0) condition.stallMs += (usualMs(service) + 10) * (1.5 + 6 * pressure);
    if (pressure > 0.75) condition.exhausted = 0.12;
  },
  network(condition, { delayMs }) {
    condition.networkMs += delayMs();
  },
  slow(condition, { delayMs }) {
    condition.stallMs += delayMs();
  },
  exception(condition, { size }) {
    condition.throws = size(0.2, 0.9);
  },
  'early-return'(condition, { size }) {
    condition.skips = size(0.7, 1);
  },
  'slow-calls'(condition, { delayMs }) {
    condition.outgoingMs += delayMs();
  },
  'failing-calls'(condition, { size }) {
    condition.failedCalls = size(0.25, 0.9);
  },
  'dropped-requests'(condition, { size }) {
    condition.drops = size(0.6, 0.92);
  },
  crash(condition) {
    condition.down = true;
  },
  /** Harmless: a batch job or a noisy neighbour, which no request feels. */
  busy(condition, { size, service }) {
    condition.cpu += size(0.25, 0.8) * service.cpu;
  },
  /** Harmless when brief or mild: a cache refill, a long collection or a shared machine. */
  hiccup(condition, { size }) {
    condition.slowdown *= 1 + size(0.5, 3);
  },
} satisfies Record<string, (condition: Condition, force: Force) => void>;

export type FaultKind = keyof typeof EFFECTS;

/** Faults that a service's own metrics show. A delay on the wire or an early return needs traces. */
export const METRIC_FAULTS: FaultKind[] = ['cpu', 'memory', 'slow', 'exception'];

/** Adds what the fault does at `time`, if anything, to the condition of an instance that it strikes. */
export function applyFault(condition: Condition, fault: Fault, time: number): void {
  if (time < fault.from || time >= (fault.until ?? Infinity)) return;
  const { service, strength } = fault;
  // The first second already counts, so that a fault's first effect is at its labelled onset.
  const level = (lagMs = 0): number => Math.min(1, Math.max(0, time - lagMs - fault.from + 1000) / fault.rampMs);
  const size = (mild: number, severe: number): number => level() * (mild + (severe - mild) * strength);
  const delayMs = (): number => size(2, 10) * usualMs(service) + size(15, 150);
  EFFECTS[fault.kind](condition, { level, size, delayMs, service });
}
