/** A log event, and the six levels that every spelling of a level is reduced to. */
import type { Json } from '../json.js';
import type { Origin } from '../services.js';

/** One log event with all its lines, not yet redacted. */
export interface LogEvent extends Origin {
  /** NaN where neither the event nor any before it gave one. */
  time: number;
  /** What stood in its field for the time, if that could not be read. */
  unreadTime?: string;
  message: string;
  level?: string;
  version?: string;
  traceId?: string;
  spanId?: string;
  attributes?: Json;
}

const SPELLINGS = {
  trace: 'trace trce trc finest finer verbose vrb v t',
  debug: 'debug dbug dbg fine d',
  info: 'info information informational inf notice i',
  warn: 'warn warning wrn w',
  error: 'error err eror fail severe e',
  fatal: 'fatal ftl critical crit alert emerg emergency panic dpanic f a',
};
const BY_SPELLING = new Map(
  Object.entries(SPELLINGS).flatMap(([level, spellings]) =>
    spellings.split(' ').flatMap((word): [string, string][] => [
      [word, level],
      [word.toUpperCase(), level],
    ]),
  ),
);
// PostgreSQL's and NestJS's word for it. In any other letter case it starts a message.
BY_SPELLING.set('LOG', 'info');
export const LEVELS = Object.keys(SPELLINGS);
const SYSLOG_LEVELS = ['fatal', 'fatal', 'fatal', 'error', 'warn', 'info', 'info', 'debug'];

/** trace, debug, info, warn, error or fatal, for a word that means one of them. */
export function levelNamed(word: string): string | undefined {
  return BY_SPELLING.get(word) ?? BY_SPELLING.get(word.toLowerCase());
}

/** Numbers below 8 are syslog's; pino and Bunyan count in tens, and Monolog in hundreds. An unknown word is kept. */
export function levelOf(value: unknown): string | undefined {
  if (typeof value === 'number' && value >= 100) return LEVELS[Math.min(5, Math.floor(value / 100))];
  if (typeof value === 'number') return SYSLOG_LEVELS[value] ?? LEVELS[Math.min(5, Math.floor(value / 10) - 1)];
  if (typeof value !== 'string' || value === '' || value === 'unknown' || value === 'DEFAULT') return undefined;
  return levelNamed(value) ?? (/^\d+$/.test(value) ? levelOf(Number(value)) : value.trim().toLowerCase());
}
