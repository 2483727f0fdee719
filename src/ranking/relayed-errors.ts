/** An error that says a call got no answer is news of someone else's fault. */

import type { Service } from '../engine/state.js';

const NO_ANSWER =
  /E(?:CONNREFUSED|CONNRESET|TIMEDOUT|AI_AGAIN|NOTFOUND|HOSTUNREACH)|connection (?:refused|reset|timed out)|Connect(?:ion)?(?:Exception|Error|Refused|Timeout)|(?:Socket|Read)Timeout|read timed out|fetch failed|socket hang up|deadline.exceeded|no route to host|no such host|\bupstream\b|bad gateway|code = Unavailable|aborted due to timeout/i;
/** Further down, a stack trace names every library and module on the way. */
const LINES_READ = 2;

function headOf(line: string): string {
  return line.split('\n', LINES_READ).join(' ');
}

export function isRelayed(line: string | undefined): boolean {
  return line !== undefined && NO_ANSWER.test(headOf(line));
}

/** The one other service that a line names, as in `dial tcp cart.shop.svc:7070: connection refused`. */
export function serviceNamedIn(line: string, logger: number, services: readonly Service[]): Service | undefined {
  const words = new Set(
    headOf(line)
      .toLowerCase()
      .match(/[\w.-]+/g)
      ?.flatMap((word) => [word, word.split('.')[0]]),
  );
  const named = services.filter(
    ({ id, name, kind }) => id !== logger && kind !== 'host' && words.has(name.toLowerCase()),
  );
  return named.length === 1 ? named[0] : undefined;
}
