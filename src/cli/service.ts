import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Bot } from '../bot/feature.js';
import type { Store } from '../store/store.js';

export interface ServiceContext {
  /** With the store, the catalogue, the outbox, the settings file and the log. Push to `bot.features` to add verbs. */
  bot: Bot;
  store: Store;
  /** Where `--port` listens. */
  host: string;
  port: number;
}

export interface Service {
  /** Offered each request on `--port`, before the practice channel. Returns true if it will answer it. */
  handle?(request: IncomingMessage, response: ServerResponse): boolean;
  stop(): Promise<void>;
}
