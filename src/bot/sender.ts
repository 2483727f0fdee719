import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';
import type { ConversationsHistoryResponse, WebClient } from '@slack/web-api';
import type { Logger } from 'pino';
import type { Attachment, Message, Picture } from '../store/message.js';
import { CLOCK_SKEW_MS, type Edit, type Outbox, type Outgoing } from '../store/outbox.js';
import { type Block, escapeText, markdown, paragraph } from './blocks.js';
import { isRetryable, postTo, refusalOf } from './slack-client.js';

const EVENT_TYPE = 'faultline_post';
const PROCESSING_WAITS_MS = [50, 200, 400, 800, 1600, 3200];
/** After this many tries, a message goes without a picture that is still giving trouble. */
const PICTURE_TRIES = 4;
const BLOCK_REFUSALS = ['invalid_blocks', 'invalid_blocks_format', 'msg_blocks_too_long', 'msg_too_long'];

function described({ altText }: Picture): Block {
  return paragraph(`The chart could not be shown. ${altText}`);
}

/** A workspace may withhold metadata, but a block's id always comes back. */
function blockIdFor(key: string): string {
  return `post-${key}`;
}

/** Gets one row of the outbox into Slack, in a way that is safe to repeat. */
export class Sender {
  constructor(
    private readonly slack: WebClient,
    private readonly outbox: Outbox,
    private readonly log: Logger,
  ) {}

  /** `turn` resolves when the channel may be posted to. */
  async send(row: Outgoing, turn: () => Promise<void>): Promise<void> {
    const { message, channel, onlyFor, seq, version } = row;
    if ('file' in message) {
      await this.upload(row, message.file, { channel_id: channel, thread_ts: row.threadTs ?? undefined }, turn);
      if (message.file.replaces) await this.deleteFile(message.file.replaces);
      return this.outbox.markShown(seq, null, version);
    }
    if (onlyFor) {
      const { text, blocks } = message;
      const thread_ts = row.threadTs ?? undefined;
      await this.slack.chat.postEphemeral({ channel, user: onlyFor, thread_ts, text, blocks: blocks as Block[] });
      return this.outbox.markShown(seq, null, version);
    }
    const earlier = row.attempts > 0 ? await this.findPosted(row) : undefined;
    const ts = earlier ?? (await this.post(row, message, turn));
    // An earlier try may have carried an older version, and an edit puts that right.
    await this.outbox.markShown(seq, ts, earlier && version > 1 ? 0 : version);
    if (message.reaction) await this.seed(channel, ts, message.reaction);
  }

  async edit({ seq, channel, ts, message, version }: Edit): Promise<void> {
    await this.slack.chat.update({ channel, ts, text: message.text, blocks: (message.blocks ?? []) as Block[] });
    await this.outbox.markShown(seq, ts, version);
  }

  /** A courtesy: people can add the emoji without it. */
  async seed(channel: string, timestamp: string, name: string): Promise<void> {
    await this.slack.reactions.add({ channel, timestamp, name }).catch((err) => {
      if (refusalOf(err) !== 'already_reacted') this.log.warn({ err }, 'Could not add a reaction');
    });
  }

  /** Slack has no idempotency key, so each post carries ours in its metadata and first block, where a later try can look for it. */
  private async findPosted({ channel, threadTs, key, createdAt }: Outgoing): Promise<string | undefined> {
    const oldest = ((createdAt.getTime() - CLOCK_SKEW_MS) / 1000).toFixed(6);
    const query = { channel, oldest, include_all_metadata: true, limit: 200 };
    const pages = threadTs
      ? this.slack.paginate('conversations.replies', { ...query, ts: threadTs })
      : this.slack.paginate('conversations.history', query);
    try {
      for await (const { messages = [] } of pages as AsyncIterable<ConversationsHistoryResponse>) {
        const found = messages.find(
          ({ metadata, blocks }) =>
            (metadata?.event_payload as { key?: string })?.key === key || blocks?.[0]?.block_id === blockIdFor(key),
        );
        if (found) return found.ts;
      }
    } catch (error) {
      // Where we cannot read, posting will either say why or, without the history scopes, risk a double.
      if (!['not_in_channel', 'channel_not_found', 'missing_scope'].includes(refusalOf(error) ?? '')) throw error;
    }
    return undefined;
  }

