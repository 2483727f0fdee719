/** Errors that point at their place in the query. */
import { distance } from 'fastest-levenshtein';
import { InputError } from '../common/input-error.js';

/** A stretch of a query's text, in UTF-16 units. */
export interface Span {
  from: number;
  to: number;
}

/** A mistake at a known place in a query. `runQuery` adds the place to the message. */
export class QueryError extends InputError {
  constructor(
    message: string,
    readonly span: Span,
  ) {
    super(message);
  }
}

const CONTEXT = 40;
const LONGEST_TYPO = 200;

/** The message, then the line of the query with the place marked under it. */
export function pointAt({ message, span }: QueryError, query: string): string {
  const before = query.slice(0, span.from).split('\n');
  const lead = before[before.length - 1];
  const [rest] = query.slice(span.from).split(/\r?\n/, 1);
  const shownLead = lead.length > CONTEXT ? `…${lead.slice(-CONTEXT)}` : lead;
  const shownRest = rest.length > CONTEXT ? `${rest.slice(0, CONTEXT)}…` : rest;
  const marks = '^'.repeat(Math.max(1, Math.min(span.to - span.from, shownRest.length)));
  return [
    `${message} (line ${before.length}, column ${lead.length + 1})`,
    (shownLead + shownRest).replace(/\p{Cc}/gu, ' '),
    ' '.repeat(shownLead.length) + marks,
  ].join('\n');
}

/** The nearest name as a question with its leading space, or nothing if none is near. */
export function suggest(typed: string, names: Iterable<string>): string {
  const wanted = typed.slice(0, LONGEST_TYPO).toLowerCase();
  const sortedLetters = (word: string): string => [...word].sort().join('');
  let nearest = '';
  let least = Math.max(1, Math.floor(wanted.length / 3)) + 0.5;
  for (const name of names) {
    const lower = name.toLowerCase();
    const isPart = wanted.length > 2 && lower.length > 2 && (lower.startsWith(wanted) || wanted.startsWith(lower));
    const isShuffle = sortedLetters(lower) === sortedLetters(wanted);
    const edits = Math.min(distance(wanted, lower), isShuffle ? 0.8 : isPart ? 0.9 : Number.POSITIVE_INFINITY);
    if (edits < least) [nearest, least] = [name, edits];
  }
  return nearest && ` Did you mean ${nearest}?`;
}

/** A value as it is shown in a message. */
export function quoted(text: string): string {
  return `'${text.length > 60 ? `${text.slice(0, 60)}…` : text}'`;
}
