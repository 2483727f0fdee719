/** How a service reaches the others, its database and Redis. Where a server is not installed, it does without. */
import type { Request } from 'express';
import { Redis } from 'ioredis';
import pg from 'pg';
import { pino } from 'pino';
import { type Hostname, LOOPBACK } from '../protocol.js';
import { self } from './launch.js';

export const log = pino();

/** A 4xx from a callee, which is the customer's mistake and is passed on as it is. */
export class Refusal extends Error {
  constructor(readonly status: number) {
    super(`refused with ${status}`);
  }
}

/** `route` is a method and a path. The customer's region and tenant go along. */
export async function call(from: Request, host: Hostname, route: string, timeoutMs = 8000): Promise<object> {
  const [method, path] = route.split(' ');
  const headers = { 'x-region': from.get('x-region') ?? '', 'x-tenant': from.get('x-tenant') ?? '' };
  const signal = AbortSignal.timeout(timeoutMs);
  const response = await fetch(`http://${host}:${self.ports[host]}${path}`, { method, headers, signal });
  const body = await response.text();
  if (response.status >= 500) throw new Error(`upstream answered ${response.status}`);
  if (!response.ok) throw new Refusal(response.status);
  return JSON.parse(body);
}

export function openPool(host: Hostname): pg.Pool | undefined {
  const port = self.ports[host];
  if (!port) return undefined;
  const limits = { max: 5, connectionTimeoutMillis: 2000, statement_timeout: 2500 };
  const pool = new pg.Pool({ host, port, user: 'shop', database: 'postgres', ...limits });
  return pool.on('error', (err) => log.warn({ err }, 'lost an idle connection'));
}

export function openRedis(): Redis | undefined {
  const port = self.ports.redis;
  if (!port) return undefined;
  return new Redis({ host: LOOPBACK, port, commandTimeout: 400 }).on('error', (err) =>
    log.warn({ err }, 'redis error'),
  );
}
