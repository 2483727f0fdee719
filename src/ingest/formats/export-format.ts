/** The shape of a reader for one vendor's JSON. `documents.ts` lists them. */
import type { Feed } from '../feed.js';
import type { Json } from '../json.js';
import type { LogReader } from '../logs/reader.js';

export interface Output {
  feed: Feed;
  logs: LogReader;
}

export interface ExportFormat {
  recognises(document: Json): boolean;
  decode(document: Json, output: Output): void;
  /** Whether its times with no zone are UTC. */
  isUtc?: boolean;
}
