import type { Row } from '../src/engine/tables.js';
import { Condition, type Fault } from './faults.js';
import type { Service } from './fleet.js';
import type { Random } from './random.js';
import { type Change, type Scenario, SECOND } from './scenario.js';

const ROLLOUT_STEP_MS = 3 * SECOND;
const WARM_UP_MS = 8 * SECOND;

/** The requests that an instance served, or the calls that it made, since its metrics were last read. */
export class Tally {
  durations: number[] = [];
  failures = 0;

  add(durationMs: number, failed: boolean): void {
    this.durations.push(durationMs);
    if (failed) this.failures++;
  }
}

/** One process of a service. */
export class Instance {
  died = Infinity;
  /** When its process last started. */
  booted: number;
  condition = new Condition();
  served = new Tally();
  called = new Tally();

  constructor(
    readonly service: Service,
    readonly name: string,
    readonly version: string,
    /** Its place among the instances of its rollout. */
    readonly ordinal: number,
    readonly born: number,
    /** No two machines or builds are quite as fast as each other. */
    readonly pace: number,
  ) {
    this.booted = born;
  }

  isRunning(time: number): boolean {
    return time >= this.born && time < this.died && !this.condition.down;
  }

  /** 1 at boot, fading to 0: a new process is slow and busy for a while, and that is no fault. */
  coldness(time: number): number {
    return Math.exp((this.booted - time) / WARM_UP_MS);
  }

  isStruckBy({ only }: Fault): boolean {
    return !only || (this.born >= 0 && (only === 'new' || this.ordinal === 0));
  }
}

/** Every instance that the service will have, and its rows of the deployments table, timed from the start. */
export function planInstances(
  random: Random,
  service: Service,
  scenario: Scenario,
): { instances: Instance[]; deployments: Row<'deployments'>[] } {
  const release = `${random.integer(1, 4)}.${random.integer(0, 30)}`;
  let patch = random.integer(0, 6);
  const launch = (at: number): Instance[] => {
    const build = random.hex().slice(0, 5);
    return Array.from({ length: service.replicas }, (_, ordinal) => {
      const name = `${service.name}-${build}-${random.hex().slice(0, 4)}`;
      const born = at + ordinal * ROLLOUT_STEP_MS;
      return new Instance(service, name, `${release}.${patch}`, ordinal, born, random.factor(0.06 * scenario.noise));
    });
  };
  const instances = launch(scenario.lateStarts.get(service) ?? -Infinity);
  const deploy = ({ at, kind }: Change): Row<'deployments'> => {
    if (kind === 'config') return { time: at, service: service.name, version: `config-${random.hex().slice(0, 7)}` };
    patch++;
    const fresh = launch(at + SECOND);
    if (kind === 'rolling') {
      for (const old of instances) old.died = Math.min(old.died, fresh[old.ordinal].born + ROLLOUT_STEP_MS);
    }
    instances.push(...fresh);
    return { time: at, service: service.name, version: fresh[0].version };
  };
  const deployments = scenario.changes
    .filter((change) => change.service === service && change.kind !== 'restart')
    .map(deploy);
  return { instances, deployments };
}
