/** What each service does, and so who calls whom. */
import type { ServiceName } from '../protocol.js';
import type { Answer } from '../request.js';
import { query } from './internals.js';
import { log } from './telemetry.js';

export interface Visit {
  customer: number;
  currency: string;
  call(service: ServiceName, path: string): Promise<Answer>;
}

const DECLINED_SHARE = 0.04;

export const ROUTES: Record<ServiceName, Record<string, (visit: Visit) => Promise<Answer>>> = {
  gateway: {
    '/products': ({ call }) => call('catalog', '/products'),
    '/cart': ({ call }) => call('cart', '/add'),
    '/checkout': ({ call }) => call('checkout', '/order'),
  },
  catalog: {
    async '/products'({ call, customer }) {
      const [{ stock }] = await Promise.all([call('inventory', '/stock'), query('select products', 12)]);
      const products = 10 + (customer % 15);
      log('INFO', `Listed ${products} products`);
      return { products, stock };
    },
    async '/price'({ customer }) {
      await query('select price', 5);
      return { price: 5 + (customer % 90) };
    },
  },
  cart: {
    async '/add'({ call, customer }) {
      const { price } = await call('catalog', '/price');
      await query('update cart', 8);
      log('INFO', `Added an item to cart ${customer}`);
      return { price };
    },
    async '/total'({ customer }) {
      await query('select cart', 6);
      return { total: 20 + (customer % 200) };
    },
  },
  checkout: {
    async '/order'({ call, customer }) {
      const { total } = await call('cart', '/total');
      const { reserved } = await call('inventory', '/reserve');
      const { receipt, declined } = await call('payments', '/charge');
      if (declined) return { declined };
      const { parcel } = await call('shipping', '/book');
      await query('insert order', 10);
      log('INFO', `Placed an order for customer ${customer}`);
      return { total, reserved, receipt, parcel };
    },
  },
  inventory: {
    async '/stock'({ customer }) {
      await query('select stock', 6);
      return { stock: customer % 40 };
    },
    async '/reserve'({ customer }) {
      await query('update stock', 10);
      const reserved = 1 + (customer % 4);
      log('INFO', `Reserved ${reserved} items`);
      return { reserved };
    },
  },
  payments: {
    async '/charge'({ customer, currency }) {
      await query('authorise card', 25);
      if (Math.random() < DECLINED_SHARE) {
        log('WARN', `The card of customer ${customer} was declined`);
        return { declined: true };
      }
      log('INFO', `Charged customer ${customer} in ${currency}`);
      return { receipt: customer };
    },
  },
  shipping: {
    async '/book'({ customer }) {
      await query('select carrier', 14);
      log('INFO', `Booked parcel ${customer}`);
      return { parcel: customer };
    },
  },
};
