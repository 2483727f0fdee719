/** The ways to break the shop. */
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError } from '../src/common/input-error.js';
import { type Defect, SERVICES, type ServiceName } from './protocol.js';
import type { Shop } from './shop.js';

const DELAY_MS = 250;
const BETWEEN_DEPLOYS_MS = 3000;

interface Fault {
  /** The `fault` of `labels.json`. */
  label: string;
  help: string;
  /** Gives the onset. */
  inject(shop: Shop, service: ServiceName): Promise<number>;
}

function inProcess(defect: Defect): Fault['inject'] {
  return async (shop, service) => {
    shop.set(service, { defect });
    return Date.now();
  };
}

function amongHarmlessDeploys(defect: Defect): Fault['inject'] {
  return async (shop, service) => {
    const others = SERVICES.filter((other) => other !== service);
    const deployAnother = (): Promise<number> =>
      shop.deploy(others.splice(Math.floor(Math.random() * others.length), 1)[0]);
    await deployAnother();
    await sleep(BETWEEN_DEPLOYS_MS);
    const onset = await shop.deploy(service, defect);
    await sleep(BETWEEN_DEPLOYS_MS);
    await deployAnother();
    return onset;
  };
}

export const FAULTS = {
  cpu: { label: 'cpu', help: 'a background job hogs the event loop', inject: inProcess('cpu') },
  leak: { label: 'memory leak', help: 'each request keeps a megabyte for ever', inject: inProcess('leak') },
  delay: {
    label: 'network delay',
    help: `its proxy holds each answer for about ${DELAY_MS} ms`,
    async inject(shop, service) {
      if (service === 'gateway')
        throw new InputError('Only customers would see that, and they send no telemetry. Delay another service.');
      shop.delay(service, DELAY_MS);
      return Date.now();
    },
  },
  exception: { label: 'exception', help: 'two requests in five throw', inject: inProcess('exception') },
  'early-return': {
    label: 'early return',
    help: 'it answers 200 without doing its work',
    inject: inProcess('early-return'),
  },
  'crash-loop': { label: 'crash loop', help: 'it dies soon after each start', inject: inProcess('crash-loop') },
  'bad-deploy': {
    label: 'exception after a deploy',
    help: 'a version that throws, between two harmless deploys',
    inject: amongHarmlessDeploys('exception'),
  },
  'slow-deploy': {
    label: 'slow responses after a deploy',
    help: 'a version that repeats its queries, between two harmless deploys',
    inject: amongHarmlessDeploys('repeated-query'),
  },
} satisfies Record<string, Fault>;

export type FaultName = keyof typeof FAULTS;

export function mend(shop: Shop): void {
  for (const service of SERVICES) {
    shop.set(service, { defect: null, paused: false });
    shop.delay(service, 0);
  }
}
