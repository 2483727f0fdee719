import { EventEmitter } from 'node:events';
import { Thread } from '../common/thread.js';
import type { Connection, Driver } from './database.js';

const CLOSED = 'The store is closed';

export interface Rows<Row = unknown> {
  rows: Row[];
  rowCount: number;
}

export interface Notification {
  channel: string;
  payload: string;
}

export interface PgliteApi {
  query(text: string, params: unknown[]): Promise<Rows>;
  close(): Promise<void>;
}

/**
 * PGlite on a thread of its own, so that no query, vacuum or backup holds up an answer to Slack.
 * It has one connection, so statements and whole transactions take turns.
 */
export class Pglite extends EventEmitter<{ notification: [Notification] }> implements Driver {
  private lastTurn: Promise<unknown> = Promise.resolve();
  private readonly thread: Thread<PgliteApi, Notification>;
  isClosed = true;

  private constructor(folder: string) {
    super();
    this.setMaxListeners(0);
    this.thread = new Thread('store/pglite-thread.js', {
      workerData: folder,
      onEvent: (notification) => this.emit('notification', notification),
      // A store that has died takes the process with it.
      onCrash: (error) => {
        if (!this.isClosed) throw error;
      },
    });
  }

  static async open(folder: string): Promise<Pglite> {
    const pglite = new Pglite(folder);
    await pglite.thread.call('query', 'select 1', []);
    pglite.isClosed = false;
    return pglite;
  }

  private async run(text: string, params: unknown[] = []): Promise<Rows> {
    if (this.isClosed) throw new Error(CLOSED);
    return this.thread.call('query', text, params).catch((error) => {
      throw this.isClosed ? new Error(CLOSED) : error;
    });
  }

  private inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const turn = this.lastTurn.then(work);
    this.lastTurn = turn.catch(() => {});
    return turn;
  }

  query<Row>(text: string, params: readonly unknown[] = []): Promise<Rows<Row>> {
    return this.inTurn(() => this.run(text, [...params])) as Promise<Rows<Row>>;
  }

  exec(text: string): Promise<unknown> {
    return this.query(text);
  }

  transaction<Result>(work: (connection: Connection) => Promise<Result>): Promise<Result> {
    const query = this.run.bind(this);
    return this.inTurn(async () => {
      await query('begin');
      try {
        const result = await work({ query, exec: query });
        await query('commit');
        return result;
      } catch (error) {
        await query('rollback');
        throw error;
      }
    });
  }

  close(): Promise<void> {
    return this.inTurn(async () => {
      if (this.isClosed) throw new Error(CLOSED);
      await this.thread.call('close');
      await this.abandon();
    });
  }

  /** Ends the thread where it stands, as a crash would. */
  async abandon(): Promise<void> {
    this.isClosed = true;
    await this.thread.stop();
  }
}
