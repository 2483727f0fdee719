/** Tokens and addresses, which come from the environment and never from the settings file. */
import { existsSync, readFileSync } from 'node:fs';
import { parseEnv } from 'node:util';
import { InputError } from '../common/input-error.js';

/** What comes from the environment or `.env`. An empty value counts as absent. */
export interface Settings {
  botToken?: string;
  appToken?: string;
  signingSecret?: string;
  slackApiUrl?: string;
  redisUrl?: string;
  databaseUrl?: string;
  logLevel: string;
}

const REDIS_SCHEMES = ['', '+sentinel', '+cluster'].flatMap((kind) => [`redis${kind}`, `rediss${kind}`]);
const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'];

/** Adds `.env` to the environment, where child processes and the settings file see it too. What is already set wins. */
export function loadDotEnv(): void {
  if (!existsSync('.env')) return;
  for (const [name, value] of Object.entries(parseEnv(new TextDecoder().decode(readFileSync('.env'))))) {
    process.env[name] ??= value;
  }
}

export function readSettings(env: NodeJS.ProcessEnv = process.env): Settings {
  const text = (name: string): string | undefined => env[name]?.trim() || undefined;
  const url = (name: string, ...schemes: string[]): string | undefined => {
    const value = text(name);
    // The value stays out of the message, since it may hold a password.
    if (value === undefined || schemes.some((scheme) => value.startsWith(`${scheme}://`))) return value;
    throw new InputError(`${name} must be an address that starts with ${schemes[0]}://.`);
  };
  const logLevel = text('LOG_LEVEL')?.toLowerCase() ?? 'info';
  if (!LOG_LEVELS.includes(logLevel)) throw new InputError(`LOG_LEVEL must be one of ${LOG_LEVELS.join(', ')}.`);
  return {
    botToken: text('SLACK_BOT_TOKEN'),
    appToken: text('SLACK_APP_TOKEN'),
    signingSecret: text('SLACK_SIGNING_SECRET'),
    slackApiUrl: url('SLACK_API_URL', 'https', 'http')?.replace(/\/*$/, '/'),
    redisUrl: url('REDIS_URL', ...REDIS_SCHEMES),
    databaseUrl: url('DATABASE_URL', 'postgres', 'postgresql'),
    logLevel,
  };
}
