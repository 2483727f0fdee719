/** The ways to break the shop, each with its answer. They are in the order in which a recording plays them. */
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Replica } from './cluster.js';
import { type Installed, PROGRAMS, type ProgramName } from './installed.js';
import {
  CARD_PROCESSOR,
  type Defect,
  type Hostname,
  PRODUCTS_DB,
  type ProcessorMood,
  SALES_DB,
  type ServiceName,
} from './protocol.js';
import { connectTo } from './servers.js';
import { type Shop, USUAL_MAIL_SECONDS } from './shop.js';

const SLOW = ['slow', 'latency', 'took', 'takes', 'longer'];
const FAILING = ['fail', 'error', '500', '503'];
const SLOW_HOST = 'node-b';

export interface Injected {
  /** If it is not the moment at which `inject` returns. */
  onset?: number;
  /** Words that are known only now, such as a version. */
  mentions?: string[][];
  /** Returns once the cause is gone. */
  mend(): unknown;
}

export interface Fault {
  help: string;
  culprit: string;
  /** A good diagnosis has a word from each list. */
  mentions: string[][];
  needs?: ProgramName[];
  inject(shop: Shop): Promise<Injected>;
}

type Cause = Pick<Fault, 'culprit' | 'inject'>;

async function mendReplicas({ cluster }: Shop, replicas: Replica[]): Promise<void> {
  cluster.set(replicas, { defect: null });
  while (replicas.some((each) => cluster.replicas.has(each) && !each.running))
    await sleep(100, undefined, { ref: false });
}

function inProcess(culprit: ServiceName, defect: Defect, { fatal = false } = {}): Cause {
  return {
    culprit,
    async inject(shop) {
      const replicas = shop.cluster.of(culprit);
      shop.cluster.set(replicas, { defect });
      // Nobody is hurt until it first dies.
      if (fatal && replicas[0].running) await once(replicas[0].running.child, 'close');
      return { mend: () => mendReplicas(shop, replicas) };
    },
  };
}

function deployed(culprit: ServiceName, defect: Defect): Cause {
  return {
    culprit,
    async inject({ cluster }) {
      const previous = cluster.versionOf(culprit);
      const version = await cluster.announce(culprit);
      const mend = (): Promise<number> => cluster.announce(culprit, previous).then(() => cluster.rollOut(culprit));
      return { onset: await cluster.rollOut(culprit, defect), mentions: [[version], [previous]], mend };
    },
  };
}

/** A fault that is one setting of something, and is mended by another. */
function toggled<Value>(culprit: string, bad: Value, good: Value, set: (shop: Shop, value: Value) => unknown): Cause {
  return {
    culprit,
    async inject(shop) {
      await set(shop, bad);
      return { mend: () => set(shop, good) };
    },
  };
}

function delayed(culprit: Hostname, ms: number): Cause {
  return toggled(culprit, ms, 0, ({ cluster }, delayMs) => cluster.route(culprit, { delayMs }));
}

function outside(mood: ProcessorMood): Cause {
  return toggled<ProcessorMood>(CARD_PROCESSOR, mood, 'well', (shop, value) => shop.setCardProcessor(value));
}

/** Stops the host's processes for most of the time, as a hypervisor does when a neighbour takes the CPU. */
async function starveHost({ cluster }: Shop): Promise<Injected> {
  const tenants = [...cluster.replicas].filter(({ host }) => host === SLOW_HOST);
  let mended = false;
  const signalFor = (signal: NodeJS.Signals, ms: number): Promise<void> => {
    for (const { running } of tenants) running?.child.kill(signal);
    return sleep(ms, undefined, { ref: false });
  };
  const starving = (async () => {
    while (!mended) await signalFor('SIGSTOP', 200).then(() => signalFor('SIGCONT', 40));
  })();
  return {
    mend() {
      mended = true;
      return starving;
    },
  };
}

