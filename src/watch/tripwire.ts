/** Says when a search for harm may find something new. A search costs as much as some thousands of these checks. */
import { metricsOf } from '../engine/fleet.js';
import { COUNT, STRIDE, SUM } from '../engine/series/layout.js';
import { cadenceOf, peakOf, type Series } from '../engine/series/series.js';
import type { Metric, Requests, Service, State } from '../engine/state.js';
import { isTraced } from '../ranking/harm/flows.js';
import { sampleRises } from '../ranking/harm/metric-harm.js';
import { HARM } from '../ranking/parameters.js';
import { logarithmicAbove } from '../ranking/statistics/scale.js';
import { binomialFit, normalFit, poissonFit } from '../ranking/statistics/segments.js';
import { statisticOf } from '../ranking/wording.js';
import { type ChangeTest, LevelFollower, type Stretch } from './level-follower.js';

/** Each test asks this share of what harm needs. */
const KEEN = 0.7;

/** A summary of latency that has risen by less than this beyond the least harm can wait for a routine search. */
const NOTABLE = 1.4;

const lasted = ({ from, last }: Stretch): number => last - from;

interface WireTest extends ChangeTest {
  /** Samples are too few and wild for the quick test alone, so the ranking's own is then tried on that one series. */
  confirms?(series: Series, metric: Metric): boolean;
}

function isRisen(series: Series, ratio: number, knee: number): boolean {
  const test = { scale: logarithmicAbove(knee), ratio, added: 0 };
  return sampleRises(series, test, series.baseline).some(({ until }) => until === null);
}

const OF_SAMPLES: Omit<ChangeTest, 'worseThan'> = { fit: normalFit, isEnough: ({ hits }) => hits >= 2 };

/** How many events a stretch of a counter's rates stands for, at a level. */
const eventsIn = (stretch: Stretch, level: number): number =>
  (Math.abs(level) * lasted(stretch) * stretch.looks) / (1000 * (stretch.looks - 1));

const TESTS = {
  /** The logarithms of milliseconds. */
  waiting: {
    worseThan: (level) => Math.max(level + Math.log(HARM.latencyRatio), Math.log(Math.exp(level) + HARM.leastAddedMs)),
    fit: normalFit,
    isEnough: ({ weight }, step, known) =>
      known.weight >= HARM.leastSlowRequests &&
      weight >= Math.max(HARM.leastSlowRequests, (KEEN * HARM.slowRequests) / step ** 2),
  },
  failing: {
    worseThan: (level) => Math.max(HARM.failureRatio * level, level + HARM.leastFailedShare),
    fit: () => binomialFit,
    isEnough: ({ sum }, step) => step < 0 || sum >= KEEN * HARM.leastFailures,
  },
  /** These two are events a second. */
  errorLines: {
    worseThan: (level) => 3 * level + 0.01,
    fit: () => poissonFit,
    isEnough: ({ sum }, step) => step < 0 || sum >= KEEN * HARM.leastErrorLines,
  },
  traffic: {
    worseThan: (level) => 2 * HARM.trafficLeft * level,
    fit: () => poissonFit,
    isEnough: (stretch, step) => step > 0 || -step * stretch.weight >= KEEN * HARM.leastMissing,
  },
  latencyMetric: {
    ...OF_SAMPLES,
    worseThan: (level) => HARM.latencyRatio * level + Number.MIN_VALUE,
    confirms: (series, metric) =>
      isRisen(series, NOTABLE * HARM.statisticRatios[statisticOf(metric)], Number.MIN_VALUE),
  },
  amountMetric: {
    ...OF_SAMPLES,
    worseThan: (level) => HARM.failureRatio * level + Number.MIN_VALUE,
    confirms: (series) => isRisen(series, HARM.failureRatio, peakOf(series.windows) / 10),
  },
  failureCounter: {
    fit: normalFit,
    worseThan: (level) => HARM.failureRatio * level + Number.MIN_VALUE,
    isEnough: (stretch, step) => stretch.hits >= 2 && eventsIn(stretch, step) >= HARM.leastFailures,
  },
  successMetric: { ...OF_SAMPLES, worseThan: (level) => (1 - KEEN * HARM.leastFailedShare) * level },
  trafficMetric: { ...OF_SAMPLES, worseThan: (level) => 2 * HARM.trafficLeft * level },
  trafficCounter: {
    fit: normalFit,
    worseThan: (level) => 2 * HARM.trafficLeft * level,
    isEnough: (stretch, step) => stretch.hits >= 2 && eventsIn(stretch, step) >= KEEN * HARM.leastMissing,
  },
} satisfies Record<string, WireTest>;

