/** Decides whether two masked lines came from one logging statement, and what their common template is. */
import { type Pattern, WILDCARD } from './pattern.js';

/** Two patterns laid side by side. */
export interface Comparison {
  /** The pattern that covers both. */
  common: Pattern;
  /**
   * Null if the two differ only where values are expected. Otherwise the index of the one plain word in which they
   * differ: that is a value only if many words turn up there.
   */
  doubt: number | null;
}

/** How many words a statement with a source location must share past it before the rest counts as its payload. */
const STATEMENT_WORDS = 3;

function isAssigned(pattern: Pattern, index: number): boolean {
  return pattern.gaps[index].endsWith('=');
}

/** Word by word, where a wildcard on one side may stand for one word and its neighbouring values on the other. */
function align(a: Pattern, b: Pattern): Comparison | null {
  const common: Pattern = { words: [], gaps: [], location: a.location, open: a.open || b.open };
  let doubt: number | null = null;
  let [i, j, shared, guessed] = [0, 0, 0, 0];
  while (i < a.words.length && j < b.words.length) {
    const [left, right] = [a.words[i], b.words[j]];
    if (left === right && left !== WILDCARD) shared++;
    else if (left !== right && !(isAssigned(a, i) && isAssigned(b, j))) {
      guessed++;
      if (left !== WILDCARD && right !== WILDCARD) {
        if (doubt !== null) return null;
        doubt = j;
      }
    }
    const word = left === right ? left : WILDCARD;
    if (word !== WILDCARD || common.words.at(-1) !== WILDCARD) {
      common.words.push(word);
      common.gaps.push(a.gaps[i]);
    }
    i++;
    j++;
    if (word !== WILDCARD || a.words[i] === b.words[j]) continue;
    if (a.words[i] === WILDCARD && a.words[i + 1] === b.words[j]) i++;
    else if (b.words[j] === WILDCARD && b.words[j + 1] === a.words[i]) j++;
    else if (isAssigned(a, i) && a.words[i + 1] === b.words[j]) i++;
  }
  if (i < a.words.length || j < b.words.length || shared < 2 * guessed) return null;
  common.gaps.push(a.gaps[i]);
  return { common, doubt };
}

/** One logging statement prints one kind of line, however its payload varies in length. */
function sameStatement(a: Pattern, b: Pattern): Comparison | null {
  if (a.location < 0) return null;
  let split = 0;
  while (split < a.words.length && a.words[split] === b.words[split]) split++;
  const shared = a.words.slice(a.location + 1, split).filter((word) => word !== WILDCARD).length;
  const inPayload = (a.open && split === a.words.length) || /[=:,]/.test(a.gaps[split] + b.gaps[split]);
  if (shared < STATEMENT_WORDS || !inPayload) return null;
  const gaps = [...a.gaps.slice(0, split), a.gaps[split].trimEnd()];
  return { common: { words: a.words.slice(0, split), gaps, location: a.location, open: true }, doubt: null };
}

/** Null if the two cannot be one template. */
export function compare(a: Pattern, b: Pattern): Comparison | null {
  const aligned = align(a, b);
  return aligned?.doubt === null ? aligned : (sameStatement(a, b) ?? aligned);
}
