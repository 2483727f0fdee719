/** The system that every case happens to: who calls whom, and how long each step takes on a good day. */
import { SPELLINGS } from '../names.js';
import type { Random } from '../random.js';

export interface Part {
  name: string;
  /** Only a service sends telemetry. The others are known from their callers. */
  kind: 'service' | 'database' | 'cache' | 'outside' | 'queue';
  address: string;
  port: number;
  runtime?: 'nodejs' | 'jvm' | 'go';
}

export interface Operation {
  part: Part;
  /** An HTTP method, or a statement's first word. */
  verb: string;
  /** A route, a table or a topic. */
  target: string;
  statement?: string;
  ownMs: number;
  steps: Step[];
}

export interface Step {
  operation: Operation;
  chance?: number;
  /** The caller answers without it if it fails. */
  optional?: boolean;
  /** Made only if the cache, asked in the step before, missed or failed. */
  onMiss?: boolean;
  timeoutMs?: number;
  retries?: number;
}

const SERVICES = ['gateway', 'catalog', 'pricing', 'reviews', 'orders', 'payments', 'mailer'] as const;

export type Shop = Record<
  (typeof SERVICES)[number] | 'catalogDb' | 'ordersDb' | 'cache' | 'stripe' | 'emails',
  Part
> & {
  services: Part[];
  /** What users ask for. The shares sum to 1. */
  pages: { operation: Operation; share: number }[];
  consume: Operation;
};

/** Names, runtimes and speeds differ by seed. Every page needs `catalog` and `pricing` once. */
export function drawShop(random: Random, separateDatabases: boolean): Shop {
  const spell = random.pick(SPELLINGS.slice(0, 3));
  const services = SERVICES.map((role): Part => {
    const name = spell(role);
    // The stack traces that the cases write are Node's, so only services that throw none of their own differ.
    const runtime = role === 'reviews' || role === 'mailer' ? random.pick(['jvm', 'go'] as const) : 'nodejs';
    return { name, kind: 'service', address: `${name}.shop.svc.cluster.local`, port: 8080, runtime };
  });
  const [gateway, catalog, pricing, reviews, orders, payments, mailer] = services;
  const database = (name: string, address = name): Part => ({ name, kind: 'database', address, port: 5432 });
  const catalogDb = separateDatabases ? database('pg-products.internal') : database('postgresql', '10.0.8.12');
  const ordersDb = separateDatabases ? database('pg-sales.internal') : catalogDb;
  const cache: Part = { name: 'redis', kind: 'cache', address: '10.0.8.31', port: 6379 };
  const stripe: Part = { name: 'api.stripe.com', kind: 'outside', address: 'api.stripe.com', port: 443 };
  const emails: Part = { name: 'emails', kind: 'queue', address: '10.0.8.40', port: 9092 };

  const operation = (part: Part, name: string, ms: number, steps: Step[] = [], statement?: string): Operation => {
    const [verb, target] = name.split(' ');
    return { part, verb, target, statement, ownMs: ms * random.scale(0.7, 1.4), steps };
  };
  const query = (part: Part, name: string, ms: number, statement: string): Step => ({
    operation: operation(part, name, ms, [], statement),
  });
  const price = { operation: operation(pricing, 'GET /prices/:id', 24) };
  const product = operation(catalog, 'GET /products/:id', 28, [
    { ...query(cache, 'GET product', 0.6, 'GET product:?'), optional: true },
    { ...query(catalogDb, 'SELECT products', 4, 'SELECT id, name FROM products WHERE id = $1'), onMiss: true },
    price,
  ]);
  const search = operation(catalog, 'GET /search', 45, [
    query(catalogDb, 'SELECT products', 14, 'SELECT id, name FROM products WHERE name ILIKE $1 LIMIT 20'),
    price,
  ]);
  const charge = operation(payments, 'POST /charges', 12, [
    { operation: operation(stripe, 'POST /v1/payment_intents', 180), timeoutMs: 2000, retries: 2 },
  ]);
  const order = operation(orders, 'POST /orders', 20, [
    query(ordersDb, 'INSERT orders', 6, "INSERT INTO orders (email, total) VALUES ('buyer:id@example.com', :id)"),
    { operation: charge },
    { operation: operation(emails, 'send emails', 2) },
  ]);
  const opinions = { operation: operation(reviews, 'GET /reviews/:id', 18), chance: 0.6, optional: true };
  const pages = [
    { operation: operation(gateway, 'GET /product/:id', 8, [{ operation: product }, opinions]), share: 0.52 },
    { operation: operation(gateway, 'GET /search', 9, [{ operation: search }]), share: 0.16 },
    {
      operation: operation(gateway, 'POST /checkout', 11, [{ operation: product }, { operation: order }]),
      share: 0.32,
    },
  ];
  const parts = { gateway, catalog, pricing, reviews, orders, payments, mailer, catalogDb, ordersDb, cache };
  return { ...parts, stripe, emails, services, pages, consume: operation(mailer, 'process emails', 60) };
}
