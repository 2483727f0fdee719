/** Go's panics, goroutine dumps, and the frames that logging libraries print below an error. */
import type { Frame, Thrown } from '../trace.js';
import { type Format, frameParser, isLogLine, MAX_INTERRUPTIONS, type Passage } from './passage.js';

const GOROUTINE = /(?:^|\s)goroutine \d+ [^[]*\[.*\]:$/;
const LOCATION = /^\s+(\S.*\.(?:go|s|c)|\?|_cgo\S+):(\d+)(?: \+0x| fp=| pc=|$)/;
const CALL = /^\s*(created by )?([^\s(]+(?:\(\*?[^\s()]+\)\.[^\s(]+)?)(?:\(.*\)| in goroutine \d+)?$/;
const FAILURE = /(?:^|\s)(panic|fatal error)(?: serving \S+| recovered)?:\s*(.*?)(?: \[recovered.*\])?$/;
const DUMP_LINE = /^\s*$|^\s*\.\.\..*elided|^\[originating from|^runtime stack:/;

/** A frame is two lines: the call, then its file. The call's arguments are left out, since they differ every time. */
const frameOf = frameParser('go', /\n\s/, (text) => {
  const [name, location] = text.split('\n');
  const place = LOCATION.exec(location);
  return place && { name, file: place[1], line: Number(place[2]) };
});

/** A panic during a panic is printed below the first, which is its cause. */
function failuresAbove(passage: Passage, at: number): Thrown[] {
  const chain: Thrown[] = [];
  let top = at;
  for (const [index, line] of passage.above(at, 30)) {
    const match = FAILURE.exec(line);
    if (match) {
      chain.push({ type: match[1], message: match[2], frames: [] });
      top = index;
    }
    if (match ? !/^\s+panic: /.test(line) : index < at - MAX_INTERRUPTIONS && isLogLine(line)) break;
  }
  for (let index = top; index < at; index++) {
    if (index === top || !isLogLine(passage.read(index) ?? '')) passage.claim(index);
  }
  return chain;
}

/** The frames of the first goroutine, which is the one that failed. The others are claimed and passed over. */
function readGoroutines(passage: Passage, at: number, isDump: boolean): Frame[] {
  const frames: Frame[] = [];
  let call: [at: number, match: RegExpExecArray] | null = null;
  let [goroutines, strays] = [1, 0];
  for (const [index, line] of passage.from(at)) {
    const frame = call && frameOf(`${call[1][2]}\n${line}`);
    if (call && frame) {
      if (goroutines === 1 && !call[1][1]) frames.push(frame);
      passage.claimed.push(call[0], index);
      [call, strays] = [null, 0];
    } else if (GOROUTINE.test(line)) {
      // Only one goroutine of a dump is running, so another such is the start of another dump.
      if (!isDump || (line.includes('[running]') && strays > 0) || isLogLine(line)) break;
      goroutines++;
      passage.claim(index);
    } else if (FAILURE.test(line)) break;
    else if (DUMP_LINE.test(line) && strays === 0) passage.claim(index);
    else {
      const match = CALL.exec(line);
      if (match) call = [index, match];
      if ((!match || !line.includes('.')) && ++strays > (isDump ? MAX_INTERRUPTIONS : 0)) break;
    }
  }
  return frames;
}

export const goroutine: Format = {
  anchor: /(?<=^|\s)goroutine \d+ [^[]*\[.*\]:$/,
  opensTrace: GOROUTINE,
  read(passage, at) {
    const chain = failuresAbove(passage, at);
    passage.claim(at);
    const frames = readGoroutines(passage, at + 1, true);
    // Whatever recovered from the panic and printed it sits above the call to `panic`.
    const thrownAt = frames.findLastIndex(({ name }) => name === 'panic' || name === 'runtime.gopanic');
    if (chain.length === 0) chain.push({ type: thrownAt < 0 ? 'goroutine dump' : 'panic', message: '', frames: [] });
    chain[0].frames = frames.slice(thrownAt + 1);
    return { language: 'go', chain };
  },
};

/** Libraries such as zap and pkg/errors print frames with no goroutine line, below the error's text. */
export const goError: Format = {
  anchor: /^\t\S+\.go:\d+$/,
  read(passage, at) {
    if (!CALL.test(passage.read(at - 1) ?? '')) return null;
    const frames = readGoroutines(passage, at - 1, false);
    return { language: 'go', chain: [{ type: 'error', message: passage.read(at - 2) ?? '', frames }] };
  },
};
