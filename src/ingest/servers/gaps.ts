/** What a capture lacks. The receipt lists it, and the incident keeps it so that no verdict passes for a whole one. */
import { formatList } from '../../common/format.js';
import { groupBy } from '../../common/group-by.js';
import type { Receipt } from '../receipt.js';

export interface Gap {
  source: string;
  what: string;
  why: string;
  /** The source answered in full, and has nothing. Then the capture did not fail. */
  isEmpty?: boolean;
}

export function gapsForReceipt(gaps: readonly Gap[]): Required<Pick<Receipt, 'missing' | 'complete'>> {
  return {
    missing: [...new Set(gaps.map(({ source, what, why }) => `${source}: ${what}: ${why}`))],
    complete: gaps.every(({ isEmpty }) => isEmpty),
  };
}

/** A sentence for each source and cause, since one cause can fail hundreds of queries. Undefined if there are none. */
export function gapSentences(gaps: readonly Gap[]): string[] | undefined {
  if (gaps.length === 0) return undefined;
  return [...groupBy(gaps, ({ source, why }) => `${source}\0${why}`).values()].map((alike) => {
    const [{ source, why }] = alike;
    const what = formatList([...new Set(alike.map((gap) => gap.what))], 3);
    return what === 'everything'
      ? `Nothing came from ${source}: ${why}.`
      : `Missing from ${source}: ${what}, because ${why}.`;
  });
}
