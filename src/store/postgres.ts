/** The store on a PostgreSQL server, which several bots can share. */
import { createHash } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import pg from 'pg';
import { InputError } from '../common/input-error.js';
import type { Connection, Driver } from './database.js';

const CONNECT_TIMEOUT_MS = 10_000;
/** Long enough for a restart or a failover. */
const PATIENCE_MS = 30_000;
const RETRY_MS = 250;

/** Statements are constants, or nearly. The limit is for any that turn out not to be. */
const MAX_PREPARED = 500;
const statementNames = new Map<string, string>();

/** A named statement is parsed and planned once on each connection, which is most of what a short one costs. */
function nameOf(text: string): string | undefined {
  if (!statementNames.has(text) && statementNames.size < MAX_PREPARED) {
    statementNames.set(text, `faultline_${createHash('sha1').update(text).digest('hex')}`);
  }
  return statementNames.get(text);
}

function connectionOf(client: pg.PoolClient): Connection {
  return {
    query: (text, values) => client.query({ name: nameOf(text), text, values }),
    exec: (text) => client.query(text),
  };
}

/** Only connecting is tried again: a statement that was cut off may have taken effect. */
async function connect(pool: pg.Pool): Promise<pg.PoolClient> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await pool.connect();
    } catch (error) {
      if (pool.ending || Date.now() > deadline) throw error;
      await setTimeout(RETRY_MS);
    }
  }
}

async function withConnection<Result>(
  pool: pg.Pool,
  work: (connection: Connection) => Promise<Result>,
): Promise<Result> {
  const client = await connect(pool);
  try {
    const result = await work(connectionOf(client));
    client.release();
    return result;
  } catch (error) {
    // Closing the connection rolls back, and works even when the connection is what failed.
    client.release(true);
    throw error;
  }
}

export async function openPostgres(url: string, onError: (error: Error) => void): Promise<Driver> {
  const pool = new pg.Pool({ connectionString: url, connectionTimeoutMillis: CONNECT_TIMEOUT_MS, keepAlive: true });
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
    query: (text, params) => withConnection(pool, (connection) => connection.query(text, params)),
    exec: (text) => withConnection(pool, (connection) => connection.exec(text)),
    transaction: (work) =>
      withConnection(pool, async (connection) => {
        await connection.exec('begin');
        const result = await work(connection);
        await connection.exec('commit');
        return result;
      }),
    close: () => pool.end(),
  };
}
