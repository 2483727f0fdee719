/** Lets BullMQ keep its queue in the embedded store, so that one machine needs no Redis. */
import { EventEmitter } from 'node:events';
import { type PgPool, type PgPoolClient, type PgQueryResult, runMigrations } from 'bullmq';
import type { Notification, Pglite } from '../store/pglite.js';

/** BullMQ strips the listeners from a client that it closes, so each client is an emitter of its own. */
class Client extends EventEmitter implements PgPoolClient {
  private readonly channels = new Set<string>();

  constructor(private readonly pglite: Pglite) {
    super();
    pglite.on('notification', this.pass);
  }

  private readonly pass = (notification: Notification): void => {
    if (this.channels.has(notification.channel)) this.emit('notification', notification);
  };

  query<Row>(text: string, params?: readonly unknown[]): Promise<PgQueryResult<Row>> {
    const channel = /^LISTEN (\w+)/m.exec(text)?.[1];
    if (channel) this.channels.add(channel);
    return this.pglite.query(text, params);
  }

  release(): void {
    this.pglite.off('notification', this.pass);
  }
}

/** Presents PGlite as the `pg` pool that BullMQ's PostgreSQL backend expects. Call it before anything else queries. */
export async function pglitePool(pglite: Pglite): Promise<PgPool> {
  const pool = Object.assign(new EventEmitter().setMaxListeners(0), {
    query: <Row>(text: string, params?: readonly unknown[]) => pglite.query<Row>(text, params),
    connect: async () => new Client(pglite),
    end: async () => {},
  });
  await runMigrations(pool);
  await pglite.exec('set search_path to public, bullmq');
  return pool;
}
