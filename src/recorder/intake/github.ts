/** GitHub's webhooks, of which only a deployment to production that has succeeded is a deploy. */
import { MINUTE_MS } from '../../common/time-units.js';
import type { Feed } from '../../ingest/feed.js';
import { decodeGithubDeployment, whyNoDeploy } from '../../ingest/formats/deployments.js';
import { type Json, objectOf } from '../../ingest/json.js';

/** A deployment that was created longer before it succeeded was waiting for approval, or has been rolled back to. */
const LONGEST_ROLLOUT_MS = 30 * MINUTE_MS;

/** By default a webhook is a form, whose one field holds the JSON. */
export function withoutForm(text: string): string {
  return text.startsWith('payload=') ? (new URLSearchParams(text).get('payload') ?? '') : text;
}

/**
 * Gives the reason if it stores nothing, which is no failure: GitHub would show a refusal as a broken webhook.
 * `event` is absent where a script posts a deployment itself, and then no status need follow.
 */
export function decodeGithubEvent(payload: Json, event: string | undefined, feed: Feed): string | undefined {
  const { state, created_at: ended } = objectOf(payload.deployment_status);
  if (event === 'ping') return 'The webhook works. Subscribe it to "Deployment statuses".';
  if (event !== undefined && event !== 'deployment_status') return 'Only "Deployment statuses" are stored.';
  const reason = whyNoDeploy(payload) ?? (state === undefined || state === 'success' ? undefined : 'has not succeeded');
  if (reason) return `This deployment ${reason}, so it is not stored.`;
  const deployment = objectOf(payload.deployment ?? payload);
  const isLate = feed.times.read(ended) - feed.times.read(deployment.created_at) > LONGEST_ROLLOUT_MS;
  return void decodeGithubDeployment(
    isLate ? { ...payload, deployment: { ...deployment, created_at: ended } } : payload,
    feed,
  );
}
