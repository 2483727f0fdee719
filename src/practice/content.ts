/** Refuses the messages that Slack would refuse. */
import { parseBlocks, shownFileIds } from './block-kit.js';
import type { Message } from './model.js';
import { Refusal } from './refusal.js';
import type { Json } from './wire.js';
import type { Workspace } from './workspace.js';

const MAX_TEXT = 40_000;

export type Content = Pick<Message, 'text' | 'blocks' | 'metadata'>;

/** Checks the text, blocks and metadata that the app wants to show, whichever way it sent them. */
export function readContent(workspace: Workspace, args: Json): Content {
  const text = String(args.text ?? '').slice(0, MAX_TEXT);
  const blocks = args.blocks === undefined ? undefined : parseBlocks(args.blocks);
  if (!text && !blocks?.length) throw new Refusal('no_text');
  for (const id of shownFileIds(blocks)) {
    const file = workspace.files.get(id);
    if (!file?.mimetype.startsWith('image/') || Date.now() < file.readyAt) {
      throw new Refusal('invalid_blocks', [`invalid slack file ${id}: it is missing, not ready or not an image`]);
    }
  }
  const metadata = args.metadata as Message['metadata'];
  // Slack drops metadata with a bad event type and posts the message anyway.
  const keepsMetadata = /^[\w-]+$/.test(metadata?.event_type ?? '') && typeof metadata?.event_payload === 'object';
  return { text, ...(blocks && { blocks }), ...(keepsMetadata && { metadata }) };
}
