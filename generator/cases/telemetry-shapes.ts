/** Plain faults, seen through telemetry that is as sparse, noisy or ill-timed as the real thing. */
import { MINUTE, SECOND } from '../scenario.js';
import {
  addStaging,
  blame,
  breakDown,
  busyService,
  SHARE_FAILING,
  SLOW,
  slowDown,
  TIMES_SLOWER,
  warmUp,
} from './arrangements.js';
import type { Answer, Case } from './case.js';
import type { Signal } from './world.js';

const LABELLED_CALLS: Record<string, Signal[]> = {
  istio: ['istio-source', 'istio-destination'],
  linkerd: ['linkerd'],
  'service-graph': ['service-graph'],
  'span-metrics': ['span-metrics'],
  'otel-client': ['otel-client', 'otel-server'],
};

export const TELEMETRY_SHAPES: Case<Answer>[] = [
  ...(['slow', 'failing'] as const).map(
    (how): Case<Answer> => ({
      name: `minute-metrics-${how}`,
      about: `a ${how} service, seen only in metrics each minute`,
      size: 900,
      strength: how === 'slow' ? [4, TIMES_SLOWER] : [0.25, SHARE_FAILING],
      arrange(world, strength) {
        world.signals = ['otel-server', 'otel-client', 'resources'];
        return how === 'slow' ? slowDown(world, strength) : breakDown(world, strength);
      },
    }),
  ),
  {
    name: 'five-minute-metrics',
    about: 'a slow service, with a sample each five minutes and two or three before the fault',
    minutes: [15, 15, 0],
    size: 1800,
    strength: [5, TIMES_SLOWER],
    arrange(world, factor) {
      world.signals = ['otel-server', 'otel-client'];
      world.sampleMs = 5 * MINUTE;
      return slowDown(world, factor);
    },
  },
  {
    name: 'baseline-from-another-day',
    about: 'a service is slow almost throughout, and the baseline had other instances and half the traffic',
    minutes: [0, 5, 0],
    strength: [4, TIMES_SLOWER],
    arrange(world, factor) {
      world.baseline = world.twin('baseline', [5, 5, 0]);
      world.baseline.requestsPerSecond /= 2;
      return slowDown(world, factor);
    },
  },
  {
    name: 'several-rollouts',
    about: 'four rollouts at once, of which one, not the latest, is bad',
    strength: [0.3, SHARE_FAILING],
    arrange(world, share) {
      const { shop, onset, random } = world;
      const [culprit, ...innocent] = random.shuffled([shop.catalog, shop.pricing, shop.orders, shop.payments]);
      const { version } = world.rollOut(culprit, onset);
      for (const [place, service] of innocent.entries()) world.rollOut(service, onset + [-25, 14, 30][place] * SECOND);
      warmUp(world, 2);
      world.afflict(
        culprit,
        ({ instance }) => instance?.version === version && random.chance(share) && { status: 500 },
      );
      return blame(culprit, [version]);
    },
  },
  ...Object.entries(LABELLED_CALLS).map(
    ([source, signals]): Case<Answer> => ({
      name: `network-delay-${source}`,
      about: `network delay to one service, with no spans and calls known only from ${source} labels`,
      size: 600,
      strength: [200, 'milliseconds added to each call'],
      arrange(world, networkMs) {
        const culprit = busyService(world);
        Object.assign(world, { signals, sampleMs: 30 * SECOND });
        // The delay is on the culprit's own interface, so the calls that it makes cross it too.
        world.effects.push(
          ({ part, caller, time }) =>
            (part === culprit || caller?.service === culprit) && world.troubled(time) && { networkMs },
        );
        return blame(culprit, ['network', ...SLOW]);
      },
    }),
  ),
  {
    name: 'among-runtime-metrics',
    about: 'a slow service among hundreds of runtime series that swing freely',
    strength: [3, TIMES_SLOWER],
    arrange(world, factor) {
      world.signals.push('runtime');
      return slowDown(world, factor);
    },
  },
  {
    name: 'clocks-differ',
    about: 'a slow service, where every clock differs and senders batch for up to a minute',
    strength: [30, 'most seconds that a clock is off, either way'],
    arrange(world, seconds) {
      for (const service of world.shop.services) {
        world.clockErrorsMs.set(service, world.random.between(-seconds, seconds) * SECOND);
        world.batchMs.set(service, world.random.pick([1, 5, 20, 60]) * SECOND);
      }
      return slowDown(world, 5);
    },
  },
  {
    name: 'production-beside-staging',
    about: 'a slow service in production, while another fails outright in staging',
    strength: [4, TIMES_SLOWER],
    arrange(world, factor) {
      const staging = addStaging(world);
      breakDown(staging, 1, staging.shop.orders);
      return slowDown(world, factor);
    },
  },
];
