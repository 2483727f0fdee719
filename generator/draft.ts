import { type Fault, type FaultKind, METRIC_FAULTS } from './faults.js';
import { callsOf, type Fleet, impactOf, randomFleet, reachOf, type Service, spansPerRequest } from './fleet.js';
import { CLUTTER, GAUGE_STYLES, metricsIn, type Quantity, type StyleName, USUAL } from './metric-styles.js';
import { SPELLINGS } from './names.js';
import type { Random } from './random.js';
import { type Change, DAY, MINUTE, type Scenario, SECOND } from './scenario.js';

const FIRST_DAY = Date.UTC(2026, 0, 5);

/** Caps the work of one simulation, counted as the spans that it would leave if every request were traced. */
const MAX_SIMULATED_SPANS = 400_000;

export interface Outline {
  /** A number of services to draw, or a fleet that is already built. */
  fleet: number | Fleet;
  durationMs: number;
  sampleMs: number;
  /** About how many spans the traced requests come to. It sets the number of log lines too. */
  traceSize?: number;
  spans?: boolean;
  logs?: boolean;
  /** By default the usual metrics, and some that say nothing. */
  quantities?: Quantity[];
  style?: StyleName;
  mostReplicas?: number;
}

export function wholeSeconds(ms: number): number {
  return Math.round(ms / SECOND) * SECOND;
}

/** A healthy scenario drawn from a seed, with the steps that make it messy or break it. */
export class Draft {
  readonly scenario: Scenario;

  constructor(
    readonly random: Random,
    outline: Outline,
    /** The least share of user requests that must depend on a culprit. */
    private readonly leastImpact = 0.03,
  ) {
    const { durationMs, sampleMs, traceSize = 0, spans = false, logs = false } = outline;
    const mostReplicas = outline.mostReplicas ?? random.pick([1, 1, 2, 3]);
    const fleet =
      typeof outline.fleet === 'number'
        ? randomFleet(random, outline.fleet, { mostReplicas, spell: random.pick(SPELLINGS), backends: spans })
        : outline.fleet;
    const spansAtOnePerSecond = (spansPerRequest(fleet) * durationMs) / SECOND;
    const requestsPerSecond = Math.min(random.scale(25, 80), MAX_SIMULATED_SPANS / spansAtOnePerSecond);
    const quantities = outline.quantities ?? [...USUAL, ...CLUTTER.filter(() => random.chance(0.5))];
    this.scenario = {
      seed: random.hex(),
      start: FIRST_DAY + wholeSeconds(random.between(0, 200 * DAY)),
      durationMs,
      fleet,
      requestsPerSecond,
      tracedShare: Math.min(1, traceSize / (spansAtOnePerSecond * requestsPerSecond)),
      loggedShare: 1,
      spans,
      logs,
      metrics: metricsIn(outline.style ?? random.pick(GAUGE_STYLES), quantities),
      sampleMs,
      smoothingMs: random.pick([0, 0, 5, 12]) * SECOND,
      zeroWhenIdle: random.chance(0.3),
      namesInstances: mostReplicas > 1 || random.chance(0.5),
      listsCalls: !spans && random.chance(0.5),
      noise: random.between(0.7, 1.6),
      memoryDrift: 0,
      warmUp: random.between(0.3, 2),
      distractions: [],
      changes: [],
      gaps: [],
      lateStarts: new Map(),
      lateEvents: false,
    };
  }

  /** A moment between two shares of the recording's length. */
  moment(earliest: number, latest: number): number {
    return wholeSeconds(this.scenario.durationMs * this.random.between(earliest, latest));
  }

  /** A service behind the entry that users depend on and that is busy enough to leave evidence. */
  suspect(suits: (service: Service) => boolean = (service) => !service.backend): Service {
    const { fleet, requestsPerSecond, sampleMs, durationMs, tracedShare } = this.scenario;
    const perSample = (requestsPerSecond * Math.max(sampleMs, 5 * SECOND)) / SECOND;
    const traces = (requestsPerSecond * tracedShare * durationMs) / SECOND;
    const leastImpact = Math.max(this.leastImpact, 10 / perSample, traces > 0 ? 50 / traces : 0);
    const candidates = fleet.slice(1).filter(suits);
    const felt = candidates.filter((service) => impactOf(service) >= leastImpact);
    if (felt.length > 0) return this.random.pick(felt);
    return candidates.reduce((best, service) => (impactOf(service) > impactOf(best) ? service : best));
  }

  /** A suspect that makes calls of its own. */
  callingSuspect(): Service {
    return this.suspect((service) => callsOf(service).length > 0);
  }

  private suspectFor(kind: FaultKind): Service {
    if (kind === 'early-return') return this.callingSuspect();
    // Now and then the service that raised the alert really is to blame.
    return METRIC_FAULTS.includes(kind) && this.random.chance(0.07) ? this.scenario.fleet[0] : this.suspect();
  }

  /** Up to `count` services that are neither the entry nor the culprit. */
  bystanders(count: number): Service[] {
    const { fleet, fault, lateStarts } = this.scenario;
    const innocent = fleet.slice(1).filter((each) => !each.backend && each !== fault?.service && !lateStarts.has(each));
    return this.random.shuffled(innocent).slice(0, count);
  }

