/** What happens to a healthy shop. None of it should hurt a customer, and so none of it should open a thread. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { ServiceName } from './protocol.js';
import type { Shop } from './shop.js';

const CROWD_MS = 40_000;

interface Chore {
  name: string;
  run(shop: Shop): Promise<unknown>;
}

export async function deploy({ cluster }: Shop, service: ServiceName): Promise<void> {
  await cluster.announce(service);
  await cluster.rollOut(service);
}

function deployOf(service: ServiceName): Chore {
  return { name: `deploy ${service}`, run: (shop) => deploy(shop, service) };
}

/** It goes on after the chore has returned. */
function crowd(name: string, page: 'product' | 'missing', perSecond: number): Chore {
  return {
    name,
    async run({ customers }) {
      customers.extra[page] = perSecond;
      void sleep(CROWD_MS, undefined, { ref: false }).then(() => delete customers.extra[page]);
    },
  };
}

const BATCH_JOB: Chore = {
  name: 'batch job',
  run: async ({ cluster }) => cluster.set(cluster.of('orders'), { report: true }),
};

const CHORES: Chore[] = [
  BATCH_JOB,
  deployOf('pricing'),
  crowd('more traffic', 'product', 6),
  { name: 'scale catalog up', run: ({ cluster }) => cluster.add('catalog', 'node-c') },
  deployOf('storefront'),
  BATCH_JOB,
  crowd('crawler', 'missing', 1.5),
  {
    name: 'scale catalog down',
    run: ({ cluster }) =>
      Promise.all(
        cluster
          .of('catalog')
          .slice(2)
          .map((spare) => cluster.retire(spare)),
      ),
  },
  deployOf('orders'),
  {
    name: 'flag',
    run: (shop) =>
      shop.configure('storefront', 'new-banner', !shop.cluster.of('storefront')[0].launch.settings?.['new-banner']),
  },
  BATCH_JOB,
  deployOf('catalog'),
  deployOf('payments'),
];

/** The chores come round in a fixed order. */
export function choreAt(turn: number): Chore {
  return CHORES[turn % CHORES.length];
}
