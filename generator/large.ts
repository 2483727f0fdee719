import { Draft, wholeSeconds } from './draft.js';
import { spansPerRequest, sum } from './fleet.js';
import { USUAL } from './metric-styles.js';
import { Random } from './random.js';
import { SECOND } from './scenario.js';
import { writeScenario } from './write-scenario.js';

const SHARES = { spans: 0.6, metrics: 0.25, logs: 0.15 };

/** Traffic swings, so the simulation is given time to spare and stopped at the right count. */
const SPARE_TIME = 2;

export interface LargeOptions {
  events: number;
  services?: number;
  seed?: number;
}

/**
 * Writes an incident of exactly `events` rows for benchmarks, with a CPU fault about 70% of the way through. The
 * fleet and the rate of events depend on `services` and `seed` alone, so more events make a longer recording.
 */
export async function writeLarge(dir: string, { events, services = 40, seed = 1 }: LargeOptions): Promise<void> {
  const draft = new Draft(new Random(`large ${seed}`), {
    fleet: services,
    durationMs: SECOND,
    sampleMs: SECOND,
    spans: true,
    logs: true,
    style: 'plain',
    quantities: USUAL,
    mostReplicas: 2,
  });
  const { scenario } = draft;
  const recorded = scenario.fleet.filter((service) => !service.backend);
  const eventsPerSecond = (sum(recorded, (service) => service.replicas) * scenario.metrics.length) / SHARES.metrics;
  const lengthMs = (events / eventsPerSecond) * SECOND;
  scenario.durationMs = wholeSeconds(lengthMs * SPARE_TIME) + 10 * SECOND;
  scenario.requestsPerSecond = (eventsPerSecond * SHARES.spans) / spansPerRequest(scenario.fleet);
  scenario.tracedShare = 1;
  // About half of all spans are a server's, and each of those may write a line.
  scenario.loggedShare = SHARES.logs / (SHARES.spans / 2);
  scenario.zeroWhenIdle = true;
  scenario.noise = 0.7;
  draft.strike('cpu', { from: wholeSeconds(lengthMs * 0.7), rampMs: SECOND, strength: 0.8 });
  await writeScenario(dir, scenario, { title: `${events} generated events` }, events);
}
