/** What `serve` runs beside the bot: each service starts, may answer requests, and stops. */

import type { IncomingMessage, Server } from 'node:http';
import type { Bot } from '../bot/feature.js';
import type { Router } from '../common/router.js';
import type { Store } from '../store/store.js';

export interface ServiceContext {
  /** With the store, the catalogue, the outbox, the settings file and the log. Push to `bot.features` to add verbs. */
  bot: Bot;
  store: Store;
  /** What listens on `--port`, and where. */
  server: Server;
  host: string;
  grpcPort?: number;
}

export interface Service {
  /** Offered each request on `--port`, before the practice channel. */
  handle?: Router;
  /** Hears of a request that nothing would answer. */
  onUnknownPath?(request: IncomingMessage): void;
  stop(): Promise<void>;
}
