/** Measures JSON's nesting before it is parsed, since parsing millions of levels takes seconds and gigabytes. */

const [QUOTE, BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\[]{}');

function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(end - backslashes - 1) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return end;
  }
  return text.length;
}

/**
 * The text up to where it first has more than `maxDepth` brackets open, with those closed. Undefined if it never has.
 * That parses if the text is JSON so far, and does not if it is only a log with many brackets in it.
 */
export function headTooDeep(text: string, maxDepth: number): string | undefined {
  const closers: string[] = [];
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = endOfString(text, at);
    else if (code === CLOSE_LIST || code === CLOSE_OBJECT) closers.pop();
    else if ((code === OPEN_LIST || code === OPEN_OBJECT) && closers.push(code === OPEN_LIST ? ']' : '}') > maxDepth)
      return text.slice(0, at + 1) + closers.reverse().join('');
  }
  return undefined;
}