export const FAULTS: Record<string, Fault> = {
  'bad-deploy': {
    help: 'a new version of catalog throws for two products in five',
    mentions: [['TypeError'], ['applyDiscount'], ['/products/:id', '/product/:id']],
    ...deployed('catalog', 'missing-discount'),
  },
  'table-lock': {
    help: 'a transaction locks the table of orders',
    culprit: SALES_DB,
    mentions: [['INSERT']],
    needs: ['postgres'],
    async inject({ ports }) {
      const client = await connectTo(Number(ports[SALES_DB]));
      await client.query('BEGIN; LOCK TABLE orders IN EXCLUSIVE MODE');
      return { mend: () => client.end() };
    },
  },
  flag: {
    help: 'a feature flag makes pricing slow',
    mentions: [['live-rates']],
    ...toggled('pricing', true, false, (shop, on) => shop.configure('pricing', 'live-rates', on)),
  },
  'crash-loop': {
    help: 'payments dies 3 s after each start',
    mentions: [['restart', 'crash'], ['SyntaxError']],
    ...inProcess('payments', 'torn-journal', { fatal: true }),
  },
  'cache-down': {
    help: 'Redis is killed',
    mentions: [['ECONNREFUSED', 'refuse', 'down']],
    needs: ['redis'],
    ...toggled('redis', false, true, (shop, up) => (up ? shop.startRedis() : shop.killRedis())),
  },
  'pool-leak': {
    help: 'orders never gives its database connections back',
    mentions: [['pool']],
    needs: ['postgres'],
    ...inProcess('orders', 'kept-connections'),
  },
  'slow-host': {
    help: `every process on ${SLOW_HOST} runs for a sixth of the time`,
    culprit: SLOW_HOST,
    mentions: [[SLOW_HOST]],
    inject: starveHost,
  },
  backlog: {
    help: 'the mailer takes 4 s over each message, and falls behind',
    mentions: [['queue', 'backlog', 'behind']],
    needs: ['redis', 'python'],
    ...toggled('mailer', 4, USUAL_MAIL_SECONDS, (shop, seconds) => shop.setMailSeconds(seconds)),
  },
  'outside-timeouts': {
    help: 'the card processor stops answering, and payments tries three times',
    mentions: [
      [CARD_PROCESSOR],
      ['timeout', 'time out', 'times out', 'timed out', 'timing out'],
      ['retry', 'retries', 'retried'],
    ],
    ...outside('hanging'),
  },
  'bad-replica': {
    help: 'one replica of pricing has lost a file',
    culprit: 'pricing',
    mentions: [],
    async inject(shop) {
      const [replica] = shop.cluster.of('pricing');
      shop.cluster.set([replica], { defect: 'missing-rates' });
      return { mentions: [[replica.id]], mend: () => mendReplicas(shop, [replica]) };
    },
  },
  'entry-dies': {
    help: 'the storefront is killed, and stays dead',
    mentions: [['silent', 'stopped', 'down', 'refuse', 'no requests']],
    ...toggled('storefront', false, true, ({ cluster }, up) =>
      up ? cluster.restore('storefront') : cluster.remove('storefront'),
    ),
  },
  'n-plus-one': {
    help: 'a new version of catalog makes a query for each result of a search',
    mentions: [['images'], ['N+1', 'per request', 'each request', 'a request']],
    needs: ['postgres'],
    ...deployed('catalog', 'query-per-row'),
  },
  'out-of-memory': {
    help: 'orders keeps 16 MB of each request, until V8 ends it',
    mentions: [['memory', 'heap']],
    ...inProcess('orders', 'kept-invoices', { fatal: true }),
  },
  'slow-database': {
    help: 'one of the two PostgreSQL servers answers 250 ms late',
    mentions: [[PRODUCTS_DB], SLOW],
    needs: ['postgres'],
    ...delayed(PRODUCTS_DB, 250),
  },
  'one-region': {
    help: 'pricing throws for customers in ap-south',
    mentions: [['ap-south']],
    ...inProcess('pricing', 'bad-currency'),
  },
  surge: {
    help: 'more searches come than the storefront can render',
    mentions: [['traffic', 'surge', 'load']],
    ...toggled('storefront', 8, 0, ({ customers }, perSecond) => Object.assign(customers.extra, { search: perSecond })),
  },
  setting: {
    help: 'a setting leaves orders too little time for a payment',
    mentions: [['charge_deadline_ms']],
    ...toggled('orders', 60, 6000, (shop, ms) => shop.configure('orders', 'charge_deadline_ms', ms)),
  },
  'one-tenant': {
    help: 'catalog is slow for the tenant globex',
    mentions: [['globex']],
    ...inProcess('catalog', 'slow-tenant'),
  },
  'outside-errors': {
    help: 'the card processor answers 503',
    mentions: [[CARD_PROCESSOR], FAILING],
    ...outside('failing'),
  },
  'stuck-rollout': {
    help: 'a rollout stops pricing, and the new replicas never come',
    culprit: 'pricing',
    mentions: [],
    async inject({ cluster }) {
      const previous = cluster.versionOf('pricing');
      const version = await cluster.announce('pricing');
      cluster.remove('pricing');
      return {
        mentions: [[version]],
        mend: () => cluster.announce('pricing', previous).then(() => cluster.restore('pricing')),
      };
    },
  },
  slow: {
    help: "catalog's own work takes five times as long",
    mentions: [SLOW],
    ...inProcess('catalog', 'slow'),
  },
  'network-delay': {
    help: "the network holds payments' answers for 400 ms",
    mentions: [['network']],
    ...delayed('payments', 400),
  },
  errors: {
    help: 'pricing answers 500 to three requests in ten, and logs nothing',
    mentions: [FAILING],
    ...inProcess('pricing', 'failing'),
  },
};

export function missingFor(name: string, installed: Installed): string[] {
  return (FAULTS[name].needs ?? []).filter((program) => !installed[program]).map((program) => PROGRAMS[program]);
}

/** A line for each program that is not installed, saying what that costs. */
export function describeMissing(installed: Installed): string[] {
  return (Object.keys(PROGRAMS) as ProgramName[])
    .filter((program) => !installed[program])
    .map((program) => {
      const lost = Object.keys(FAULTS).filter((name) => FAULTS[name].needs?.includes(program));
      const cost = lost.length > 0 ? `these faults are off: ${lost.join(', ')}` : 'there is no access log';
      return `${PROGRAMS[program]} is not installed, so ${cost}. See docs/lab.md.`;
    });
}
