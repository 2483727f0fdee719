/** Apple's crash reports, as text and as `.ips` JSON, and the uncaught exceptions that an app prints to its console. */
import { frameAt } from '../frames.js';
import type { Device, Frame, Thrown } from '../trace.js';
import { noteDevice } from './device.js';
import { type Format, frameParser, isLogLine, numberOf } from './passage.js';

const FRAME = /^\s*\d+\s+(\S.*?)\s+0x[\da-f]+ (.*)$/;
/** A load address or a binary's name, an offset from it, and perhaps the symbol in brackets. */
const UNRESOLVED = /^(0x[\da-f]+|\S+) \+ (\d+)(?: \((.+) \+ \d+\))?$/;
const UNCAUGHT = /uncaught exception '(\w+)', reason: '(.*?)'?$/;
const REPORT_START = /^(Incident Identifier|Hardware Model|Process|Exception Type):\s/;

const frameOf = frameParser('native', /^\s*\d/, (line) => {
  const match = FRAME.exec(line);
  if (!match) return null;
  const [, file, rest] = match;
  const offset = UNRESOLVED.exec(rest);
  if (offset && (offset[1].startsWith('0x') || offset[1] === file)) {
    return { name: offset[3] ?? '', file, address: BigInt(offset[2]) };
  }
  return { name: rest.replace(/ \+ \d+.*| \(\S+:\d+\).*/, ''), file, line: numberOf(/:(\d+)\)/.exec(rest)?.[1]) };
});

export const appleReport: Format = {
  anchor:
    /^\s*(?:Incident Identifier: |Hardware Model: |Process: {2,}\S.* \[\d+\]$|Exception Type: +(?:EXC_|SIG))|^.*Terminating app due to uncaught exception/,
  read(passage, at) {
    const thrown: Thrown = { type: 'crash', message: '', frames: [] };
    const device: Device = {};
    const crashed: Frame[] = [];
    const seen = new Set<string>();
    let stack: Frame[] | null = null;
    let last = at;
    for (const [index, line] of passage.from(at)) {
      const frame = frameOf(line);
      const field = REPORT_START.exec(line)?.[1];
      const uncaught = UNCAUGHT.exec(line);
      const isNext = field ? seen.has(field) || crashed.length > 0 : uncaught && thrown.frames.length > 0;
      if (isNext || index - last > 100 || (index > at && isLogLine(line) && !frame)) break;
      if (frame) stack?.push(frame);
      else if (/^Thread \d+ Crashed/.test(line)) stack = crashed;
      else if (/^(Last Exception Backtrace|Application Specific Backtrace|\*\*\* First throw call stack)/.test(line)) {
        stack = thrown.frames;
      } else if (/^(Thread \d+|Binary Images)/.test(line)) stack = null;
      else if (uncaught) [thrown.type, thrown.message] = [uncaught[1], uncaught[2]];
      else if (field === 'Exception Type') thrown.type = /:\s+(\w+)/.exec(line)?.[1] ?? thrown.type;
      else noteDevice(device, line);
      if (field) seen.add(field);
      if (frame || /^[A-Z][\w /]+:/.test(line)) last = index;
    }
    passage.claim(at, last);
    if (thrown.frames.length === 0) thrown.frames = crashed;
    if (thrown.type === 'crash' && !/OS/.test(device.os ?? '')) return null;
    return { language: 'ios', chain: [thrown], device: device.os ? device : undefined };
  },
};

interface IpsFrame {
  symbol?: string;
  imageIndex: number;
  imageOffset: number;
}

interface IpsReport {
  modelCode?: string;
  osVersion?: { train?: string };
  bundleInfo?: { CFBundleIdentifier?: string; CFBundleShortVersionString?: string };
  exception: { type: string };
  exceptionReason?: { name?: string; composed_message?: string };
  lastExceptionBacktrace?: IpsFrame[];
  faultingThread: number;
  threads: { frames: IpsFrame[] }[];
  usedImages: { name?: string }[];
}

const optional = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

/** Since iOS 15: one line of JSON that says what kind of report follows, then the report. */
export const appleIps: Format = {
  anchor: /^\{.*"bug_type" ?: ?"309"/,
  readsWholeLines: true,
  read(passage, at) {
    const body: string[] = [];
    for (const [index, line] of passage.from(at + 1)) {
      if (body.length === 0 && line !== '{') return null;
      body.push(line);
      passage.claim(index);
      if (line === '}') break;
    }
    passage.claim(at);
    try {
      const report: IpsReport = JSON.parse(body.join('\n'));
      const frames = (report.lastExceptionBacktrace ?? report.threads[report.faultingThread].frames).map((frame) =>
        frameAt('native', {
          name: optional(frame.symbol) ?? '',
          file: optional(report.usedImages[frame.imageIndex].name) ?? '',
          address: BigInt(frame.imageOffset),
        }),
      );
      const type = optional(report.exceptionReason?.name) ?? String(report.exception.type);
      const device = {
        model: optional(report.modelCode),
        os: optional(report.osVersion?.train),
        app: optional(report.bundleInfo?.CFBundleIdentifier),
        version: optional(report.bundleInfo?.CFBundleShortVersionString),
      };
      const message = optional(report.exceptionReason?.composed_message) ?? '';
      return { language: 'ios', chain: [{ type, message, frames }], device };
    } catch {
      // It was cut off or damaged, but it still was a crash.
      return { language: 'ios', chain: [{ type: 'crash', message: '', frames: [] }] };
    }
  },
};
