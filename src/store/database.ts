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

/** Work whose writes commit together. It has a connection once its transaction has begun. */
interface Unit {
  connection?: Promise<Connection>;
  begin(): Promise<Connection>;
  afterCommit: (() => void)[];
  ended: boolean;
}

const WRITES = /\b(?:insert|update|delete)\b/i;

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
  private readonly scope = new AsyncLocalStorage<Unit | undefined>();

  constructor(private readonly driver: Driver) {}

  private get unit(): Unit | undefined {
    const unit = this.scope.getStore();
    return unit?.ended ? undefined : unit;
  }

  get inTransaction(): boolean {
    return this.unit?.connection !== undefined;
  }

  private connectionFor(text: string): Connection | Promise<Connection> {
    const { unit } = this;
    return unit?.connection ?? (unit && WRITES.test(text) ? unit.begin() : this.driver);
  }

  async query<Row>(text: string, params: unknown[] = []): Promise<Row[]> {
    return (await (await this.connectionFor(text)).query(text, params)).rows as Row[];
  }

  async first<Row>(text: string, params: unknown[] = []): Promise<Row | undefined> {
    return (await this.query<Row>(text, params))[0];
  }

  async exec(text: string): Promise<void> {
    await (await this.connectionFor(text)).exec(text);
  }

  /** Keep `work` short and off the network: on PGlite everything else waits for it. */
  transaction<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.fromFirstWrite(async () => {
      await this.unit?.begin();
      return work();
    });
  }

  /** A transaction that begins only when `work` first writes or asks for one. Until then it may wait for anything. */
  async fromFirstWrite<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.unit) return work();
    let finished: Promise<unknown> | undefined;
    const unit: Unit = {
      afterCommit: [],
      ended: false,
      begin: () =>
        (unit.connection ??= new Promise((resolve, reject) => {
          finished = this.driver.transaction((connection) => {
            resolve(connection);
            return outcome;
          });
          finished.catch(reject);
        })),
    };
    const outcome = this.scope
      .run(unit, () => Promise.resolve().then(work))
      .finally(() => {
        unit.ended = true;
      });
    const result = await outcome.finally(() => finished);
    for (const callback of unit.afterCommit) callback();
    return result;
  }

  /** Writes that stand by themselves while `fromFirstWrite` has yet to begin its transaction, and join it after. */
  withoutBeginning<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.inTransaction ? work() : this.scope.run(undefined, work);
  }

  /** Waits until no other transaction has the lock of this name, and has it until the current one ends. */
  async lock(name: string): Promise<void> {
    await this.query('select pg_advisory_xact_lock(hashtextextended($1, 0))', [`faultline ${name}`]);
  }

  /** Calls back once the current transaction has committed, or at once outside one. */
  afterCommit(callback: () => void): void {
    if (this.unit) this.unit.afterCommit.push(callback);
    else callback();
  }

  close(): Promise<void> {
    return this.driver.close();
  }
}
