import { EventEmitter, once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Connection, Driver } from './database.js';

/** A thread runs built JavaScript, even when a test has loaded this file from source. */
const THREAD = new URL('../../dist/store/pglite-thread.js', import.meta.url);

const CLOSED = 'The store is closed';

export interface Rows<Row = unknown> {
  rows: Row[];
  rowCount: number;
}

export interface Notification {
  channel: string;
  payload: string;
}

export type Call = { text: string; params: unknown[] } | 'close';
export type FromThread =
  { result: Rows } | { error: { message: string; code?: string; detail?: string } } | { notification: Notification };

/**
 * PGlite on a thread of its own, so that no query, vacuum or backup holds up an answer to Slack.
 * It has one connection, so statements and whole transactions take turns.
 */
export class Pglite extends EventEmitter<{ notification: [Notification] }> implements Driver {
  private lastTurn: Promise<unknown> = Promise.resolve();
  /** The calls that the thread has yet to answer, which it does in order. */
  private readonly waiting: { resolve(rows: Rows): void; reject(error: Error): void }[] = [];
  isClosed = false;

  private constructor(private readonly thread: Worker) {
    super();
    this.setMaxListeners(0);
    // The thread's `error` is left unheard, so that a store which has died takes the process with it.
    thread.on('message', (message: FromThread) => {
      if ('notification' in message) this.emit('notification', message.notification);
      else if ('result' in message) this.waiting.shift()?.resolve(message.result);
      else this.waiting.shift()?.reject(Object.assign(new Error(message.error.message), message.error));
    });
  }

  static async open(folder: string): Promise<Pglite> {
    const thread = new Worker(THREAD, { workerData: folder, execArgv: [] });
    await once(thread, 'message');
    return new Pglite(thread);
  }

  private call(call: Call): Promise<Rows> {
    return new Promise((resolve, reject) => {
      if (this.isClosed) throw new Error(CLOSED);
      this.thread.postMessage(call);
      this.waiting.push({ resolve, reject });
    });
  }

  private inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const turn = this.lastTurn.then(work);
    this.lastTurn = turn.catch(() => {});
    return turn;
  }

  query<Row>(text: string, params: readonly unknown[] = []): Promise<Rows<Row>> {
    return this.inTurn(() => this.call({ text, params: [...params] })) as Promise<Rows<Row>>;
  }

  exec(text: string): Promise<unknown> {
    return this.query(text);
  }

  transaction<Result>(work: (connection: Connection) => Promise<Result>): Promise<Result> {
    const query = (text: string, params: unknown[] = []): Promise<Rows> => this.call({ text, params });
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
      await this.call('close');
      await this.abandon();
    });
  }

  /** Ends the thread where it stands, as a crash would. */
  async abandon(): Promise<void> {
    this.isClosed = true;
    for (const { reject } of this.waiting.splice(0)) reject(new Error(CLOSED));
    await this.thread.terminate();
  }
}
