/** How alike two diagnoses are, by their words. */

const ROUTE = /`(?:GET|POST|PUT|PATCH|DELETE|HEAD) [^`]*`/g;
const WORD = /(?<![\p{L}\d])\p{L}{3,}(?![\p{L}\d])/gu;

/** Sorted, and without the figures, ids and routes, which differ between two spells of one fault. */
export function wordsOf(what = ''): string[] {
  return [...new Set(what.replace(ROUTE, '').toLowerCase().match(WORD))].sort();
}

/** The share of all their words that both have, from 0 to 1. Two that have no words are alike. */
export function shareInCommon(a: readonly string[], b: readonly string[]): number {
  const all = new Set([...a, ...b]).size;
  return all === 0 ? 1 : (a.length + b.length - all) / all;
}
