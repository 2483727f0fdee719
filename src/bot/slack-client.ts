/** The one way out to Slack, so that timeouts, retries and the masking of tokens are decided once. */
import { format } from 'node:util';
import {
  LogLevel,
  type Logger as SlackLogger,
  type WebAPICallResult,
  WebAPIPlatformError,
  WebClient,
} from '@slack/web-api';
import type { Logger } from 'pino';
import { withoutSlackTokens } from '../common/redact.js';
import type { Database } from '../store/database.js';

export const SLACK_TIMEOUT_MS = 15_000;

export interface SlackSettings {
  botToken: string;
  /** Socket Mode. */
  appToken?: string;
  /** HTTP mode, when there is no app token. */
  http?: { signingSecret: string; port: number; host: string };
  apiUrl?: string;
}

class DiscreetClient extends WebClient {
  db?: Database;

  override apiCall(method: string, options: Record<string, unknown> = {}): Promise<WebAPICallResult> {
    this.db?.refuseInTransaction(`Slack's ${method}`);
    return super.apiCall(method, JSON.parse(withoutSlackTokens(JSON.stringify(options))));
  }
}

/** Slack's debug lines hold whole payloads, so they are dropped at every log level. */
export function slackLogger(log: Logger): SlackLogger {
  return {
    debug() {},
    info: (...parts) => log.debug(format(...parts)),
    warn: (...parts) => log.warn(format(...parts)),
    error: (...parts) => log.error(format(...parts)),
    getLevel: () => LogLevel.INFO,
    setLevel() {},
    setName() {},
  };
}

/** Bolt's clients retry by themselves, which posts twice when a reply is lost. This one leaves that to the outbox. */
export function slackClient({ botToken, apiUrl }: SlackSettings, log: Logger, db?: Database): WebClient {
  const client = new DiscreetClient(botToken, {
    slackApiUrl: apiUrl,
    logger: slackLogger(log),
    retryConfig: { retries: 0 },
    timeout: SLACK_TIMEOUT_MS,
    rejectRateLimitedCalls: true,
  });
  return Object.assign(client, { db });
}

/** Slack's own word for why it refused, such as `not_in_channel`. */
export function refusalOf(error: unknown): string | undefined {
  return error instanceof WebAPIPlatformError ? error.data.error : undefined;
}

const TEMPORARY_REFUSALS = [
  'internal_error',
  'fatal_error',
  'service_unavailable',
  'request_timeout',
  'ratelimited',
  'rate_limited',
  // While a workspace moves to Enterprise Grid, or a channel is being shared.
  'team_added_to_org',
  'org_login_required',
  'external_channel_migrating',
];

/** Slack did not answer, or refused for a reason that goes away by itself. */
export function isRetryable(error: unknown): boolean {
  const refusal = refusalOf(error);
  return refusal === undefined || TEMPORARY_REFUSALS.includes(refusal);
}

export async function postTo(url: string, content: string | Uint8Array, type: string): Promise<void> {
  // Latin-1 maps each byte to itself, so a picture passes unchanged.
  const body = Buffer.from(withoutSlackTokens(Buffer.from(content).toString('latin1')), 'latin1');
  const signal = AbortSignal.timeout(4 * SLACK_TIMEOUT_MS);
  const response = await fetch(url, { method: 'POST', body, headers: { 'content-type': type }, signal });
  await response.arrayBuffer();
  if (!response.ok) throw new Error(`Slack answered ${response.status}`);
}

export function respondTo(responseUrl: string, body: object): Promise<void> {
  return postTo(responseUrl, JSON.stringify(body), 'application/json');
}
