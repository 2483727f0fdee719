/** The layout that the JVM and JavaScript share: a heading, its frames, then the same for each cause. */
import type { Frame, Thrown } from '../trace.js';
import { isLogLine, MAX_INTERRUPTIONS, MAX_MESSAGE_LINES, type Passage } from './passage.js';

export interface Dialect {
  frame(line: string): Frame | undefined;
  /** A whole line that is a type and perhaps a message, captured in that order. */
  heading: RegExp;
  /** The same after other text, for types whose names give them away. */
  headingWithin: RegExp;
}

const THROWABLE = /(Exception|Error|Throwable|Failure)(\$\w+)?$/;
/** In a package of exceptions, or obfuscated. A logger's name is neither. */
const LIKELY_THROWABLE = /exception|\.\w{1,2}$/i;
const RELATED =
  /^\s*(?:(Caused by|caused by|\[cause\])|Suppressed|Wrapped by): (?:\[CIRCULAR REFERENCE: ?)?([\w$.]+)(?: \[\w+\])?:? ?(.*)/;
const ELISION = /^\s*(\.\.\. ?\d+ |\[?(\.\.\.|…)|- (locked|waiting|sleeping) )/;

function thrownOf(match: RegExpExecArray): Thrown {
  return { type: match[1], message: match[2] ?? '', frames: [] };
}

/** The heading of the frames that start at `at`. A message of many lines, or other log lines, may lie between. */
export function findHeading(passage: Passage, at: number, dialect: Dialect): Thrown | null {
  let guess: [number, RegExpExecArray] | undefined;
  let adjacent = true;
  let interruptions = 0;
  for (const [index, line] of passage.above(at, MAX_MESSAGE_LINES)) {
    const whole = dialect.heading.exec(line);
    if (whole && (adjacent || THROWABLE.test(whole[1]))) {
      guess = [index, whole];
      if (THROWABLE.test(whole[1]) || whole[1].includes('.')) break;
    }
    const within = dialect.headingWithin.exec(line) ?? (whole && LIKELY_THROWABLE.test(whole[1]) ? whole : null);
    if (within) guess ??= [index, within];
    if (isLogLine(line) ? guess || ++interruptions > MAX_INTERRUPTIONS : dialect.frame(line)) break;
    adjacent &&= isLogLine(line);
  }
  if (!guess) return null;
  const thrown = thrownOf(guess[1]);
  passage.claim(guess[0]);
  for (let index = guess[0] + 1; index < at; index++) {
    const line = passage.read(index);
    if (line === null || isLogLine(line)) continue;
    thrown.message ||= line.trim();
    passage.claim(index);
  }
  return thrown;
}

/** Reads frames and causes from `at` on. Suppressed exceptions are no part of the chain: they are consequences. */
export function readChain(passage: Passage, at: number, first: Thrown, dialect: Dialect): Thrown[] {
  const chain = [first];
  const suppressed: Frame[] = [];
  first.suppressed = suppressed;
  let current: Thrown | null = first;
  /** Where a suppressed exception is indented to. Its own causes are at least as deep. */
  let asideDepth = Number.POSITIVE_INFINITY;
  let [last, strays] = [at, 0];
  for (let index = at; index < passage.length && index - last <= MAX_MESSAGE_LINES; index++) {
    const line = passage.read(index);
    if (line === null) continue;
    const frame = dialect.frame(line);
    const related = frame ? null : RELATED.exec(line);
    if (frame) (current?.frames ?? suppressed).push(frame);
    else if (related) {
      const depth = line.search(/\S/);
      if (related[1] === undefined) asideDepth = Math.min(asideDepth, depth);
      else if (depth < asideDepth || depth === 0) asideDepth = Number.POSITIVE_INFINITY;
      current = depth >= asideDepth ? null : { type: related[2], message: related[3], frames: [] };
      if (current) chain.push(current);
    } else if (!ELISION.test(line)) {
      const inMessage = strays === 0 && !isLogLine(line) && !THROWABLE.test(dialect.heading.exec(line)?.[1] ?? '');
      if (inMessage && current?.frames.length === 0) current.message ||= line.trim();
      else if (++strays > MAX_INTERRUPTIONS || startsAnother(line, dialect)) break;
      continue;
    }
    // A cause's message can run over several lines.
    if (frame && current?.frames.length === 1 && strays === 0) passage.claim(last + 1, index - 1);
    passage.claimed.push(index);
    [last, strays] = [index, 0];
  }
  return chain;
}

function startsAnother(line: string, dialect: Dialect): boolean {
  if (/^"|(Exception|Error|Throwable)( \[\w+\])?(:|$)/.test(line)) return true;
  return !isLogLine(line) && dialect.heading.test(line) && !/^\s+[a-z]\w*: /.test(line);
}
