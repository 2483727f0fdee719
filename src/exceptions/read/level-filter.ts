/** A level that is no error, after its key in JSON or logfmt or as a word in capitals; or else one that is. */
const LEVEL =
  /((?:"(?:level|severity|log\.level)": ?(?:"(?:info|INFO|debug|DEBUG|warn|WARN|trace)|[1-4]0\b)|\blevel=(?:info|debug|warn|trace)))|\b(INFO|DEBUG|WARN|TRACE)(?:ING)?\b|(?:level|severity)"?[:=]|\b(?:[Ee]rr|ERR|[Ff]atal|FATAL|SEVERE|CRIT|PANIC|[EF][\d /])/;
const HEADER_CHARS = 200;
/** So near the start there is room for a time and little else, and a word cannot be part of the message. */
const NEAR_START = 32;
const ESCAPED_BREAK = /\\[nt](?!")/;
/** A trace whose every line the logger gave a harmless level. */
const FRAME_AT_END =
  /\sat \S+(?: \S+)?\(.*\)$|\sat .*:\d+\)$|most recent call last|goroutine \d+ \[|:\d+:in [`']|panicked at /;
const LINES_OF_A_TRACE = 300;
const MAX_JOINED_LINES = 200;

/**
 * Passes on the few lines of a log that can hold an exception. Parsing a header costs ten times as much as reading
 * the line, so lines at a harmless level are dropped unparsed. Whatever is in doubt is passed on.
 */
export class LevelFilter {
  /** The last harmless level, and its column. The next line most likely has the same. */
  private mark = '\n';
  private column = 0;
  /** The line just dropped, which has the time and the service if a trace follows it. */
  private dropped = '';
  /** A run of indented lines. They are all one event's, so they are passed on in one piece. */
  private indented = '';
  private indentedLines = 0;
  private openFor = 0;
  /** The first harmless line is passed on, since it dates what is above it. */
  private hasDropped = false;

  constructor(private readonly pass: (lines: string) => void) {}

  line(line: string): void {
    const first = line.charCodeAt(0);
    if ((first === 9 || first === 32) && this.indentedLines < MAX_JOINED_LINES) {
      this.indented = this.indentedLines++ === 0 ? line : `${this.indented}\n${line}`;
      return;
    }
    if (this.indentedLines > 0) this.flush();
    if (this.openFor > 0) this.openFor--;
    else if (this.isHarmless(line) && !this.mayHoldTrace(line)) {
      if (this.hasDropped) this.dropped = line;
      else this.pass(line);
      this.hasDropped = true;
      return;
    }
    this.passAfterDropped(line);
  }

  flush(): void {
    if (this.indentedLines > 0) this.passAfterDropped(this.indented);
    this.indentedLines = 0;
  }

  private passAfterDropped(lines: string): void {
    if (this.dropped !== '') this.pass(this.dropped);
    this.dropped = '';
    this.pass(lines);
  }

  private isHarmless(line: string): boolean {
    if (line.startsWith(this.mark, this.column)) return true;
    const level = LEVEL.exec(line);
    if (!level || level.index > HEADER_CHARS) return false;
    const mark = level[1] ?? level[2];
    if (mark === undefined) {
      if (level[0] === 'ERR' && level.index <= NEAR_START) this.dropped = '';
      return false;
    }
    if (level[1] !== undefined || level.index <= NEAR_START) [this.mark, this.column] = [mark, level.index];
    return true;
  }

  private mayHoldTrace(line: string): boolean {
    const last = line.charCodeAt(line.length - 1);
    const endsLikeFrame = last === 41 || last === 58 || last === 39;
    if ((endsLikeFrame && FRAME_AT_END.test(line.slice(-2 * HEADER_CHARS))) || line.includes('.php:')) {
      this.openFor = LINES_OF_A_TRACE;
      return true;
    }
    return line.includes('\\') && ESCAPED_BREAK.test(line);
  }
}
