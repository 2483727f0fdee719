/**
 * PHP, as the engine prints it (root cause first, then each `Next`) and as Monolog does for Laravel and Symfony
 * (outermost first, often on one line). Servers wrap some lines and not others, so text may stand around each.
 */
import { frameAt } from '../frames.js';
import type { Thrown } from '../trace.js';
import { type Format, frameParser, isLogLine, MAX_INTERRUPTIONS, type Passage } from './passage.js';
import { type Dialect, findHeading, readChain } from './top-down.js';

const MONOLOG = /(?<![\w\\])([A-Za-z_][\w\\]*)\(code: [^)]{0,40}\): /g;
const THROWN =
  /(?:Uncaught |(?<!\w)Next |(?<![\w\\])(?=[\w\\]*(?:\\[A-Z]\w*|Exception|Error)(?::| in )))([\w\\]+)(?:: |(?= in ))/;
const FATAL = /(?:PHP |^)((?:Fatal|Parse) error): +(?! |Uncaught [\w\\]+(?::| in ))/;
const PLACE = / (?:in|at) ((?:[A-Z]:\\|\/|phar:)[^:]{0,500}?|[^\s:]{1,500})(?::| on line )(\d+)(?=$|[)"]|, )/g;
const CALL = /(?<![^\s"])#(\d+) (?:\{main\}|(?:\[internal function\]|(\S.*?)\((\d+)\)):(?: |$)([^(]*))/;
const FILLER = /(?:Stack trace:|\[stacktrace\])"?$|^\s*$|: ""$|thrown in \S.* on line \d|^"\}/;
const LONGEST_LINE = 32_000;
const MAX_MESSAGE_LINES = 30;

/** A line of a trace says where a function was called from, so its name goes with the place on the line before. */
interface Stack {
  type: string;
  message: string;
  places: { file: string; line?: number }[];
  calls: string[];
}

/** Takes the place off the end of a message. */
function addPlace(stack: Stack, text: string): string {
  const place = [...text.matchAll(PLACE)].at(-1);
  if (place) stack.places[0] = { file: place[1], line: Number(place[2]) };
  return text.slice(0, place?.index);
}

function stackOf(type: string, text: string): Stack {
  const stack: Stack = { type, message: '', places: [{ file: '' }], calls: [] };
  stack.message = addPlace(stack, text).replace(/, called in .*/, '');
  return stack;
}

function stacksIn(line: string): Stack[] {
  const logged = [...line.matchAll(MONOLOG)].slice(0, 20);
  if (logged.length > 0)
    return logged.map((match, at) =>
      stackOf(match[1], line.slice(match.index + match[0].length, logged[at + 1]?.index)),
    );
  const match = FATAL.exec(line) ?? THROWN.exec(line.slice(0, 1000));
  return match ? [stackOf(match[1], line.slice(match.index + match[0].length))] : [];
}

function thrownOf({ type, message, places, calls }: Stack): Thrown {
  const sites = places.map((place, at) => ({ name: calls[at] ?? '', ...place }));
  // A built-in function that throws has the place of its call.
  if (sites[0].file === sites[1]?.file && sites[0].line === sites[1].line) sites.shift();
  return { type, message, frames: sites.filter(({ name, file }) => name || file).map((site) => frameAt('php', site)) };
}

/** Monolog escapes backslashes and quotes, since it writes an exception inside JSON. */
const lineAt = (passage: Passage, at: number): string =>
  (passage.read(at) ?? '')
    .slice(0, LONGEST_LINE)
    .replace(/\\([\\"])/g, '$1')
    .trimEnd();

function headingAbove(passage: Passage, at: number): number | undefined {
  for (const [index] of passage.above(at, MAX_MESSAGE_LINES))
    if (THROWN.test(lineAt(passage, index).slice(0, 1000))) return index;
  return undefined;
}

export const php: Format = {
  anchor: /^(?=.*(?:\w\(code: |(?:PHP |^)(?:Fatal|Parse) error: |#0 (?:\S.*\(\d+\):|\[internal function\]|\{main\})))/,
  readsWholeLines: true,
  read(passage, at) {
    const opening = lineAt(passage, at);
    const top = CALL.test(opening.slice(0, 1000)) ? headingAbove(passage, at) : at;
    const chain = top === undefined ? [] : stacksIn(lineAt(passage, top));
    if (top === undefined || chain.length === 0) return null;
    let current = chain[chain.length - 1];
    const own = [top];
    for (const [index] of passage.from(top + 1)) {
      const line = lineAt(passage, index);
      const call = CALL.exec(line.slice(0, 1000));
      const isNext = /(?:^|[\s"])Next [\w\\]+(?::| in )/.test(line);
      const related = isNext || /^(?:[^{]*\s)?\[previous exception\] /.test(line) ? stacksIn(line) : [];
      if (call) {
        if (Number(call[1]) < current.calls.length) break;
        current.calls.push(call[4] ?? '');
        if (call[4] !== undefined) current.places.push({ file: call[2] ?? '', line: Number(call[3] ?? 0) });
      } else if (related.length > 0) {
        chain.splice(isNext ? 0 : chain.length, 0, ...related);
        current = related[related.length - 1];
      } else if (!FILLER.test(line.slice(0, 1000))) {
        const inMessage = current.places[0].file === '' && current.calls.length === 0;
        const strays = index - own[own.length - 1];
        if (stacksIn(line).length > 0 || strays > (inMessage ? MAX_MESSAGE_LINES : MAX_INTERRUPTIONS)) break;
        if (!inMessage || isLogLine(line) || addPlace(current, line) === line) continue;
      }
      own.push(index);
    }
    const thrown = chain.map(thrownOf);
    // Other languages say `Fatal error` and `(code: 1)` too.
    if (!thrown.some(({ frames }) => frames.some(({ file }) => /\.(php|phtml|inc|module|twig)\b/.test(file))))
      return null;
    for (const index of own) passage.claim(index);
    return { language: 'php', chain: thrown };
  },
};

const OPENTELEMETRY: Dialect = {
  frame: frameParser('php', /^\s*at /, (line) => {
    const match = /^\s*at ([^\s(]+)\((\S+\.php):(\d+)\)$/.exec(line);
    return match && { name: match[1], file: match[2], line: Number(match[3]) };
  }),
  heading: /^\s*([A-Z][\w.\\]*)(?::\s+(.*)|:?\s*)$/,
  headingWithin: /(?<![\w.\\])([A-Z][\w.\\]*(?:Exception|Error))(?::\s+(.*)|:?\s*)$/,
};

/** OpenTelemetry's PHP library writes a trace in the JVM's layout. */
export const phpInJvmLayout: Format = {
  anchor: /(?<=^|\s)at [^\s(]+\(\S+\.php:\d+\)$/,
  read(passage, at) {
    const heading = findHeading(passage, at, OPENTELEMETRY);
    return heading && { language: 'php', chain: readChain(passage, at, heading, OPENTELEMETRY) };
  },
};
