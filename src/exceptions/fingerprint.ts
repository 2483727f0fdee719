/**
 * Gives every occurrence of one bug the same id. Stores and tickets hold these ids, so a released one never changes.
 */
import { patternOf, patternText, saysWhatHappened, WILDCARD } from '../templates/pattern.js';
import { baseName } from './frames.js';
import { FAMILIES, type Frame, type Owner, type Thrown, type Trace } from './trace.js';

/** Stored with each group. A change that gives an existing trace another fingerprint raises it, and needs a migration or an alias. */
export const FINGERPRINT_VERSION = 2;

/** Enough to get past a project's own assertion helpers, and few enough that a trace cut short keeps its group. */
const FRAMES_THAT_COUNT = 5;
const WORDS_THAT_COUNT = 24;
const OWNERS: Owner[] = ['application', 'library', 'plumbing'];

const OVERFLOW = /StackOverflow|RecursionError|stack.overflow|Maximum call stack|too much recursion|^SystemStackError$/;
/** The runtime writes these messages, and what it quotes is a name in the code, not data. */
const QUOTES_CODE = /^(Type|Attribute|Name|UnboundLocal|Reference|Import|ModuleNotFound)Error$|NullPointerException$/;
const COMPARED_VALUES = /(expected|was|actual|got):? ?[<[].*?([>\]](?= but|$)|$)|\[[^\]]*\]|\{.*\}/gi;
/** The word after one of these is usually somebody's name. */
const NAMES_SOMEBODY = /^(user|username|customer|account|tenant|member|owner|name|named|host)$/i;
const GRAMMAR = /^(is|was|has|does|must|with|for|in|already)$/;

/** 64 bits, as hex. */
export function digest(text: string): string {
  let [a, b] = [0x811c9dc5, 0x2545f491];
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    a = Math.imul(a ^ code, 0x01000193);
    b = Math.imul(b + code, 0x9e3779b1);
    b ^= b >>> 15;
  }
  const hex = (lane: number): string => (lane >>> 0).toString(16).padStart(8, '0');
  return hex(b ^ Math.imul(a ^ (a >>> 16), 0x85ebca6b)) + hex(a);
}

/** A message as it is shown, with `<*>` for its values. */
export function maskedMessage({ type, message }: Thrown): string {
  return patternText(patternOf(QUOTES_CODE.test(type) ? message.replace(/['"]/g, '`') : message));
}

/** The words of a message that are not values. */
function constantWords({ type, message }: Thrown): string {
  const text = QUOTES_CODE.test(type) ? message.replace(/['"]/g, ' ') : message.replace(COMPARED_VALUES, '$1');
  const { words, gaps } = patternOf(text);
  const isValue = (word: string, at: number): boolean =>
    word === WILDCARD ||
    /\d/.test(word) ||
    gaps[at].endsWith('=') ||
    (at > 0 && NAMES_SOMEBODY.test(words[at - 1]) && !saysWhatHappened(word) && !GRAMMAR.test(word));
  return words
    .filter((word, at) => !isValue(word, at))
    .slice(0, WORDS_THAT_COUNT)
    .join(' ');
}

/** The application's frames or, in a trace that has none, the nearest thing to them. */
function ownerThatCounts(all: Thrown[]): Owner {
  return OWNERS.find((owner) => all.some(({ frames }) => frames.some((frame) => frame.owner === owner))) ?? 'plumbing';
}

function identities({ type, message, frames }: Thrown, owner: Owner): string[] {
  // Which of the runtime's own functions appear depends on its version.
  if (owner === 'plumbing' && message !== '') return frames.slice(0, 1).map(({ file }) => baseName(file));
  const distinct = new Set<string>();
  if (OVERFLOW.test(type) || OVERFLOW.test(message)) {
    // The stack runs out at an arbitrary point of the cycle, so the cycle is what identifies it.
    const cycle = new Set<string>();
    for (const frame of frames)
      if (frame.owner === owner) (distinct.has(frame.identity) ? cycle : distinct).add(frame.identity);
    if (cycle.size > 0) return [...cycle].sort();
  }
  for (const frame of frames) {
    if (distinct.size >= FRAMES_THAT_COUNT) break;
    if (frame.owner === owner) distinct.add(frame.identity);
  }
  return [...distinct];
}

/** Where an exception crosses coroutines, Kotlin may throw a copy of it, with the original as the cause. */
function isCoroutineCopy({ type, frames }: Thrown, cause: Thrown | undefined): boolean {
  return type === cause?.type && frames.some(({ name }) => name.startsWith('_COROUTINE.'));
}

/** The same for every occurrence of one bug. docs/exceptions.md says what counts and what does not. */
export function fingerprintOf(trace: Trace): string {
  const { chain } = trace;
  return digestOf({ ...trace, chain: chain.filter((thrown, at) => !isCoroutineCopy(thrown, chain[at + 1])) });
}

/** What version 1 called it, if that differs, so that a stored group keeps its ticket and its standing. */
export function formerFingerprintOf(trace: Trace): string | undefined {
  return trace.chain.some((thrown, at) => isCoroutineCopy(thrown, trace.chain[at + 1])) ? digestOf(trace) : undefined;
}

function digestOf({ language, chain, members = [] }: Trace): string {
  const owner = ownerThatCounts([...chain, ...members]);
  const describe = (thrown: Thrown): string =>
    `${thrown.type.replace(/\$\d+/g, '$')} ${identities(thrown, owner).join(' ')}`;
  const root = chain[chain.length - 1];
  // A wrapper's message tends to repeat its cause's, with more values around it.
  const words = OVERFLOW.test(root.type) ? '' : constantWords(root);
  // Neither the number of retries in a chain nor the number and order of a group's members makes another bug.
  const parts = [...new Set(chain.map(describe)), ...[...new Set(members.map(describe))].sort()];
  return digest(`${FAMILIES[language]}\n${words}\n${parts.join('\n')}`);
}

/** The frame to show for a trace: where the deepest cause left the application's code. */
export function blamedFrame({ chain, members = [] }: Trace): Frame | undefined {
  const all = [...members, ...chain.toReversed()];
  const owner = ownerThatCounts(all);
  return all.flatMap(({ frames }) => frames).find((frame) => frame.owner === owner);
}
