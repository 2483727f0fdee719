/** .NET's `Exception.ToString()`, which every .NET logger prints: all headings first, then frames from the root out. */
import type { Thrown, Trace } from '../trace.js';
import { type Format, frameParser, isLogLine, MAX_INTERRUPTIONS, numberOf, Passage } from './passage.js';

/** A return type may come first (Ben.Demystifier), and Mono puts a space before the parameters and an offset after. */
const FRAME = /^\s*at (?:[^\s(]+ )*?([^\s(]+) ?\([^:]*?\)(?:\+\S+| [[<]0x.*| in (.+):line (\d+))?(?:<---)*$/;
/** Unlike a JVM method, a .NET one starts with a capital or was named by the compiler. */
const METHOD = /\.(?:[A-Z<]|[gs]et_|\.c?ctor)[^.]*$|^lambda_method/;
const HEADING =
  /(?<![\w.])((?:\w+\.)+[\w+]*(?:Exception|Error|Fault)|[A-Z]\w*Exception)(?:`\d\[.*?\])?(?: \([\w-]+\))?(?::\s*(.*)|$)/;
const INNER = / ?---> /;
const MEMBER = /---> \(Inner Exception #\d+\) /;
const DIVIDER = /^\s*(?:--- End of |-{20,}$|Repeated? \d+ times:|<---$)/;
/** What stood at the start of a line before a console formatter joined the lines with spaces. */
const LINE_START = / (?= {3}at | {3}--- End of inner| ---> |--- End of stack)/;
const MAX_HEADING_LINES = 60;

const frameOf = frameParser('dotnet', /^\s*at /, (line) => {
  const match = FRAME.exec(line);
  return match && { name: match[1], file: match[2] ?? '', line: numberOf(match[3]) };
});

/** .NET Framework prints a whole chain on one line, and later versions an exception on each. */
function headingsIn(line: string): Thrown[] {
  if (/^Stack overflow\.$/.test(line)) return [{ type: 'System.StackOverflowException', message: '', frames: [] }];
  return line.split(INNER).flatMap((part) => {
    const match = HEADING.exec(part);
    return match ? { type: match[1], message: match[2]?.replace(/(<---)+$/, '').trim() ?? '', frames: [] } : [];
  });
}

function chainAbove(passage: Passage, at: number): Thrown[] {
  const chain: Thrown[] = [];
  let interruptions = 0;
  for (const [index, line] of passage.above(at, MAX_HEADING_LINES)) {
    chain.unshift(...headingsIn(line));
    // The outermost exception is the one with no arrow before it.
    if (headingsIn(line.split(INNER)[0]).length > 0) {
      for (let own = index; own < at; own++)
        if (own === index || !isLogLine(passage.read(own) ?? '')) passage.claim(own);
      return chain;
    }
    if (frameOf(line) || (isLogLine(line) && ++interruptions > MAX_INTERRUPTIONS)) break;
  }
  return [];
}

function read(passage: Passage, at: number): Trace | null {
  const first = frameOf(passage.read(at) ?? '');
  const chain = first && (first.line || METHOD.test(first.name)) ? chainAbove(passage, at) : [];
  if (chain.length === 0) return null;
  /** The chains of an AggregateException's other members. */
  const others: Thrown[][] = [];
  let [current, depth, strays] = [chain, chain.length - 1, 0];
  for (const [index, line] of passage.from(at)) {
    const frame = frameOf(line);
    if (frame) current[depth]?.frames.push(frame);
    else if (line.includes('--- End of inner exception')) depth = Math.max(0, depth - 1);
    else if (MEMBER.test(line) || (others.length > 0 && /^\s*---> /.test(line))) {
      if (MEMBER.test(line)) others.push([]);
      current = others[others.length - 1];
      depth = current.push(...headingsIn(line)) - 1;
    } else if (!DIVIDER.test(line)) {
      if (headingsIn(line).length > 0 || ++strays > MAX_INTERRUPTIONS) break;
      continue;
    }
    passage.claim(index);
    strays = 0;
  }
  const aggregate = chain.findIndex(({ type }) => type.endsWith('AggregateException'));
  if (aggregate < 0 || others.length === 0) return { language: 'dotnet', chain };
  // Which task fails first is chance, so the first is a member like the rest. The message lists them all in that order.
  const members = [chain.splice(aggregate + 1), ...others].flatMap((member) => member.at(-1) ?? []);
  chain[aggregate].message = chain[aggregate].message.replace(/ \(.*/, '');
  return { language: 'dotnet', chain, members };
}

export const dotnet: Format = { anchor: /(?<=^|\s)at [^\s(][^(]*\(/, read };

/** The `systemd` and single-line console formatters. */
export const dotnetOnOneLine: Format = {
  anchor: /^(?=.*\S {4,}at [^\s(]+\()/,
  readsWholeLines: true,
  read(passage, at) {
    const lines = (passage.read(at) ?? '').split(LINE_START, 1000).map((line) => line.slice(0, 1000));
    const top = lines.findIndex((line) => frameOf(line));
    const trace = top > 0 ? read(new Passage(lines, new Uint8Array(lines.length), ''), top) : null;
    if (trace) passage.claim(at);
    return trace;
  },
};
