/** Faults whose diagnosis must name more than a suspect: the exception, the statement, the flag, the region. */
import { MINUTE, SECOND } from '../scenario.js';
import { blame, busyService, SHARE_FAILING, surge, TIMES_SLOWER } from './arrangements.js';
import type { Answer, Case } from './case.js';
import { exception, MISSING_FIELD, stackOf } from './exceptions.js';
import type { Part } from './shop.js';
import { MEMORY_LIMIT, MIB } from './signals/process-metrics.js';
import { ageOf, type Instance, type World } from './world.js';

const RESTARTS = ['restart', 'crash'];

/** From the onset, each instance dies, is down for `downMs`, and lives for `upMs`. */
function killRepeatedly(
  world: World,
  service: Part,
  upMs: number,
  downMs: number,
  lastWords: (instance: Instance, time: number) => void,
): void {
  for (const instance of world.instancesOf(service)) {
    for (let from = world.onset + world.random.between(0, SECOND); from < world.recovery; from += upMs + downMs) {
      instance.downtimes.push({ from, until: from + downMs });
      lastWords(instance, from);
      world.log(instance, from + downMs, 'info', `listening on port ${service.port}`);
    }
  }
}

function confinedTo(attribute: 'region' | 'customer', value: string): Case<Answer> {
  return {
    name: `one-${attribute}`,
    about: `requests fail for one ${attribute} only`,
    strength: [0.8, `share of that ${attribute}'s requests that fail`],
    arrange(world, share) {
      const culprit = busyService(world);
      world.afflict(culprit, ({ user }) => user[attribute] === value && world.random.chance(share) && { status: 500 });
      return blame(culprit, [value]);
    },
  };
}

