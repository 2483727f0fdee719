/** A line as words and masked values, and the words that are never masked because they say what happened. */
import { ownCopy } from '../common/own-copy.js';
import { LOCATION, scan, scanned, VALUE } from './scan.js';

export const WILDCARD = '<*>';

/** A line with its values masked. `gaps[i]` is the text before `words[i]`, and the last gap ends the line. */
export interface Pattern {
  words: string[];
  gaps: string[];
  /** The index of the source location among the words, or -1. */
  location: number;
  /** True if anything may follow the last word. */
  open: boolean;
}

const LONGEST_PIECE = 120;

/** Words that say what happened. Lines that differ in one of these never share a template. */
const OUTCOME =
  /^(trace|debug|info|warn|warning|true|false|not?|cannot|on|off|up|down|ok|start|stop|begin|end|open|close|success|successful|(un)?(available|healthy|reachable)|(in)?valid|[a-z]{3,}ed|running|starting|stopping|pending|missing)$/i;
const HTTP = /^(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS|5\d\d)$/;
const TROUBLE =
  /^(fatal|severe|critical|panic|fail|failed|failure|timeout|refused|denied|crashed)$|(error|exception)$/i;

export function isTrouble(word: string): boolean {
  return TROUBLE.test(word);
}

export function saysWhatHappened(word: string): boolean {
  return OUTCOME.test(word) || HTTP.test(word) || TROUBLE.test(word);
}

function copyOf(line: string, start: number, end: number): string {
  return ownCopy(line.slice(start, Math.min(end, start + LONGEST_PIECE)));
}

export function patternOf(line: string): Pattern {
  scan(line);
  const { count, starts, ends, kinds, cut } = scanned;
  const pattern: Pattern = { words: [], gaps: [], location: -1, open: cut };
  let from = 0;
  for (let index = 0; index < count; index++) {
    pattern.gaps.push(copyOf(line, from, starts[index]));
    pattern.words.push(kinds[index] === VALUE ? WILDCARD : copyOf(line, starts[index], ends[index]));
    if (kinds[index] === LOCATION && pattern.location < 0) pattern.location = index;
    from = ends[index];
  }
  pattern.gaps.push(cut ? '' : copyOf(line, from, line.length));
  return pattern;
}

export function patternText({ words, gaps, open }: Pattern): string {
  const text = gaps.map((gap, index) => gap + (words[index] ?? '')).join('');
  return `${text
    .replace(/\p{Cc}\[[\d;]*m/gu, '')
    .replace(/\s+/g, ' ')
    .trim()}${open ? ' …' : ''}`;
}
