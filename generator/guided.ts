import { Draft } from './draft.js';
import { buildFleet } from './fleet.js';
import { USUAL } from './metric-styles.js';
import { Random } from './random.js';
import { type Scenario, SECOND } from './scenario.js';

const CALLS = [
  ['gateway', 'checkout'],
  ['gateway', 'catalog'],
  ['checkout', 'payments'],
  ['checkout', 'inventory'],
  ['catalog', 'inventory'],
] as const;

/** Seconds since the start, and what to notice then. No line names a service: finding it is the exercise. */
export const GUIDE: [number, string][] = [
  [
    5,
    'Nothing is wrong yet. The engine is learning what is usual for each service, so that it has something to compare with.',
  ],
  [25, 'Healthy services wobble. A stray slow request or a single spike is noise; a fault is large and lasts.'],
  [41, 'A deploy has landed. That is a lead, not proof: most deploys are harmless. Watch what changes after it.'],
  [
    56,
    'Several services have slowed down. A caller waits for its callees, so one slow service makes everything above it look slow. Ask who changed first, and whose own resources moved.',
  ],
  [
    70,
    'Look at memory. Garbage collection draws a sawtooth that keeps coming back down. A line that only climbs is a leak, and callers cannot inherit that.',
  ],
  [
    85,
    "Traces separate working from waiting. Take a span's calls away from its duration and what is left is its self time, which grows only in the service that is really slow.",
  ],
  [
    107,
    'Now requests fail. Errors travel up the call graph as delay does, so the service with the most errors need not be the cause. Look for the one that throws.',
  ],
  [
    116,
    'You have a deploy, a resource that changed first, self time and an exception. If they agree on one service, make your guess and reveal the answer.',
  ],
];

/** A deploy at 40 s, a leak from 50 s, and slow callers from 52 s. */
export function guidedScenario(): Scenario {
  const random = new Random('guided');
  const topics = ['gateway', 'checkout', 'catalog', 'payments', 'inventory'];
  const fleet = buildFleet(random, topics, CALLS, { mostReplicas: 1, plain: true });
  const culprit = fleet[4];
  Object.assign(culprit, { runtime: 'java', memoryBytes: 400 * 2 ** 20, cpu: 0.12 });
  for (const operation of culprit.operations) operation.selfMs = 20;
  // A first lesson is easier if every error in it has a reason.
  for (const service of fleet) service.errorRate = 0;
  const draft = new Draft(random, {
    fleet,
    durationMs: 120 * SECOND,
    sampleMs: SECOND,
    spans: true,
    logs: true,
    traceSize: 7000,
    style: 'plain',
    quantities: USUAL,
  });
  draft.strike('memory', { service: culprit, from: 50 * SECOND, rampMs: 68 * SECOND, strength: 0.8, only: 'new' });
  return {
    ...draft.scenario,
    start: Date.UTC(2026, 2, 3, 14, 0),
    noise: 0.7,
    warmUp: 0,
    smoothingMs: 0,
    namesInstances: true,
    changes: [{ service: culprit, at: 40 * SECOND, kind: 'rolling' }],
  };
}