export const MECHANISMS: Case<Answer>[] = [
  {
    name: 'bad-deploy',
    about: 'a deploy throws a new exception on one route',
    strength: [0.35, SHARE_FAILING],
    arrange(world, share) {
      const { catalog } = world.shop;
      const { version, previous } = world.rollOut(catalog, world.onset);
      world.afflict(
        catalog,
        ({ instance, operation }) =>
          instance?.version === version &&
          operation.target === '/products/:id' &&
          world.random.chance(share) && { status: 500, exception: MISSING_FIELD },
      );
      return blame(
        catalog,
        [version],
        ['TypeError'],
        ['applyDiscount', 'discounts.js'],
        ['/products/:id', '/product/:id'],
        [previous],
      );
    },
  },
  {
    name: 'crash-loop',
    about: 'a service dies of an exception soon after each start',
    strength: [0.7, 'share of the time that it is down'],
    arrange(world, share) {
      const culprit = world.seed % 2 ? world.shop.payments : world.shop.pricing;
      const error = exception(
        'SyntaxError',
        'Unexpected end of JSON input',
        'JSON.parse (<anonymous>)',
        'loadRates (/app/src/rates.js:14:22)',
      );
      killRepeatedly(world, culprit, (1 - share) * 30 * SECOND, share * 30 * SECOND, (instance, time) =>
        world.log(instance, time, null, `${stackOf(error)}\n\nNode.js v22.11.0`),
      );
      return blame(culprit, RESTARTS, ['SyntaxError']);
    },
  },
  {
    name: 'table-lock',
    about: 'a lock on one table holds up the statement that writes to it',
    strength: [4, 'longest wait in seconds; the statement is cancelled at 3'],
    arrange(world, seconds) {
      const { ordersDb } = world.shop;
      const cancelled = exception(
        'error',
        'canceling statement due to statement timeout',
        '/app/node_modules/pg/lib/client.js:694:17',
      );
      world.afflict(ordersDb, ({ operation, time }) => {
        if (operation.target !== 'orders') return false;
        const waitMs = seconds * SECOND - ((time - world.onset) % (seconds * SECOND));
        return waitMs > 3 * SECOND ? { addedMs: 3 * SECOND, exception: cancelled } : { addedMs: waitMs };
      });
      return blame(ordersDb, ['INSERT']);
    },
  },
  {
    name: 'outside-timeouts',
    about: 'an outside service times out, and retries multiply the calls',
    strength: [0.8, 'share of calls that hang'],
    arrange(world, share) {
      const { stripe } = world.shop;
      world.afflict(stripe, () => world.random.chance(share) && { addedMs: MINUTE });
      return blame(
        stripe,
        [stripe.name],
        ['timeout', 'time out', 'times out', 'timed out', 'timing out'],
        ['retry', 'retries', 'retried'],
      );
    },
  },
  ...(['slow', 'failing'] as const).map(
    (how): Case<Answer> => ({
      name: `one-replica-${how}`,
      about: `one replica of three is ${how}`,
      strength: how === 'slow' ? [6, TIMES_SLOWER] : [0.6, SHARE_FAILING],
      arrange(world, strength) {
        const { catalog } = world.shop;
        const replica = world.random.pick(world.instancesOf(catalog));
        world.afflict(catalog, ({ instance }) => {
          if (instance !== replica) return false;
          return how === 'slow' ? { slowdown: strength } : world.random.chance(strength) && { status: 500 };
        });
        return blame(catalog, [replica.id]);
      },
    }),
  ),
  {
    name: 'flag',
    about: 'a feature flag is switched on for half the requests, which are slow',
    strength: [8, TIMES_SLOWER],
    arrange(world, slowdown) {
      const culprit = busyService(world);
      world.effects.push(({ part, time }) => {
        if (part !== culprit) return false;
        const on = world.troubled(time) && world.random.chance(0.5);
        const attributes = { 'feature_flag.key': 'live-rates', 'feature_flag.result.variant': on ? 'on' : 'off' };
        return { attributes, slowdown: on ? slowdown : 1 };
      });
      return blame(culprit, ['live-rates']);
    },
  },
  {
    name: 'setting',
    about: 'a changed setting, known from a log line, makes a service refuse work',
    strength: [0.3, SHARE_FAILING],
    arrange(world, share) {
      const culprit = busyService(world);
      for (const instance of world.instancesOf(culprit)) {
        world.log(instance, world.onset - 200, 'info', 'configuration reloaded: max_in_flight changed from 200 to 2');
      }
      world.afflict(culprit, () => world.random.chance(share) && { status: 503, slowdown: 0.05 });
      return blame(culprit, ['max_in_flight']);
    },
  },
  {
    name: 'n-plus-one',
    about: 'a deploy makes one query for each row of a result',
    strength: [40, 'queries added to a request'],
    arrange(world, count) {
      const { catalog, catalogDb } = world.shop;
      const { version } = world.rollOut(catalog, world.onset);
      const statement = 'SELECT url FROM images WHERE product_id = $1';
      const query = { part: catalogDb, verb: 'SELECT', target: 'images', statement, ownMs: 3, steps: [] };
      const extraSteps = Array.from({ length: count }, () => query);
      world.afflict(
        catalog,
        ({ instance, operation }) => instance?.version === version && operation.target === '/search' && { extraSteps },
      );
      return blame(catalog, ['images'], ['N+1', 'per request', 'each request', 'a request']);
    },
  },
  {
    name: 'cache-down',
    about: 'the cache refuses connections, and its reads fall to the database',
    strength: [200, 'milliseconds lost on each try'],
    arrange(world, addedMs) {
      const { cache, catalogDb } = world.shop;
      world.afflict(cache, () => ({ refused: true, addedMs }));
      world.afflict(catalogDb, () => ({ slowdown: 1.4 }));
      return blame(cache, ['ECONNREFUSED', 'refuse']);
    },
  },
  {
    name: 'backlog',
    about: 'a consumer stops, and its queue grows',
    strength: [1, 'times the usual traffic'],
    arrange(world, factor) {
      const { mailer } = world.shop;
      surge(world, factor);
      for (const instance of world.instancesOf(mailer)) instance.until = world.onset;
      return blame(mailer, ['queue', 'backlog', 'behind', 'lag'], ['grow', 'rising', 'a minute', 'per minute']);
    },
  },
  {
    name: 'out-of-memory',
    about: 'a service fills its memory and is killed, again and again',
    minutes: [10, 6, 0],
    strength: [25, 'seconds that it is down each time'],
    arrange(world, seconds) {
      const culprit = world.shop.pricing;
      const fillMs = 2 * MINUTE;
      world.sampleMs = 30 * SECOND;
      world.extraMemory = (instance, time) => {
        const leakingMs = Math.min(ageOf(instance, time), time - world.onset + fillMs);
        return instance.service === culprit ? (Math.max(0, leakingMs) / fillMs) * (MEMORY_LIMIT - 110 * MIB) : 0;
      };
      killRepeatedly(world, culprit, fillMs, seconds * SECOND, (instance, time) =>
        world.log(instance, time, 'warn', `Container ${culprit.name} was terminated: OOMKilled, exit code 137`),
      );
      return blame(culprit, ['memory', 'OOM']);
    },
  },
  {
    name: 'surge-hurts',
    about: 'traffic rises beyond what one service can serve',
    size: 180,
    minutes: [8, 3, 0],
    strength: [5, 'times the usual traffic'],
    arrange(world, factor) {
      const culprit = busyService(world);
      surge(world, factor);
      const overload = (time: number): number => Math.max(0, world.traffic(time) - 2);
      world.extraCpu = ({ service }, time) => (service === culprit ? overload(time) : 0);
      world.afflict(culprit, ({ time }) => ({
        addedMs: world.random.exponential(150 * overload(time)),
        ...(world.random.chance(0.04 * overload(time)) && { status: 503 }),
      }));
      return blame(culprit, ['traffic', 'surge', 'load']);
    },
  },
  {
    name: 'one-route',
    about: 'one quiet route is slow',
    strength: [8, TIMES_SLOWER],
    arrange(world, slowdown) {
      const { catalog } = world.shop;
      world.afflict(catalog, ({ operation }) => operation.target === '/search' && { slowdown });
      return blame(catalog, ['/search']);
    },
  },
  {
    name: 'one-version',
    about: 'a canary fails beside the old version, and no deploy was recorded',
    strength: [0.5, "share of the canary's requests that fail"],
    arrange(world, share) {
      const { catalog } = world.shop;
      const version = '5.0.0-rc.1';
      for (const delayMs of [0, 4 * SECOND]) world.launch(catalog, world.onset + delayMs, version);
      world.afflict(
        catalog,
        ({ instance }) => instance?.version === version && world.random.chance(share) && { status: 500 },
      );
      return blame(catalog, [version]);
    },
  },
  confinedTo('region', 'ap-south'),
  confinedTo('customer', 'globex'),
];