  private async post(row: Outgoing, message: Message, turn: () => Promise<void>): Promise<string> {
    const blocks = await this.blocksOf(row, message);
    await turn();
    const attempt = async (shown: Block[] | undefined): Promise<string> => {
      const { ts } = await this.slack.chat.postMessage({
        channel: row.channel,
        thread_ts: row.threadTs ?? undefined,
        text: message.text,
        blocks: shown?.map((block, index) =>
          index > 0 ? block : { ...block, block_id: blockIdFor(row.key) },
        ) as Block[],
        metadata: { event_type: EVENT_TYPE, event_payload: { key: row.key } },
        unfurl_links: false,
        unfurl_media: false,
      });
      return String(ts);
    };
    try {
      return await attempt(blocks);
    } catch (error) {
      const refusal = refusalOf(error) ?? '';
      if (refusal === 'not_in_channel' && (await this.join(row.channel))) return attempt(blocks);
      if (!BLOCK_REFUSALS.includes(refusal)) throw error;
      // This is also how Slack refuses a picture that it has not finished processing.
      if (message.picture && blocks?.at(-1)?.type === 'image') {
        if (row.attempts < PICTURE_TRIES) throw new Error('Slack refused a picture', { cause: error });
        const inWords = [...blocks.slice(0, -1), described(message.picture)];
        const ts = await this.post(row, { text: message.text, blocks: inWords }, turn);
        // Sharing a file needs no processing, so the chart can still follow its description.
        const share = { channel_id: row.channel, thread_ts: row.threadTs ?? ts };
        await this.upload({ ...row, fileId: null }, message.picture, share, turn).catch((err) =>
          this.log.warn({ err }, 'Slack would not take a chart as a file either'),
        );
        return ts;
      }
      this.log.error({ err: error }, 'Slack refused the blocks of a message, so its text goes alone');
      return attempt(undefined);
    }
  }

  private join(channel: string): Promise<boolean> {
    return this.slack.conversations.join({ channel }).then(
      () => true,
      (error) => (isRetryable(error) ? Promise.reject(error) : false),
    );
  }

  private async blocksOf(row: Outgoing, { text, blocks, picture }: Message): Promise<Block[] | undefined> {
    if (!picture) return blocks as Block[] | undefined;
    const words = (blocks ?? [markdown(text)]) as Block[];
    const inWords = [...words, described(picture)];
    if (!existsSync(picture.path)) return inWords;
    try {
      const id = await this.upload(row, picture);
      // A later try has waited already.
      if (id !== row.fileId) await this.untilProcessed(id);
      const alt_text = escapeText(picture.altText, 2000);
      return [...words, { type: 'image', slack_file: { id }, alt_text }];
    } catch (error) {
      if (isRetryable(error) && row.attempts < PICTURE_TRIES) throw error;
      this.log.warn({ err: error }, 'Slack would not take a chart');
      return inWords;
    }
  }

  /** Without `share` the file stays private until a block shows it. The id is noted first, so a repeat shares no copy. */
  private async upload(
    row: Outgoing,
    file: Attachment,
    share?: { channel_id: string; thread_ts: string | undefined },
    turn?: () => Promise<void>,
  ): Promise<string> {
    if (row.fileId && (await this.isComplete(row.fileId))) return row.fileId;
    const bytes = await readFile(file.path);
    const slot = await this.slack.files.getUploadURLExternal({ filename: file.name, length: bytes.length });
    const id = String(slot.file_id);
    await postTo(String(slot.upload_url), bytes, 'application/octet-stream');
    await this.outbox.noteFile(row.seq, id);
    await turn?.();
    await this.slack.apiCall('files.completeUploadExternal', {
      files: [{ id, title: escapeText(file.title, 200) }],
      ...share,
    });
    return id;
  }

  /** A workspace may forbid it, or a person may have got there first. The newer file stands either way. */
  private async deleteFile(key: string): Promise<void> {
    const file = await this.outbox.fileIdOf(key);
    if (!file) return;
    await this.slack.files.delete({ file }).catch((err) => {
      if (!refusalOf(err)) throw err;
      this.log.warn({ err }, 'Could not delete a file that has been replaced');
    });
  }

  private isComplete(file: string): Promise<boolean> {
    return this.slack.files.info({ file }).then(
      () => true,
      (error) => (isRetryable(error) ? Promise.reject(error) : false),
    );
  }

  /** Slack documents no ready flag. A file's type appears when it has been processed. */
  private async untilProcessed(file: string): Promise<void> {
    for (const wait of PROCESSING_WAITS_MS) {
      if ((await this.slack.files.info({ file })).file?.mimetype) return;
      await setTimeout(wait);
    }
  }
}
