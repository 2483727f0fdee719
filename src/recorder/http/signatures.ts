/** GitHub, Grafana and PagerDuty can sign a webhook with a shared secret, which then never travels. */
import { createHmac, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { MINUTE_MS } from '../../common/time-units.js';
import { Refusal } from '../refusal.js';

/** Each holds the body's HMAC-SHA256 in hexadecimal, after a prefix. */
const PREFIX_BY_HEADER = {
  'x-hub-signature-256': 'sha256=',
  'x-pagerduty-signature': 'v1=',
  'x-grafana-alerting-signature': '',
};
/** Grafana signs this too, if it is told a name for it. */
const GRAFANA_TIME = 'x-grafana-alerting-timestamp';
const MAX_AGE_MS = 5 * MINUTE_MS;

export function isSigned(headers: IncomingHttpHeaders): boolean {
  return Object.keys(PREFIX_BY_HEADER).some((name) => name in headers);
}

export function isSignedWith(secret: string, headers: IncomingHttpHeaders, body: Uint8Array): boolean {
  const seconds = headers[GRAFANA_TIME];
  const hmac = createHmac('sha256', secret).update(seconds === undefined ? '' : `${seconds}:`);
  const digest = hmac.update(body).digest('hex');
  const matches = Object.entries(PREFIX_BY_HEADER).some(([name, prefix]) => {
    const expected = Buffer.from(prefix + digest);
    // PagerDuty lists several while a secret is being replaced.
    const given = String(headers[name])
      .split(',')
      .map((each) => Buffer.from(each.trim()));
    return given.some((each) => each.length === expected.length && timingSafeEqual(each, expected));
  });
  if (matches && seconds !== undefined && !(Math.abs(Date.now() - Number(seconds) * 1000) <= MAX_AGE_MS))
    throw new Refusal('unauthorized', 'The signature is more than five minutes from now. Check both clocks.');
  return matches;
}
