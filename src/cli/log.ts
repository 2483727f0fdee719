import { type DestinationStream, type Logger, pino } from 'pino';
import type { Settings } from './settings.js';

/** Slack's tokens and response URLs, and the password in any address. */
const SECRETS =
  /\b(?:xox[a-z]|xapp)-[\w-]+|(?<=hooks\.slack\.com\/)[\w/-]+|(?<=:\/\/[^\s:/@"]{0,100}:)[^\s@"\\]+(?=@)|(?<=sentinelPassword=)[^\s&"\\]+/g;

/** JSON lines on stderr. Secrets are removed from the finished line, so no field or library can carry one out. */
export function createLog(
  settings: Settings,
  destination: DestinationStream = pino.destination({ dest: 2, sync: true }),
): Logger {
  const known = [settings.botToken, settings.appToken, settings.signingSecret].filter((secret) => secret !== undefined);
  const streamWrite = (line: string): string =>
    known.reduce((text, secret) => text.replaceAll(secret, '[secret]'), line).replace(SECRETS, '[secret]');
  return pino({ level: settings.logLevel, base: { pid: process.pid }, hooks: { streamWrite } }, destination);
}
