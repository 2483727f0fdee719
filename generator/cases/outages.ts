/** Outages that a person would call at a glance, each seen through the telemetry that makes it hard. */
import { SECOND } from '../scenario.js';
import {
  blame,
  breakDown,
  busyService,
  dailyCycle,
  FAILING,
  SHARE_FAILING,
  SLOW,
  slowDown,
  TIMES_SLOWER,
} from './arrangements.js';
import type { Answer, Case } from './case.js';
import { exception, MISSING_FIELD, stackOf } from './exceptions.js';
import type { Signal, World } from './world.js';

const BACKLOG = ['queue', 'backlog', 'behind', 'lag'];

function fallBehind(world: World, overload: number, signals: Signal[]): Answer {
  const { mailer, consume, pages } = world.shop;
  const gapMs = SECOND / (world.requestsPerSecond * pages[2].share);
  world.signals = signals;
  world.afflict(mailer, () => ({ slowdown: (overload * gapMs) / consume.ownMs }));
  return blame(mailer, BACKLOG);
}

function failUnseen(signal: Signal): Case<Answer> {
  return {
    name: `callee-fails-${signal}`,
    about: `a callee fails, seen only in its callers' ${signal} metrics`,
    strength: [0.4, SHARE_FAILING],
    arrange(world, share) {
      world.signals = [signal];
      world.sampleMs = 30 * SECOND;
      world.unobserved.add(world.shop.pricing);
      return breakDown(world, share, world.shop.pricing, 503);
    },
  };
}

function logNewError(world: World, count: number): Answer {
  const { random, shop, onset, recovery, durationMs } = world;
  world.signals = ['logs'];
  const culprit = random.pick([shop.orders, shop.payments, shop.pricing]);
  const error = exception(
    'PermissionError',
    "EACCES: permission denied, open '/var/lib/app/state'",
    'save (/app/src/state.js:19:9)',
  );
  for (let written = 0; written < count; written++) {
    const time = written === 0 ? onset : random.between(onset, recovery - 10 * SECOND);
    world.log(random.pick(world.instancesOf(culprit)), time, 'error', `could not save state\n${stackOf(error)}`);
  }
  // A bystander logs more errors than the culprit, and always has.
  for (const each of world.baseline ? [world, world.baseline] : [world]) {
    for (let time = 0; time < durationMs; time += random.exponential(15 * SECOND)) {
      const message = `could not fetch avatar ${random.integer(1, 9999)}: not found`;
      each.log(each.instancesOf(each.shop.reviews)[0], time, 'error', message);
    }
  }
  return blame(culprit, ['PermissionError', 'EACCES']);
}

