/**
 * Groups log lines into templates as they stream. A line of a known shape costs one scan and one look-up. A new shape
 * starts a template or widens one, and a widened template may absorb others. Ids are never reused.
 */
import { compare } from './compare.js';
import { isTrouble, type Pattern, patternOf, patternText, saysWhatHappened, WILDCARD } from './pattern.js';
import { scan, scanned } from './scan.js';

/** Plain data, so that it can be checkpointed. */
export interface Miner {
  /** Masked lines seen before, by hash. It only saves work, and is emptied when full. */
  shapes: Map<number, { check: number; id: number }>;
  /** By id. Null once merged into another. */
  patterns: (Pattern | null)[];
  /** By id: the template that it is part of now. */
  groups: number[];
  /** Templates that could merge with each other, oldest first. */
  families: Map<string, number[]>;
  /** The template of every line that found no room, or -1 while there has been none. */
  overflow: number;
}

const MAX_SHAPES = 32_768;
const MAX_TEMPLATES = 4096;
/** Room past that for lines about failures, so that a flood of chatter cannot hide a new error. */
const RESERVED_FOR_TROUBLE = 1024;
const MAX_COMPARISONS = 128;
/** A plain word becomes a value when this many different ones have been seen in its place. */
const DISTINCT_WORDS = 3;

export function createMiner(): Miner {
  return { shapes: new Map(), patterns: [], groups: [], families: new Map(), overflow: -1 };
}

/** The line's template: a small integer, counted from 0. Templates can merge later; see {@link templateGroup}. */
export function mineTemplate(miner: Miner, message: string): number {
  scan(message);
  const { hash, check } = scanned;
  const known = miner.shapes.get(hash);
  if (known !== undefined && known.check === check) return known.id;
  const id = learn(miner, patternOf(message));
  if (miner.shapes.size >= MAX_SHAPES) miner.shapes.clear();
  miner.shapes.set(hash, { check, id });
  return id;
}

/** The template that `id` has since been merged into, which is always an older one, or `id` itself. */
export function templateGroup(miner: Miner, id: number): number {
  let group = id;
  while (miner.groups[group] !== group) group = miner.groups[group];
  return group;
}

/** The template as it stands now, with `<*>` for each value. */
export function templateText(miner: Miner, id: number): string {
  return patternText(patternAt(miner, templateGroup(miner, id)));
}

function patternAt(miner: Miner, group: number): Pattern {
  return miner.patterns[group] as Pattern;
}

/** What templates must have in common to merge: the first word, the source location and the words for what happened. */
function familyOf({ words, location }: Pattern): string {
  const first = words.find((word) => word !== WILDCARD);
  return [first, words[location], ...new Set(words.filter(saysWhatHappened))].join(' ');
}

function add(miner: Miner, pattern: Pattern): number {
  miner.patterns.push(pattern);
  return miner.groups.push(miner.groups.length) - 1;
}

/** The templates among `candidates` that `pattern` shows to be one. */
function relativesOf(miner: Miner, pattern: Pattern, candidates: number[]): number[] {
  const doubts = new Map<number, number[]>();
  for (const id of candidates) {
    const comparison = compare(patternAt(miner, id), pattern);
    if (comparison === null) continue;
    if (comparison.doubt === null) return [id];
    doubts.set(comparison.doubt, [...(doubts.get(comparison.doubt) ?? []), id]);
  }
  return [...doubts.values()].find((ids) => ids.length + 1 >= DISTINCT_WORDS) ?? [];
}

function learn(miner: Miner, line: Pattern): number {
  const key = familyOf(line);
  let others = miner.families.get(key) ?? [];
  let pattern = line;
  const merged: number[] = [];
  // A wider pattern may cover templates that the line alone did not, so look again after each merge.
  for (;;) {
    const relatives = relativesOf(miner, pattern, others.slice(-MAX_COMPARISONS));
    if (relatives.length === 0) break;
    for (const id of relatives) pattern = compare(patternAt(miner, id), pattern)?.common ?? pattern;
    merged.push(...relatives);
    others = others.filter((id) => !relatives.includes(id));
  }
  const room = MAX_TEMPLATES + (line.words.some(isTrouble) ? RESERVED_FOR_TROUBLE : 0);
  if (merged.length === 0 && miner.groups.length >= room) {
    if (miner.overflow < 0)
      miner.overflow = add(miner, { words: [WILDCARD], gaps: ['', ''], location: -1, open: true });
    return miner.overflow;
  }
  const group = merged.length === 0 ? add(miner, pattern) : Math.min(...merged);
  for (const id of merged) {
    miner.groups[id] = group;
    miner.patterns[id] = null;
  }
  miner.patterns[group] = pattern;
  miner.families.set(key, [...others, group]);
  return group;
}
