import { App, LogLevel } from '@slack/bolt';
import { WebClient } from '@slack/web-api';
import { onTestFinished } from 'vitest';
import { type PracticeOptions, startPractice } from '../../src/practice/server.js';
import '../support/slow.js';

/** A practice channel and a Web API client for it, both gone when the test ends. */
export async function practiceWithClient(options: PracticeOptions = {}) {
  const practice = await startPractice({ rateLimits: false, ackDeadlineMs: 60_000, fileProcessingMs: 0, ...options });
  onTestFinished(() => practice.close());
  const client = new WebClient(practice.botToken, {
    slackApiUrl: practice.apiUrl,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    logger: {
      debug() {},
      info() {},
      warn() {},
      error() {},
      setLevel() {},
      setName() {},
      getLevel: () => LogLevel.ERROR,
    },
  });
  return { practice, driver: practice.driver, client };
}

/** The same, with an unmodified Bolt app connected in Socket Mode. */
export async function practiceWithApp(options: PracticeOptions = {}) {
  const started = await practiceWithClient(options);
  const { botToken: token, appToken, apiUrl: slackApiUrl } = started.practice;
  const app = new App({ token, appToken, socketMode: true, clientOptions: { slackApiUrl }, logLevel: LogLevel.ERROR });
  await app.start();
  onTestFinished(async () => void (await app.stop()));
  return { ...started, app };
}

export const plain = (text: string) => ({ type: 'plain_text' as const, text });
export const section = (text: string) => ({ type: 'section' as const, text: { type: 'mrkdwn' as const, text } });
export const button = (id: string, label = id) => ({ type: 'button' as const, action_id: id, text: plain(label) });
export const menu = (id: string, values: string[]) => ({
  type: 'static_select' as const,
  action_id: id,
  placeholder: plain('Choose'),
  options: values.map((value) => ({ text: plain(value.toUpperCase()), value })),
});
