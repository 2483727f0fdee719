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

interface Transaction {
  connection: Connection;
  afterCommit: (() => void)[];
  /** Work that was started inside a transaction, and not awaited, can outlive it. */
  ended: boolean;
}

/** It is no fault of the statement's, which may well work later. */
export function isDiskFull(error: unknown): boolean {
  return (error as { code?: string }).code === '53100';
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
  private readonly scope = new AsyncLocalStorage<Transaction>();

  constructor(private readonly driver: Driver) {}

  private get current(): Transaction | undefined {
    const transaction = this.scope.getStore();
    return transaction?.ended ? undefined : transaction;
  }

  get inTransaction(): boolean {
    return this.current !== undefined;
  }

  async query<Row>(text: string, params: unknown[] = []): Promise<Row[]> {
    return (await (this.current?.connection ?? this.driver).query(text, params)).rows as Row[];
  }

  async first<Row>(text: string, params: unknown[] = []): Promise<Row | undefined> {
    return (await this.query<Row>(text, params))[0];
  }

  async exec(text: string): Promise<void> {
    await (this.current?.connection ?? this.driver).exec(text);
  }

  /** Inside another transaction, it is part of that one. Keep `work` short: on PGlite everything else waits for it. */
  async transaction<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.current) return work();
    const afterCommit: Transaction['afterCommit'] = [];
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

  /** Clients of other servers call this first, so that no transaction ever waits for the network. */
  refuseInTransaction(call: string): void {
    if (this.current)
      throw new Error(`${call} was called inside a transaction. Call it before the transaction begins.`);
  }

  /** Waits until no other transaction has the lock of this name, and has it until the current one ends. */
  async lock(name: string): Promise<void> {
    await this.query('select pg_advisory_xact_lock(hashtextextended($1, 0))', [`faultline ${name}`]);
  }

  /** Calls back once the current transaction has committed, or at once outside one. */
  afterCommit(callback: () => void): void {
    if (this.current) this.current.afterCommit.push(callback);
    else callback();
  }

  close(): Promise<void> {
    return this.driver.close();
  }
}