export const OUTAGES: Case<Answer>[] = [
  {
    name: 'errors-rise',
    about: '500s rise from a usual 3%',
    size: 600,
    strength: [0.27, 'share of its requests that fail, beyond the usual'],
    arrange(world, share) {
      const culprit = busyService(world);
      world.effects.push(
        ({ part, time }) =>
          part === culprit && world.random.chance(world.troubled(time) ? 0.03 + share : 0.03) && { status: 500 },
      );
      return blame(culprit, FAILING);
    },
  },
  {
    name: 'errors-slight',
    about: 'a few requests in a hundred fail',
    strength: [0.05, SHARE_FAILING],
    arrange: (world, share) => breakDown(world, share),
  },
  {
    name: 'own-time-doubles',
    about: "a service's own time doubles",
    size: 570,
    strength: [2, TIMES_SLOWER],
    arrange: (world, factor) => slowDown(world, factor),
  },
  {
    name: 'own-time-slight',
    about: "a service's own time rises by half",
    strength: [1.5, TIMES_SLOWER],
    arrange: (world, factor) => slowDown(world, factor),
  },
  {
    name: 'p95-triples',
    about: 'a p95 metric triples, and there is no other telemetry',
    minutes: [30, 15, 0],
    size: 2700,
    strength: [3, TIMES_SLOWER],
    arrange(world, factor) {
      world.signals = ['p95'];
      return slowDown(world, factor, world.shop.pricing);
    },
  },
  {
    name: 'nginx-503s',
    about: "503s, seen only in each service's nginx access log",
    size: 900,
    strength: [0.5, SHARE_FAILING],
    arrange(world, share) {
      world.signals = ['nginx'];
      // These lines name no callee, so only a service whose caller does without it can be told from that caller.
      return breakDown(world, share, world.shop.reviews, 503);
    },
  },
  {
    name: 'nginx-edge-503s',
    about: '503s, seen only in the access log of one nginx at the edge',
    strength: [0.5, SHARE_FAILING],
    arrange(world, share) {
      const { gateway, services } = world.shop;
      world.signals = ['nginx'];
      for (const service of services) if (service !== gateway) world.unobserved.add(service);
      return breakDown(world, share, gateway, 503);
    },
  },
  {
    name: 'envoy-503s',
    about: "503s, seen only in the sidecars' Envoy access logs",
    strength: [0.5, SHARE_FAILING],
    arrange(world, share) {
      world.signals = ['envoy'];
      return breakDown(world, share, busyService(world), 503);
    },
  },
  {
    name: 'outage-mid-export',
    about: 'every request fails for five minutes, in the middle of two hours',
    minutes: [57, 5, 58],
    strength: [1, SHARE_FAILING],
    arrange(world, share) {
      world.signals = ['spans', 'prometheus'];
      world.tracedShare = 0.2;
      return breakDown(world, share);
    },
  },
  ...[0, 9].map(
    (hoursAfter): Case<Answer> => ({
      name: hoursAfter ? 'daily-cycle-past' : 'daily-cycle-ongoing',
      about: 'ten slow minutes in a day of data with a daily cycle',
      minutes: [(24 - hoursAfter) * 60 - 10, 10, hoursAfter * 60],
      strength: [5, TIMES_SLOWER],
      arrange(world, factor) {
        dailyCycle(world);
        return slowDown(world, factor, world.shop.pricing);
      },
    }),
  ),
  ...(['spans', 'metrics'] as const).map(
    (seen): Case<Answer> => ({
      name: `entry-dies-${seen}`,
      about: 'the entry service dies, and the others get no requests',
      strength: [1, 'share of the time left that it stays dead'],
      arrange(world, share) {
        const { onset, recovery, shop } = world;
        if (seen === 'metrics') Object.assign(world, { signals: ['prometheus'], sampleMs: 15 * SECOND });
        const until = onset + share * (recovery - onset) + SECOND;
        for (const instance of world.instancesOf(shop.gateway)) instance.downtimes.push({ from: onset, until });
        return blame(shop.gateway, ['silent', 'stopped', 'down', 'no requests', 'dead']);
      },
    }),
  ),
  ...(['istio-source', 'linkerd', 'otel-client', 'span-metrics', 'service-graph'] as const).map(failUnseen),
  {
    name: 'consumer-behind-links',
    about: 'a consumer falls behind its queue, tied to the producer by span links',
    strength: [2, 'times the messages that it can handle'],
    arrange: (world, overload) => fallBehind(world, overload, ['spans', 'links', 'logs']),
  },
  {
    name: 'consumer-behind-depth',
    about: 'a consumer falls behind its queue, seen in a depth metric',
    strength: [2, 'times the messages that it can handle'],
    arrange: (world, overload) => fallBehind(world, overload, ['otel-server', 'resources', 'queue-depth']),
  },
  {
    name: 'one-of-two-databases',
    about: 'one of two PostgreSQL servers is slow',
    separateDatabases: true,
    strength: [20, TIMES_SLOWER],
    arrange: (world, factor) => slowDown(world, factor, world.seed % 2 ? world.shop.ordersDb : world.shop.catalogDb),
  },
  {
    name: 'outside-host-namesake',
    about: 'api.stripe.com fails, and a healthy service is called api',
    strength: [0.8, SHARE_FAILING],
    arrange(world, share) {
      const { catalog, stripe } = world.shop;
      for (const instance of world.instancesOf(catalog)) instance.id = instance.id.replace(catalog.name, 'api');
      Object.assign(catalog, { name: 'api', address: 'api.shop.svc.cluster.local' });
      breakDown(world, share, stripe, 503);
      return blame(stripe, [stripe.name]);
    },
  },
  {
    name: 'slow-host',
    about: 'everything on one host is slow',
    size: 450,
    strength: [4, TIMES_SLOWER],
    arrange(world, slowdown) {
      const tenants = (host: string): number =>
        new Set(world.instances.filter((each) => each.host === host).map((each) => each.service)).size;
      const [host] = world.hosts.toSorted((a, b) => tenants(b) - tenants(a));
      world.effects.push(({ instance, time }) => instance?.host === host && world.troubled(time) && { slowdown });
      return { culprits: [host], mentions: [[host], SLOW] };
    },
  },
  {
    name: 'pool-leak',
    about: 'a service leaks its own connection pool',
    strength: [1, 'share of its queries that get no connection'],
    arrange(world, share) {
      const { orders, ordersDb } = world.shop;
      const timeout = exception(
        'Error',
        'timeout exceeded when trying to connect',
        '/app/node_modules/pg-pool/index.js:45:11',
      );
      world.leakedPool = ({ service }, time) =>
        service === orders ? Math.max(0, Math.min(1, 1 + (time - world.onset) / (90 * SECOND))) : 0;
      world.afflict(
        ordersDb,
        ({ caller }) =>
          caller?.service === orders && world.random.chance(share) && { poolWaitMs: 2 * SECOND, exception: timeout },
      );
      return blame(orders, ['pool']);
    },
  },
  {
    name: 'culprit-clock-fast',
    about: 'a slow service whose clock is fast',
    strength: [10, 'seconds that its clock is fast'],
    arrange(world, seconds) {
      world.clockErrorsMs.set(busyService(world), seconds * SECOND);
      return slowDown(world, 6);
    },
  },
  {
    name: 'two-faults',
    about: 'two unrelated faults at once',
    size: 450,
    strength: [0.4, 'share of requests that fail at the one, while the other is slow'],
    arrange(world, share) {
      const { payments, reviews } = world.shop;
      breakDown(world, share, payments, 500, MISSING_FIELD);
      slowDown(world, 15, reviews);
      return { culprits: [payments.name, reviews.name], mentions: [['TypeError'], SLOW] };
    },
  },
  {
    name: 'new-error-logged',
    about: 'a service logs an error that it never did before, and there are only logs',
    strength: [4, 'lines'],
    arrange: logNewError,
  },
  {
    name: 'new-error-against-baseline',
    about: 'a service logs an error that its baseline never had, and there are only logs',
    minutes: [0, 5, 0],
    strength: [2, 'lines'],
    arrange(world, count) {
      world.signals = ['logs'];
      world.baseline = world.twin('baseline');
      return logNewError(world, count);
    },
  },
  {
    name: 'rollout-never-appears',
    about: 'a rollout stops the old instances, and the new ones never appear',
    strength: [10, 'seconds from the deploy until the old instances stop'],
    arrange(world, seconds) {
      const culprit = busyService(world);
      const { version } = world.announce(culprit, world.onset - seconds * SECOND);
      for (const instance of world.instancesOf(culprit)) instance.until = world.onset;
      return blame(culprit, [version]);
    },
  },
  {
    name: 'rollout-seen-by-callers',
    about: "a bad rollout that only its callers' failed calls show",
    strength: [0.5, 'share of calls to it that are refused'],
    arrange(world, share) {
      const culprit = busyService(world);
      const { version } = world.announce(culprit, world.onset - 8 * SECOND);
      world.afflict(culprit, () => world.random.chance(share) && { refused: true });
      return blame(culprit, [version]);
    },
  },
];
