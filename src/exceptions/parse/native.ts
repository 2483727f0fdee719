/** C and C++: glog, gdb, the sanitizers and Android's tombstones. */
import type { Frame, Site, Thrown } from '../trace.js';
import { androidDevice } from './device.js';
import { type Format, frameParser, isLogLine, MAX_INTERRUPTIONS, numberOf, type Passage } from './passage.js';

const TOMBSTONE =
  /^\s*#\d+ pc ([\da-f]+) +(\S+)(?: \(offset \w+\))?(?: \((?!BuildId)(.+?)(?:\+\d+)?\)(?: \(BuildId|$))?/;
const GLOG = /^\s*@ +(0x[\da-f]+) +(?:(?:\d+|\(unknown\)) {2})?(.*)/;
const NUMBERED = /^\s*#\d+ +(?:(0x[\da-f]+) +(?:in )?(.*)|(\S.* \(.*|<signal handler called>))/;
const SOURCE = / (?:at )?(\S+?):(\d+)(?::\d+)?$/;
const BINARY = /(?:^| )(?:from (\S+)|\((\S+)\+(0x[\da-f]+)\)(?: \(BuildId.*)?)$/;

function functionName(text: string): string {
  // gdb prints the arguments after a space.
  const name = text.replace(/ \((?!anonymous).*/, '').trim();
  return name === '(unknown)' || name === '??' || name.startsWith('<signal') ? '' : name;
}

function siteOf(line: string): Site | null {
  const tombstone = TOMBSTONE.exec(line);
  if (tombstone) return { name: tombstone[3] ?? '', file: tombstone[2], address: BigInt(`0x${tombstone[1]}`) };
  const match = GLOG.exec(line) ?? NUMBERED.exec(line);
  if (!match) return null;
  const rest = match[2] ?? match[3];
  const source = SOURCE.exec(rest);
  if (source) return { name: functionName(rest.slice(0, source.index)), file: source[1], line: numberOf(source[2]) };
  const binary = BINARY.exec(rest);
  const address = binary ? binary[3] : match[1];
  return {
    name: functionName(rest.slice(0, binary?.index)),
    file: binary?.[1] ?? binary?.[2] ?? '',
    address: address === undefined ? undefined : BigInt(address),
  };
}

const frameOf = frameParser('native', /^\s*[#@]/, siteOf);

/** What a crash prints above its frames. */
const HEADINGS: [RegExp, (match: RegExpExecArray) => [type: string, message: string]][] = [
  [/Check failed: (.*)/, (match) => ['Check failed', match[1].replace(/ \(.*? vs\.? .*?\)/, '')]],
  [
    /terminat\w+ (?:called after throwing an instance of '|.*uncaught exception of type )([\w:]+\w)'?(?:: (.*))?/,
    (match) => [match[1], match[2] ?? ''],
  ],
  [/Assertion [`'"](.*)['"] failed/, (match) => ['Assertion failed', match[1]]],
  [/(?:ERROR|WARNING): (\w+Sanitizer): ([\w-]+)/, (match) => [match[2], match[1]]],
  [/^(?:F\d{4,8} [\d:.]+ +\w+ )?\S+\.(?:cc|cpp|h):\d+\] (.*)/, (match) => ['FATAL', match[1]]],
  [/(?:\*\*\* |signal (?:\d+ \()?)(SIG[A-Z]+)/, (match) => [match[1], '']],
];

function headingAbove(passage: Passage, at: number): Thrown | null {
  const above = [...passage.above(at, 40)];
  // A glog line is the reason only if the trace says that it comes from one.
  const isLogged = above.slice(0, 2).some(([, line]) => line.includes('Check failure stack trace'));
  let [top, type, message] = [at, '', ''];
  for (const [index, line] of above) {
    const heading = headingOf(line);
    if (!heading || (heading[0] === 'FATAL' && !isLogged) || (type !== '' && heading[0].startsWith('SIG'))) continue;
    [top, type, message] = [index, ...heading];
    // An abort says less than the reason for it, which is further up.
    if (type !== 'SIGABRT') break;
  }
  for (const [index, line] of above) {
    if (index === top || (index > top && !isLogLine(line))) passage.claim(index);
    if (index > top) message ||= /(?:what\(\):|Abort message:)\s*'?(.*?)'?$/.exec(line)?.[1] ?? '';
  }
  return top === at ? null : { type, message, frames: [] };
}

function headingOf(line: string): [type: string, message: string] | undefined {
  for (const [pattern, describe] of HEADINGS) {
    const match = pattern.exec(line);
    if (match) return describe(match);
  }
  return undefined;
}

/** gdb's other threads, a sanitizer's notes on the memory, and the abort that follows a failed check. */
const AFTERMATH =
  /^Thread \d+ \(|^\*\*\* (Aborted at|SIGABRT)|^PC: @|^(freed|previously allocated|allocated) by|^0x\w+ is located/;

function readFrames(passage: Passage, at: number, isAbort: boolean): Frame[] {
  const frames: Frame[] = [];
  let [strays, isFirstStack] = [0, true];
  for (const [index, line] of passage.from(at)) {
    const frame = frameOf(line);
    if (frame && frames.length > 0 && /^\s*#0+ /.test(line)) {
      // gdb prints the top frame once on loading a core, and again in the backtrace.
      if (frames.length === 1) frames.pop();
      else if (isFirstStack || strays > 0) break;
    }
    if (frame) {
      if (isFirstStack) frames.push(frame);
      strays = 0;
    } else if (line.trim() === '') continue;
    else if (AFTERMATH.test(line) && (isAbort || !line.startsWith('***'))) isFirstStack = false;
    else if (++strays > MAX_INTERRUPTIONS || line.includes('***') || headingOf(line)) break;
    else continue;
    passage.claim(index);
  }
  return frames;
}

export const native: Format = {
  anchor: /(?<=^|\s)(?:#\d+ +(?:0x[\da-f]+ |pc [\da-f]+ |\S.* \(.*\) (?:at|from) )|(?<!PC: )@ +0x[\da-f]+ )/,
  read(passage, at) {
    const line = passage.read(at) ?? '';
    if (!frameOf(line)) return null;
    const heading = headingAbove(passage, at);
    const isAndroid = TOMBSTONE.test(line);
    const frames = readFrames(passage, at, heading?.type === 'Check failed' || heading?.type === 'FATAL');
    // With nothing above it, only the output of gdb's `bt` is a report. The rest are other threads of one.
    if (!heading && (isAndroid || frames.length < 2 || !/^\s*#0 /.test(line))) return null;
    const chain = [{ ...(heading ?? { type: 'backtrace', message: '' }), frames }];
    return isAndroid ? { language: 'android', chain, device: androidDevice(passage, at) } : { language: 'cpp', chain };
  },
};
