import { AsyncLocalStorage } from 'node:async_hooks';

/** The least that PGlite and a PostgreSQL client have in common. */
export interface Connection {
  query(text: string, params: unknown[]): Promise<{ rows: unknown[] }>;
  /** Runs several statements that take no parameters. */
  exec(text: string): Promise<unknown>;
}

export interface Driver extends Connection {
  transaction<Result>(work: (connection: Connection) => Promise<Result>): Promise<Result>;
  close(): Promise<void>;
}

interface OpenTransaction {
  connection: Connection;
  afterCommit: (() => void)[];
  ended: boolean;
}

/**
 * The store: one SQL dialect on PGlite or PostgreSQL.
 *
 * A query made anywhere inside `transaction(...)` joins that transaction. PGlite has one connection, so a query that
 * did not join would wait for the transaction, which would be waiting for it.
 *
 * The drivers disagree on `bigint` and `numeric`, so cast counts to `int` and keep times as `double precision`
 * milliseconds. Pass JSON as `JSON.stringify(value)` to a `json` column: `jsonb` refuses some text that logs contain.
 */
export class Database {
  private readonly scope = new AsyncLocalStorage<OpenTransaction>();

  constructor(private readonly driver: Driver) {}

  private get open(): OpenTransaction | undefined {
    const transaction = this.scope.getStore();
    return transaction?.ended ? undefined : transaction;
  }

  async query<Row>(text: string, params: unknown[] = []): Promise<Row[]> {
    return (await (this.open?.connection ?? this.driver).query(text, params)).rows as Row[];
  }

  async first<Row>(text: string, params: unknown[] = []): Promise<Row | undefined> {
    return (await this.query<Row>(text, params))[0];
  }

  async exec(text: string): Promise<void> {
    await (this.open?.connection ?? this.driver).exec(text);
  }

  /** Keep `work` short and off the network: on PGlite everything else waits for it. */
  async transaction<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.open) return work();
    const afterCommit: (() => void)[] = [];
    const result = await this.driver.transaction(async (connection) => {
      const transaction = { connection, afterCommit, ended: false };
      try {
        return await this.scope.run(transaction, work);
      } finally {
        transaction.ended = true;
      }
    });
    for (const callback of afterCommit) callback();
    return result;
  }

  /** Calls back once the current transaction has committed, or at once outside one. */
  afterCommit(callback: () => void): void {
    if (this.open) this.open.afterCommit.push(callback);
    else callback();
  }

  close(): Promise<void> {
    return this.driver.close();
  }
}
