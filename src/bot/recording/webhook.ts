/** An outage's events go through the outbox, like its posts: written with the change, and then sent in order. */
import { DAY_MS } from '../../common/time-units.js';
import type { Message } from '../../store/message.js';
import type { Outage } from '../../store/outages.js';
import type { Outbox, Outgoing } from '../../store/outbox.js';
import type { Turn } from '../../watch/outage-course.js';
import { eventsOf } from '../../watch/outage-events.js';
import { callWebhook, type Webhook, webhookOf } from '../../watch/webhook.js';
import { sentence } from '../blocks.js';
import type { Bot } from '../feature.js';
import { threadPlace } from './threads.js';

/** One hiccup is not worth a message in the middle of an outage. */
const QUIET_TRIES = 3;

/** Call it in the transaction that saves the outage, before it does. */
export async function queueEvents(bot: Bot, outage: Outage, turn: Turn, now: number): Promise<void> {
  if (!webhookOf(bot)) return;
  // To the outbox, an outage's events are a thread in a channel of their own. No id of Slack's is in lower case.
  const place = { workspace: outage.workspace, channel: 'webhook', threadTs: outage.id };
  const threads = outage.threads.map((thread) => threadPlace(outage, thread));
  for (const event of eventsOf(outage, turn, now)) {
    await bot.outbox.post(place, { text: event.summary, webhook: { event, threads } });
  }
}

/** Throws while another try may help. People count on being paged, so a failure is said in the outage's threads. */
export async function sendEvent(
  { outbox, log }: { outbox: Outbox; log: Bot['log'] },
  webhook: Webhook | undefined,
  row: Outgoing,
  { event, threads }: NonNullable<Message['webhook']>,
): Promise<void> {
  const failure = webhook ? await callWebhook(webhook, event) : { reason: 'is no longer set', isRetryable: false };
  if (!failure) return outbox.markShown(row.seq, null, row.version);
  const isFinal = !failure.isRetryable || row.waitedMs > DAY_MS;
  const advice = isFinal
    ? 'I have given up on it. The operator should check webhook in faultline.yaml.'
    : 'I will keep trying.';
  const news = `The webhook ${failure.reason}, so it has not heard that this outage ${event.event === 'diagnosed' ? 'has a diagnosis' : event.event}. ${advice}`;
  for (const thread of isFinal || row.attempts >= QUIET_TRIES ? threads : []) {
    await outbox.post(thread, sentence(news), `${thread.under}-webhook-${isFinal ? 'failed' : 'late'}`);
  }
  if (!isFinal) throw new Error(news);
  log.error({ outage: event.outage.id }, news);
  await outbox.markFailed(row.key);
}
