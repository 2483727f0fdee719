/** Changes that hurt nobody, and so must blame nobody. */
import { MINUTE, SECOND } from '../scenario.js';
import { addStaging, breakDown, busyService, dailyCycle, SHARE_FAILING, surge, warmUp } from './arrangements.js';
import type { Case } from './case.js';
import { MISSING_FIELD } from './exceptions.js';

const COLD = 'times slower that a process is at its start';

export const HARMLESS: Case<undefined>[] = [
  {
    name: 'ordinary-day',
    about: 'nothing happens, and one service always fails a little',
    strength: [0.03, SHARE_FAILING],
    arrange(world, share) {
      world.effects.push(({ part }) => part === busyService(world) && world.random.chance(share) && { status: 500 });
    },
  },
  {
    name: 'first-minutes',
    about: 'every process has just started: heaps grow, and pools fill and then open no more connections',
    minutes: [2, 5, 0],
    strength: [3, COLD],
    arrange(world, slowdown) {
      world.signals.push('runtime');
      for (const instance of world.instances) {
        instance.from = -world.random.between(0, 900);
        world.log(instance, 0, 'info', `listening on port ${instance.service.port}`);
      }
      warmUp(world, slowdown);
    },
  },
  ...[0, 4].map(
    (minutesAfter): Case<undefined> => ({
      name: minutesAfter ? 'cpu-job-past' : 'cpu-job-running',
      about: 'a job burns CPU for a minute in every ten',
      minutes: [32, 1, minutesAfter],
      size: 40,
      strength: [0.8, 'cores that it takes'],
      arrange(world, cores) {
        const busy = busyService(world);
        const running = (time: number): boolean => (time - world.onset + 40 * MINUTE) % (10 * MINUTE) < MINUTE;
        world.sampleMs = 30 * SECOND;
        world.signals = ['spans', 'prometheus', 'resources'];
        world.extraCpu = ({ service }, time) => (service === busy && running(time) ? cores : 0);
        world.effects.push(({ part, time }) => part === busy && running(time) && { slowdown: 1.08 });
      },
    }),
  ),
  {
    name: 'deploy-warm-up',
    about: 'a good deploy, whose instances are slow for their first seconds',
    minutes: [8, 2, 0],
    size: 180,
    strength: [3, COLD],
    arrange(world, slowdown) {
      world.signals.push('runtime');
      world.rollOut(busyService(world), world.onset);
      warmUp(world, slowdown);
    },
  },
  {
    name: 'scale-up',
    about: 'two more instances start, and are slow for their first seconds',
    minutes: [8, 2, 0],
    size: 180,
    strength: [3, COLD],
    arrange(world, slowdown) {
      for (const delayMs of [0, 3 * SECOND]) world.launch(busyService(world), world.onset + delayMs);
      warmUp(world, slowdown);
    },
  },
  ...(['spans', 'nginx', 'otel-client'] as const).map(
    (signal): Case<undefined> => ({
      name: `more-404s-${signal}`,
      about: 'a crawler asks for products that do not exist',
      strength: [0.3, 'share of requests that find nothing'],
      arrange(world, share) {
        if (signal !== 'spans') world.signals = signal === 'nginx' ? [signal] : [signal, 'otel-server'];
        breakDown(world, share, world.shop.catalog, 404);
      },
    }),
  ),
  {
    name: 'traffic-served',
    about: 'traffic rises fivefold and is served',
    minutes: [8, 3, 0],
    size: 180,
    strength: [5, 'times the usual traffic'],
    arrange(world, factor) {
      surge(world, factor);
      world.effects.push(({ time }) => world.troubled(time) && { slowdown: 1.05 });
    },
  },
  ...[1, -1].map(
    (sign): Case<undefined> => ({
      name: sign > 0 ? 'clock-fast' : 'clock-slow',
      about: "one service's clock is off",
      strength: [30, 'seconds'],
      arrange(world, seconds) {
        world.clockErrorsMs.set(busyService(world), sign * seconds * SECOND);
      },
    }),
  ),
  {
    name: 'quiet-log',
    about: "a server's log goes quiet while calls to it succeed",
    strength: [1, 'share of its lines that are not written'],
    arrange(world, share) {
      const { ordersDb, catalog } = world.shop;
      world.writesLogs = (service, time) => service !== catalog || time < world.onset || !world.random.chance(share);
      for (let time = 0; time < world.onset; time += world.random.exponential(4 * SECOND)) {
        const message = `automatic analyze of table "shop.public.orders" took ${world.random.integer(2, 40)} ms`;
        world.remarks.push({ table: 'logs', row: { time, service: ordersDb.name, level: 'info', message } });
      }
    },
  },
  {
    name: 'staging-trouble',
    about: 'a service fails in staging, and production is well',
    strength: [0.8, SHARE_FAILING],
    arrange(world, share) {
      const staging = addStaging(world);
      breakDown(staging, share, busyService(staging), 500, MISSING_FIELD);
    },
  },
  {
    name: 'runtime-swings',
    about: 'hundreds of runtime series swing freely, and there is little else',
    minutes: [15, 5, 0],
    strength: [1, 'times the usual traffic'],
    arrange(world, factor) {
      world.signals = ['runtime', 'resources', 'otel-server'];
      surge(world, factor);
    },
  },
  {
    name: 'good-rollouts',
    about: 'four good rollouts at once',
    strength: [2, COLD],
    arrange(world, slowdown) {
      const { catalog, pricing, orders, payments } = world.shop;
      for (const service of [catalog, pricing, orders, payments])
        world.rollOut(service, world.onset + world.random.integer(0, 60) * SECOND);
      warmUp(world, slowdown);
    },
  },
  {
    name: 'daily-cycle',
    about: 'a day of data with a daily cycle',
    minutes: [24 * 60 - 10, 10, 0],
    strength: [1, 'times the usual traffic'],
    arrange(world, factor) {
      dailyCycle(world);
      world.requestsPerSecond *= factor;
    },
  },
];
