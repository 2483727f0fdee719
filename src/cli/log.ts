/** The log of `serve` and `worker`, which never shows a secret. */
import { type DestinationStream, type Logger, pino } from 'pino';
import type { Settings } from './settings.js';

/** Slack's tokens and response URLs, and the password in any address. */
const SECRETS =
  /\b(?:xox[a-z]|xapp)-[\w-]+|(?<=hooks\.slack\.com\/)[\w/-]+|(?<=:\/\/[^\s:/@"]{0,100}:)[^\s@"\\]+(?=@)|(?<=sentinelPassword=)[^\s&"\\]+/g;

const SECRET_VARIABLE = /TOKEN|SECRET|PASSWORD|_KEY$/;
/** A shorter value is likely to be a switch or a number, and removing it would shred the text. */
const SHORTEST_SECRET = 8;

/** It also knows the variables that the settings file takes its secrets from, by their names. */
export function secretRemover(settings: Partial<Settings> = {}): (text: string) => string {
  const variables = Object.entries(process.env).flatMap(([name, value = '']) =>
    SECRET_VARIABLE.test(name) && value.trim().length >= SHORTEST_SECRET ? [value.trim()] : [],
  );
  const known = [settings.botToken, settings.appToken, settings.signingSecret, ...variables]
    .filter((secret) => secret !== undefined)
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]);
  return (text) =>
    known.reduce((rest, secret) => rest.replaceAll(secret, '[secret]'), text).replace(SECRETS, '[secret]');
}

/** JSON lines on stderr. Secrets are removed from the finished line, so no field or library can carry one out. */
export function createLog(
  settings: Settings,
  destination: DestinationStream = pino.destination({ dest: 2, sync: true }),
): Logger {
  const hooks = { streamWrite: secretRemover(settings) };
  return pino({ level: settings.logLevel, base: { pid: process.pid }, hooks }, destination);
}
