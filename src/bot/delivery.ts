import { setMaxListeners } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { WebAPIRateLimitedError } from '@slack/web-api';
import { type Repeating, repeat } from '../common/repeat.js';
import { TokenBucket } from '../common/token-bucket.js';
import { type Claim, type Edit, LEASE_MS, type Outgoing } from '../store/outbox.js';
import type { Webhook } from '../watch/webhook.js';
import type { Bot } from './feature.js';
import { sendEvent } from './recording/webhook.js';
import { Sender } from './sender.js';
import { isRetryable, refusalOf, respondTo } from './slack-client.js';
import { thinned } from './thinning.js';

/** New rows wake delivery at once. The timer is for retries, and for rows that another bot wrote. */
const POLL = { busyMs: 500, restMs: 10_000 };
/** Edits that nobody is waiting for are gathered for this long, so that a busy bot claims several in one query. */
const GATHER_MS = 50;
const MAX_POSTS_AT_ONCE = 32;
/** Paced, more would only wait for the channel's turn, in places that other channels could use. */
const MAX_POSTS_PER_CHANNEL = 4;
const MAX_EDITS_AT_ONCE = 16;
const LONGEST_RETRY_MS = 30_000;
const EDIT_RETRY_MS = 2000;

/** The operator can mend the token, and then what waits should still go. */
const TOKEN_REFUSALS = ['invalid_auth', 'token_revoked', 'token_expired', 'account_inactive'];
const CHANNEL_CLOSED = ['is_archived', 'is_inactive', 'channel_not_found'];
const NOT_A_MEMBER = ['not_in_channel', 'channel_not_found'];

/** Whether it is about the message, its file or its channel, so that trying again would not help. */
function isFinal(error: unknown): boolean {
  if ((error as NodeJS.ErrnoException).code === 'ENOENT') return true;
  return !isRetryable(error) && !TOKEN_REFUSALS.includes(String(refusalOf(error)));
}

/** Empties the outbox into Slack: each thread in order, threads side by side, and all within Slack's limits. */
export class Delivery {
  private readonly sender: Sender;
  /** Calls under way, with their channels. */
  private readonly posting = new Map<Promise<void>, string>();
  private readonly editing = new Map<Promise<void>, string>();
  private readonly channels = new Map<string, TokenBucket>();
  private readonly edits: TokenBucket;
  private readonly stopping = new AbortController();
  private readonly postPump: Repeating;
  private readonly editPump: Repeating;
  private gathering: NodeJS.Timeout | undefined;
  private mayHaveMoreEdits = false;

  /** Unpaced, it still waits when Slack says so. */
  constructor(
    private readonly bot: Pick<Bot, 'workspace' | 'outbox' | 'slack' | 'log'>,
    private readonly paced = true,
    private readonly webhook?: Webhook,
  ) {
    setMaxListeners(MAX_POSTS_AT_ONCE, this.stopping.signal);
    this.sender = new Sender(bot.slack, bot.outbox, bot.log);
    this.edits = new TokenBucket(paced ? 1200 : 0, 10);
    this.postPump = repeat('deliver messages', POLL, bot.log, () => this.claimPosts());
    this.editPump = repeat('deliver edits', POLL, bot.log, () => this.claimEdits());
    bot.outbox.on('post', this.postPump.wake).on('edit', this.onEdit);
    this.postPump.wake();
  }

  private async claimPosts(): Promise<void> {
    const { outbox, workspace } = this.bot;
    const [room, perChannel] = [
      MAX_POSTS_AT_ONCE - this.posting.size,
      this.paced ? MAX_POSTS_PER_CHANNEL : MAX_POSTS_AT_ONCE,
    ];
    for (const row of await outbox.claimPosts(workspace, room, perChannel, [...this.posting.values()])) {
      this.track(this.posting, row.channel, this.post(row));
    }
  }

  /** An edit is claimed only when its turn has come, so that it carries the newest version. */
  private async claimEdits(): Promise<boolean> {
    const { outbox, workspace } = this.bot;
    const room = Math.min(MAX_EDITS_AT_ONCE - this.editing.size, this.edits.free(Date.now()));
    const claimed = room > 0 ? await outbox.claimEdits(workspace, room) : [];
    this.mayHaveMoreEdits = claimed.length === room;
    for (const edit of claimed) {
      this.edits.take(Date.now());
      this.track(this.editing, edit.channel, this.edit(edit));
    }
    return claimed.length > 0 || room <= 0;
  }