function testOf({ nature }: Metric, isCounter: boolean): WireTest | undefined {
  if (nature.endsWith('latency')) return TESTS.latencyMetric;
  if (nature.endsWith('errors')) return isCounter ? TESTS.failureCounter : TESTS.amountMetric;
  if (nature === 'traffic') return isCounter ? TESTS.trafficCounter : TESTS.trafficMetric;
  return nature === 'success' ? TESTS.successMetric : nature === 'backlog' ? TESTS.amountMetric : undefined;
}

/** One series, and how much of it has been taken. */
interface Wire {
  series: Series;
  test: WireTest;
  /** Whose requests it counts, or who reports it if it is a metric. */
  service?: Service;
  metric?: Metric;
  follower: LevelFollower;
  /** Its latest change that counts, while it is worse than usual. */
  trippedAt: number | null;
  count: number;
  sum: number;
  /** For a rate: when it was last taken, and the wait between its sender's batches, before which none means nothing. */
  rate?: { takenAt: number; heardAt: number; wait: number };
}

type Source = Pick<Wire, 'service' | 'metric'>;

/** A trace that failed, or lacks its root, is held for long before it shows in any series. One this overdue lacks its root. */
const OVERDUE_MS = 4000;
/** What is left, after each look, of the usual number of held traces and of the longest wait between batches. */
const [HELD_KEPT, WAIT_KEPT] = [0.99, 0.98];

const MAX_UNCONFIRMED_MS = 15 * 60_000;
const [WIRES_PER_EVENT, MAX_UNCHECKED_MS] = [3, 16_000];

export interface Changes {
  /** The latest change of a series that is still worse than usual, and of any series. */
  worsenedAt: number;
  changedAt: number;
  /** When there was last something with no past to compare with: an instance, a deploy or a kind of error. */
  newAt: number;
}

export class Tripwire {
  private wires: Wire[] = [];
  /** Those of all the requests that a service serves, where anything grave shows. */
  private ofServices: Wire[] = [];
  private readonly known = new WeakMap<Series, Wire[]>();
  private checked = { at: 0, events: 0 };
  private shape = '';
  private novelties = 0;
  private usualHeld = 0;
  private manyHeld: { count: number; at: number } | null = null;
  private readonly changes: Changes = { worsenedAt: -Infinity, changedAt: -Infinity, newAt: -Infinity };

  constructor(private readonly state: State) {}

  check(now: number): Changes {
    const { changes } = this;
    const { spans, metrics, logs, deployments } = this.state.events;
    const events = spans + metrics + logs + deployments;
    // To check every series of a quiet fleet at every look would cost more than reading its events did.
    const isWhole =
      events - this.checked.events >= this.wires.length / WIRES_PER_EVENT || now - this.checked.at >= MAX_UNCHECKED_MS;
    if (isWhole) {
      this.checked = { at: now, events };
      this.rewire(now);
      changes.worsenedAt = -Infinity;
    }
    changes.worsenedAt = Math.max(changes.worsenedAt, this.checkHeldTraces(now));
    for (const wire of isWhole ? this.wires : this.ofServices) {
      if (wire.rate || wire.series.count !== wire.count) {
        const before = wire.trippedAt;
        take(wire, this.state, now);
        if (wire.trippedAt !== before) changes.changedAt = now;
      }
      if (wire.trippedAt !== null && wire.trippedAt > changes.worsenedAt) changes.worsenedAt = wire.trippedAt;
    }
    return changes;
  }

  private checkHeldTraces(now: number): number {
    const { openTraces, traceLag, cursor } = this.state;
    let held = 0;
    for (const { lastEvent, hasFailure } of openTraces.values())
      if (hasFailure || cursor - lastEvent > traceLag + OVERDUE_MS) held++;
    const { usualHeld, manyHeld } = this;
    this.usualHeld += (1 - HELD_KEPT) * (held - usualHeld);
    if (held < usualHeld + 2 + 3 * Math.sqrt(usualHeld)) this.manyHeld = null;
    else if (held >= 2 * (manyHeld?.count ?? 0)) this.manyHeld = { count: held, at: now };
    if (this.manyHeld !== manyHeld) this.changes.changedAt = now;
    return this.manyHeld?.at ?? -Infinity;
  }

