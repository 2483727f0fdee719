import { applyFault, Condition, type Fault } from './faults.js';
import type { Service } from './fleet.js';
import { type Instance, planInstances } from './instances.js';
import { Meter } from './meter.js';
import { Random, Wander } from './random.js';
import { Recording, type Rows } from './recording.js';
import { type Pool, Requests } from './requests.js';
import { MINUTE, type Scenario, SECOND } from './scenario.js';

/** One service through the length of a recording. */
class RunningService implements Pool {
  running: Instance[] = [];
  launched = false;
  pace = 1;
  private readonly meters = new Map<Instance, Meter>();
  private readonly instances: Instance[];
  private readonly faults: Fault[];
  private readonly restarts: Set<number>;
  private readonly wander: Wander;
  /** Scrapes are spread over the interval, not made all at once. */
  private readonly scrapeOffset: number;

  constructor(
    random: Random,
    private readonly service: Service,
    private readonly scenario: Scenario,
    private readonly recording: Recording,
  ) {
    const { instances, deployments } = planInstances(random, service, scenario);
    this.instances = instances;
    for (const row of deployments) recording.add('deployments', row);
    const usualBytes = service.memoryBytes * random.factor(scenario.memoryDrift);
    for (const instance of instances) {
      this.meters.set(instance, new Meter(random, scenario, instance, usualBytes * random.factor(0.04)));
    }
    const { fault, distractions, changes } = scenario;
    this.faults = [...(fault ? [fault] : []), ...distractions].filter((each) => each.service === service);
    const restarts = changes.filter((change) => change.service === service && change.kind === 'restart');
    this.restarts = new Set(restarts.map((change) => change.at));
    this.wander = new Wander(random, scenario.noise * random.scale(0.04, 0.16), random.scale(10, 90) * SECOND);
    this.scrapeOffset = scenario.sampleMs > 5 * SECOND ? random.integer(0, 4) * SECOND : 0;
  }

  beginSecond(time: number): void {
    if (this.restarts.has(time)) this.instances[0].booted = time;
    if (this.faults.length > 0) {
      for (const instance of this.instances) {
        instance.condition = new Condition();
        for (const fault of this.faults) if (instance.isStruckBy(fault)) applyFault(instance.condition, fault, time);
      }
    }
    this.running = this.instances.filter((instance) => instance.isRunning(time));
    this.launched = time >= this.instances[0].born;
    this.pace = this.wander.advance(SECOND);
  }

  endSecond(time: number): void {
    const { sampleMs, metrics } = this.scenario;
    if (this.service.backend || (time + this.scrapeOffset) % sampleMs !== 0) return;
    for (const instance of this.running) {
      if (metrics.length > 0) this.meters.get(instance)?.sample(time, this.recording);
    }
  }
}

/** Plays the scenario and yields its rows a second at a time, each table in order of time, in bounded memory. */
export function* simulate(scenario: Scenario): Generator<Rows> {
  const random = new Random(scenario.seed);
  const recording = new Recording(random, scenario);
  const services = new Map(
    scenario.fleet.map((service) => [service, new RunningService(random, service, scenario, recording)]),
  );
  const requests = new Requests(random, scenario, services, recording);
  const traffic = new Wander(random, 0.18 * scenario.noise, 1.5 * MINUTE);
  for (let time = 0; time < scenario.durationMs; time += SECOND) {
    const end = time + SECOND;
    for (const service of services.values()) service.beginSecond(time);
    const apartMs = SECOND / (scenario.requestsPerSecond * traffic.advance(SECOND));
    for (let at = time + random.exponential(apartMs); at < end; at += random.exponential(apartMs)) requests.send(at);
    for (const service of services.values()) service.endSecond(end);
    yield recording.release(end);
  }
  yield recording.release(Infinity);
}