  /** Sets the one real fault. */
  strike(kind: FaultKind, details: Partial<Fault> = {}): Fault {
    const { random, scenario } = this;
    const from = details.from ?? this.moment(0.35, 0.7);
    const service = details.service ?? this.suspectFor(kind);
    const rampMs =
      kind === 'memory' ? (scenario.durationMs - from) * random.between(0.6, 1) : random.pick([1, 1, 4, 12]) * SECOND;
    scenario.fault = { kind, service, from, rampMs, strength: random.unit(), ...details };
    return scenario.fault;
  }

  /** Makes the fault the result of a change to the culprit, shortly before. */
  blameChange(fault: Fault, kind: Change['kind']): void {
    // A rollout's first instance starts a second after it, so none is labelled as broken before it exists.
    const at = fault.from - this.random.integer(2, 12) * SECOND;
    this.scenario.changes.push({ service: fault.service, at, kind });
    if (kind === 'config') return;
    fault.only ??= 'new';
    this.scenario.namesInstances = true;
  }

  /** Deploys to bystanders, around the onset if there is one, so that the latest deploy is often an innocent one. */
  deployHarmlessly(count: number, kinds: Change['kind'][] = ['rolling', 'rolling', 'canary', 'config']): Service[] {
    const { random, scenario } = this;
    const services = this.bystanders(count);
    for (const service of services) {
      const at = scenario.fault ? scenario.fault.from + this.moment(-0.12, 0.06) : this.moment(0.2, 0.85);
      scenario.changes.push({ service, at: Math.max(0, at), kind: random.pick(kinds) });
    }
    scenario.namesInstances = true;
    return services;
  }

  /** A few bystanders get somewhat busier for a while, and a few are slow for a moment. */
  distract(): void {
    const { random, scenario } = this;
    for (const service of this.bystanders(random.integer(1, 2 + scenario.fleet.length / 12))) {
      const kind = random.pick(['busy', 'hiccup'] as const);
      const from = this.moment(0.05, 0.9);
      const until = from + (kind === 'busy' ? this.moment(0.05, 0.3) : random.integer(1, 4) * SECOND);
      scenario.distractions.push({ kind, service, from, until, rampMs: SECOND, strength: random.unit() });
    }
  }

  /** The recorder loses a stretch of everything in one table, and a stretch of one bystander's metrics. */
  loseData(): void {
    const { random, scenario } = this;
    const lengthMs = (): number => Math.max(scenario.sampleMs, this.moment(0.04, 0.1));
    const from = this.moment(0.1, scenario.fault ? 0.22 : 0.7);
    const table = scenario.spans && random.chance(0.5) ? 'spans' : 'metrics';
    scenario.gaps.push({ table, from, until: from + lengthMs() });
    for (const service of this.bystanders(1)) {
      const ownFrom = this.moment(0.15, 0.7);
      scenario.gaps.push({ table: 'metrics', service, from: ownFrom, until: ownFrom + lengthMs() });
    }
  }

  /** The quietest bystander that calls nobody is launched part of the way through. */
  launchLate(): void {
    const { fault, changes } = this.scenario;
    // A fault that shows in the culprit's calls needs its callees to be there from the start.
    const callees = fault ? callsOf(fault.service).map((call) => call.target.service) : [];
    const needed = new Set([...callees, ...changes.map((change) => change.service)]);
    const leaves = this.bystanders(Infinity).filter((each) => callsOf(each).length === 0 && !needed.has(each));
    const [service] = leaves.sort((left, right) => reachOf(left) - reachOf(right));
    if (service) this.scenario.lateStarts.set(service, this.moment(0.25, 0.7));
  }

  /** The mess of an ordinary day, of which each seed gets a different part. */
  roughen(): void {
    const { random } = this;
    const { fault, distractions } = this.scenario;
    if (random.chance(0.25)) this.launchLate();
    if (random.chance(0.35)) this.loseData();
    this.distract();
    // A stall as deep as a real fault, which is over within seconds.
    for (const service of this.bystanders(random.chance(0.4) ? 1 : 0)) {
      const from = this.moment(0.1, 0.85);
      const until = from + random.integer(1, 2) * SECOND;
      distractions.push({ kind: 'slow', service, from, until, rampMs: SECOND, strength: random.unit() });
    }
    // A service that burns CPU slows others on its machine a little, whether or not they call it.
    if (fault?.kind !== 'cpu') return;
    for (const service of this.bystanders(random.integer(0, 2))) {
      distractions.push({ ...fault, kind: 'hiccup', service, strength: 0, only: undefined });
    }
  }

  /** A baseline from some days before, since when memory levels have drifted. */
  addOldBaseline(): void {
    const { random, scenario } = this;
    scenario.baseline = {
      earlierMs: wholeSeconds(random.between(2, 9) * DAY),
      durationMs: Math.min(scenario.durationMs, 30 * MINUTE),
      memoryDrift: random.between(0.15, 0.35),
    };
  }
}
