/** One rule for what counts as an error line, so that the ranking and the exception tallies agree. */
const ERROR_LEVEL = /^\s*(?:e|f|err.*|fatal|crit.*|severe|panic|alert|emerg.*|[56]0)\s*$/i;
const LEVEL_IN_TEXT =
  /\b(?:(ERROR|FATAL|CRITICAL|SEVERE|PANIC)|WARN|WARNING|INFO|DEBUG|TRACE)\b|level"?[=:] ?"?(error|fatal)/;
const HEADER_LENGTH = 120;

/** Whether a row of the logs table is an error. Where it has no level, the first level word in its header decides. */
export function isErrorLine(message: string, level: string | null): boolean {
  if (level !== null) return ERROR_LEVEL.test(level);
  const match = LEVEL_IN_TEXT.exec(message.slice(0, HEADER_LENGTH));
  return Boolean(match?.[1] ?? match?.[2]);
}
