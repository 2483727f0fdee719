/** Python's tracebacks. They are printed root cause first and throwing frame last, so both orders are reversed. */
import type { Thrown } from '../trace.js';
import { type Format, frameParser, isLogLine, MAX_INTERRUPTIONS, numberOf } from './passage.js';

const TRACEBACK = /Traceback \(most recent call last\):?\s*$/;
const CHAINING = /^(During handling of the above exception|The above exception was the direct cause)/;
const RAISED = /^((?:[\w<>]+\.)*[A-Z_]\w*|(?:\w+\.)+(?:error|timeout|gaierror))(?::\s*(.*)|\s*)$/;
/** An exception group draws a margin, which is deeper for each level of members. */
const MARGIN = /^( *)(?:\|(?: |$)|\+ )/;
const DIVIDER = /^ *\+-[-+]/;
/** The interpreter's frames, then those of IPython before and since version 8. */
const FRAMES = [
  /^[\s>]*File "(?<file>.+)", line (?<line>\d+)(?:, in (?<name>.+))?/,
  /^(?<file>\S+\.pyc?|<ipython-input\S+>) in (?<name>[^\s(]+)/,
  /^(?:File (?<file>\S+):|Cell In ?\[\d+\], line )(?<line>\d+)(?:, in (?<name>[^\s(]+))?/,
];
const MAX_LINES_BETWEEN_FRAMES = 60;

const frameOf = frameParser('python', /^[\s>]*File |^\S+ in |^Cell /, (line) => {
  for (const pattern of FRAMES) {
    const found = pattern.exec(line)?.groups;
    if (found) return { name: found.name ?? '', file: found.file ?? '<cell>', line: numberOf(found.line) };
  }
  return null;
});

function blank(): Thrown {
  return { type: '', message: '', frames: [] };
}

/** Reads in two states: inside an exception, collecting frames until its type's line, or between two of a chain. */
export const python: Format = {
  anchor:
    /(?:(?<=^|\s)(?:\+ Exception Group |\w+ {2,})|(?<![|+] (?:Exception Group )?))Traceback \(most recent call last\):?\s*$|(?<=^|\s)(?:File ".+", line \d+|\| \w*ExceptionGroup: )/,
  opensTrace: TRACEBACK,
  read(passage, at) {
    const chain: Thrown[] = [];
    const members: Thrown[] = [];
    const first = passage.read(at) ?? '';
    const indent = /^\s*(?=Traceback)/.exec(first)?.[0].length ?? 0;
    const outermost = MARGIN.exec(first)?.[1].length ?? 2;
    /** The exception whose frames are being read, or null once its last line has been. */
    let open: Thrown | null = blank();
    let [last, strays, depth] = [at - 1, 0, 0];
    for (const [index, whole] of passage.from(at)) {
      const margin = MARGIN.exec(whole);
      const line = whole.slice(margin ? margin[0].length : indent);
      const inMember = margin !== null && margin[1].length > outermost;
      const frame = open && frameOf(line);
      const raised = open && !frame && RAISED.exec(line);
      // After a trace that was cut off, the heading of another language's trace can look like its last line.
      if (raised && strays > 0 && /^\s+at /.test(passage.read(index + 1) ?? '')) break;
      if (DIVIDER.test(whole)) open = /\d/.test(whole) ? blank() : null;
      else if (CHAINING.test(line)) open = blank();
      else if (open && frame) open.frames.push(frame);
      else if (open && raised && !isLogLine(line)) {
        (inMember ? members : chain).push({ type: raised[1], message: raised[2] ?? '', frames: open.frames.reverse() });
        open = null;
      } else if (TRACEBACK.test(line)) {
        if (!open || open.frames.length > 0) break;
      } else if (!margin || (!open && margin[1].length < depth)) {
        // Source lines are indented, and they count as the trace's once another of its lines follows.
        const isSource = open !== null && /^(\s|$|-*> )/.test(line);
        if (isSource ? index - last > MAX_LINES_BETWEEN_FRAMES : ++strays > MAX_INTERRUPTIONS) break;
        if (!open && /^\s+(File "|at )/.test(line)) break;
        continue;
      }
      for (let between = last + 1; between < index; between++) {
        if (!isLogLine(passage.read(between) ?? '')) passage.claim(between);
      }
      passage.claim(index);
      [last, strays, depth] = [index, 0, margin?.[1].length ?? 0];
    }
    // The type comes last, so a trace that was cut off has none.
    if (open && open.frames.length > 0 && depth <= outermost && TRACEBACK.test(first)) {
      chain.push({ type: 'Traceback', message: '', frames: open.frames.reverse() });
    }
    return chain.length === 0 ? null : { language: 'python', chain: chain.reverse(), members };
  },
};
