/**
 * What each service does, with the bugs that a defect switches on. Names and messages here reach the telemetry, so
 * they say what the code is for and never what is wrong with it.
 */
import { pbkdf2 } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { context, propagation, SpanKind, trace } from '@opentelemetry/api';
import type { Express } from 'express';
import type { Redis } from 'ioredis';
import type pg from 'pg';
import { CARD_PROCESSOR, type Condition, PRODUCTS, PRODUCTS_DB, SALES_DB, type ServiceName } from '../protocol.js';
import { call, log, openPool, openRedis, Refusal } from './clients.js';
import { self } from './launch.js';

const MOST_SEARCHES_WAITING = 12;
const CHARGE_ATTEMPTS = 3;
/** 16 MB of doubles. */
const INVOICE_LENGTH = 2 ** 21;

/** A service's own work is a wait, so that a lab needs little CPU. */
function work(usualMs: number): Promise<void> {
  return sleep(usualMs * (0.7 - 0.3 * Math.log(1 - Math.random())));
}

function storefront(app: Express): void {
  // Search pages are rendered one at a time, so this is what gives way in a surge.
  let renderer = Promise.resolve();
  let waiting = 0;
  app.get('/product/:id', async (request, response) => {
    await work(6);
    response.json(await call(request, 'catalog', `GET /products/${request.params.id}`));
  });
  app.get('/search', async (request, response) => {
    if (waiting >= MOST_SEARCHES_WAITING) return void response.status(503).json({});
    const results = await call(request, 'catalog', 'GET /search');
    waiting++;
    renderer = renderer.then(() => work(160));
    await renderer;
    waiting--;
    response.json(results);
  });
  app.post('/checkout/:id', async (request, response) => {
    await call(request, 'catalog', `GET /products/${request.params.id}`);
    response.json(await call(request, 'orders', `POST /orders/${request.params.id}`));
  });
}

function applyDiscount(id: number): number {
  const offers: { percent: number }[] = self.defect === 'missing-discount' && id % 5 < 2 ? [] : [{ percent: id % 20 }];
  return 1 - offers[0].percent / 100;
}

function catalog(app: Express): void {
  const [pool, cache] = [openPool(PRODUCTS_DB), openRedis()];
  async function findProduct(id: number): Promise<object> {
    const cached = await cache?.get(`product:${id}`).catch((err) => log.warn({ err }, 'cache read failed'));
    if (cached) return JSON.parse(cached);
    const product = (await pool?.query('SELECT id, name FROM products WHERE id = $1', [id]))?.rows[0] ?? { id };
    if (cached === null) cache?.set(`product:${id}`, JSON.stringify(product), 'EX', 120).catch(() => {});
    return product;
  }
  app.use(async (request, _response, next) => {
    const heavyTenant = self.defect === 'slow-tenant' && request.get('x-tenant') === 'globex';
    await work(heavyTenant ? 900 : self.defect === 'slow' ? 120 : 25);
    next();
  });
  app.get('/products/:id', async (request, response) => {
    const id = Number(request.params.id);
    if (!(id <= PRODUCTS)) throw new Refusal(404);
    const product = await findProduct(id);
    const price = await call(request, 'pricing', `GET /prices/${id}`);
    response.json({ ...product, ...price, discount: applyDiscount(id) });
  });
  app.get('/search', async (request, response) => {
    const found = await pool?.query("SELECT id, name FROM products WHERE name LIKE 'Product%' ORDER BY id LIMIT 150");
    if (self.defect === 'query-per-row') {
      for (const { id } of found?.rows ?? []) await pool?.query('SELECT url FROM images WHERE product_id = $1', [id]);
    }
    response.json({ found: found?.rowCount, ...(await call(request, 'pricing', 'GET /prices/1')) });
  });
}

function formatPrice(amount: number, region?: string): string {
  const currency = self.defect === 'bad-currency' && region === 'ap-south' ? 'RUPEE' : 'EUR';
  return amount.toLocaleString('en', { style: 'currency', currency });
}

function pricing(app: Express): void {
  app.get('/prices/:id', async (request, response) => {
    if (self.defect === 'missing-rates') await readFile('rates/current.json');
    await work(self.settings?.['live-rates'] ? 300 : 15);
    if (self.defect === 'failing' && Math.random() < 0.3) return void response.status(500).json({});
    response.json({ price: formatPrice(5 + (Number(request.params.id) % 90), request.get('x-region')) });
  });
}

function queueReceipt(queue: Redis, order: number): Promise<void> {
  const attributes = {
    'messaging.system': 'redis',
    'messaging.destination.name': 'receipts',
    'messaging.operation.type': 'send',
  };
  return trace
    .getTracer('orders')
    .startActiveSpan('send receipts', { kind: SpanKind.PRODUCER, attributes }, async (span) => {
      const message = { order };
      propagation.inject(context.active(), message);
      await queue.rpush('receipts', JSON.stringify(message)).catch((err) => log.warn({ err }, 'receipt not queued'));
      span.end();
    });
}

/** The batch job: a long query, and some seconds of CPU off the event loop. No customer waits for it. */
function writeReport(pool?: pg.Pool): Promise<void> {
  return trace.getTracer('orders').startActiveSpan('sales report', async (span) => {
    try {
      await pool?.query('SELECT product, count(*) FROM orders, generate_series(1, 500) GROUP BY product');
      await promisify(pbkdf2)('report', 'signature', 6_000_000, 32, 'sha256');
      log.info('wrote the sales report');
    } catch (err) {
      log.warn({ err }, 'sales report put off');
    }
    span.end();
  });
}

function orders(app: Express): void {
  const [pool, queue] = [openPool(SALES_DB), openRedis()];
  const connections: pg.PoolClient[] = [];
  const invoices: number[][] = [];
  process.on('message', ({ report, defect }: Condition) => {
    if (report) void writeReport(pool);
    if (defect !== null) return;
    for (const client of connections.splice(0)) client.release();
    invoices.length = 0;
  });
  async function saveOrder(product: string): Promise<number> {
    if (!pool) return Number(product);
    const client = await pool.connect();
    try {
      return (await client.query('INSERT INTO orders (product) VALUES ($1) RETURNING id', [product])).rows[0].id;
    } finally {
      if (self.defect === 'kept-connections') connections.push(client);
      else client.release();
    }
  }
  app.post('/orders/:product', async (request, response) => {
    await work(12);
    if (self.defect === 'kept-invoices') invoices.push(Array(INVOICE_LENGTH).fill(0.5));
    const order = await saveOrder(request.params.product);
    await call(request, 'payments', 'POST /charges', Number(self.settings?.charge_deadline_ms ?? 6000));
    if (queue) await queueReceipt(queue, order);
    log.info({ order }, 'order placed');
    response.json({ order });
  });
}

function readJournal(): void {
  const journal = JSON.stringify({ service: self.service, uptime: process.uptime() });
  JSON.parse(self.defect === 'torn-journal' ? journal.slice(0, 20) : journal);
}

function payments(app: Express): void {
  setInterval(readJournal, 3000);
  app.post('/charges', async (request, response) => {
    await work(8);
    for (let attempt = 1; ; attempt++) {
      try {
        return void response.json(await call(request, CARD_PROCESSOR, 'POST /v1/charges', 1500));
      } catch (err) {
        if (err instanceof Refusal) log.warn('card declined');
        if (err instanceof Refusal || attempt === CHARGE_ATTEMPTS) throw err;
        log.warn({ err, attempt }, 'charge failed, retrying');
      }
    }
  });
}

export const ROUTES: Record<ServiceName, (app: Express) => void> = { storefront, catalog, pricing, orders, payments };
