/**
 * The outgoing webhook. Its address and keys are read from the settings at each call and never stored, so nothing in
 * Slack, in telemetry or in the store can send an event anywhere else.
 */
import { z } from 'zod';
import type { Config } from '../common/config.js';
import type { OutageEvent } from '../store/message.js';

const TIMEOUT_MS = 15_000;
const LONGEST_PAGERDUTY_SUMMARY = 1024;
const RETRYABLE_STATUSES = [408, 429];

/** The `webhook` section of the settings file. */
export const webhookSection = z
  .strictObject({
    url: z
      .url({ protocol: /^https?$/ })
      .refine((url) => !/^[^/]*\/\/[^/]*@/.test(url), 'Give credentials as headers, not in the URL')
      .optional(),
    headers: z
      .record(
        z.string().regex(/^[\w-]+$/),
        z
          .string()
          .trim()
          .regex(/^[ -~]*$/, 'Use plain ASCII'),
      )
      .default({}),
    preset: z.literal('pagerduty').optional(),
    routingKey: z.string().trim().min(1).optional(),
  })
  .refine(({ preset, routingKey }) => !preset === !routingKey, 'Give preset: pagerduty and routingKey together')
  .refine(({ url, preset, headers }) => url || (!preset && Object.keys(headers).length === 0), 'Give a url')
  .refine(
    ({ url = '', routingKey, headers }) =>
      (!routingKey && Object.keys(headers).length === 0) ||
      !/^http:\/\/(?!(localhost|127\.0\.0\.1|\[::1\])([:/]|$))/i.test(url),
    'Use https: the key or the headers go with every request',
  );

export type Webhook = z.output<typeof webhookSection> & { url: string };

export function webhookOf({ config }: { config: Pick<Config, 'section'> }): Webhook | undefined {
  const { url, ...rest } = config.section('webhook', webhookSection);
  return url === undefined ? undefined : { url, ...rest };
}

/** For PagerDuty's Events API v2. One outage is one alert, which stays open if the watch gave up before a recovery. */
function pagerDutyBody({ event, time, summary, outage }: OutageEvent, routingKey?: string): object {
  const alert = { routing_key: routingKey, dedup_key: `faultline-${outage.id}` };
  if (event === 'ended' && outage.outcome !== 'lasting') return { ...alert, event_action: 'resolve' };
  return {
    ...alert,
    event_action: 'trigger',
    client: 'faultline',
    payload: {
      summary: summary.slice(0, LONGEST_PAGERDUTY_SUMMARY).replace(/\p{Cs}/gu, ''),
      source: outage.culprits[0] ?? 'faultline',
      severity: 'critical',
      timestamp: time,
      custom_details: outage,
    },
  };
}

/** Null once the receiver has it. The reason never quotes the address or the answer, since either may hold a key. */
export async function callWebhook(
  { url, headers, preset, routingKey }: Webhook,
  event: OutageEvent,
): Promise<{ reason: string; isRetryable: boolean } | null> {
  try {
    const { ok, status, body } = await fetch(url, {
      method: 'POST',
      headers: { ...headers, 'content-type': 'application/json' },
      body: JSON.stringify(preset ? pagerDutyBody(event, routingKey) : event),
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    await body?.cancel();
    return ok
      ? null
      : { reason: `answered ${status}`, isRetryable: status >= 500 || RETRYABLE_STATUSES.includes(status) };
  } catch (error) {
    const { name, cause } = error as Error & { cause?: { code?: string } };
    return { reason: `did not answer (${cause?.code ?? name})`, isRetryable: true };
  }
}
