/** The load. Customers send no telemetry, so what they saw is an independent account of an incident. */
import { randomInt } from 'node:crypto';
import { LOOPBACK, PRODUCTS, REGIONS, TENANTS } from './protocol.js';

const VISITS_PER_SECOND = 3;
/** The rate swings by this share of itself, up and down, like a short day. */
const SWING = 0.3;
const DAY_MS = 17 * 60_000;
const PATIENCE_MS = 10_000;
/** Some hours of them. */
const MAX_KEPT = 50_000;

const PAGES = {
  product: () => `GET /product/${randomInt(PRODUCTS) + 1}`,
  search: () => 'GET /search',
  checkout: () => `POST /checkout/${randomInt(PRODUCTS) + 1}`,
  missing: () => `GET /product/${PRODUCTS + randomInt(1, 9999)}`,
};
type Page = keyof typeof PAGES;

const SHARES: Record<Page, number> = { product: 0.47, search: 0.17, checkout: 0.35, missing: 0.01 };

interface Visit {
  time: number;
  ms: number;
  failed: boolean;
}

export interface Experience {
  visits: number;
  /** A share of the visits, from 0 to 1. */
  failed: number;
  meanMs: number;
}

export class Customers {
  /** Visits a second to a page, on top of the usual. */
  readonly extra: Partial<Record<Page, number>> = {};
  private readonly visits: Visit[] = [];
  private readonly opened = Date.now();
  private timer?: NodeJS.Timeout;

  /** They arrive at random, and do not wait for each other, so a slow shop gets no less traffic. */
  start(port: number): void {
    const usual = VISITS_PER_SECOND * (1 + SWING * Math.sin((2 * Math.PI * (Date.now() - this.opened)) / DAY_MS));
    const [next] = (Object.keys(PAGES) as Page[])
      .map((page) => ({
        page,
        gapMs: (-1000 * Math.log(1 - Math.random())) / (usual * SHARES[page] + (this.extra[page] ?? 0)),
      }))
      .sort((a, b) => a.gapMs - b.gapMs);
    this.timer = setTimeout(() => {
      this.start(port);
      void this.visit(port, next.page);
    }, next.gapMs);
  }

  stop(): void {
    clearTimeout(this.timer);
  }

  experience(from: number, to = Date.now()): Experience {
    const visits = this.visits.filter(({ time }) => time >= from && time < to);
    const mean = (of: (visit: Visit) => number | boolean): number =>
      visits.reduce((sum, visit) => sum + Number(of(visit)), 0) / Math.max(1, visits.length);
    return { visits: visits.length, failed: mean(({ failed }) => failed), meanMs: Math.round(mean(({ ms }) => ms)) };
  }

  private async visit(port: number, page: Page): Promise<void> {
    const [method, path] = PAGES[page]().split(' ');
    const headers = {
      'user-agent': 'Mozilla/5.0',
      'x-region': REGIONS[randomInt(REGIONS.length)],
      'x-tenant': TENANTS[randomInt(TENANTS.length)],
    };
    const time = Date.now();
    const failed = await fetch(`http://${LOOPBACK}:${port}${path}`, {
      method,
      headers,
      signal: AbortSignal.timeout(PATIENCE_MS),
    })
      .then((response) => response.arrayBuffer().then(() => response.status >= 500))
      .catch(() => true);
    if (this.visits.push({ time, ms: Date.now() - time, failed }) > MAX_KEPT) this.visits.shift();
  }
}

export function describeExperience({ visits, failed, meanMs }: Experience): string {
  return `${visits} visits, ${meanMs} ms each, ${Math.round(failed * 100)}% failed`;
}
