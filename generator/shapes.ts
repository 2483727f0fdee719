import { Draft, type Outline } from './draft.js';
import { METRIC_FAULTS } from './faults.js';
import { callsOf } from './fleet.js';
import { CLUTTER, LATENCY, OUTGOING, RESOURCES, USUAL } from './metric-styles.js';
import { Random } from './random.js';
import { MINUTE, type Scenario, SECOND } from './scenario.js';
import { writeScenario } from './write-scenario.js';

/** A fleet of 8 to 30 services with 40 to 120 samples, at one of the given intervals. */
function sampled(random: Random, seconds: number[], rest: Partial<Outline> = {}): Draft {
  const sampleMs = random.pick(seconds) * SECOND;
  return new Draft(random, {
    fleet: random.integer(8, 30),
    sampleMs,
    durationMs: sampleMs * random.integer(40, 120),
    ...rest,
  });
}

function traced(random: Random, rest: Partial<Outline> = {}): Draft {
  return new Draft(random, {
    fleet: random.integer(6, 25),
    durationMs: random.integer(3, 8) * MINUTE,
    sampleMs: random.pick([5, 15, 60]) * SECOND,
    spans: true,
    logs: random.chance(0.6),
    traceSize: random.scale(8000, 20_000),
    ...rest,
  });
}

/** Rollouts are watched through per-instance metrics of calls in and out, and sometimes through traces too. */
function watchedRollouts(random: Random): Draft {
  const signals = random.chance(0.3) ? { spans: true, traceSize: 12_000 } : {};
  const outline = { fleet: random.integer(7, 16), mostReplicas: 4, quantities: [...USUAL, ...OUTGOING], ...signals };
  return sampled(random, [5, 10, 15], outline);
}

function restartSome(draft: Draft): void {
  for (const service of draft.bystanders(draft.random.integer(1, 4))) {
    draft.scenario.changes.push({ service, at: draft.moment(0.15, 0.9), kind: 'restart' });
  }
}

function mostlyDeployHarmlessly(draft: Draft): Draft {
  if (draft.random.chance(0.6)) draft.deployHarmlessly(draft.random.integer(1, 3));
  return draft;
}

