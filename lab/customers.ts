/** The load. Customers send no telemetry, so what they saw is an independent account of an incident. */
import type { Ports } from './protocol.js';
import { request } from './request.js';

const VISITS_PER_SECOND = 6;
/** About an hour of them. */
const MAX_KEPT = 20_000;

/** What a whole page holds. */
const PAGES: Record<string, string[]> = {
  '/products': ['products', 'stock'],
  '/cart': ['price'],
  '/checkout': ['total', 'reserved', 'receipt', 'parcel'],
};

interface Visit {
  time: number;
  ms: number;
  outcome: 'whole' | 'incomplete' | 'failed';
}

export interface Experience {
  visits: number;
  /** Shares of the visits, from 0 to 1. */
  failed: number;
  incomplete: number;
  meanMs: number;
}

export class Customers {
  private readonly visits: Visit[] = [];
  private timer?: NodeJS.Timeout;

  /** They arrive at random, and do not wait for each other, so a slow shop gets no less traffic. */
  start(ports: Ports): void {
    const gapMs = (-Math.log(1 - Math.random()) * 1000) / VISITS_PER_SECOND;
    this.timer = setTimeout(() => {
      this.start(ports);
      void this.visit(ports);
    }, gapMs);
  }

  stop(): void {
    clearTimeout(this.timer);
  }

  experience(from: number, to = Date.now()): Experience {
    const visits = this.visits.filter(({ time }) => time >= from && time < to);
    const mean = (of: (visit: Visit) => number | boolean): number =>
      visits.reduce((sum, visit) => sum + Number(of(visit)), 0) / Math.max(1, visits.length);
    return {
      visits: visits.length,
      failed: mean(({ outcome }) => outcome === 'failed'),
      incomplete: mean(({ outcome }) => outcome === 'incomplete'),
      meanMs: mean(({ ms }) => ms),
    };
  }

  private async visit(ports: Ports): Promise<void> {
    const pages = Object.entries(PAGES);
    const [path, fields] = pages[Math.floor(Math.random() * pages.length)];
    const time = Date.now();
    const outcome = await request(ports, 'gateway', path, Math.ceil(Math.random() * 99_999)).then(
      (page) => (page.declined || fields.every((field) => field in page) ? 'whole' : 'incomplete'),
      () => 'failed' as const,
    );
    if (this.visits.push({ time, ms: Date.now() - time, outcome }) > MAX_KEPT) this.visits.shift();
  }
}

export function describeExperience({ visits, failed, incomplete, meanMs }: Experience): string {
  const percent = (share: number): string => `${Math.round(share * 100)}%`;
  return `${visits} visits, ${Math.round(meanMs)} ms each, ${percent(failed)} failed, ${percent(incomplete)} incomplete`;
}
