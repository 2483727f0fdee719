/** Rust's panics, with a backtrace or without, and the error reports of anyhow. */
import { frameAt } from '../frames.js';
import type { Frame, Site, Thrown } from '../trace.js';
import { type Format, isLogLine, MAX_INTERRUPTIONS, type Passage } from './passage.js';

/** Since Rust 1.73 the message is on the next line. Before, it was quoted, and the place came after it. */
const PANIC = /(?:thread '[^']*'(?: \(\d+\))? |(?<!\S))panicked at (?:(\S+\.rs):(\d+)(?::\d+)?:? ?(.*)|'(.*))$/;
const PLACE_AFTER_QUOTE = /'[,:] (\S+\.rs):(\d+)(?::\d+)?$/;
const OVERFLOW = /thread '[^']*'(?: \(\d+\))? has overflowed its stack/;
const BACKTRACE = /(?:^|\s)[Ss]tack backtrace:$/;
const CALL = /(?:^|\s)\s*\d+: +(?:0x[\da-f]+ - )?(\S.*)$/;
const PLACE = /\s{4}at (\S.*?):(\d+)(?::\d+)?$/;
const NOTE = /note: (?:run with|Some details)|fatal runtime error: stack overflow/;
const MAX_MESSAGE_LINES = 20;

/** Claims the backtrace whose title is at `at`. */
function readBacktrace(passage: Passage, at: number): Frame[] {
  const sites: Site[] = [];
  let strays = 0;
  passage.claim(at);
  for (const [index, line] of passage.from(at + 1)) {
    const call = isLogLine(line) ? null : CALL.exec(line);
    const place = call ? null : PLACE.exec(line);
    if (call) sites.push({ name: call[1], file: '' });
    else if (place && sites.length > 0)
      Object.assign(sites[sites.length - 1], { file: place[1], line: Number(place[2]) });
    else if (!NOTE.test(line)) {
      if (PANIC.test(line) || BACKTRACE.test(line) || /Caused by:$/.test(line) || ++strays > MAX_INTERRUPTIONS) break;
      continue;
    }
    passage.claim(index);
    strays = 0;
  }
  return sites.map((site) => frameAt('rust', site));
}

export const rustPanic: Format = {
  anchor: /^(?=.*(?:panicked at |has overflowed its stack))/,
  read(passage, at) {
    const opening = passage.read(at) ?? '';
    const match = PANIC.exec(opening) ?? OVERFLOW.exec(opening);
    if (!match) return null;
    const isQuoted = match[4] !== undefined;
    let place = isQuoted ? PLACE_AFTER_QUOTE.exec(opening) : match;
    let message = isQuoted ? match[4].replace(PLACE_AFTER_QUOTE, '') : (match[3] ?? '');
    let [frames, last]: [Frame[], number] = [[], at];
    for (const [index, line] of passage.from(at + 1)) {
      if (PANIC.test(line) || index - at > MAX_MESSAGE_LINES) break;
      if (BACKTRACE.test(line)) frames = readBacktrace(passage, index);
      if (BACKTRACE.test(line) || NOTE.test(line)) {
        last = frames.length > 0 || BACKTRACE.test(line) ? index - 1 : index;
        break;
      }
      if (isLogLine(line)) continue;
      if (!place && PLACE_AFTER_QUOTE.test(line)) [place, last] = [PLACE_AFTER_QUOTE.exec(line), index];
      else if (match[3] === '' && last === at) {
        const prefix = opening.slice(0, match.index);
        [message, last] = [line.slice(line.startsWith(prefix) ? prefix.length : 0).trim(), index];
      }
    }
    if (!place) return null;
    for (let index = at; index <= last; index++)
      if (index === at || !isLogLine(passage.read(index) ?? '')) passage.claim(index);
    // Without a backtrace, or in a stripped binary, the panic's file is all that there is to go by.
    if (place[1] && !frames.some(({ owner }) => owner === 'application'))
      frames.unshift(frameAt('rust', { name: '', file: place[1], line: Number(place[2]) }));
    return { language: 'rust', chain: [{ type: place[1] ? 'panic' : 'stack overflow', message, frames }] };
  },
};

/** The error, a blank line, then its causes and its backtrace, each under a title and each optional. */
export const rustError: Format = {
  anchor: /^(?:Caused by|Stack backtrace):$/,
  read(passage, at) {
    const text = passage.read(at - 1) === '' && passage.read(at - 2);
    if (!text) return null;
    const error = (message: string): Thrown => ({ type: 'error', message, frames: [] });
    const chain = [error(text.replace(/^Error: /, ''))];
    let next = at;
    if (!BACKTRACE.test(passage.read(at) ?? '')) {
      for (next++; /^ {3,}(?!at )\S/.test(passage.read(next) ?? ''); next++)
        chain.push(error((passage.read(next) ?? '').replace(/^ +(\d+: )?/, '')));
      if (chain.length === 1 || /^\s+at /.test(passage.read(next) ?? '')) return null;
      if (BACKTRACE.test(passage.read(next + 1) ?? '')) next++;
    }
    passage.claim(at - 2, next - 1);
    if (BACKTRACE.test(passage.read(next) ?? '')) chain[chain.length - 1].frames = readBacktrace(passage, next);
    return { language: 'rust', chain };
  },
};
