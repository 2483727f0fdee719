/**
 * Notices that a channel in which incidents were added has turned private, or public again. Slack says so only to apps
 * that are sent every message, so we ask: before each request, and now and then for the work that nobody asks for.
 */
import type { UsersConversationsResponse } from '@slack/web-api';
import { LRUCache } from 'lru-cache';
import { TokenBucket } from '../common/token-bucket.js';
import { lockReplaysOf } from '../store/replays.js';
import type { Bot } from './feature.js';
import { publish } from './replay/player.js';
import { isRetryable, refusalOf } from './slack-client.js';

/** Slack allows 50 listings a minute. */
const ASK_EVERY_MS = 2000;
const ASKS_IN_A_BURST = 10;
/** A channel that the bot is not in takes a call of its own. */
const UNJOINED_MS = 5 * 60_000;

export class ChannelPrivacy {
  private readonly asks = new TokenBucket(ASK_EVERY_MS, ASKS_IN_A_BURST);
  private readonly unjoinedAndPublic = new LRUCache<string, true>({ max: 10_000, ttl: UNJOINED_MS });

  constructor(private readonly bot: Bot) {}

  /** What `asker` added it can see either way. When Slack does not answer, its last answer stands. */
  async refresh(asker?: string): Promise<void> {
    const { catalogue, workspace, log } = this.bot;
    const origins = catalogue.originsIn(workspace);
    const channels = new Set([...(await origins.channels()).values()].flat());
    if ([...channels].every((channel) => channel === asker) || this.asks.free(Date.now()) < 1) return;
    this.asks.take(Date.now());
    let hasChanged = false;
    try {
      const [joined, closed] = [await this.joinedPublicChannels(), await origins.privateChannels()];
      for (const channel of channels) {
        const wasPrivate = closed.includes(channel);
        const isPrivate = !joined.has(channel) && (wasPrivate || (await this.isPrivate(channel)));
        if (isPrivate !== wasPrivate) await origins.setPrivate(channel, isPrivate);
        hasChanged ||= isPrivate !== wasPrivate;
      }
    } catch (err) {
      log.warn({ err }, 'Could not check whether channels are still public');
    }
    // Also unasked, since a bot may have died between the two.
    if (hasChanged || !asker) await this.endReplaysElsewhere();
  }

  private async joinedPublicChannels(): Promise<Set<string | undefined>> {
    const joined = new Set<string | undefined>();
    const pages = this.bot.slack.paginate('users.conversations', { types: 'public_channel', limit: 999 });
    try {
      for await (const { channels = [] } of pages as AsyncIterable<UsersConversationsResponse>) {
        for (const { id } of channels) joined.add(id);
      }
    } catch (error) {
      // A Slack-compatible server may lack the method, and then each channel is asked about.
      if (isRetryable(error)) throw error;
    }
    return joined;
  }

  private async isPrivate(channel: string): Promise<boolean> {
    if (this.unjoinedAndPublic.has(channel)) return false;
    const isPrivate = await this.bot.slack.conversations.info({ channel }).then(
      (info) => info.channel?.is_private === true,
      // This is how a private channel looks once the bot has been removed from it.
      (error) => refusalOf(error) === 'channel_not_found' || Promise.reject(error),
    );
    if (!isPrivate) this.unjoinedAndPublic.set(channel, true);
    return isPrivate;
  }

  private async endReplaysElsewhere(): Promise<void> {
    const { db, catalogue, workspace } = this.bot;
    for (const [dir, channels] of await catalogue.restrictedIn(workspace)) {
      await db.transaction(async () => {
        for (const replay of await lockReplaysOf(db, dir)) {
          if (
            channels.includes(replay.channel) ||
            replay.status === 'failed' ||
            (replay.reveal === 'shown' && replay.status === 'ended')
          )
            continue;
          await publish(this.bot, { ...replay, status: 'failed', generation: replay.generation + 1 }, true);
        }
      });
    }
  }
}
