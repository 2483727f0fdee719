import { EventEmitter } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import type { PGlite } from '@electric-sql/pglite';
import { type PgPool, type PgPoolClient, type PgQueryResult, runMigrations } from 'bullmq';

async function query<Row>(pglite: PGlite, text: string, params?: readonly unknown[]): Promise<PgQueryResult<Row>> {
  // PGlite computes on this thread, so a burst of jobs would otherwise freeze every timer and socket.
  await setImmediate();
  // Only `exec` takes the many statements of a migration, and only `query` takes parameters.
  const result = params?.length ? await pglite.query(text, [...params]) : (await pglite.exec(text)).at(-1);
  const rows = (result?.rows ?? []) as Row[];
  return { rows, rowCount: result?.affectedRows || rows.length };
}

/** BullMQ strips the listeners from a client that it closes, so each client is an emitter of its own. */
class Client extends EventEmitter implements PgPoolClient {
  private readonly channels = new Set<string>();
  private readonly unsubscribe: () => void;

  constructor(private readonly pglite: PGlite) {
    super();
    this.unsubscribe = pglite.onNotification((channel, payload) => {
      if (this.channels.has(channel)) this.emit('notification', { channel, payload });
    });
  }

  query<Row>(text: string, params?: readonly unknown[]): Promise<PgQueryResult<Row>> {
    const channel = /^LISTEN (\w+)/m.exec(text)?.[1];
    if (channel) this.channels.add(channel);
    return query(this.pglite, text, params);
  }

  release(): void {
    this.unsubscribe();
  }
}

/** Presents PGlite as the `pg` pool that BullMQ's PostgreSQL backend expects. Call it before anything else queries. */
export async function pglitePool(pglite: PGlite): Promise<PgPool> {
  const pool = Object.assign(new EventEmitter().setMaxListeners(0), {
    query: <Row>(text: string, params?: readonly unknown[]) => query<Row>(pglite, text, params),
    connect: async () => new Client(pglite),
    end: async () => {},
  });
  await runMigrations(pool);
  await pglite.exec('set search_path to public, bullmq');
  return pool;
}
