/** The log of `serve` and `worker`, which never shows a secret. */
import { type DestinationStream, type Logger, pino } from 'pino';
import { z } from 'zod';
import { loadConfig } from '../common/config.js';
import type { Settings } from './settings.js';

/** Slack's tokens and response URLs, and the password in any address. */
const SECRETS =
  /\b(?:xox[a-z]|xapp)-[\w-]+|(?<=hooks\.slack\.com\/)[\w/-]+|(?<=:\/\/[^\s:/@"]{0,100}:)[^\s@"\\]+(?=@)|(?<=sentinelPassword=)[^\s&"\\]+/g;

const SECRET_VARIABLE = /TOKEN|SECRET|PASSWORD|_KEY$/;
const SECRET_SETTING = /token|password|secret|authorization|.key$/i;
/** A shorter value is likely to be a switch or a number, and removing it would shred the text. */
const SHORTEST_SECRET = 8;

function secretsIn(value: unknown, name: string): string[] {
  // A header's value may be quoted without its scheme, such as Bearer.
  if (typeof value === 'string') return SECRET_SETTING.test(name) ? [value, value.replace(/^\w+ /, '')] : [];
  return Object.entries(value ?? {}).flatMap(([key, each]) => secretsIn(each, key));
}

function secretsInSettings(): string[] {
  try {
    const config = loadConfig();
    return config.names.flatMap((name) => secretsIn(config.section(name, z.unknown()), name));
  } catch {
    // Whoever needs the file says what is wrong with it, and then uses none of its secrets.
    return [];
  }
}

/** It knows secrets by their shapes, and by the names of the variables and the settings that hold them. */
export function secretRemover(settings: Partial<Settings> = {}): (text: string) => string {
  const variables = Object.entries(process.env).flatMap(([name, value = '']) =>
    SECRET_VARIABLE.test(name) ? [value] : [],
  );
  const named = [...variables, ...secretsInSettings()]
    .map((value) => value.trim())
    .filter(({ length }) => length >= SHORTEST_SECRET);
  const known = [settings.botToken, settings.appToken, settings.signingSecret, ...named]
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
