import { reachOf, sum } from './fleet.js';
import { type Instance, Tally } from './instances.js';
import type { MetricSpec, Quantity } from './metric-styles.js';
import { type Random, Wander } from './random.js';
import type { Recording } from './recording.js';
import { MINUTE, type Scenario, SECOND } from './scenario.js';

const LATENCIES = new Set<Quantity>(['meanLatency', 'p50', 'p90', 'p99', 'callLatency']);
const PAGE_BYTES = 4096;

/** Reads one instance's metrics, from the requests that it really served and from its own background noise. */
export class Meter {
  private readonly cpuWander: Wander;
  private readonly memoryWander: Wander;
  private readonly hostWander: Wander;
  private readonly usualRate: number;
  private readonly usualThreads: number;
  private readonly collectionMs: number;
  /** The share of the heap that is garbage just before a collection. */
  private readonly garbage: number;
  private readonly phase: number;
  /** For each metric, its smoothed value or its running total. */
  private readonly carried = new Map<MetricSpec, number>();

  constructor(
    private readonly random: Random,
    private readonly scenario: Scenario,
    private readonly instance: Instance,
    private readonly usualBytes: number,
  ) {
    const { service } = instance;
    this.cpuWander = new Wander(random, scenario.noise * random.scale(0.05, 0.22), random.scale(5, 60) * SECOND);
    this.memoryWander = new Wander(random, scenario.noise * random.scale(0.002, 0.03), 5 * MINUTE);
    this.hostWander = new Wander(random, scenario.noise * 0.25, MINUTE);
    this.usualRate = (scenario.requestsPerSecond * reachOf(service)) / service.replicas;
    this.usualThreads = random.integer(8, 60);
    this.collectionMs = random.scale(12, 90) * SECOND;
    this.garbage = service.runtime === 'python' ? 0 : scenario.noise * random.scale(0.02, 0.2);
    this.phase = random.unit();
  }

  /** Records the sample due at `time`, and starts the next. */
  sample(time: number, recording: Recording): void {
    const { instance, scenario } = this;
    const readings = this.read(time);
    instance.served = new Tally();
    instance.called = new Tally();
    if (instance.booted >= time - scenario.sampleMs) this.carried.clear();
    for (const spec of scenario.metrics) {
      const reading = readings[spec.quantity];
      const value = spec.kind === 'counter' ? this.total(spec, reading, time) : this.gauge(spec, reading);
      if (Number.isNaN(value)) continue;
      const { name, unit, kind } = spec;
      recording.add('metrics', {
        time,
        service: instance.service.name,
        instance: instance.name,
        name,
        value,
        unit,
        kind,
      });
    }
  }

  private total(spec: MetricSpec, perSecond: number, time: number): number {
    const { instance, scenario } = this;
    const uptimeMs = Math.min(time - instance.booted, (1 + this.phase) * 600 * MINUTE);
    const before = this.carried.get(spec);
    const total = (before ?? 0) + (perSecond * (before === undefined ? uptimeMs : scenario.sampleMs)) / SECOND;
    this.carried.set(spec, total);
    return spec.unit === 's' ? Math.round(total * spec.scale * 1000) / 1000 : Math.round(total * spec.scale);
  }

  private gauge(spec: MetricSpec, reading: number): number {
    const { sampleMs, smoothingMs, zeroWhenIdle } = this.scenario;
    const isLatency = LATENCIES.has(spec.quantity);
    if (Number.isNaN(reading)) return isLatency && zeroWhenIdle ? 0 : Number.NaN;
    let value = reading;
    if (isLatency || spec.quantity === 'cpu') {
      value += ((this.carried.get(spec) ?? reading) - reading) * Math.exp(-sampleMs / smoothingMs);
      this.carried.set(spec, value);
    }
    return Number((value * spec.scale).toPrecision(spec.quantity === 'memory' ? 4 : 3));
  }

  /** NaN stands for a quantity that has no value, such as the latency of no requests. */
  private read(time: number): Record<Quantity, number> {
    const { random, instance, scenario } = this;
    const { served, called, condition } = instance;
    const seconds = scenario.sampleMs / SECOND;
    const count = served.durations.length;
    const sorted = Float64Array.from(served.durations).sort();
    const percentile = (share: number): number => sorted[Math.floor(share * count)] ?? Number.NaN;
    const busyMs = sum(served.durations, Number);
    const requests = count / seconds;
    const cpu = this.cpu(time, requests);
    return {
      cpu,
      memory: this.memory(time) + condition.memoryBytes,
      meanLatency: busyMs / count,
      p50: percentile(0.5),
      p90: percentile(0.9),
      p99: percentile(0.99),
      requests,
      errors: served.failures / seconds,
      errorShare: served.failures / count,
      successShare: 1 - served.failures / count,
      busy: busyMs / scenario.sampleMs,
      callLatency: sum(called.durations, Number) / called.durations.length,
      callErrorShare: called.failures / called.durations.length,
      network: (300 + 1500 * requests) * random.factor(0.3) * this.spike(40),
      threads: Math.round(this.usualThreads + busyMs / scenario.sampleMs + random.exponential(0.4)),
      hostCpu: Math.min(1, 0.2 * this.hostWander.advance(scenario.sampleMs) + cpu / 8),
      limit: 1,
    };
  }

  private cpu(time: number, requests: number): number {
    const { instance, random } = this;
    const load = 0.7 + (0.3 * (requests + 1)) / (this.usualRate + 1);
    const noise = this.cpuWander.advance(this.scenario.sampleMs) * random.factor(0.04) * this.spike(5);
    const usual =
      instance.service.cpu * instance.pace * load * noise * (1 + this.scenario.warmUp * instance.coldness(time));
    return Math.min(1, usual + instance.condition.cpu * random.factor(0.05));
  }

  private memory(time: number): number {
    const sawtooth = 1 + this.garbage * ((time / this.collectionMs + this.phase) % 1);
    const filled = 1 - 0.25 * Math.exp((this.instance.booted - time) / (2 * MINUTE));
    const bytes = this.usualBytes * sawtooth * filled * this.memoryWander.advance(this.scenario.sampleMs);
    return Math.round(bytes / PAGE_BYTES) * PAGE_BYTES;
  }

  /** Nearly always 1; for one sample in a few hundred, up to `most`. */
  private spike(most: number): number {
    return this.random.chance(0.004 * this.scenario.noise) ? this.random.scale(1.5, most) : 1;
  }
}
