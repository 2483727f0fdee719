/** Java, Kotlin, Scala and Android, whose traces differ only in their file names and packages. */
import type { Language, Thrown } from '../trace.js';
import { androidDevice } from './device.js';
import { type Format, frameParser, numberOf, type Passage } from './passage.js';
import { type Dialect, findHeading, readChain } from './top-down.js';

/** A class loader or module may come first, Kotlin allows spaces in a name, and the Play Console adds one after it. */
const FRAME =
  /^\s*at (?:[\w.@-]*\/){0,2}([^\s(]+\.[^(.]*?) ?\((?:([^\s():]+\.(?:java|scala|kts?|groovy|clj)|<generated>|SourceFile|Unknown Source|Native [Mm]ethod|r8-map-id-\w+|\w*(?=:\d))(?::(-?\d+))?)\)/;

const DIALECT: Dialect = {
  frame: frameParser('jvm', /^\s*at /, (line) => {
    const match = FRAME.exec(line);
    return match && { name: match[1], file: match[2], line: numberOf(match[3]) };
  }),
  heading:
    /^[\s:]*(?:Exception in thread ".*?" |Caused by: |Fatal Exception: )?((?:[a-zA-Z_][\w$]*\.)+[a-zA-Z_][\w$]*|[A-Z][\w$]*(?:Exception|Error)|(?<=" )[A-Z][\w$]*)(?::\s+(.*)|:?\s*)$/,
  headingWithin: /(?<![\w$.])((?:[a-z]\w*\.)+[A-Z][\w$]*(?:Exception|Error|Throwable))(?::\s+(.*)|:?\s*)$/,
};

function languageOf(chain: Thrown[]): Language {
  let language: Language = 'java';
  for (const { frames } of chain) {
    for (const { name, file, owner } of frames) {
      if (owner === 'plumbing' && (name.startsWith('android') || name.startsWith('com.android.'))) return 'android';
      if (language === 'java' && file.endsWith('.scala')) language = 'scala';
      else if (language === 'java' && file.endsWith('.kt')) language = 'kotlin';
    }
  }
  return language;
}

/** Android dumps every thread of an app that stopped responding. The main thread is the one that is stuck. */
function threadAbove(passage: Passage, at: number): Thrown | null | undefined {
  if (!/^\s*(\| |native: )/.test(passage.read(at - 1) ?? '')) return undefined;
  for (const [index, line] of passage.above(at, 100)) {
    if (!line.startsWith('"')) continue;
    if (!line.startsWith('"main" ')) return null;
    passage.claim(index, at - 1);
    return { type: 'ANR', message: 'Application not responding', frames: [] };
  }
  return undefined;
}

export const jvm: Format = {
  anchor: /(?<=^|\s)at [^\s(]+\.[^(.]*\(/,
  read(passage, at) {
    if (!DIALECT.frame(passage.read(at) ?? '')) return null;
    const thread = threadAbove(passage, at);
    const heading = thread === undefined ? findHeading(passage, at, DIALECT) : thread;
    const chain = readChain(passage, at, heading ?? { type: '', message: '', frames: [] }, DIALECT);
    // A lone frame with no heading is part of a message, as in Mockito's `-> at`.
    if (!heading && passage.claimed.length === 1) passage.claimed.pop();
    if (!heading) return null;
    const language = languageOf(chain);
    return { language, chain, device: language === 'android' ? androidDevice(passage, at) : undefined };
  },
};
