import pg from 'pg';
import { InputError } from '../engine/input-error.js';
import type { Connection, Driver } from './database.js';

const CONNECT_TIMEOUT_MS = 10_000;

function connectionOf(client: pg.Pool | pg.PoolClient): Connection {
  return { query: (text, params) => client.query(text, params), exec: (text) => client.query(text) };
}

export async function openPostgres(url: string, onError: (error: Error) => void): Promise<Driver> {
  const pool = new pg.Pool({ connectionString: url, connectionTimeoutMillis: CONNECT_TIMEOUT_MS });
  // A dropped connection is reported on its client, and again on the pool if it was idle. Unheard, either ends the process.
  pool.on('connect', (client) => client.on('error', onError)).on('error', () => {});
  try {
    await pool.query('select 1');
  } catch (error) {
    await pool.end();
    const { message, code } = error as NodeJS.ErrnoException;
    throw new InputError(`Cannot connect to the PostgreSQL server in DATABASE_URL: ${message || code}.`);
  }
  return {
    ...connectionOf(pool),
    async transaction(work) {
      const client = await pool.connect();
      try {
        await client.query('begin');
        const result = await work(connectionOf(client));
        await client.query('commit');
        client.release();
        return result;
      } catch (error) {
        // Closing the connection rolls back, and works even when the connection is what failed.
        client.release(true);
        throw error;
      }
    },
    close: () => pool.end(),
  };
}
