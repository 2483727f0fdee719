/**
 * Ruby, as the interpreter, Logger, Rails, Sidekiq, Sinatra and Puma print it. They put headers and tags before some
 * lines of a trace and not others, so lines are known by how they end, whatever comes before.
 */
import type { Frame, Thrown } from '../trace.js';
import { type Format, frameParser, isLogLine, MAX_INTERRUPTIONS, type Passage } from './passage.js';

/** Rails names a gem before its file. The interpreter puts the message and class after the first frame. */
const FRAME =
  /(?<!\S)(?<!↳ )([\w-]+ \([\w.]+\) )?(\S+):(\d+)(?::in [`']([^']*)'|(?<=\.(?:rb|erb|haml|slim|jbuilder):\d+))(?:$|: )/;
const RAISED = /:\d+:in [`'][^']*': (.*) \(([A-Z][\w:]*)\)$/;
const CLASS = String.raw`(?<![\w:])(?<type>[A-Z]\w*(?:::[A-Z]\w*)+|[A-Z]\w*(?:Error|Exception))`;
const RAILS = new RegExp(String.raw`${CLASS} \((?<message>.*)\):$`);
const HEADINGS = [
  RAILS,
  // Logger, after its header and any tags.
  /^(?:.*? -- [^:]*: )?(?:\[[^\]]*\] +)*(?<message>.*) \((?<type>[A-Z][a-z]\w*(?:::\w+)*|[A-Z]+(?:::\w+)+|[A-Z]+Error)\)$/,
  new RegExp(`#<${CLASS}: ?(?<message>.*?)>?$`),
  // Sidekiq and Rake, Sinatra, and Rails where the message goes on below.
  new RegExp(String.raw`${CLASS}(?:: | - | \()(?<message>.*?):?$`),
];
const ELISION = /\.\.\. \d+ levels\.\.\.$/;
const ONLY_TAGS = /^(?:.* -- :)?\s*(?:\[[^\]]*\]\s*)*$/;
/** Rails prints a template's source and a list of causes between a heading and its frames. */
const MAX_HEADING_LINES = 24;

const frameOf = frameParser('ruby', /:\d/, (line) => {
  const match = FRAME.exec(line);
  return match && { name: match[4] ?? '', file: (match[1] ?? '') + match[2], line: Number(match[3]) };
});

function thrownOf(type: string, message: string): Thrown {
  // A missing name is code and so part of the bug, while the receiver's fields are data.
  const named = /^(NoMethod|Name)Error$|Template::Error$/.test(type) ? message.replace(/[`'](\S+)'/, '`$1`') : message;
  return { type, message: named.replace(/(#<[A-Z][\w:]*?)(?::0x| ).*/, '$1>'), frames: [] };
}

function headingOf(line: string, patterns = HEADINGS): Thrown | undefined {
  for (const pattern of patterns) {
    const found = pattern.exec(line)?.groups;
    if (found) return thrownOf(found.type, found.message);
  }
  return undefined;
}

function raisedIn(line: string): Thrown | undefined {
  const match = RAISED.exec(line);
  return match ? thrownOf(match[2], match[1]) : undefined;
}

/**
 * The interpreter prints a cause just as it would an unrelated exception. What gives it away is that the method which
 * rescued it, and raised the other, is on its stack, called from the same place.
 */
function isCause(cause: Thrown, { type, frames: [rescuer, ...callers] }: Thrown): boolean {
  const caller = callers.find(({ identity }) => identity !== rescuer.identity);
  const isAt = (a: Frame, b: Frame): boolean => a.file === b.file && a.line === b.line;
  return (
    !(cause.type === type && isAt(cause.frames[0], rescuer)) &&
    cause.frames.some(({ identity }) => identity === rescuer.identity) &&
    (!caller || cause.frames.some((frame) => isAt(frame, caller)))
  );
}

/** Adds the frames from `at` on, and gives the index of the last line that is the exception's. */
function readFrames(passage: Passage, at: number, thrown: Thrown, room: number): number {
  let last = at - 1;
  for (const [index, line] of passage.from(at)) {
    const frame = frameOf(line);
    if (frame && raisedIn(line) && (index > at || thrown.frames.length > 0)) break;
    if (frame) thrown.frames.push(frame);
    if (frame || ELISION.test(line)) last = index;
    else if (thrown.frames.length > 0 ? headingOf(line) : RAILS.test(line) && !line.includes('Information for: '))
      break;
    else if (index - last > (thrown.frames.length > 0 ? MAX_INTERRUPTIONS : room)) break;
  }
  return last;
}

/** The exception whose heading, or else whose first frame, is at `at`, with its first and last line. */
function exceptionAt(passage: Passage, at: number): { thrown: Thrown; top: number; last: number } | undefined {
  const line = passage.read(at) ?? '';
  const raised = frameOf(line) && raisedIn(line);
  if (raised) return { thrown: raised, top: at, last: readFrames(passage, at, raised, 0) };
  const rails = frameOf(line) ? undefined : headingOf(line, [RAILS]);
  if (rails) return { thrown: rails, top: at, last: readFrames(passage, at + 1, rails, MAX_HEADING_LINES) };
  for (const [top, above] of frameOf(line) ? passage.above(at, MAX_HEADING_LINES) : []) {
    const thrown = headingOf(above);
    if (thrown) return { thrown, top, last: readFrames(passage, at, thrown, 0) };
  }
  return undefined;
}

export const ruby: Format = {
  anchor: /^(?=.*(?::\d+:in [`']|\):$))/,
  read(passage, at) {
    const first = exceptionAt(passage, at);
    // With no frames, only a class in a module shows that the line is Ruby's.
    if (!first || (first.thrown.frames.length === 0 && !first.thrown.type.includes('::'))) return null;
    const chain = [first.thrown];
    let { top, last } = first;
    for (;;) {
      let next = last + 1;
      while (next < last + 4 && ONLY_TAGS.test(passage.read(next) ?? '.')) next++;
      const line = passage.read(next) ?? '';
      const isNamed = line.includes('Information for cause: ');
      const cause = isNamed || (next === last + 1 && RAISED.test(line)) ? exceptionAt(passage, next) : undefined;
      const effect = chain[chain.length - 1];
      if (!cause || !(isNamed || (effect.frames.length > 0 && isCause(cause.thrown, effect)))) break;
      chain.push(cause.thrown);
      last = Math.max(next, cause.last);
    }
    // Rails opens with a line of tags alone, which would otherwise count as an error line.
    if (ONLY_TAGS.test(passage.read(top - 1) || '.')) top--;
    for (let index = top; index <= last; index++) {
      const line = passage.read(index) ?? '';
      if (index <= first.top || !isLogLine(line) || frameOf(line)) passage.claim(index);
    }
    return { language: 'ruby', chain };
  },
};