const RECIPES = {
  'metrics-only'(random) {
    const draft = new Draft(random, { fleet: 40, durationMs: 250 * SECOND, sampleMs: 5 * SECOND, mostReplicas: 1 });
    draft.strike(random.pick(METRIC_FAULTS), { from: draft.moment(0.25, 0.8) });
    return draft;
  },

  'latency-only'(random) {
    const quantities = [...RESOURCES, ...LATENCY, 'requests' as const];
    const everySecond = { fleet: random.integer(8, 14), durationMs: random.integer(5, 12) * MINUTE, mostReplicas: 1 };
    const draft = random.chance(0.4)
      ? sampled(random, [1], { ...everySecond, quantities })
      : sampled(random, [5, 15], { quantities });
    const fault = draft.strike('slow');
    for (const service of draft.bystanders(random.integer(1, 2))) {
      const from = fault.from + draft.moment(-0.1, 0.15);
      draft.scenario.distractions.push({ kind: 'busy', service, from, rampMs: 5 * SECOND, strength: random.unit() });
    }
    return draft;
  },

  'old-baseline'(random) {
    const draft = random.chance(0.35) ? traced(random, { traceSize: 6000 }) : sampled(random, [5, 15, 30]);
    const kinds = draft.scenario.spans ? [...METRIC_FAULTS, 'network' as const] : METRIC_FAULTS;
    draft.strike(random.pick(kinds), { from: 0, rampMs: SECOND });
    draft.addOldBaseline();
    return draft;
  },

  'rollout-one-sick'(random) {
    const draft = watchedRollouts(random);
    const fault = draft.strike(random.pick(METRIC_FAULTS), { only: 'first-new' });
    draft.blameChange(fault, random.pick(['rolling', 'canary']));
    const others = draft.deployHarmlessly(random.integer(2, 4), ['rolling', 'canary']);
    for (const service of [fault.service, ...others]) service.replicas = 5;
    return draft;
  },

  'rollout-no-new-instance'(random) {
    const draft = watchedRollouts(random);
    const movedToSlowBackend = random.chance(0.35);
    const fault = movedToSlowBackend
      ? draft.strike('slow-calls', { service: draft.callingSuspect() })
      : draft.strike(random.pick(['cpu', 'slow', 'exception']));
    draft.blameChange(fault, 'config');
    draft.deployHarmlessly(random.integer(2, 4));
    return draft;
  },

  'rollout-outgoing-only'(random) {
    const draft = watchedRollouts(random);
    const fault = draft.strike(random.pick(['slow-calls', 'failing-calls']), { service: draft.callingSuspect() });
    for (const call of callsOf(fault.service)) call.need = 'background';
    draft.blameChange(fault, random.pick(['rolling', 'canary']));
    draft.deployHarmlessly(random.integer(2, 4));
    return draft;
  },

  'success-fall'(random) {
    const draft = sampled(random, [5, 15, 60], { quantities: [...RESOURCES, ...LATENCY, 'requests', 'successShare'] });
    draft.strike('exception');
    // A caller that always needs the culprit fails exactly as often; only the call graph tells them apart.
    draft.scenario.listsCalls = true;
    return draft;
  },

  'throughput-fall'(random) {
    const draft = sampled(random, [10, 15, 60]);
    const { service } = draft.strike('dropped-requests');
    // A consumer that stops keeping up: nobody waits for it, so nothing rises anywhere.
    for (const call of draft.scenario.fleet.flatMap(callsOf)) {
      if (call.target.service === service) call.need = 'background';
    }
    draft.scenario.listsCalls = true;
    return draft;
  },

  silence(random) {
    const draft = random.chance(0.4) ? traced(random, { sampleMs: 10 * SECOND }) : sampled(random, [5, 15, 30]);
    draft.strike('crash');
    return draft;
  },

  counters(random) {
    const draft = sampled(random, [5, 15, 30], { style: 'counters', quantities: [...USUAL, ...CLUTTER] });
    draft.strike(random.pick(METRIC_FAULTS));
    restartSome(draft);
    return draft;
  },

  'traced-fault'(random) {
    const draft = traced(random);
    draft.strike(random.pick(['cpu', 'network', 'exception', 'early-return']));
    return draft;
  },

  'slow-database'(random) {
    const draft = traced(random);
    draft.strike('slow', { service: draft.suspect((service) => service.backend?.spanKind === 'client') });
    return draft;
  },

  'healthy-short': (random) =>
    traced(random, { durationMs: random.integer(15, 90) * SECOND, sampleMs: SECOND, traceSize: 5000 }),

  'healthy-metrics': (random) =>
    mostlyDeployHarmlessly(sampled(random, [1, 5, 15, 60], { fleet: random.integer(5, 40) })),

  'healthy-traced': (random) => mostlyDeployHarmlessly(traced(random, random.chance(0.3) ? { quantities: [] } : {})),

  'healthy-long'(random) {
    const signals = random.chance(0.4) ? { spans: true, logs: true, traceSize: 12_000 } : {};
    const outline = { fleet: random.integer(5, 15), durationMs: random.integer(60, 240) * MINUTE, ...signals };
    return mostlyDeployHarmlessly(sampled(random, [30, 60], outline));
  },

  'healthy-counters'(random) {
    const draft = sampled(random, [5, 15, 30], { style: 'counters' });
    restartSome(draft);
    return draft;
  },

  'healthy-old-baseline'(random) {
    const draft = sampled(random, [5, 15, 30]);
    draft.addOldBaseline();
    return draft;
  },
} satisfies Record<string, (random: Random) => Draft>;

export type Shape = keyof typeof RECIPES;

/** Every shape of recording. Those whose names start with `healthy` have no fault and no labels. */
export const SHAPES = Object.keys(RECIPES) as Shape[];

export function shapeScenario(shape: Shape, seed: number): Scenario {
  const draft = RECIPES[shape](new Random(`${shape} ${seed}`));
  draft.roughen();
  return draft.scenario;
}

/** Writes one incident of the shape into `dir`, which must be absent or empty. */
export async function writeShape(shape: Shape, seed: number, dir: string): Promise<void> {
  await writeScenario(dir, shapeScenario(shape, seed), { title: `Generated recording ${seed}` });
}
