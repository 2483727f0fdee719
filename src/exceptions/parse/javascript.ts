/** JavaScript, as V8 prints it (`at f (file:1:2)`) and as Firefox and Safari do (`f@file:1:2`). */
import type { Site } from '../trace.js';
import { type Format, frameParser, numberOf, type Passage } from './passage.js';
import { type Dialect, findHeading, readChain } from './top-down.js';

const V8_FRAME = /^\s*at (?:(.+?) \((.+)\)|(?:async )?(.+?))(?: \{|,)?$/;
/** Firefox and Safari. */
const AT_SIGN_FRAME = /^\s*((?:global|module|eval) code|[^\s@]*)@(\S.*)$/;
const LOCATION = /^(?:eval at .*, )?(.+?):(\d+)(?::(\d+))?$/;
const NO_SOURCE = /^(<anonymous>|native|index \d+|\[native code\]|\[wasm code\]|wasm:.*)$/;

function siteOf(name: string | undefined, place: string): Site | null {
  if (NO_SOURCE.test(place)) return { name: name ?? '', file: '' };
  const match = LOCATION.exec(place);
  // Without a column, `deploy@host:22` would pass for a frame.
  if (!match || (match[3] === undefined && !/\.[cm]?[jt]sx?$|:\/\//.test(match[1]))) return null;
  if (!/[a-z]/i.test(match[1]) || /\d:\d\d$|[T ]\d\d$/.test(match[1])) return null;
  return { name: name ?? '', file: match[1], line: Number(match[2]), column: numberOf(match[3]) };
}

const HEADINGS = {
  heading:
    /^\s*(?:Uncaught (?:\(in promise\) )?)?(?:([A-Z][\w$.]*|error(?=:))(?: \[\w+\])?(?::\s*(.*)|(?<=Error|Exception|\])\s*))$/,
  headingWithin: /(?<![\w$.])((?:[A-Z]\w*)?(?:Error|Exception))(?: \[\w+\])?(?::\s*(.*)|\s*)$/,
};

const V8: Dialect = {
  ...HEADINGS,
  frame: frameParser('javascript', /^\s*at /, (line) => {
    const match = V8_FRAME.exec(line);
    return match && siteOf(match[1], match[2] ?? match[3]);
  }),
};

const AT_SIGN: Dialect = {
  ...HEADINGS,
  frame: frameParser('javascript', /@/, (line) => {
    const match = AT_SIGN_FRAME.exec(line);
    return match && siteOf(match[1], match[2]);
  }),
};

/** Node prints an error's properties in braces after its frames, and among them the errors that it holds. */
function claimProperties(passage: Passage, at: number): void {
  const opening = passage.claimed.find((index) => index >= at && passage.read(index)?.endsWith(' {'));
  if (opening === undefined) return;
  for (const [index, line] of passage.from(passage.claimed[passage.claimed.length - 1] + 1)) {
    if (!/^\s|^\}/.test(line)) return;
    passage.claim(index);
    if (line.startsWith('}')) return;
  }
}

export const v8: Format = {
  anchor: /(?<=^|\s)at \S.*(?::\d+|<anonymous>|native|index \d+)\)?(?: \{)?$/,
  read(passage, at) {
    if (!V8.frame(passage.read(at) ?? '')) return null;
    const heading = findHeading(passage, at, V8);
    const chain = readChain(passage, at, heading ?? { type: '', message: '', frames: [] }, V8);
    claimProperties(passage, at);
    return heading && { language: 'javascript', chain };
  },
};

export const firefoxOrSafari: Format = {
  anchor: /(?<=^|\s)(?:(?:global|module|eval) code|[^\s@]*)@(?:\S+:\d+(?::\d+)?|\[native code\])$/,
  read(passage, at) {
    if (!AT_SIGN.frame(passage.read(at) ?? '')) return null;
    // These browsers leave the heading out of `error.stack`, so a log may have none.
    const heading = findHeading(passage, at, AT_SIGN);
    if (!heading && passage.hasPrefix) return null;
    const chain = readChain(passage, at, heading ?? { type: 'Error', message: '', frames: [] }, AT_SIGN);
    return heading || chain[0].frames.length > 1 ? { language: 'javascript', chain } : null;
  },
};
