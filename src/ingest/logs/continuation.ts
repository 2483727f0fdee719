/** Tells the lines of a stack trace from the start of a new log event. */

/** Lines that can only be the middle of a stack trace. */
const INSIDE = new RegExp(
  `^(?:${[
    '\\s', // frames, source lines and elisions are indented in most languages
    '$',
    'at [\\w$.<]',
    '(?:Caused by|Suppressed): |Process: [\\w.:]+, PID',
    '\\.\\.\\. \\d+ (?:more|common)',
    'During handling of the above|The above exception was',
    'goroutine \\d+ \\[|created by |\\[signal ',
    '[\\w./*()\\[\\]-]{1,300}\\((?:0x|\\{0x|\\.\\.\\.|\\)$)', // a Go frame
    '#\\d+ +(?:0x|pc |\\w)|\\*\\*\\* ',
    '[\\w$.<>/]{0,200}@\\S{1,500}:\\d+(?::\\d+)?$', // a Firefox or Safari frame
    '\\}$',
    '--- End of |[Ss]tack (?:back)?trace:$|Caused by:$|note: (?:run with|Some details)', // .NET, PHP and Rust
    '\\[(?:stacktrace|previous exception)\\]|#\\d+ [/[{]|Next [\\w\\\\]+: |"\\}', // PHP
    "\\S{1,500}:\\d+:in [`'][^']*'$", // a Ruby frame
  ].join('|')})`,
);

/** Lines that open a trace, which loggers print below the message that it belongs to. */
const OPENING =
  /^(?:Traceback \(most recent|(?:[\w$]{1,100}\.){0,20}[\w$]{0,100}(?:Exception|Error|Throwable)(?::|$| \(\w+\):))/;

/** Most messages start with a plain word, which no line of either kind does unless it starts with one of these. */
const PROSE = /^(?!at |Caused |During |The above|goroutine |created |Traceback |[Ss]tack |Next )[A-Za-z]{1,30} /;

/** Python names the exception last, in a line like any other. */
const PYTHON_FRAME_LAST = /(?:^|\n) {2}File "[^\n]*(?:\n {4}[^\n]*){0,4}$/;

/**
 * Whether a line goes on with an event, for logs in which no header tells: every line has one, or none has.
 * `last` is the event's last few lines.
 */
export function continuesEvent(line: string, last: string, level: string | undefined): boolean {
  if (last.includes('"') && PYTHON_FRAME_LAST.test(last)) return true;
  // Rust prints a panic's message on the line below its place.
  if (last.endsWith(':') && /panicked at \S+$/.test(last)) return true;
  if (last.startsWith('Stack overflow.') && /^(?:Repeat|-{20})/.test(line)) return true;
  if (PROSE.test(line)) return false;
  if (INSIDE.test(line)) return true;
  // Ruby prints a cause straight below the exception's frames.
  if (last.includes('\n\tfrom ') && /^\S{1,500}:\d+:in /.test(line)) return true;
  if (!OPENING.test(line)) return false;
  // Python chains one trace to another. Otherwise an exception after an exception is a new event.
  if (/(?:exception|occurred):\n*$/.test(last)) return true;
  if (last.split('\n').some((earlier) => OPENING.test(earlier))) return false;
  if (/\n[ \t]+(?:at |\.\.\. |File )/.test(last)) return false;
  return level === undefined ? /fail|error|exception|fatal/i.test(last) : level !== 'info' && level !== 'debug';
}
