import { InputError } from '../../common/input-error.js';
import { finishWrite, type LeasedWrite, leaseWrite } from '../../exceptions/store/tickets.js';
import type { Jira } from '../../exceptions/tickets/jira.js';
import { escapeText, markdown, sentence } from '../blocks.js';
import type { Bot } from '../feature.js';

/** Jira's search lags behind its writes, so a retry waits until an issue that was made would be found. */
const RETRY_MS = 120_000;

export function issueLink(jira: Jira, issue: string): string {
  return `<${escapeText(jira.linkTo(issue))}|${escapeText(issue, 40)}>`;
}

/**
 * Jira has no idempotency key. So an issue carries a label for each fingerprint and is made only if none is found,
 * which also holds after the store is lost, and a comment ends in a mark that a retry looks for.
 */
async function deliver(jira: Jira, { summary, issue, key, body, labels, attempts }: LeasedWrite): Promise<string> {
  const existing = issue === null ? (await jira.withLabels(labels)).at(0) : { key: issue, labels: [] };
  if (!existing) return jira.create(summary, body, ['faultline', ...labels]);
  const missing = labels.filter((label) => !(existing.labels as string[]).includes(label));
  if (issue === null && missing.length === 0) return existing.key;
  const mark = `(faultline ${key})`;
  const isThere = attempts > 1 && (await jira.latestComments(existing.key)).some((comment) => comment.includes(mark));
  if (!isThere) await jira.comment(existing.key, `${body}\n\n${mark}`);
  if (missing.length > 0) await jira.addLabels(existing.key, missing);
  return existing.key;
}

/** Sends what is due. It stops at the first failure, since the rest would most likely fail alike. */
export async function sendTickets(
  bot: Pick<Bot, 'db' | 'workspace' | 'outbox' | 'log'>,
  jira: Jira,
  clock: () => number = Date.now,
): Promise<void> {
  for (;;) {
    const write = await leaseWrite(bot.db, bot.workspace, clock(), RETRY_MS);
    if (!write) return;
    try {
      const issue = await deliver(jira, write);
      await bot.db.transaction(async () => {
        await finishWrite(bot.db, write, issue);
        const text = `🎫 ${issueLink(jira, issue)} is the ticket for this exception.`;
        if (write.place) await bot.outbox.post(write.place, { text, blocks: [markdown(text)] }, `ticket-${write.id}`);
      });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      bot.log.warn({ reason: error.message }, 'Could not write to Jira yet');
      const news = sentence(`The ticket is not filed yet, and I will keep trying. ${error.message}`);
      if (write.place) await bot.outbox.post(write.place, news, `ticket-${write.id}-late`);
      return;
    }
  }
}