  private readonly onEdit = (urgent: boolean): void => {
    if (urgent) this.editPump.wake();
    else {
      this.gathering ??= globalThis.setTimeout(() => {
        this.gathering = undefined;
        this.editPump.wake();
      }, GATHER_MS);
    }
  };

  private track(running: Map<Promise<void>, string>, channel: string, work: Promise<void>): void {
    const tracked = work
      .catch((err) => this.bot.log.error({ err }, 'Could not record a delivery'))
      .finally(() => {
        running.delete(tracked);
        if (running === this.posting) this.postPump.wake();
        else if (this.mayHaveMoreEdits) this.editPump.wake();
      });
    running.set(tracked, channel);
  }

  /** Keeps other senders off a row for as long as `work` takes. */
  private async leased(claim: Claim, work: () => Promise<void>): Promise<void> {
    const renewal = repeat('renew a lease', LEASE_MS / 3, this.bot.log, () => this.bot.outbox.keep(claim, LEASE_MS));
    await work().finally(renewal.stop);
  }

  private async post(row: Outgoing): Promise<void> {
    const { outbox, log } = this.bot;
    const bucket = this.channels.get(row.channel) ?? new TokenBucket(this.paced ? 1000 : 0, 3);
    this.channels.set(row.channel, bucket);
    const turn = async (): Promise<void> => {
      await setTimeout(bucket.take(Date.now()), undefined, { signal: this.stopping.signal });
      // While the store was out of reach the lease may have run out, and both senders would post.
      if (!(await outbox.keep(row, LEASE_MS))) throw new Error('Another sender has taken this message over');
    };
    try {
      await this.leased(row, async () => {
        const { message } = row;
        if ('webhook' in message && message.webhook) await sendEvent(this.bot, this.webhook, row, message.webhook);
        else await this.sender.send(this.paced ? await thinned(outbox, row) : row, turn);
      });
    } catch (err) {
      if (this.stopping.signal.aborted) return void (await outbox.keep(row, 0));
      if (err instanceof WebAPIRateLimitedError) return outbox.putBack(row, err.retryAfter * 1000);
      log.warn({ err, channel: row.channel }, isFinal(err) ? 'Gave up on a message' : 'Will try a message again');
      if (!isFinal(err)) return void (await outbox.keep(row, Math.min(LONGEST_RETRY_MS, 500 * 2 ** row.attempts)));
      await outbox.markFailed(row.key);
      await this.noteIfClosed(row.channel, err);
      if (!row.responseUrl) return;
      const text = NOT_A_MEMBER.includes(refusalOf(err) ?? '')
        ? 'I cannot post here. Invite me with `/invite @faultline`, or use a channel that I am in.'
        : `Slack would not take my answer: ${refusalOf(err)}.`;
      await respondTo(row.responseUrl, { text, response_type: 'ephemeral', replace_original: false });
    }
  }

  private async edit(edit: Edit): Promise<void> {
    const { outbox, log } = this.bot;
    try {
      await this.leased(edit, () => this.sender.edit(edit));
    } catch (err) {
      if (err instanceof WebAPIRateLimitedError) this.edits.closeUntil(Date.now() + err.retryAfter * 1000);
      else log.warn({ err, channel: edit.channel }, 'Could not edit a message');
      if (!isFinal(err)) return void (await outbox.keep(edit, EDIT_RETRY_MS));
      await outbox.markShown(edit.seq, edit.ts, edit.version);
      await this.noteIfClosed(edit.channel, err);
    }
  }

  private async noteIfClosed(channel: string, error: unknown): Promise<void> {
    const { outbox, workspace } = this.bot;
    if (CHANNEL_CLOSED.includes(String(refusalOf(error)))) await outbox.endReplaysIn(workspace, channel);
  }

  /** Lets calls that are under way finish. What has not gone stays in the outbox. */
  async stop(): Promise<void> {
    this.bot.outbox.off('post', this.postPump.wake).off('edit', this.onEdit);
    clearTimeout(this.gathering);
    await this.postPump.stop();
    this.stopping.abort();
    await this.editPump.stop();
    await Promise.all([...this.posting.keys(), ...this.editing.keys()]);
  }
}