  private rewire(now: number): void {
    const { services, instances, operations, sites, logKinds, deployments, metricCount } = this.state;
    const shape = `${services.length} ${instances.length} ${sites.length} ${operations.length} ${logKinds.length} ${metricCount} ${deployments.length}`;
    if (shape === this.shape) return;
    this.shape = shape;
    const wires: Wire[] = [];
    const wire = (series: Series, tests: WireTest[], source?: Source): void => {
      const made = this.known.get(series) ?? tests.map((test) => wireOf(series, test, now, source));
      this.known.set(series, made);
      wires.push(...made);
    };
    const wireRequests = ({ duration, failures }: Requests, isWayIn: boolean, service?: Service): void => {
      wire(duration, [TESTS.waiting]);
      wire(failures, isWayIn ? [TESTS.failing, TESTS.traffic] : [TESTS.failing], { service });
    };
    for (const service of services)
      for (const requests of [service.served, service.logged]) wireRequests(requests, true, service);
    for (const { requests, queueWait, kind } of operations) {
      wireRequests(requests, kind === 'consumer');
      if (kind === 'consumer') wire(queueWait, [TESTS.waiting]);
    }
    for (const { selfTime } of sites) wire(selfTime, [TESTS.waiting]);
    const errors = logKinds.filter(({ isError }) => isError);
    for (const { lines } of errors) wire(lines, [TESTS.errorLines]);
    let errorMetrics = 0;
    for (const instance of instances) {
      wire(instance.failures, [TESTS.failing]);
      for (const metric of metricsOf(instance)) {
        for (const series of [metric.levels, metric.rates]) {
          const test = testOf(metric, series === metric.rates || metric.unit.endsWith('/s'));
          if (series && test) wire(series, [test], { metric, service: services[instance.service] });
        }
        // A counter of failures is absent until the first.
        if (metric.nature.endsWith('errors') && instance.sites.size === 0) errorMetrics++;
      }
    }
    this.wires = wires;
    this.ofServices = wires.filter(
      ({ service, metric, rate, series }) => service && !metric && !rate && series.count > 0,
    );
    const novelties = instances.length + deployments.length + errors.length + errorMetrics;
    if (novelties !== this.novelties) this.changes.newAt = now;
    this.novelties = novelties;
  }
}

/** The ranking passes over summaries of requests that have spans, and over a lull at a service that others call. */
function counts({ series, test, service, metric }: Wire, { instances }: State, now: number): boolean {
  if (!service) return true;
  if (!metric) return test !== TESTS.traffic || !instances.some(({ links }) => links.has(service.id));
  if (metric.nature !== 'backlog' && isTraced(service, now - HARM.smoothedForMs, null)) return false;
  return test.confirms?.(series, metric) ?? true;
}

function take(wire: Wire, state: State, now: number): void {
  const { series, follower, rate, metric, trippedAt } = wire;
  const added = series.count - wire.count;
  if (rate) takeRate(follower, rate, added, now);
  else follower.take(now, added, series.sum - wire.sum);
  wire.count = series.count;
  wire.sum = series.sum;
  const isDue = trippedAt === null ? now - follower.changedAt < MAX_UNCONFIRMED_MS : follower.changedAt === now;
  if (!follower.isBad) wire.trippedAt = null;
  // A sample tells of the time since the last, and nothing more will be known until the next.
  else if (isDue && counts(wire, state, now))
    wire.trippedAt = now - (metric ? cadenceOf(series.windows, series.count) : 0);
}

function takeRate(follower: LevelFollower, rate: NonNullable<Wire['rate']>, added: number, now: number): void {
  if (added > 0) {
    // A stoppage says nothing of how long the sender holds its batches.
    const waited = follower.isBad ? 0 : Math.min(now - rate.heardAt, 2 * rate.wait + HARM.failingForMs);
    rate.wait = Math.max(WAIT_KEPT * rate.wait, waited);
    rate.heardAt = now;
  } else if (now - rate.takenAt <= rate.wait) return;
  if (now > rate.takenAt) follower.take(now, (now - rate.takenAt) / 1000, added);
  rate.takenAt = now;
}

/** A series that has a past is followed from its first window, and from its baseline before that. */
function wireOf(series: Series, test: WireTest, now: number, { service, metric }: Source = {}): Wire {
  const { windows, baseline, count, sum } = series;
  const follower = new LevelFollower(test);
  const isRate = test === TESTS.traffic || test === TESTS.errorLines;
  if (!isRate) {
    for (const past of [baseline, windows])
      for (let at = 0; at < past.length; at += STRIDE) follower.take(past[at], past[at + COUNT], past[at + SUM]);
  } else if (now > windows[0]) follower.take(now, (now - windows[0]) / 1000, test === TESTS.traffic ? count : 0);
  const rate = isRate ? { takenAt: now, heardAt: now, wait: HARM.failingForMs } : undefined;
  return { series, test, service, metric, follower, trippedAt: null, count, sum, rate };
}
