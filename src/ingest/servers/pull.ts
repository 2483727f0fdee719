/** What the code for every kind of server shares. */
import type { Feed } from '../feed.js';
import type { DocumentDecoder } from '../formats/documents.js';
import type { Client } from './client.js';

/** From its first millisecond up to, but without, its last. */
export type Period = [from: number, to: number];

/** What the code for one kind of server is given. */
export interface Pull {
  client: Client;
  feed: Feed;
  documents: DocumentDecoder;
  /** The incident's window and then, if there is one, the baseline: if a limit is reached, the baseline gives way. */
  periods: Period[];
  /** How many rows and samples have come from it so far. */
  taken(): number;
  /** Records something that the capture lacks. `isEmpty` is for a sound answer with nothing in it. */
  missing(what: string, why: string, isEmpty?: boolean): void;
}

export const PAST_MAX_ROWS = 'they are past maxRows';

export function describePeriod([from, to]: Period): string {
  return `${new Date(from).toISOString()} to ${new Date(to).toISOString()}`;
}

export function wholeOf(periods: readonly Period[]): Period {
  return [Math.min(...periods.map(([from]) => from)), Math.max(...periods.map(([, to]) => to))];
}
